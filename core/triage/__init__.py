"""Findings to cards: reviewers' feedback, merging, grouping, and which rows are held."""

from .anomalies import rows_of
from .feedback import Feedback, is_muted
from .grouping import group
from .holding import apply_hold, held_rows, with_hold
from .merging import deduplicate
from .repairs import expand_repair

__all__ = [
    "Feedback",
    "apply_hold",
    "deduplicate",
    "expand_repair",
    "group",
    "held_rows",
    "is_muted",
    "rows_of",
    "with_hold",
]
