"""Findings to cards: grouping, severity, cause and fix."""

from .anomalies import rows_of
from .grouping import group
from .repairs import expand_repair
from .sifting import sift

__all__ = ["expand_repair", "group", "rows_of", "sift"]
