"""Empties the outbox. The store is open before and after each send, and never during one."""

import os
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime

from ...contract import Contract
from ...engine.sql import connect
from ...errors import WinnowError, log
from ...formatting import counted
from ...model.cards import Card
from ...store import outbox
from ...store.cards import list_cards
from ...store.contracts import current_contract, current_contracts
from ...store.database import Store
from ...store.layers import Layers
from .messages import Held, Message, alert, digest
from .routes import DEFAULT, TOPIC, Route, has_addresses, routes_of, routes_to_people, routes_to_topic, why_unreached

DAILY_BUDGET = 10


def send_alerts(store: Store, now: datetime) -> None:
    with store.session() as db:
        if cards := outbox.unscanned_cards(db):
            with store.transaction():
                outbox.queue_alerts(db, cards)
    with store.dataset_lock("\nalerts"):  # one sender at a time; no dataset's name has a line break
        _address(store)
        with store.session() as db:
            waiting = outbox.waiting_routes(db)
        for route in map(Route.named, waiting):
            if route.known:
                _Round(store, route, now).run()


def _address(store: Store) -> None:
    """Gives queued cards their lines in the outbox."""
    audiences: tuple[outbox.Audience, ...] = ("to_people", "to_topic")
    with store.session() as db:
        for audience in audiences:
            for dataset, assignee, cards in outbox.unaddressed(db, audience):
                contract = current_contract(db, dataset)
                routes = (
                    _to_people(dataset, contract, assignee) if audience == "to_people" else routes_to_topic(contract)
                )
                if routes:
                    with store.transaction():
                        outbox.address(db, audience, cards, [route.name for route in routes])


def _to_people(dataset: str, contract: Contract, assignee: str | None) -> list[Route]:
    """A card's assignee alone, if they can be reached. Else its owners, with a warning for each who cannot."""
    owner = next((one for one in contract.owner if one.lower() == (assignee or "").lower()), assignee)
    if owner and (routes := routes_of(owner)):
        return routes
    routes = routes_to_people(contract)
    if has_addresses():
        for name in contract.owner:
            if reason := why_unreached(name):
                log.warning(f"Alerts for {dataset} cannot go to its owner {name}: {reason}.")
        if not (routes or contract.owner):
            log.warning(f"No alert can go out for {dataset}. Name its owner in its contract, or set {DEFAULT}.")
    return routes


@dataclass(frozen=True)
class _Round:
    """One try at one route. It ends at the first failure, so that an outage costs one timeout."""

    store: Store
    route: Route
    now: datetime

    def run(self) -> None:
        route, for_people = self.route.name, self.route.variable != TOPIC
        with self.store.session() as db:
            waiting, contracts = outbox.backlog(db, route, self.now), current_contracts(db)
            cards = list_cards(db, status="open", ids=list(waiting.attempts))
        self._note(outbox.settle, waiting.attempts.keys() - {card.id for card in cards}, "dropped", self.now)
        cards = [card for card in cards if not (for_people and card.snoozed_until)]  # they wait until it ends
        cards.sort(key=lambda card: waiting.attempts[card.id])  # one that is always refused must not hold up the rest
        # What a day's budget left over belongs in a digest, rather than in the next day's budget.
        rationed = [card.id for card in cards if card.severity == "high" and card.id not in waiting.over_budget]
        beyond = rationed[max(0, _budget() - waiting.high_sent) :] if for_people else []
        self._note(outbox.keep_for_digest, beyond)
        rolled = [card for card in cards if card.id in (*waiting.over_budget, *beyond)]
        singles = (card for card in cards if card not in rolled)
        working = all(self._sent(alert(card, contracts[card.dataset]), [card], "alert") for card in singles)
        if working and rolled and not waiting.digested:
            self._sent(digest(rolled, contracts, self._held(contracts)), rolled, "digest")

    def _sent(self, message: Message, cards: Sequence[Card], outcome: outbox.Outcome) -> bool:
        ids = [card.id for card in cards]
        try:
            self.route.send(message)
        except WinnowError as error:
            self._note(outbox.note_failure, ids)
            with self.store.session() as db:
                waiting = counted(len(outbox.backlog(db, self.route.name, self.now).attempts), "alert")
            log.warning(f"Could not send {waiting} to {self.route}. {error} The next scan or monitor tries again.")
            return False
        self._note(outbox.settle, ids, outcome, self.now)
        return True

    def _note(self, change: Callable[..., None], cards: Collection[int], *details: object) -> None:
        if cards:
            with self.store.transaction() as db:
                change(db, self.route.name, cards, *details)

    def _held(self, contracts: Mapping[str, Contract]) -> list[Held]:
        """For every dataset that reports to this route."""
        held = []
        for name, contract in contracts.items():
            if self.route not in routes_to_people(contract):
                continue
            with connect(contract.timezone) as con, self.store.session() as db:
                if rows := {batch: count for batch, count in Layers(self.store, con, name).held().items() if count}:
                    held.append(
                        Held(name, sum(rows.values()), outbox.first_scanned(db, rows).astimezone(contract.zone))
                    )
        return held


def _budget() -> int:
    given = os.environ.get("WINNOW_ALERT_BUDGET", "").strip()
    if given and not given.isdecimal():
        log.warning(f"WINNOW_ALERT_BUDGET is '{given}', which is not a count. Using {DAILY_BUDGET}.")
    return int(given) if given.isdecimal() else DAILY_BUDGET
