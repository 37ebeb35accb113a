"""Tier 3: each batch against the dataset's history."""

from .calendar import special_days
from .gaps import missing_batches, next_due
from .hindsight import Hindsight, replay_decisions
from .measures import HISTORY_DEPTH
from .past import still_learning
from .runner import Monitors

__all__ = [
    "HISTORY_DEPTH",
    "Hindsight",
    "Monitors",
    "missing_batches",
    "next_due",
    "replay_decisions",
    "special_days",
    "still_learning",
]


def watch(batch, history):  # goes once the registry lists Monitors
    from types import SimpleNamespace

    from ...profiling.table import TableProfile
    from ..protocol import Context

    context = Context(batch, history, TableProfile(batch, history))
    return SimpleNamespace(findings=Monitors().score(context, None), **vars(context.measured))
