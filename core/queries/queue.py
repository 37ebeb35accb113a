"""Which cards to show, and how many there are."""

from collections.abc import Collection
from dataclasses import dataclass

from ..engine.sql import Connection, literal, literals
from ..model.cards import Card
from ..store.cards import URGENCY, list_cards, snoozed_sql
from ..store.database import equal
from .owners import owners_by_dataset


@dataclass(frozen=True)
class CardFilter:
    """None stands for any."""

    dataset: str | None = None
    owner: str | None = None  # their queue: cards assigned to them, and the unassigned ones of their datasets
    severity: str | None = None
    tier: int | None = None
    type: str | None = None
    status: str | None = "open"  # or "snoozed", which "open" leaves out


@dataclass(frozen=True)
class Queue:
    cards: list[Card]
    total: int
    snoozed: int  # that would match, were they not


def read_queue(db: Connection, wanted: CardFilter, limit: int, offset: int, last: Collection[int]) -> Queue:
    """Most urgent first, but with the cards of `last` at the end, in that order."""
    conditions = [equal(name, getattr(wanted, name)) for name in ("dataset", "severity", "tier", "type")]
    matching = f"FROM cards WHERE status <> 'undone' AND {' AND '.join([*conditions, _of_owner(db, wanted.owner)])}"
    snoozed = snoozed_sql()
    standing = {"open": f"status = 'open' AND NOT {snoozed}", "snoozed": snoozed}.get(wanted.status or "")
    standing = standing or equal("status", wanted.status)
    chosen = f"{matching} AND {standing}"
    order = f"list_position({[int(card) for card in last]}::BIGINT[], id) NULLS FIRST, {URGENCY}"
    found = db.execute(f"SELECT id {chosen} ORDER BY {order} LIMIT {int(limit)} OFFSET {int(offset)}").fetchall()
    ids = [card for (card,) in found]
    cards = sorted(list_cards(db, ids=ids), key=lambda card: ids.index(card.id))
    counts = db.execute(f"SELECT count(*) FILTER ({standing}), count(*) FILTER ({snoozed}) {matching}").fetchall()
    return Queue(cards, *counts[0])


def open_cards(db: Connection, owner: str | None = None) -> dict[tuple[str, str], int]:
    """Those in the queue, by dataset and severity."""
    found = db.execute(f"""SELECT dataset, severity, count(*) FROM cards
        WHERE status = 'open' AND NOT {snoozed_sql()} AND {_of_owner(db, owner)} GROUP BY ALL""").fetchall()
    return {(dataset, severity): count for dataset, severity, count in found}


def _of_owner(db: Connection, owner: str | None) -> str:
    if owner is None:
        return "true"
    owned = [name for name, owners in owners_by_dataset(db).items() if owner.lower() in map(str.lower, owners)]
    theirs = f"list_contains([{literals(owned)}]::VARCHAR[], dataset)"
    return f"coalesce(lower(assignee) = lower({literal(owner)}), {theirs})"


def causes_in_use(db: Connection) -> list[str]:
    return [cause for (cause,) in db.execute("SELECT DISTINCT cause FROM decisions WHERE cause NOTNULL").fetchall()]
