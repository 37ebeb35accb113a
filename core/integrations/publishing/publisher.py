"""When to publish, and what: all of gold, or only what has changed since the revision that the target shows."""

import uuid
from dataclasses import dataclass, field
from datetime import timedelta

from ...contract import Contract
from ...engine.sql import Connection, connect, literal
from ...store.contracts import current_contract, dataset_zones
from ...store.database import Store, digest, insert, records, stored_time
from ..changes import last_change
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
            contract, revision = current_contract(db, dataset), last_change(store, dataset)
            state = f"{revision}:{_history(db, dataset, contract)}"
            last = next(iter(records(db, "FROM publications WHERE dataset = ?", [dataset])), None)
        if not contract.publish:
            return Published()
        if (
            last
            and not thorough
            and (stored_time() - last["tried_at"] < RETRY if last["error"] else last["state"] == state)
        ):
            return Published()
        if last is None:  # the mark is stored first, so that a table that bears it is known after any crash
            last = {
                "dataset": dataset,
                "owner": uuid.uuid4().hex,
                "state": None,
                "tried_at": stored_time(),
                "error": None,
            }
            with store.transaction() as db:
                insert(db, "publications", [last])
        rows = error = None
        try:
            rows = _publish(store, dataset, contract, last["owner"], last["state"], state)
        except Exception as failure:
            error = message_of(failure)
        if not (error or last["error"]) and state == last["state"]:
            return Published(rows)
        shown = error and fit_to_store(error, contract, contract.publish)
        with store.transaction() as db:
            facts = [last["state"] if error else state, stored_time(), shown, dataset]
            db.execute("UPDATE publications SET state = ?, tried_at = ?, error = ? WHERE dataset = ?", facts)
            return Published(rows, error, follow_failure(db, dataset, "publish_failed", last["error"], shown))


def _history(db: Connection, dataset: str, contract: Contract) -> str:
    """What else gold depends on. A workspace that is restored from a backup uses its revisions a second time."""
    ours = f"WHERE dataset = {literal(dataset)}"
    facts = db.execute(f"""SELECT max(scanned_at), count(kept), (SELECT max(decided_at) FROM decisions {ours})
        FROM batches {ours}""").fetchall()
    return digest((facts, contract.text))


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
