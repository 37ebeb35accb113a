"""Decisions to models. Models are plain data, and scikit-learn is imported only to train."""

from .assessing import Assessor

__all__ = ["Assessor"]
