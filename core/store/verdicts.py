"""What reviewers have made of cards and of written rules, for what learns from them."""

from datetime import UTC, datetime
from typing import Any

from ..engine.sql import Connection, literal, literals, scalar
from ..model.cards import CORRECTION, REPORTED_MISS
from .batches import REMOVAL
from .database import equal, insert, records, stored_time
from .state import state_sql

_AS_RAISED = """id, dataset, tier, rule, columns, written, severity, raised_cause, evidence, features,
    id IN (SELECT card FROM findings WHERE holds = 'batch' OR batch IS NULL) AS stops_batch"""
_RAISED_BY_WINNOW = f"rule NOT IN ({literals([CORRECTION, REPORTED_MISS, REMOVAL])})"
# A change that is real and here to stay is stored as a reject, but it was no false alarm.
_ANSWERS = """(SELECT * REPLACE (if(remedy = 'new_normal', 'keep', verdict) AS verdict) FROM standing_decisions
    WHERE verdict IN ('accept', 'keep', 'reject'))"""
# A SQL rule's name, or a rule's condition. Other variants tell apart findings of one rule.
_VARIANT = "CASE WHEN tier = 1 AND rule <> 'missing_column' THEN variant ELSE '' END"


def decided_cards(db: Connection, dataset: str | None, most: int) -> list[dict[str, Any]]:
    """As they were raised, the latest decided first. A card with any real row in it was worth raising."""
    return records(
        db,
        f"""SELECT {_AS_RAISED}, decision, verdict, stated FROM cards JOIN (
            SELECT card AS id, max(id) AS decision,
                arg_min(verdict, list_position(['accept', 'keep', 'reject'], verdict)) AS verdict,
                arg_max(cause, id) FILTER (verdict <> 'reject') AS stated
            FROM {_ANSWERS} GROUP BY card
        ) USING (id)
        WHERE status NOT IN ('open', 'undone') AND {equal("dataset", dataset)}
        ORDER BY decision DESC LIMIT {int(most)}""",
    )


def undecided_cards(db: Connection) -> list[dict[str, Any]]:
    return records(db, f"SELECT {_AS_RAISED} FROM cards WHERE status = 'open'")


def batch_time_before(db: Connection, dataset: str, time: datetime) -> datetime | None:
    earlier = f"dataset = {literal(dataset)} AND time < {literal(stored_time(time))}::TIMESTAMP"
    found = scalar(db, f"SELECT max(time) FROM batches WHERE {earlier}")
    return found and found.replace(tzinfo=UTC)


def card_tallies(db: Connection, dataset: str | None, rule: str | None) -> list[dict[str, Any]]:
    """For all the cards that Winnow raised, and by week, dataset and rule.

    Lowered alerts are counted on findings, since several may join one card, and one that was low from the start.
    """
    return records(
        db,
        f"""WITH decided AS (
            SELECT card AS id, max(decided_at) AS at, bool_or(verdict <> 'reject') AS real FROM {_ANSWERS} GROUP BY card
        ),
        lowered AS (
            SELECT card AS id, count(DISTINCT time) AS alerts FROM findings
            WHERE (evidence ->> '$.lowered_by') NOTNULL GROUP BY card
        ),
        chosen AS (
            SELECT dataset, rule, severity, status, date_trunc('week', list_min(times))::DATE AS week,
                coalesce(lowered.alerts, (severity <> (evidence ->> '$.model.raised_severity'))::INT) AS lowered,
                CASE WHEN status <> 'open' THEN decided.real END AS real,
                CASE WHEN status <> 'open' THEN decided.at - raised_at END AS wait
            FROM cards LEFT JOIN decided USING (id) LEFT JOIN lowered USING (id)
            WHERE status <> 'undone' AND {_RAISED_BY_WINNOW} AND {equal("dataset", dataset)} AND {equal("rule", rule)}
        )
        SELECT week, dataset, rule, count(*) AS cards, count(*) FILTER (severity <> 'low') AS alerts,
            coalesce(sum(lowered), 0)::BIGINT AS lowered, count(*) FILTER (real) AS real,
            count(*) FILTER (NOT real) AS rejected, count(*) FILTER (status = 'open') AS waiting,
            median(wait) AS resolution
        FROM chosen GROUP BY GROUPING SETS ((), (week), (dataset), (dataset, rule))
        ORDER BY week, rejected DESC, alerts DESC, cards DESC, dataset, rule""",
    )


def rejected_rules(db: Connection, dataset: str, fewest: int) -> list[dict[str, Any]]:
    """The rule, columns and variant of each written rule that has been rejected so many times."""
    return records(
        db,
        f"""{state_sql(dataset, "written")}
        SELECT f.rule, f.columns, {_VARIANT} AS variant
        FROM live_findings f JOIN live_outcomes o ON o.finding = f.id
        WHERE o.verdict = 'reject' AND o.effect = 'release'
        GROUP BY ALL HAVING count(DISTINCT o.decision) >= {int(fewest)} ORDER BY ALL""",
    )


def answers_to_rule(db: Connection, dataset: str, rule: str, columns: list[str], variant: str) -> list[dict[str, Any]]:
    """Each decision on each of a written rule's findings, with the values that it decided."""
    ours = f"written AND rule = {literal(rule)} AND {_VARIANT} = {literal(variant)}"
    found = records(
        db,
        f"""{state_sql(dataset, ours)}
        SELECT o.decision, o.verdict, d.decided_at, f.card, f.batch, f.columns,
            list(DISTINCT coalesce(a.value, f.count::VARCHAR)) AS "values"
        FROM live_outcomes o JOIN live_findings f ON f.id = o.finding JOIN live_decisions d ON d.id = o.decision
            LEFT JOIN live_anomalies a USING (finding, row)
        WHERE o.effect <> 'clear' AND d.card = f.card GROUP BY ALL""",
    )
    return [one for one in found if one["columns"] == columns]


def decline_change(db: Connection, dataset: str, rule: str, who: str) -> None:
    insert(db, "declined_changes", [{"dataset": dataset, "rule": rule, "who": who, "declined_at": stored_time()}])


def last_declined(db: Connection, dataset: str, rule: str) -> datetime | None:
    ours = f"dataset = {literal(dataset)} AND rule = {literal(rule)}"
    return scalar(db, f"SELECT max(declined_at) FROM declined_changes WHERE {ours}")
