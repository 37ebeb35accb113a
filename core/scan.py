"""A scan: source, bronze, the three tiers, then one commit for each batch."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from datetime import date, datetime, timedelta
from typing import Any

from .arrivals import Arrival, batch_time, dataset_name, split_by_day
from .batch import Metric
from .contract import Contract, name_key
from .errors import WinnowError
from .examining import Examination
from .gaps import file_gaps
from .learning import Assessor
from .model import ScanResult
from .monitors import HISTORY_DEPTH, next_due, still_learning
from .references import ParentKeys
from .repeats import Mode, Repeats
from .rows import FEW_ROWS, read_rows, unstored
from .rules import validate_rules
from .sources import Column, Source, damage_reported, describe_columns, open_source, read_columns
from .sql import Connection, confine, connect, literal, scalar
from .store.batches import Reading, StoredBatch, load_batches, remembered_columns
from .store.bronze import Staged, staged
from .store.contracts import contract_in_force, contract_versions, save_contract
from .store.database import Store, insert, next_id, revision, stored_time
from .store.filing import Draft, file_drafts, holds
from .store.history import HistoryReader, latest_decision
from .store.keys import KeyIndex
from .store.layers import Layers
from .store.refreshing import cards_of_batches, open_gap_cards, refresh_cards
from .triage import rows_of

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


def scan(store: Store, request: ScanRequest, who: str, progress: Progress) -> list[ScanResult]:
    if request.batch_by and request.at is not None:
        raise WinnowError("--batch-by takes each batch's time from the data, so --at cannot go with it. Drop one.")
    dataset = dataset_name(request.source, request.dataset, request.contract)
    with store.session() as db:
        contract = contract_in_force(db, dataset, request.contract)
    time = None if request.batch_by else batch_time(request.source, request.at, contract.zone)
    results: list[ScanResult] = []
    with connect(contract.timezone) as con, connect(contract.timezone) as work:
        validate_rules(con, contract)
        source = open_source(con, request.source, contract.read, list(contract.named_columns))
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
        self.past = HistoryReader(self.store, self.dataset, self.contract, HISTORY_DEPTH)
        self.keys = KeyIndex(self.store, self.dataset)
        self.assess = Assessor(self.store, self.dataset)
        self.clock: Column | None = None
        self.conventions: list[Column] = []
        self.version = 0

    def plan(self, time: datetime | None) -> list[Arrival | StoredBatch]:
        """Every conflict is found here, before anything is stored."""
        with self.store.session() as db:
            self.past.read(db)
        stored = self.past.stored
        repeats = Repeats(self.con, self.store.folder, self.source, stored, self.request.mode, self.request.force)
        if days := self._days(stored):
            return [repeats.resolve(day) for day in days]
        count = scalar(self.con, f"SELECT count(*) FROM {self.source.relation}")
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
        history = self.past.before(arrival.time, replacing=arrival.role == "replacement")
        copy_of = self.source.parquet if arrival.entire else None
        with staged(self.store, self.dataset, self.con, arrival.relation, copy_of) as bronze, self.work.cursor() as con:
            known = remembered_columns([one for one in history.stored if one.time <= arrival.time] or history.stored)
            remembered = {name_key(one.name): one for one in [*self.conventions, *known]}
            columns = read_columns(con, bronze.relation, self.source.columns, self.contract, [*remembered.values()])
            rows = read_rows(con, unstored(bronze.relation), columns, self.source.extras)
            rows = rows.loaded() if arrival.rows <= FEW_ROWS else rows
            examined = Examination(arrival, rows, self.contract, history, self.keys, self.clock)
            examined.run(self.parents)
            with self.store.transaction() as db:
                result = self._commit(db, examined, bronze)
                if self.request.on_commit:
                    self.request.on_commit(db, result)
                bronze.publish()
        return result

    def _commit(self, db: Connection, examined: Examination, bronze: Staged) -> ScanResult:
        arrival, history = examined.arrival, examined.history
        before = history.stored
        if latest_decision(db, self.dataset) != history.decided:
            self.keys.forget_fixes()
            examined.check_keys(before := load_batches(db, self.dataset))
        notes = [*self.source.notes, *describe_columns(examined.rows.columns)]
        batch = self._record(db, examined, bronze, notes)
        drafts = [replace(draft, batch=batch.id) for draft in self.assess(db, examined.drafts())]
        cards = file_drafts(db, self.dataset, drafts, since=history.batches[-1].time if history.batches else None)
        if arrival.role == "first" and all(one.time < arrival.time for one in before):
            cards += file_gaps(db, self.dataset, self.contract, history.batches, arrival.time, arriving=True)
        after = load_batches(db, self.dataset)
        filled = open_gap_cards(db, self.dataset, arrival.time)
        refresh_cards(db, self.dataset, {*cards, *cards_of_batches(db, before, after), *filled}, after)
        self.past.save_fitted(db, history, arrival.time)
        self.past.read(db, after)
        for rule, hashes in examined.hashes:
            self.keys.remember(batch, rule, hashes)
        stored = next(one for one in after if one.id == batch.id)
        return self._result(
            arrival, stored, drafts, sorted(cards), notes + self.assess.notes, still_learning(history.batches)
        )

    def _record(self, db: Connection, examined: Examination, bronze: Staged, notes: list[str]) -> StoredBatch:
        arrival, rows, contract = examined.arrival, examined.rows, self.contract
        profile = examined.watch.profile
        blank = tuple(
            column.name
            for column in rows.columns
            if column.kind == "text" and not column.declared
            if profile.get("columns", {}).get(column.name, {}).get("missing") == arrival.rows
        )
        version = self._contract_version(db)
        reading = Reading(version, contract.load or "append", contract.key, rows.columns, rows.extras, blank)
        batch = StoredBatch(
            next_id(db, "batches"), arrival.time, arrival.rows, bronze.file, bronze.numbered, arrival.role, reading
        )
        facts = {name: getattr(batch, name) for name in ("id", "rows", "file", "numbered", "role")}
        facts["checksum"] = bronze.checksum
        times = {"time": stored_time(batch.time), "scanned_at": stored_time(), "revision": revision(db)}
        origin = {"dataset": self.dataset, "source": self.request.label or self.source.name, "notes": notes}
        insert(db, "batches", [facts | times | origin])
        insert(db, "readings", [{"batch": batch.id, "reading": reading.to_json()}])
        if profile:
            failures = _failure_metrics(examined)
            counts = {metric.key.removeprefix("failures:"): int(metric.value) for metric in failures}
            self.past.save_profile(db, batch.id, profile | {"failures": counts})
            insert(db, "metrics", [{"batch": batch.id} | asdict(one) for one in [*examined.watch.metrics, *failures]])
        return batch

    def _contract_version(self, db: Connection) -> int:
        """An edit that is saved during the scan is not overwritten by it."""
        if not self.version:
            given = self.contract is self.request.contract
            stored = [] if given else contract_versions(db, self.dataset, undone=True)
            same = next((one.version for one in reversed(stored) if one.matches(self.contract)), 0)
            self.version = same or save_contract(db, self.dataset, self.contract, self.who, given)
        return self.version

    def _result(
        self,
        arrival: Arrival,
        batch: StoredBatch,
        drafts: list[Draft],
        cards: list[int],
        notes: list[str],
        learning: bool,
    ) -> ScanResult:
        holding = [finding for draft in drafts for finding in draft.findings if holds(finding) == "rows"]
        held = {"live": len(rows_of(holding)), "blocked": batch.rows}.get(batch.standing, 0)
        return ScanResult(
            dataset=self.dataset,
            batch=batch.id,
            batch_time=arrival.time,
            rows=batch.rows,
            gold=0 if batch.discarded else batch.rows - held,
            quarantined=held,
            blocked=any(draft.lead.severity == "critical" for draft in drafts),
            cards=cards,
            outcome="extended" if arrival.extends else "replaced" if arrival.role == "replacement" else "stored",
            still_learning=learning,
            notes=notes,
        )


def _failure_metrics(examined: Examination) -> list[Metric]:
    counts: Counter[tuple[str, tuple[str, ...]]] = Counter()
    for finding in examined.findings + examined.repeats:
        if finding.tier < 3 and finding.anomalies is not None:
            counts[finding.rule, finding.columns] += len(finding.anomalies)
    return [
        Metric(
            f"failures:{rule}:{','.join(columns)}",
            f"Rows that fail {rule}" + (f" on {', '.join(columns)}" if columns else ""),
            float(count),
            columns[0] if len(columns) == 1 else None,
        )
        for (rule, columns), count in counts.items()
    ]
