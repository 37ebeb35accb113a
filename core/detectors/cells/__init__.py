"""Tier 1's learned checks: wrong cells, and their fixes, with no contract."""

from ...model.batch import Batch, History
from ...model.findings import Finding
from ..runner import Runner, refitted
from .detector import WrongCells

__all__ = ["WrongCells", "find_wrong_cells"]


def find_wrong_cells(batch: Batch, history: History) -> list[Finding]:
    """For the registry's adapter, until it lists `WrongCells` itself."""
    one, context = WrongCells(), Runner(batch, history).context
    return one.score(
        context, refitted(history, "cells", one.version, one.refit_every, lambda old: one.fit(context, old))
    )
