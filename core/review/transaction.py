"""One decision in the making: what it appends, and the checks that follow before it is committed."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from ..contract import Contract, name_key
from ..detectors.rules import stated_keys
from ..engine.sql import Connection, connect
from ..model.findings import Draft
from ..store.batches import BatchSchema, StoredBatch, load_batches
from ..store.card_state import cards_of_batches, refresh_cards
from ..store.card_writer import file_drafts
from ..store.contracts import ContractVersion, contract_versions, current_contract
from ..store.database import Store, among, insert, next_id, revision, stored_time
from ..store.state import state_sql


@dataclass
class DecisionTransaction:
    store: Store
    db: Connection  # the store, inside its transaction
    con: Connection  # in memory, for rows
    dataset: str
    id: int
    before: Sequence[StoredBatch]
    _batches: list[StoredBatch] | None = None

    def state(self, findings: str = "true", batches: Collection[int] | None = None) -> str:
        return state_sql(self.dataset, findings, batches)

    def batches(self) -> list[StoredBatch]:
        """As they stand after what has been appended so far."""
        if self._batches is None:
            self._batches = load_batches(self.db, self.dataset)
        return self._batches

    @cached_property
    def _contracts(self) -> dict[int, ContractVersion]:
        return {one.version: one for one in contract_versions(self.db, self.dataset, undone=True)}

    def contract_of(self, batch: StoredBatch) -> Contract:
        return self._contracts[batch.reading.contract_version].contract

    def is_key(self, column: str) -> bool:
        """Some version of the contract has a uniqueness rule on it."""
        keys = (names for one in self._contracts.values() for names, _, _ in stated_keys(one.contract))
        return any(name_key(column) == name_key(name) for names in keys for name in names)

    def file(self, drafts: Sequence[Draft]) -> None:
        if drafts:
            file_drafts(self.db, self.dataset, drafts, decision=self.id)
            self._batches = None

    def append(self, query: str, state: str = "") -> None:
        """Outcomes, from a query with the columns finding, batch and effect, and perhaps row, column and value."""
        self.db.execute(f"INSERT INTO outcomes BY NAME {state} SELECT {self.id} AS decision, * FROM ({query})")
        self._batches = None

    def reread(self, readings: dict[int, BatchSchema]) -> None:
        if not readings:
            return
        rows = [{"batch": batch, "reading": one.to_json(), "decision": self.id} for batch, one in readings.items()]
        self.db.execute(f"DELETE FROM readings WHERE decision = {self.id} AND {among('batch', readings)}")
        insert(self.db, "readings", rows)
        self._batches = None

    def was_blocked(self, batch: int) -> bool:
        return any(one.id == batch and one.standing == "blocked" for one in self.before)


@contextmanager
def deciding(
    store: Store, db: Connection, dataset: str, verdict: str, who: str, undoes: Sequence[int] = (), **facts: Any
) -> Iterator[DecisionTransaction]:
    """Records a decision inside the open transaction, and afterwards brings the cards that it touched up to date."""
    before, decision = load_batches(db, dataset), next_id(db, "decisions")
    row = {"id": decision, "dataset": dataset, "verdict": verdict, "who": who, "undoes": list(undoes), "whole": True}
    insert(db, "decisions", [row | {"decided_at": stored_time(), "revision": revision(db)} | facts])
    with connect(current_contract(db, dataset).timezone) as con:
        yield (now := DecisionTransaction(store, db, con, dataset, decision, before))
    involved = [decision, *undoes]
    touched = db.execute(f"""SELECT DISTINCT card FROM findings WHERE {among("raised_by", involved)}
        OR id IN (SELECT finding FROM outcomes WHERE {among("decision", involved)})""").fetchall()
    after = now.batches()
    refresh_cards(db, dataset, {card for (card,) in touched} | cards_of_batches(db, before, after), after)
