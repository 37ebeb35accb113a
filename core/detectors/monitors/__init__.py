"""Tier 3: each batch against the dataset's history."""

from .calendar import special_days
from .gaps import missing_batches, next_due
from .past import HISTORY_DEPTH
from .runner import Watch, still_learning, watch

__all__ = ["HISTORY_DEPTH", "Watch", "missing_batches", "next_due", "special_days", "still_learning", "watch"]
