"""Tier 2: rows that are valid, but suspicious."""

from ..batch import Batch, History
from ..findings import Finding
from .named import named_findings

__all__ = ["find_outliers"]


def find_outliers(batch: Batch, history: History) -> list[Finding]:
    """Scores every row of `batch.passing`: by the methods that the contract names, and else by what was learned."""
    if not batch.rows:
        return []
    return named_findings(batch, history)
