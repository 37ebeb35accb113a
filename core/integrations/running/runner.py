"""One pass over the sources that are due. One source's failure stops no other."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import partial
from typing import Literal

from ...contract import Contract
from ...errors import SourceError
from ...model.results import ScanResult
from ...pipeline.request import ScanRequest
from ...pipeline.status import dataset_statuses, raise_overdue
from ...review.reconciliation import reconcile
from ...sources.databases.base import UnreachableError
from ...store.contracts import current_contract, current_contracts, dataset_zones
from ...store.database import Store
from ..announcing import send_pending
from ..failures import message_of
from ..incremental.periods import Rhythm
from ..incremental.scanning import pull_lock, read_table
from ..places import fit_to_store, selection_for
from ..publishing import publish
from ..timetable import Timetable
from .files import scan_files
from .states import record_run, source_states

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
            self._unreachable: dict[tuple[str | None, ...], str] = {}
            with self.store.session() as db:
                self._contracts = current_contracts(db)
                self._states = source_states(db, self._contracts)
            wanted = _parents_first(self.datasets or self._contracts, self._contracts)
            due = _parents_first(filter(self._is_due, self.datasets or wanted), self._contracts)
            # Children are read first, so that a parent that a new child points at is always read too.
            scans = {name: self._read(name) for name in reversed(due) if name in self._states}
            overdue = self._overdue(wanted)
            self._quiet: list[str] = []
            try:
                for name in wanted:
                    result = RunResult(name)
                    if name in scans:
                        self._scan(result, scans[name])
                    self._follow_up(result, name in overdue)
                    if result != RunResult(name):
                        yield result
            finally:
                self._record_quiet()
        send_pending(self.store)

    def next_due(self) -> datetime | None:
        """None if there is no source."""
        with self.store.session() as db:
            contracts = current_contracts(db)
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
        server = contract.source.address, contract.source.connection
        if server in self._unreachable:
            return self._unreachable[server]
        try:
            if selection := selection_for(contract):
                state = self._states[name]
                rhythm = Rhythm(Timetable.of(contract), datetime.now(UTC), state.last_success, contract.source.history)
                request = ScanRequest(None, name, force=self.force)
                self._waiting.enter_context(pull_lock(self.store, name))
                waiting = self._waiting.enter_context(read_table(self.store, selection, request, rhythm))
                has_news = waiting.request or waiting.found
                return partial(waiting.run, self.who, publishing=False) if has_news else _nothing
        except UnreachableError as error:  # its other tables need not each wait for the same time-out
            return self._unreachable.setdefault(server, str(error))
        except Exception as error:
            return message_of(error)
        return partial(scan_files, self.store, name, contract, self.who, self.force)

    def _overdue(self, names: Sequence[str]) -> set[str]:
        watched = [
            name for name in names if self.overdue == "all" or (self.overdue == "sources" and name in self._states)
        ]
        statuses = dataset_statuses(self.store, watched, datetime.now(UTC)) if watched else []
        return {one.dataset for one in statuses if one.overdue}

    def _scan(self, result: RunResult, scan: Scan | str) -> None:
        name, stored = result.dataset, []
        contract, state = self._contracts[name], self._states[name]
        try:
            if isinstance(scan, str):
                raise SourceError(scan)
            if scan is not _nothing and not self._is_there(name):
                return
            for batch in scan():
                stored += [batch] if batch.outcome != "unchanged" else []
            if not stored and any(one.equals and one.equals.source for one in contract.metrics):
                # The other side may have changed, though this one has not.
                result.cards = reconcile(self.store, name, self.who, scanned=True).get(name, [])
        except Exception as error:
            result.error = message_of(error)
        result.outcome = "failed" if result.error else "scanned" if stored else "unchanged"
        result.batches, result.blocked = [one.batch for one in stored], any(one.blocked for one in stored)
        result.rows, result.gold = sum(one.rows for one in stored), sum(one.gold for one in stored)
        result.quarantined = sum(one.quarantined for one in stored)
        if not (stored or result.error or state.error):
            self._quiet.append(name)
            return
        with self.store.transaction() as db:
            shown = result.error and fit_to_store(result.error, contract, contract.source)
            cards = record_run(db, state, contract, self._started, result.rows, shown) if self._is_there(name) else []
        result.cards = sorted({*result.cards, *cards, *(card for one in stored for card in one.cards)})

    def _record_quiet(self) -> None:
        """The runs that found nothing share one transaction, which costs more than they did."""
        if self._quiet:
            with self.store.transaction() as db:
                for name in set(self._quiet) & dataset_zones(db).keys():
                    record_run(db, self._states[name], self._contracts[name], self._started, 0, None)

    def _follow_up(self, result: RunResult, was_overdue: bool) -> None:
        name, state = result.dataset, self._states.get(result.dataset)
        # A source that cannot be read has its card already.
        failing = result.error or (result.outcome == "idle" and state and state.error)
        if was_overdue and not failing and self._is_there(name):
            result.cards = sorted({*result.cards, *raise_overdue(self.store, name, datetime.now(UTC))})
        if self._contracts[name].publish:
            outcome = publish(self.store, name, thorough=not self.repeating or result.outcome != "idle")
            result.published, result.publish_error = outcome.rows, outcome.error
            result.cards += outcome.cards

    def _is_there(self, name: str) -> bool:
        """It may have been renamed or deleted since the run began."""
        with self.store.session() as db:
            return name in dataset_zones(db) and current_contract(db, name).source == self._contracts[name].source


def _nothing() -> list[ScanResult]:
    return []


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
