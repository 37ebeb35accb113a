"""Tier 3: each batch against the dataset's history."""

from .calendar import special_days
from .gaps import missing_batches, next_due
from .hindsight import replay_decisions
from .measures import HISTORY_DEPTH
from .past import still_learning
from .runner import Monitors

__all__ = [
    "HISTORY_DEPTH",
    "Monitors",
    "missing_batches",
    "next_due",
    "replay_decisions",
    "special_days",
    "still_learning",
]
