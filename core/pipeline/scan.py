"""A scan: source, bronze, the three tiers, then one commit for each batch."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime, timedelta
from typing import Any

from ..contract import Contract, name_key
from ..detectors.monitors import next_due
from ..detectors.rules import validate_rules
from ..engine.execution import count_rows
from ..engine.spark.session import Cluster, preferred
from ..engine.sql import Connection, confine, connect, literal
from ..errors import WinnowError
from ..model.results import ScanResult
from ..model.rows import FEW_ROWS, read_rows, unstored
from ..sources import Column, Source, damage_reported, read_columns
from ..sources.cluster import open_on
from ..store.batches import StoredBatch, remembered_columns
from ..store.bronze import Staged, staged
from ..store.cluster_bronze import storage_for, written
from ..store.contracts import contract_in_force, contract_versions
from ..store.database import Store
from ..store.layers import Layers
from ..triage import rows_of
from .batching import Arrival, batch_time, dataset_name, split_by_day
from .commit import Recorder
from .conflicts import Mode, Repeats
from .detect import Examination
from .foreign_keys import ParentKeys

# Called before the first batch and after each: the results so far, and how many there will be.
Progress = Callable[[Sequence[ScanResult], int], None]


@dataclass(frozen=True)
class ScanRequest:
    source: Any
    dataset: str | None = None
    contract: Contract | None = None
    at: datetime | date | str | None = None
    batch_by: str | None = None
    mode: Mode = None
    force: bool = False
    label: str | None = None  # names a source that is not a file
    # Runs inside each batch's transaction, so that what it stores is there exactly when the batch is.
    on_commit: Callable[[Connection, ScanResult], None] | None = None
    cluster: Cluster | None = None
    storage: str | None = None  # where the cluster is to keep the rows


def scan(store: Store, request: ScanRequest, who: str, progress: Progress) -> list[ScanResult]:
    if request.batch_by and request.at is not None:
        raise WinnowError("--batch-by takes each batch's time from the data, so --at cannot go with it. Drop one.")
    dataset = dataset_name(request.source, request.dataset, request.contract)
    with store.session() as db:
        contract = contract_in_force(db, dataset, request.contract)
        if request.cluster:
            request = replace(request, storage=storage_for(db, dataset, request.cluster, request.storage))
    time = None if request.batch_by else batch_time(request.source, request.at, contract.zone)
    results: list[ScanResult] = []
    with preferred(request.cluster), connect(contract.timezone) as con, connect(contract.timezone) as work:
        validate_rules(con, contract)
        source = open_on(request.cluster, con, request.source, contract.read, list(contract.named_columns))
        source = replace(source, name=request.label or source.name)
        parents = ParentKeys(store, work, contract, dataset)
        parents.load_all()
        if any(rule.sql for rule in contract.rules):
            confine(work, folders=[store.folder])
        with store.dataset_lock(dataset), damage_reported(con, source):
            scanner = _Scanner(store, request, dataset, contract, who, source, con, work, parents)
            plan = scanner.plan(time)
            progress(results, len(plan))
            for result in scanner.run(plan):
                results.append(result)
                progress(results, len(plan))
    return results


@dataclass
class _Scanner:
    store: Store
    request: ScanRequest
    dataset: str
    contract: Contract
    who: str
    source: Source
    con: Connection  # holds the source
    work: Connection  # examines bronze, and can reach no file outside the workspace
    parents: ParentKeys

    def __post_init__(self) -> None:
        given = self.contract is self.request.contract
        self.recorder = Recorder(self.store, self.dataset, self.contract, given, self.who)
        self.past = self.recorder.past
        self.clock: Column | None = None
        self.conventions: list[Column] = []

    def plan(self, time: datetime | None) -> list[Arrival | StoredBatch]:
        """Every conflict is found here, before anything is stored."""
        with self.store.session() as db:
            self.past.read(db)
            zones = {one.version: one.contract.zone for one in contract_versions(db, self.dataset, undone=True)}
        stored = self.past.stored
        repeats = Repeats(
            self.con, self.store.folder, self.source, stored, zones, self.request.mode, self.request.force
        )
        if days := self._days(stored):
            return [repeats.resolve(day) for day in days]
        count = count_rows(self.con, self.source.relation)
        arrival = Arrival(time or datetime.now(self.contract.zone), self.source.relation, count, entire=True)
        return [repeats.resolve(arrival) if time else self._untimed(arrival, stored, repeats)]

    def run(self, plan: Sequence[Arrival | StoredBatch]) -> Iterator[ScanResult]:
        unchanged = self._unchanged([step for step in plan if isinstance(step, StoredBatch)])
        for step in plan:
            yield unchanged[step.id] if isinstance(step, StoredBatch) else self._scan(step)

    def _days(self, stored: Sequence[StoredBatch]) -> list[Arrival]:
        if not self.request.batch_by:
            return []
        known = remembered_columns(stored)
        days, self.clock = split_by_day(self.con, self.source, self.contract, self.request.batch_by, known)
        # One day alone cannot show whether 03/04 is March or April; the whole source can.
        whole = read_columns(self.con, self.source.relation, self.source.columns, self.contract, known)
        self.conventions = [one for one in whole if one.declared or one.kind in ("date", "timestamp")]
        return days

    def _untimed(self, arrival: Arrival, stored: Sequence[StoredBatch], repeats: Repeats) -> Arrival | StoredBatch:
        """With no time given, --append and --replace mean the latest batch, and a repeat is one of that batch."""
        latest = next((one for one in reversed(stored) if one.whole and one.standing != "replaced"), None)
        if latest is None:
            return arrival
        if self.request.mode:
            return repeats.resolve(replace(arrival, time=latest.time.astimezone(self.contract.zone)))
        if not repeats.equals(arrival, [latest]):
            return arrival
        due = next_due(self.contract, self.past.before(arrival.time).batches) or latest.time + timedelta(days=1)
        return latest if arrival.time < due else replace(arrival, resent=True)

    def _unchanged(self, batches: Sequence[StoredBatch]) -> dict[int, ScanResult]:
        if not batches:
            return {}
        with self.work.cursor() as con, self.store.session() as db:
            counts = Layers(self.store, con, self.dataset).counts()
            found = db.execute(f"""SELECT batch, list(DISTINCT card ORDER BY card) FROM findings
                WHERE dataset = {literal(self.dataset)} AND status = 'open' GROUP BY batch""").fetchall()
        cards = dict(found)
        return {
            one.id: ScanResult(
                self.dataset,
                one.id,
                one.time.astimezone(self.contract.zone),
                one.rows,
                counts[one.id].gold,
                counts[one.id].quarantine,
                blocked=one.standing in ("blocked", "withdrawn"),
                cards=cards.get(one.id, []),
                outcome="unchanged",
            )
            for one in batches
        }

    def _scan(self, arrival: Arrival) -> ScanResult:
        store, cluster, storage = self.store, self.request.cluster, self.request.storage
        with self.work.cursor() as con:
            if cluster is None or storage is None:
                copy_of = self.source.parquet if arrival.entire else None
                with staged(store, self.dataset, self.con, arrival.relation, copy_of) as bronze:
                    return self._committed(self._examined(con, arrival, bronze.relation), bronze)
            with written(store, self.dataset, self.con, arrival.relation, arrival.rows, cluster, storage) as rows:
                examined = self._examined(con, arrival, rows.relation(con))
                return self._committed(examined, rows.excerpt(con, rows_of(examined.findings + examined.repeats)))

    def _examined(self, con: Connection, arrival: Arrival, bronze: str) -> Examination:
        history = self.past.before(arrival.time, replacing=arrival.role == "replacement")
        known = remembered_columns([one for one in history.stored if one.time <= arrival.time] or history.stored)
        remembered = {name_key(one.name): one for one in [*self.conventions, *known]}
        columns = read_columns(con, bronze, self.source.columns, self.contract, [*remembered.values()])
        rows = read_rows(con, unstored(bronze), columns, self.source.extras, size=arrival.rows)
        rows = rows.loaded() if arrival.rows <= FEW_ROWS and not rows.is_remote else rows
        examined = Examination(arrival, rows, self.contract, history, self.recorder.keys, self.clock)
        examined.run(self.parents)
        return examined

    def _committed(self, examined: Examination, bronze: Staged) -> ScanResult:
        with self.store.transaction() as db:
            result = self.recorder.commit(db, examined, bronze, self.source)
            if self.request.on_commit:
                self.request.on_commit(db, result)
            bronze.publish()
        return result
