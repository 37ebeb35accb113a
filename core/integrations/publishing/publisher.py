"""When to publish, and what: all of gold, or only what has changed since the revision that the target shows."""

import uuid
from dataclasses import dataclass, field
from datetime import timedelta

from ...contract import Contract
from ...engine.sql import connect
from ...store.contracts import current_contract, dataset_zones
from ...store.database import Store, digest, stored_time
from ...store.runs import Publication, history_digest, latest_revision, publications, save_publication
from ..failures import follow_failure, message_of
from ..places import fit_to_store

RETRY = timedelta(minutes=5)


@dataclass(frozen=True)
class Published:
    rows: int | None = None  # that the target now has; None if it was left as it was
    error: str | None = None
    cards: list[int] = field(default_factory=list)


def publish(store: Store, dataset: str, thorough: bool = True) -> Published:
    """A failure is a card, and is never raised. Unless `thorough`, a target is left alone while gold is unchanged."""
    with store.dataset_lock(f"\npublish {dataset}"):
        with store.session() as db:
            if dataset not in dataset_zones(db):
                return Published()  # it was renamed or deleted while this waited
            contract, last = current_contract(db, dataset), publications(db).get(dataset)
            state = f"{latest_revision(db, dataset)}:{digest((history_digest(db, dataset), contract.text))}"
        if not contract.publish or (last and not thorough and _can_wait(last, state)):
            return Published()
        if last is None:  # the mark is stored first, so that a table that bears it is known after any crash
            with store.transaction() as db:
                save_publication(db, last := Publication(dataset, uuid.uuid4().hex, stored_time()))
        rows = error = None
        try:
            rows = _publish(store, dataset, contract, last.owner, last.state, state)
        except Exception as failure:
            error = message_of(failure)
        if not (error or last.error) and state == last.state:
            return Published(rows)
        shown = error and fit_to_store(error, contract, contract.publish)
        with store.transaction() as db:
            save_publication(db, Publication(dataset, last.owner, stored_time(), last.state if error else state, shown))
            return Published(rows, error, follow_failure(db, dataset, "publish_failed", last.error, shown))


def _can_wait(last: Publication, state: str) -> bool:
    return stored_time() - last.tried_at < RETRY if last.error else last.state == state


def _publish(store: Store, dataset: str, contract: Contract, owner: str, agreed: str | None, state: str) -> int | None:
    from .gold import Gold
    from .opening import opened_target

    with opened_target(store, dataset, contract, owner) as target:
        if (shown := target.state()) == state:
            return None
        with store.explained(), connect(contract.timezone) as con:
            gold = Gold(store, con, dataset, int(state.partition(":")[0]), contract.key)
            if not gold.types:
                return None  # no batch has come yet
            # Only when both sides agree on the last publication is it known what the target holds.
            target.write(gold, int(shown.partition(":")[0]) if shown and shown == agreed else None, state)
            return gold.count
