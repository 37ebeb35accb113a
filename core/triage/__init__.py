"""Findings to cards: grouping, severity, cause and fix."""

from .anomalies import rows_of
from .grouping import group
from .repairs import spelt_out
from .sifting import sift

__all__ = ["group", "rows_of", "sift", "spelt_out"]
