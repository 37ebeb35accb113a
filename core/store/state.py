"""What stands now, or stood at a revision: derived from findings and decisions, which only append."""

from collections.abc import Collection

from ..engine.sql import literal
from .database import among

# After `state_sql`: the open anomalies that keep their rows out of gold.
HELD_ANOMALIES = "(FROM open_anomalies WHERE finding IN (SELECT id FROM live_findings WHERE holds <> 'nothing'))"


def state_sql(
    dataset: str | None,
    findings: str = "true",
    batches: Collection[int] | None = None,
    revision: int | None = None,
    before: int | None = None,
) -> str:
    """A WITH clause. `findings` and `batches` narrow it, which keeps it quick. `before` is a decision's id.

    To `live_outcomes`, an owner's own correction or report is an accepted finding.
    """
    ours = "true" if dataset is None else f"dataset = {literal(dataset)}"
    scope = ours if revision is None else f"{ours} AND revision <= {int(revision)}"
    decided = scope if before is None else f"{scope} AND id < {int(before)}"
    in_batches = among("batch", batches)
    return f"""WITH
        live_decisions AS (
            FROM decisions WHERE {decided} AND id NOT IN (SELECT unnest(undoes) FROM decisions WHERE {decided})
        ),
        live_findings AS (
            FROM findings WHERE {scope} AND {in_batches} AND ({findings})
                AND (raised_by IS NULL OR raised_by IN (SELECT id FROM live_decisions))
        ),
        live_outcomes AS (
            SELECT o.*, if(d.verdict IN ('correct', 'report'), 'accept', d.verdict) AS verdict
            FROM outcomes o JOIN live_decisions d ON d.id = o.decision
            WHERE {in_batches} AND o.finding IN (SELECT id FROM live_findings)
        ),
        live_anomalies AS NOT MATERIALIZED (
            FROM anomalies WHERE {in_batches} AND finding IN (SELECT id FROM live_findings)
        ),
        open_anomalies AS NOT MATERIALIZED (FROM live_anomalies ANTI JOIN live_outcomes USING (finding, row)),
        open_findings AS (
            FROM live_findings WHERE CASE WHEN has_rows THEN id IN (SELECT finding FROM open_anomalies)
                ELSE id NOT IN (SELECT finding FROM live_outcomes) END
        )
    """


def reason_sql() -> str:
    """The reason of anomaly `a`, of finding `f`. It is filled in one pass, so braces in a value stay text."""
    pattern = "replace(replace(f.reason, '{', '{{'), '}', '}}')"
    for position, name in enumerate(("value", "fix", "detail")):
        pattern = f"replace({pattern}, '{{{{{name}}}}}', '{{{position}}}')"
    return f"format({pattern}, coalesce(a.value, 'missing'), coalesce(a.fix, 'missing'), coalesce(a.detail, ''))"
