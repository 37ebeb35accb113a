"""The alerts that are to be sent. A route is the name of a setting, and never an address."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Literal

from ..engine.sql import Connection, literal
from .database import among, insert, next_id, stored_time

Audience = Literal["to_people", "to_topic"]
Outcome = Literal["alert", "digest", "dropped"]
_UNTOLD = "SELECT id FROM cards WHERE status = 'open' AND severity <> 'low' AND id NOT IN (SELECT card FROM alerts)"


@dataclass(frozen=True)
class Backlog:
    """What waits for one route, and what went there today."""

    attempts: dict[int, int]  # by card
    over_budget: set[int]
    high_sent: int
    digested: bool


def queue_alerts(db: Connection, cards: Collection[int]) -> None:
    """Call it in the transaction that raises them, whether or not a route is set: another process may have one."""
    if cards:
        db.execute(f"INSERT INTO alerts (card) {_UNTOLD} AND {among('id', cards)}")


def unscanned_cards(db: Connection) -> list[int]:
    """Untold cards that came from no scan: overdue batches, reconciliations, and rows that fail after a decision."""
    query = f"{_UNTOLD} AND id IN (SELECT card FROM findings WHERE revision NOT IN (SELECT revision FROM batches))"
    return [card for (card,) in db.execute(query).fetchall()]


def unaddressed(db: Connection, audience: Audience) -> list[tuple[str, str | None, list[int]]]:
    """The open cards that have no route yet, by dataset and assignee."""
    return db.execute(f"""SELECT dataset, assignee, list(card ORDER BY card) FROM alerts JOIN cards ON id = card
        WHERE status = 'open' AND NOT {audience} GROUP BY ALL ORDER BY ALL""").fetchall()


def address(db: Connection, audience: Audience, cards: Sequence[int], routes: Sequence[str]) -> None:
    lines = [{"route": route, "card": card} for card in cards for route in routes]
    insert(db, "outbox", [line | {"id": id} for id, line in enumerate(lines, next_id(db, "outbox"))])
    db.execute(f"UPDATE alerts SET {audience} = true WHERE {among('card', cards)}")


def waiting_routes(db: Connection) -> list[str]:
    found = db.execute("SELECT DISTINCT route FROM outbox WHERE outcome IS NULL ORDER BY 1").fetchall()
    return [route for (route,) in found]


def backlog(db: Connection, route: str, now: datetime) -> Backlog:
    ours = f"FROM outbox WHERE route = {literal(route)}"
    waiting = db.execute(f"SELECT card, attempts, over_budget {ours} AND outcome IS NULL").fetchall()
    ((high, digests),) = db.execute(f"""SELECT
        count(*) FILTER (outcome = 'alert' AND card IN (SELECT id FROM cards WHERE severity = 'high')),
        count(*) FILTER (outcome = 'digest')
        {ours} AND settled_at::DATE = {literal(stored_time(now).date())}""").fetchall()
    attempts = {card: tries for card, tries, _ in waiting}
    return Backlog(attempts, {card for card, _, over in waiting if over}, high, digests > 0)


def settle(db: Connection, route: str, cards: Collection[int], outcome: Outcome, now: datetime) -> None:
    _update(db, route, cards, f"outcome = {literal(outcome)}, settled_at = {literal(stored_time(now))}")


def note_failure(db: Connection, route: str, cards: Collection[int]) -> None:
    _update(db, route, cards, "attempts = attempts + 1")


def keep_for_digest(db: Connection, route: str, cards: Collection[int]) -> None:
    _update(db, route, cards, "over_budget = true")


def first_scanned(db: Connection, batches: Collection[int]) -> datetime:
    ((moment,),) = db.execute(f"SELECT min(scanned_at) FROM batches WHERE {among('id', batches)}").fetchall()
    return moment.replace(tzinfo=UTC)


def _update(db: Connection, route: str, cards: Collection[int], assignments: str) -> None:
    db.execute(f"UPDATE outbox SET {assignments} WHERE route = {literal(route)} AND {among('card', cards)}")
