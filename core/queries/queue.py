"""Which cards to show, and how many there are."""

from collections.abc import Collection
from dataclasses import dataclass

from ..engine.sql import Connection
from ..model.cards import Card
from ..store.card_queue import Person, queued_cards
from ..store.cards import list_cards
from ..store.contracts import current_contracts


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
    columns = {name: getattr(wanted, name) for name in ("dataset", "severity", "tier", "type")}
    ids, total, snoozed = queued_cards(db, columns, wanted.status, person_named(db, wanted.owner), last, limit, offset)
    return Queue(sorted(list_cards(db, ids=ids), key=lambda card: ids.index(card.id)), total, snoozed)


def person_named(db: Connection, owner: str | None) -> Person | None:
    if owner is None:
        return None
    contracts = current_contracts(db).items()
    return Person(owner, [name for name, one in contracts if owner.lower() in map(str.lower, one.owner)])
