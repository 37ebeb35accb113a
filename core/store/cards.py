"""Reading cards and their anomalies."""

from __future__ import annotations

import json
from collections.abc import Collection, Iterator
from datetime import UTC, datetime
from typing import TYPE_CHECKING

from ..engine.sql import Connection, literal, literals, scalar
from ..errors import WinnowError
from ..model.cards import Anomaly, Card
from ..model.findings import SEVERITIES
from .batches import load_batches
from .contracts import dataset_zones
from .database import among, equal, records, stored_time
from .state import HELD_ANOMALIES, reason_sql, state_sql

if TYPE_CHECKING:
    import pyarrow as pa

# In tenths, so that the newest of like cards still comes first. A card that no model has scored is not held back.
_LIKELIHOOD = "round(coalesce((evidence ->> '$.model.probability')::DOUBLE, 1), 1)"
URGENCY = f"""status <> 'open', list_position([{literals(SEVERITIES)}], severity), {_LIKELIHOOD} DESC,
    list_max(times) DESC, count DESC, id"""


def snoozed_sql() -> str:
    """True, of a row of `cards`, while it is out of the queue."""
    return f"coalesce(status = 'open' AND snoozed_until > {literal(stored_time())}::TIMESTAMP, false)"


def list_cards(
    db: Connection,
    dataset: str | None = None,
    status: str | None = None,
    ids: Collection[int] | None = None,
    undone: bool = False,
) -> list[Card]:
    """Most urgent first. `undone` adds those that a decision raised and an undo took back."""
    found = records(
        db,
        f"""SELECT id, dataset, times AS batch_times, tier, type, rule, columns, severity, cause, status,
            count AS anomalous_record_count, title, fix, fixes, discards, written, evidence, raised_at, revision,
            coalesce(held, 0) AS held, assignee, if({snoozed_sql()}, snoozed_until, NULL) AS snoozed_until
        FROM cards WHERE {equal("dataset", dataset)} AND {equal("status", status)} AND {among("id", ids)}
            AND ({undone} OR status <> 'undone')
        ORDER BY {URGENCY}""",
    )
    zones = dataset_zones(db)
    for card in found:
        zone = zones[card["dataset"]]
        card["batch_times"] = [time.replace(tzinfo=UTC).astimezone(zone) for time in card["batch_times"]]
        for name in ("raised_at", "snoozed_until"):
            card[name] = card[name] and card[name].replace(tzinfo=UTC).astimezone(zone)
        card["evidence"] = json.loads(card["evidence"])
    return [Card(**card) for card in found]


def get_card(db: Connection, card: int) -> Card:
    if found := list_cards(db, ids=[card] if 0 < card < 2**63 else []):
        return found[0]
    raise WinnowError(f"There is no card {card}. `winnow cards --status all` lists them.")


def assign_cards(db: Connection, cards: Collection[int], assignee: str | None) -> None:
    db.execute(f"UPDATE cards SET assignee = ? WHERE {among('id', cards)}", [assignee])


def assignees(db: Connection) -> list[str]:
    found = db.execute("SELECT DISTINCT assignee FROM cards WHERE status = 'open' AND assignee NOTNULL ORDER BY 1")
    return [name for (name,) in found.fetchall()]


def snooze_cards(db: Connection, cards: Collection[int], until: datetime | None) -> None:
    db.execute(f"UPDATE cards SET snoozed_until = ? WHERE {among('id', cards)}", [until and stored_time(until)])


# What a second look took back is no anomaly any more. Undoing that look lists it again.
_LISTED = "(FROM live_anomalies ANTI JOIN (FROM live_outcomes WHERE verdict = 'rescan') USING (finding, row))"


def count_anomalies(db: Connection, dataset: str, card: int | None = None) -> int:
    return scalar(db, f"{state_sql(dataset, equal('card', card))} SELECT count(*) FROM {_LISTED}")


def anomaly_rows(db: Connection, dataset: str, card: int | None = None, limit: int | None = None) -> pa.Table:
    """A dataset's anomalies, decided ones too, in the order of their batches and rows."""
    batches = load_batches(db, dataset)
    blocked = among("a.batch", [one.id for one in batches if one.standing == "blocked"])
    gone = among("a.batch", [one.id for one in batches if one.discarded])
    return db.sql(f"""{state_sql(dataset)},
        chosen AS (
            FROM {_LISTED} WHERE finding IN (SELECT id FROM live_findings WHERE {equal("card", card)})
            {"" if limit is None else f'ORDER BY batch, row, finding, "column" LIMIT {int(limit)}'}
        ),
        held AS (SELECT batch, row FROM {HELD_ANOMALIES}),
        dropped AS (SELECT batch, row FROM live_outcomes WHERE effect = 'drop'),
        decided AS (
            SELECT finding, row, arg_max(verdict, decision) FILTER (effect <> 'clear') AS verdict, true AS ended
            FROM live_outcomes WHERE row IS NOT NULL GROUP BY ALL
        )
        SELECT f.card, f.dataset, a.batch, a.row, a."column", a.value, f.rule, {reason_sql()} AS reason,
            a.action, a.fix,
            NOT {gone} AND ((a.batch, a.row) IN (SELECT (batch, row) FROM held)
                OR ({blocked} AND (a.batch, a.row) NOT IN (SELECT (batch, row) FROM dropped))) AS quarantined,
            CASE WHEN d.verdict = 'accept' THEN 'accepted' WHEN d.verdict = 'reject' THEN 'rejected'
                WHEN d.verdict = 'keep' THEN 'kept' WHEN d.ended IS NULL AND f.status = 'open' THEN 'open'
                ELSE 'closed' END AS status,
            CASE WHEN a.action IS NOT NULL THEN a.detail END AS evidence, a.confidence, a.probability
        FROM chosen a JOIN live_findings f ON f.id = a.finding LEFT JOIN decided d USING (finding, row)
        ORDER BY a.batch, a.row, f.id, a."column" """).to_arrow_table()


def as_anomalies(table: pa.Table) -> Iterator[Anomaly]:
    for chunk in table.to_batches(10_000):
        for row in chunk.to_pylist():
            action, value = row.pop("action"), row.pop("fix")
            yield Anomaly(**row, fix=action and {"action": action} | ({"value": value} if action == "set" else {}))
