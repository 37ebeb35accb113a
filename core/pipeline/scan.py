"""A scan: a source is cut into batches, and each goes to bronze, through the three tiers, and into one commit."""

from contextlib import nullcontext
from dataclasses import dataclass, replace
from datetime import datetime

from ..contract import Contract
from ..detectors.rules import validate_rules
from ..engine.execution import FEW_ROWS
from ..engine.spark.session import preferred
from ..engine.sql import Connection, confine, connect
from ..errors import WinnowError
from ..model.results import ScanResult
from ..model.rows import batch_rows, read_rows, unstored
from ..sources import SET_ASIDE, Source, damage_reported
from ..sources.cluster import open_on
from ..store.answers import read_answers
from ..store.database import Store
from ..store.engine import one_thread
from ..store.staging import BronzeWriter
from ..triage import rows_of
from .batching import Arrival, batch_time, dataset_name
from .columns import ColumnReader
from .commit import Recorder
from .detect import Examination
from .foreign_keys import ParentKeys
from .load_checks import LoadChecks
from .planning import Planner, with_tombstones
from .request import Progress, ScanRequest

__all__ = ["Progress", "ScanRequest", "scan"]

CHECKPOINT_EVERY = 6  # batches of a backfill. Each one skipped saves a rewrite, but lengthens the log that is replayed


@dataclass
class _Scanner:
    store: Store
    request: ScanRequest
    contract: Contract
    source: Source
    con: Connection  # holds the source
    work: Connection  # examines bronze. With a contract's SQL, it can reach no file outside the workspace
    parents: ParentKeys
    bronze: BronzeWriter
    recorder: Recorder

    def scan_batch(self, arrival: Arrival, checkpoint: bool) -> ScanResult:
        """The whole path of one batch."""
        source, recorder = self.source, self.recorder
        size, copy_of = arrival.rows + arrival.set_aside, source.parquet if arrival.entire else None

        # 1. Bronze: the rows as they came. Every later step reads this copy.
        with self.work.cursor() as con, self.bronze.write(self.con, arrival.relation, size, copy_of) as bronze:
            raw = bronze.relation(con)

            # 2. Types, from the contract, the earlier batches and the values. Totals and tombstones meet no check.
            history = recorder.past.before(arrival.time, replacing=arrival.role == "replacement")
            earlier = [one for one in history.stored if one.age[0] <= arrival.time] or history.stored
            columns = self.columns.read(con, raw, earlier)
            rows = versions = batch_rows(con, raw, columns, source.extras, arrival.rows)
            if SET_ASIDE in source.extras:
                versions = read_rows(con, unstored(raw), columns, source.extras, tombstones=True)

            # 3. The three tiers: rules and keys, outliers, monitors. Nothing is stored yet.
            checks = LoadChecks(arrival, rows, versions, self.contract, recorder.keys, self.answers, self.request.force)
            examined = Examination(arrival, rows, self.contract, history, checks, self.columns.clock)
            if arrival.role != "deletions":
                examined.run(self.parents)

            # 4. One commit: the batch, its profile and its cards. Silver, gold and quarantine follow from those.
            file = bronze.file(con, lambda: rows_of(examined.findings + checks.repeats if arrival.rows else []))
            with self.store.transaction(checkpoint) as db:
                result = recorder.commit(db, examined, checks, file, source)
                if self.request.on_commit:
                    self.request.on_commit(db, result)
                file.publish()
        return result

    def plan(self, time: datetime | None) -> list[Arrival | ScanResult]:
        dataset, past = self.recorder.dataset, self.recorder.past
        with self.store.session() as db:
            past.read(db)
            self.answers = read_answers(db, dataset)
            if time:
                past.before(time)  # fetches its profiles while the store is open
        self.columns = ColumnReader(self.source, self.contract, self.answers.renames)
        planner = Planner(self.store, dataset, self.contract, self.request, self.con, self.source, past, self.columns)
        return planner.plan(time)


def scan(store: Store, request: ScanRequest, who: str, progress: Progress) -> list[ScanResult]:
    if request.batch_by and request.at is not None:
        raise WinnowError("--batch-by takes each batch's time from the data, so --at cannot go with it. Drop one.")
    dataset = dataset_name(request.source, request.dataset, request.contract)
    with store.session():
        recorder = Recorder(store, dataset, request, who)
        bronze = BronzeWriter(store, dataset, request.cluster, request.storage)
    contract = recorder.contract
    time = None if request.batch_by else batch_time(request.source, request.at, contract.zone)
    results: list[ScanResult] = []
    with (
        preferred(request.cluster),
        connect(contract.timezone) as con,
        connect(contract.timezone) if contract.has_sql else con.cursor() as work,  # only a database can be confined
    ):
        validate_rules(con, contract)
        source = open_on(request.cluster, con, request.source, contract.read, [*contract.named_columns], set_aside=True)
        source = with_tombstones(con, replace(source, name=request.label or source.name), request.tombstones)
        parents = ParentKeys(store, work, contract, dataset)
        parents.load_all()
        if contract.has_sql:
            confine(work, folders=[store.folder])
        with store.dataset_lock(dataset), damage_reported(con, source):
            scanner = _Scanner(store, request, contract, source, con, work, parents, bronze, recorder)
            plan = scanner.plan(time)
            progress(results, len(plan))
            last = next((step for step in reversed(plan) if isinstance(step, Arrival)), None)
            small = all(one.rows <= FEW_ROWS for one in [*plan, *recorder.past.stored])
            with one_thread(work) if small else nullcontext():
                for done, step in enumerate(plan, 1):
                    checkpoint = step is last or not done % CHECKPOINT_EVERY
                    results.append(scanner.scan_batch(step, checkpoint) if isinstance(step, Arrival) else step)
                    progress(results, len(plan))
            recorder.finish()
    return results
