"""The order of the queue, and its counts."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

from ..engine.sql import Connection, literal, literals
from .cards import URGENCY, snoozed_sql
from .database import equal


@dataclass(frozen=True)
class Person:
    name: str
    datasets: Collection[str]  # that they own


def queued_cards(
    db: Connection,
    wanted: Mapping[str, object],
    status: str | None,
    whose: Person | None,
    last: Collection[int],
    limit: int,
    offset: int,
) -> tuple[list[int], int, int]:
    """A page of ids, with those of `last` at the end; how many match; and how many snoozed ones would.

    `wanted` has values for columns of `cards`, where None stands for any.
    """
    conditions = ["status <> 'undone'", _in_queue_of(whose), *(equal(name, value) for name, value in wanted.items())]
    matching, snoozed = f"FROM cards WHERE {' AND '.join(conditions)}", snoozed_sql()
    standing = {"open": f"status = 'open' AND NOT {snoozed}", "snoozed": snoozed}.get(status or "")
    standing = standing or equal("status", status)
    order = f"list_position({[int(card) for card in last]}::BIGINT[], id) NULLS FIRST, {URGENCY}"
    page = f"SELECT id {matching} AND {standing} ORDER BY {order} LIMIT {int(limit)} OFFSET {int(offset)}"
    counts = f"SELECT count(*) FILTER ({standing}), count(*) FILTER ({snoozed}) {matching}"
    ((total, asleep),) = db.execute(counts).fetchall()
    return [card for (card,) in db.execute(page).fetchall()], total, asleep


def queue_counts(db: Connection, whose: Person | None) -> dict[tuple[str, str], int]:
    """By dataset and severity."""
    found = db.execute(f"""SELECT dataset, severity, count(*) FROM cards
        WHERE status = 'open' AND NOT {snoozed_sql()} AND {_in_queue_of(whose)} GROUP BY ALL""").fetchall()
    return {(dataset, severity): count for dataset, severity, count in found}


def open_card_ids(db: Connection, dataset: str) -> set[int]:
    """Snoozed ones too."""
    found = db.execute(f"SELECT id FROM cards WHERE dataset = {literal(dataset)} AND status = 'open'").fetchall()
    return {card for (card,) in found}


def _in_queue_of(person: Person | None) -> str:
    if person is None:
        return "true"
    theirs = f"list_contains([{literals(person.datasets)}]::VARCHAR[], dataset)"
    return f"coalesce(lower(assignee) = lower({literal(person.name)}), {theirs})"
