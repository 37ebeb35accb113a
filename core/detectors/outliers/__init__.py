"""Tier 2: rows that are valid, but suspicious."""

from ...model.batch import Batch, History
from ...model.findings import Finding
from .named import named_findings

__all__ = ["find_outliers"]


def find_outliers(batch: Batch, history: History) -> list[Finding]:
    """Scores every row of `batch.passing`: by the methods that the contract names, and else by what was learned."""
    return named_findings(batch, history) + _learned_findings(batch, history) if batch.rows else []


def _learned_findings(batch: Batch, history: History) -> list[Finding]:
    from .fitting import current_checks
    from .lessons import Rejections
    from .mass_violations import excuse_crowds
    from .report import learned_findings
    from .scoring import find_suspects

    if not (checks := current_checks(batch, history)):
        return []
    rejections = Rejections(batch, history.lessons)
    suspects = find_suspects(batch, checks, rejections.columns)
    excuse_crowds(suspects, checks, batch.rows, len(history.batches))
    rejections.excuse(suspects, checks)
    return learned_findings(suspects, checks, batch.rows) if suspects.broken.any() else []
