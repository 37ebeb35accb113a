"""Empties the outbox. The store is open before and after each send, and never during one."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime

from ...engine.sql import connect, literal, scalar
from ...errors import WinnowError, log
from ...formatting import counted
from ...model.cards import Card
from ...store.cards import list_cards
from ...store.contracts import current_contract, dataset_zones
from ...store.database import Store, among, insert, next_id, stored_time
from ...store.layers import Layers
from .messages import Held, Message, alert, digest
from .routes import DEFAULT, TOPIC, Route, has_addresses, routes_to_people, routes_to_topic

DAILY_BUDGET = 10


def send_alerts(store: Store, now: datetime) -> None:
    with store.dataset_lock("\nalerts"):  # one sender at a time; no dataset's name has a line break
        _address(store)
        with store.session() as db:
            waiting = db.execute("SELECT DISTINCT route FROM outbox WHERE outcome IS NULL ORDER BY 1").fetchall()
        for route in (Route.named(name) for (name,) in waiting):
            if route.known:
                _Round(store, route, now).run()


def _address(store: Store) -> None:
    """Gives queued cards their lines in the outbox."""
    with store.session() as db:
        for audience, routes_of in (("to_people", routes_to_people), ("to_topic", routes_to_topic)):
            queued = db.execute(f"""SELECT dataset, list(card ORDER BY card) FROM alerts JOIN cards ON id = card
                WHERE status = 'open' AND NOT {audience} GROUP BY dataset ORDER BY dataset""").fetchall()
            for dataset, cards in queued:
                if routes := routes_of(current_contract(db, dataset)):
                    with store.transaction():
                        lines = [{"route": route.name, "card": card} for card in cards for route in routes]
                        first = next_id(db, "outbox")
                        insert(db, "outbox", [line | {"id": id} for id, line in enumerate(lines, first)])
                        db.execute(f"UPDATE alerts SET {audience} = true WHERE {among('card', cards)}")
                elif audience == "to_people" and has_addresses():
                    log.warning(f"No alert can go out for {dataset}. Name its owner in its contract, or set {DEFAULT}.")


@dataclass(frozen=True)
class _Round:
    """One try at one route. It ends at the first failure, so that an outage costs one timeout."""

    store: Store
    route: Route
    now: datetime

    def run(self) -> None:
        ours = f"FROM outbox WHERE route = {literal(self.route.name)}"
        today = f"{ours} AND settled_at::DATE = {literal(stored_time(self.now).date())}"
        with self.store.session() as db:
            attempts = dict(db.execute(f"SELECT card, attempts {ours} AND outcome IS NULL").fetchall())
            cards = list_cards(db, status="open", ids=list(attempts))
            owners = {name: current_contract(db, name).owner for name in {card.dataset for card in cards}}
            high = "card IN (SELECT id FROM cards WHERE severity = 'high')"
            left = _budget() - scalar(db, f"SELECT count(*) {today} AND outcome = 'alert' AND {high}")
            digested = scalar(db, f"SELECT count(*) {today} AND outcome = 'digest'")
            # What a day's budget left over belongs in a digest, rather than in the next day's budget.
            over = [
                card for (card,) in db.execute(f"SELECT card {ours} AND outcome IS NULL AND over_budget").fetchall()
            ]
        self._update("outcome = 'dropped'", attempts.keys() - {card.id for card in cards})
        cards.sort(key=lambda card: attempts[card.id])  # one that a server always refuses must not hold up the rest
        rationed = [card for card in cards if card.severity == "high" and self.route.variable != TOPIC]
        beyond = [card.id for card in rationed if card.id not in over][max(0, left) :]
        self._update("over_budget = true", set(beyond))
        rolled = [card for card in cards if card.id in (*over, *beyond)]
        singles = (card for card in cards if card not in rolled)
        working = all(self._sent(alert(card, owners[card.dataset]), [card], "alert") for card in singles)
        if working and rolled and not digested:
            self._sent(digest(rolled, self._held()), rolled, "digest")

    def _sent(self, message: Message, cards: Sequence[Card], outcome: str) -> bool:
        ids = {card.id for card in cards}
        try:
            self.route.send(message)
        except WinnowError as error:
            self._update("attempts = attempts + 1", ids)
            with self.store.session() as db:
                ours = f"route = {literal(self.route.name)} AND outcome IS NULL"
                waiting = counted(scalar(db, f"SELECT count(*) FROM outbox WHERE {ours}"), "alert")
            log.warning(f"Could not send {waiting} to {self.route}. {error} The next scan or monitor tries again.")
            return False
        self._update(f"outcome = '{outcome}', settled_at = {literal(stored_time(self.now))}", ids)
        return True

    def _update(self, assignments: str, cards: set[int]) -> None:
        if cards:
            with self.store.transaction() as db:
                ours = f"route = {literal(self.route.name)} AND {among('card', cards)}"
                db.execute(f"UPDATE outbox SET {assignments} WHERE {ours}")

    def _held(self) -> list[Held]:
        """For every dataset that reports to this route."""
        with self.store.session() as db:
            zones = dataset_zones(db)
            datasets = [name for name in zones if self.route in routes_to_people(current_contract(db, name))]
        held = []
        for name in datasets:
            with connect(zones[name].key) as con, self.store.session() as db:
                counts = Layers(self.store, con, name).held()
                scanned = dict(db.execute(f"SELECT id, scanned_at FROM batches WHERE {among('id', counts)}").fetchall())
            if rows := {batch: count for batch, count in counts.items() if count}:
                since = min(scanned[batch] for batch in rows).replace(tzinfo=UTC)
                held.append(Held(name, sum(rows.values()), since.astimezone(zones[name])))
        return held


def _budget() -> int:
    given = os.environ.get("WINNOW_ALERT_BUDGET", "").strip()
    if given and not given.isdecimal():
        log.warning(f"WINNOW_ALERT_BUDGET is '{given}', which is not a count. Using {DAILY_BUDGET}.")
    return int(given) if given.isdecimal() else DAILY_BUDGET
