"""Decisions to models. scikit-learn and skops are imported only to train, or to load a live model."""

from .assessing import Assessor

__all__ = ["Assessor"]
