"""One decision in the making: what it appends, and the checks that follow before it is committed."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NoReturn

from ..contract import Contract, Hold, name_key
from ..detectors.rules import stated_keys
from ..engine.sql import Connection, connect
from ..model.cards import RowId
from ..model.findings import Draft, Finding
from ..store.batches import BatchSchema, StoredBatch, ensure_none_revived, load_batches
from ..store.card_state import cards_of_batches, refresh_cards
from ..store.card_writer import file_drafts
from ..store.contracts import ContractVersion, contract_versions, current_contract
from ..store.database import Store
from ..store.decisions import record_decision
from ..store.moves import record_moves
from ..store.outcomes import append_outcomes, decided_sql, save_readings, touched_cards, whole_findings_sql
from ..store.state import state_sql
from ..triage import group, with_hold


@dataclass
class DecisionTransaction:
    store: Store
    db: Connection  # the store, inside its transaction
    con: Connection  # in memory, for rows
    dataset: str
    id: int
    hold: Hold  # as the current contract has it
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

    def drafts(self, findings: Sequence[Finding], batch: StoredBatch) -> list[Draft]:
        """Cards for what a check has found in a batch. They hold what the contract says to hold."""
        return [with_hold(replace(one, batch=batch.id), self.hold) for one in group(findings, batch.rows, batch.time)]

    def append(self, query: str, state: str = "") -> None:
        """Outcomes, from a query with the columns finding, batch and effect, and perhaps row, column and value."""
        append_outcomes(self.db, self.id, query, state)
        self._batches = None

    def end(self, findings: Collection[int], effect: str) -> None:
        """Gives an outcome to findings that name no rows."""
        self.append(whole_findings_sql(findings, effect))

    def reread(self, readings: dict[int, BatchSchema]) -> None:
        if not readings:
            return
        save_readings(self.db, self.id, readings)
        self._batches = None

    def clear_discarded(self) -> None:
        """Ends what other cards say of the rows that this decision has taken out."""
        gone = f"FROM ({decided_sql([self.id], 'drop')})"
        if batches := [one for (one,) in self.db.execute(f"SELECT DISTINCT batch {gone}").fetchall()]:
            self.clear(f"FROM open_anomalies SEMI JOIN ({gone}) USING (batch, row)", self.state(batches=batches))

    def clear(self, anomalies: str, state: str = "") -> None:
        """Ends the anomalies of a query, which no longer apply."""
        self.append(f"SELECT DISTINCT finding, batch, row, 'clear' AS effect FROM ({anomalies})", state)

    def was_blocked(self, batch: int) -> bool:
        return any(one.id == batch and one.standing == "blocked" for one in self.before)


class _RollBackError(Exception):
    """Leaves a transaction with nothing stored."""


def roll_back() -> NoReturn:
    """Leaves the `attempt` that it is called in."""
    raise _RollBackError


@contextmanager
def attempt(store: Store, preview: bool = False) -> Iterator[Connection]:
    """A transaction that stores nothing if it is a preview, or if it calls `roll_back`."""
    with suppress(_RollBackError), store.transaction() as db:
        yield db
        if preview:
            roll_back()


@contextmanager
def deciding(
    store: Store, db: Connection, dataset: str, verdict: str, who: str, undoes: Sequence[int] = (), **facts: Any
) -> Iterator[DecisionTransaction]:
    """Records a decision inside the open transaction, and afterwards brings the cards that it touched up to date."""
    before, decision = load_batches(db, dataset), record_decision(db, dataset, verdict, who, undoes, **facts)
    contract = current_contract(db, dataset)
    with connect(contract.timezone) as con:
        yield (now := DecisionTransaction(store, db, con, dataset, decision, contract.hold, before))
    after = now.batches()
    ensure_none_revived(before, after)
    record_moves(store, db, dataset, decision, undoes, before, after)
    refresh_cards(db, dataset, touched_cards(db, [decision, *undoes]) | cards_of_batches(db, before, after), after)


def listed_rows(rows: Sequence[RowId]) -> str:
    """A relation of these rows: batch and row."""
    batches, numbers = ([int(row[part]) for row in rows] for part in (0, 1))
    return f"(SELECT unnest('{batches}'::BIGINT[]) AS batch, unnest('{numbers}'::BIGINT[]) AS row)"
