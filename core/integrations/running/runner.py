"""One pass over the sources that are due. One source's failure stops no other."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import partial
from typing import Literal

from ...contract import Contract
from ...errors import SourceError, WinnowError
from ...model.results import ScanResult
from ...pipeline.request import ScanRequest
from ...pipeline.status import dataset_status, raise_overdue
from ...sources.databases import Selection
from ...store.contracts import current_contract, dataset_zones
from ...store.database import Store
from ..announcing import send_pending
from ..failures import message_of
from ..incremental.periods import Rhythm
from ..incremental.scanning import pull_lock, read_table
from ..places import Place
from ..publishing import publish
from ..timetable import Timetable
from .files import scan_files
from .states import all_contracts, record_run, source_states

Scan = Callable[[], Iterable[ScanResult]]


@dataclass
class RunResult:
    dataset: str
    # idle: its source was not due, or it has none, but it was published or found overdue.
    outcome: Literal["scanned", "unchanged", "failed", "idle"] = "idle"
    batches: list[int] = field(default_factory=list)
    rows: int = 0
    gold: int = 0
    quarantined: int = 0
    blocked: bool = False
    cards: list[int] = field(default_factory=list)
    error: str | None = None
    published: int | None = None  # the rows of the published table, if it was brought up to date
    publish_error: str | None = None


@dataclass
class Run:
    store: Store
    who: str
    datasets: Sequence[str] = ()  # none for all
    now: bool = False  # due or not
    force: bool = False
    # A runner that comes round every few seconds waits before it tries again, and leaves idle targets alone.
    repeating: bool = False
    overdue: Literal["all", "sources", "none"] = "all"

    def results(self) -> Iterator[RunResult]:
        """A second runner waits for the first, and then finds nothing due."""
        if not self.store.file.exists():
            return
        with self.store.dataset_lock("\nrunner"), ExitStack() as self._waiting:
            self._started = datetime.now(UTC)
            with self.store.session() as db:
                self._contracts = all_contracts(db)
                self._states = source_states(db, self._contracts)
            wanted = _parents_first(self.datasets or self._contracts, self._contracts)
            due = _parents_first(filter(self._is_due, self.datasets or wanted), self._contracts)
            # Children are read first, so that a parent that a new child points at is always read too.
            scans = {name: self._read(name) for name in reversed(due) if name in self._states}
            for name in wanted:
                result = RunResult(name)
                if name in scans:
                    self._scan(result, scans[name])
                self._follow_up(result)
                if result != RunResult(name):
                    yield result
        send_pending(self.store)

    def next_due(self) -> datetime | None:
        """None if there is no source."""
        with self.store.session() as db:
            contracts = all_contracts(db)
            states = source_states(db, contracts)
        names, now = self.datasets or contracts, datetime.now(UTC)
        times = [states[name].next_run or now for name in names if name in states]
        return min(times, default=None)

    def _is_due(self, name: str) -> bool:
        if not (state := self._states.get(name)):
            return False
        is_time = state.next_run is None or state.next_run <= self._started
        return is_time or self.now or bool(state.error and not self.repeating)

    def _read(self, name: str) -> Scan | str:
        """The rest of the work, or why the source cannot be read."""
        contract = self._contracts[name]
        assert contract.source
        try:
            if selection := selection_for(contract):
                state = self._states[name]
                rhythm = Rhythm(Timetable.of(contract), datetime.now(UTC), state.last_success, contract.source.history)
                request = ScanRequest(None, name, force=self.force)
                self._waiting.enter_context(pull_lock(self.store, name))
                waiting = self._waiting.enter_context(read_table(self.store, selection, request, rhythm))
                return partial(waiting.run, self.who, publishing=False)
        except Exception as error:
            return message_of(error)
        return partial(scan_files, self.store, name, contract, self.who, self.force)

    def _scan(self, result: RunResult, scan: Scan | str) -> None:
        name, stored = result.dataset, []
        if not self._is_there(name):
            return
        try:
            if isinstance(scan, str):
                raise SourceError(scan)
            for batch in scan():
                stored += [batch] if batch.outcome != "unchanged" else []
        except Exception as error:
            result.error = message_of(error)
        result.outcome = "failed" if result.error else "scanned" if stored else "unchanged"
        result.batches, result.blocked = [one.batch for one in stored], any(one.blocked for one in stored)
        result.rows, result.gold = sum(one.rows for one in stored), sum(one.gold for one in stored)
        result.quarantined = sum(one.quarantined for one in stored)
        contract = self._contracts[name]
        with self.store.transaction() as db:
            error_shown = result.error and _hidden(contract, result.error)
            cards = record_run(db, self._states[name], contract, self._started, result.rows, error_shown)
        result.cards = sorted({*cards, *(card for one in stored for card in one.cards)})

    def _follow_up(self, result: RunResult) -> None:
        name, contract, state = result.dataset, self._contracts[result.dataset], self._states.get(result.dataset)
        watched = self.overdue == "all" or (self.overdue == "sources" and state)
        # A source that cannot be read has its card already.
        failing = result.error or (result.outcome == "idle" and state and state.error)
        if not (contract.publish or (watched and not failing)):
            return
        with self.store.session():
            if not self._is_there(name):
                return
            moment = datetime.now(UTC)
            if watched and not failing and dataset_status(self.store, name, moment).overdue:
                result.cards = sorted({*result.cards, *raise_overdue(self.store, name, moment)})
        if contract.publish:
            outcome = publish(self.store, name, thorough=not self.repeating or result.outcome != "idle")
            result.published, result.publish_error = outcome.rows, outcome.error
            result.cards += outcome.cards

    def _is_there(self, name: str) -> bool:
        """It may have been renamed or deleted since the run began."""
        with self.store.session() as db:
            return name in dataset_zones(db) and current_contract(db, name).source == self._contracts[name].source


def selection_for(contract: Contract) -> Selection | None:
    """None for a source of files."""
    source = contract.source
    assert source
    place = Place.of(contract, source)
    if database := place.database():
        if source.files:
            raise SourceError(f"{database.label} is a database, so it has no `files`. Name its `table`.")
        return Selection(database, source.table, source.query, source.watermark, source.overlap)
    if source.table or source.query or source.watermark:
        problem = "is gone" if place.path and not place.path.exists() else "is no database that can be read in place"
        raise SourceError(f"{place.label or place.address} {problem}. Restore it, or correct the contract's source.")
    return None


def _hidden(contract: Contract, message: str) -> str:
    assert contract.source
    with suppress(WinnowError):  # a connection that is not set has nothing to hide
        return Place.of(contract, contract.source).hidden(message)
    return message


def _parents_first(names: Iterable[str], contracts: Mapping[str, Contract]) -> list[str]:
    """These datasets, and all that they reference."""
    ordered: dict[str, None] = {}
    seen: set[str] = set()

    def visit(name: str) -> None:
        if name in contracts and name not in seen:
            seen.add(name)
            for parent in sorted(contracts[name].parents):
                visit(parent)
            ordered[name] = None

    for name in names:
        visit(name)
    return list(ordered)
