"""Which cards to show, and how many there are."""

from collections.abc import Collection
from dataclasses import dataclass

from ..engine.sql import Connection, literals, scalar
from ..model.cards import Card
from ..store.cards import URGENCY, list_cards
from ..store.database import equal


@dataclass(frozen=True)
class CardFilter:
    """None stands for any."""

    dataset: str | None = None
    owner: str | None = None
    severity: str | None = None
    tier: int | None = None
    type: str | None = None
    status: str | None = "open"


@dataclass(frozen=True)
class Queue:
    cards: list[Card]
    total: int


def read_queue(
    db: Connection, wanted: CardFilter, owned: Collection[str] | None, limit: int, offset: int, last: Collection[int]
) -> Queue:
    """Most urgent first, but with the cards of `last` at the end, in that order."""
    conditions = [equal(name, getattr(wanted, name)) for name in ("dataset", "severity", "tier", "type", "status")]
    if owned is not None:
        conditions.append(f"list_contains([{literals(owned)}]::VARCHAR[], dataset)")
    chosen = f"FROM cards WHERE status <> 'undone' AND {' AND '.join(conditions)}"
    order = f"list_position({[int(card) for card in last]}::BIGINT[], id) NULLS FIRST, {URGENCY}"
    found = db.execute(f"SELECT id {chosen} ORDER BY {order} LIMIT {int(limit)} OFFSET {int(offset)}").fetchall()
    ids = [card for (card,) in found]
    cards = sorted(list_cards(db, ids=ids), key=lambda card: ids.index(card.id))
    return Queue(cards, scalar(db, f"SELECT count(*) {chosen}"))


def open_cards(db: Connection) -> dict[tuple[str, str], int]:
    """By dataset and severity."""
    found = db.execute("SELECT dataset, severity, count(*) FROM cards WHERE status = 'open' GROUP BY ALL").fetchall()
    return {(dataset, severity): count for dataset, severity, count in found}


def causes_in_use(db: Connection) -> list[str]:
    return [cause for (cause,) in db.execute("SELECT DISTINCT cause FROM decisions WHERE cause NOTNULL").fetchall()]
