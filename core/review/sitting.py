"""One decision in the making: what it appends, and the checks that follow before it is committed."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from ..contract import Contract
from ..sql import Connection, connect
from ..store.batches import Reading, StoredBatch, load_batches
from ..store.contracts import contract_versions, current_contract
from ..store.database import Store, among, insert, next_id, revision, stored_time
from ..store.refreshing import cards_of_batches, refresh_cards
from ..store.state import state_sql


@dataclass
class Sitting:
    store: Store
    db: Connection  # the store, inside its transaction
    con: Connection  # in memory, for rows
    dataset: str
    id: int
    before: Sequence[StoredBatch]

    def state(self, findings: str = "true", batches: Collection[int] | None = None) -> str:
        return state_sql(self.dataset, findings, batches)

    def batches(self) -> list[StoredBatch]:
        return load_batches(self.db, self.dataset)

    def contract_of(self, batch: StoredBatch) -> Contract:
        versions = contract_versions(self.db, self.dataset, undone=True)
        return next(one.contract for one in versions if one.version == batch.reading.contract_version)

    def append(self, query: str, state: str = "") -> None:
        """Outcomes, from a query with the columns finding, batch and effect, and perhaps row, column and value."""
        self.db.execute(f"INSERT INTO outcomes BY NAME {state} SELECT {self.id} AS decision, * FROM ({query})")

    def reread(self, readings: dict[int, Reading]) -> None:
        rows = [{"batch": batch, "reading": one.to_json(), "decision": self.id} for batch, one in readings.items()]
        self.db.execute(f"DELETE FROM readings WHERE decision = {self.id} AND {among('batch', readings)}")
        insert(self.db, "readings", rows)

    def was_blocked(self, batch: int) -> bool:
        return any(one.id == batch and one.standing == "blocked" for one in self.before)


@contextmanager
def sitting(
    store: Store, db: Connection, dataset: str, verdict: str, who: str, undoes: Sequence[int] = (), **facts: Any
) -> Iterator[Sitting]:
    """Records a decision inside the open transaction, and afterwards brings the cards that it touched up to date."""
    before, decision = load_batches(db, dataset), next_id(db, "decisions")
    row = {"id": decision, "dataset": dataset, "verdict": verdict, "who": who, "undoes": list(undoes), "whole": True}
    insert(db, "decisions", [row | {"decided_at": stored_time(), "revision": revision(db)} | facts])
    with connect(current_contract(db, dataset).timezone) as con:
        yield Sitting(store, db, con, dataset, decision, before)
    involved = [decision, *undoes]
    touched = db.execute(f"""SELECT DISTINCT card FROM findings WHERE {among("raised_by", involved)}
        OR id IN (SELECT finding FROM outcomes WHERE {among("decision", involved)})""").fetchall()
    after = load_batches(db, dataset)
    refresh_cards(db, dataset, {card for (card,) in touched} | cards_of_batches(db, before, after), after)
