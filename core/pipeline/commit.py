"""Stores an examined batch with its profile and its cards, inside one transaction."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime, timedelta

from ..contract import Contract
from ..detectors.monitors import HISTORY_DEPTH, still_learning
from ..engine.sql import Connection
from ..learning import Assessor
from ..model.batch import Metric
from ..model.findings import Draft
from ..model.metric_keys import FAILURES, failures_key
from ..model.results import ScanResult
from ..sources import Source, describe_columns
from ..store.batch_facts import save_metrics
from ..store.batches import BatchSchema, StoredBatch, load_batches, save_batch
from ..store.bronze import Staged
from ..store.card_state import cards_of_batches, open_gap_cards, refresh_cards
from ..store.card_writer import file_drafts, holds
from ..store.contracts import contract_in_force, contract_versions, save_contract
from ..store.database import Store, next_id
from ..store.history import HistoryReader, latest_decision
from ..store.key_index import KeyIndex
from ..triage import rows_of
from .detect import Examination
from .load_checks import LoadChecks
from .overdue import file_gaps
from .request import ScanRequest

FUTURE = timedelta(days=1)  # a sender's today, or a day-ahead file, is nearer than this in any time zone
_BEFORE_ALL = datetime(1000, 1, 1, tzinfo=UTC)


class Recorder:
    """Serves all the batches of one scan."""

    def __init__(self, store: Store, dataset: str, request: ScanRequest, who: str) -> None:
        self.store, self.dataset, self.request, self.who = store, dataset, request, who
        with store.session() as db:
            self._stated = contract_in_force(db, dataset, request.contract)
        self.contract = _with_implied(self._stated, request)
        self.past = HistoryReader(store, dataset, self.contract, HISTORY_DEPTH)
        self.keys = KeyIndex(store, dataset)
        self.assess = Assessor(store, dataset)
        self.past.taught = self.assess.taught
        self._version = 0

    def commit(
        self, db: Connection, examined: Examination, checks: LoadChecks, bronze: Staged, source: Source
    ) -> ScanResult:
        arrival, history = examined.arrival, examined.history
        before, is_examined = history.stored, arrival.role != "deletions"
        if latest_decision(db, self.dataset) != history.decided:
            self.keys.forget_fixes()
            before = load_batches(db, self.dataset)
            checks.check_keys(before)
        batch = self._batch(db, examined, bronze, before)
        notes = [*source.notes, *describe_columns(examined.rows.columns), *_notes_on(batch)]
        failures = examined.failures if is_examined else []
        facts = {"source": source.name, "notes": notes, "failures": failures, "batch_by": self.request.batch_by}
        save_batch(db, self.dataset, batch, bronze.checksum, facts)
        drafts: list[Draft] = []
        if is_examined:
            self._save_measurements(db, batch, examined)
            drafts = [replace(draft, batch=draft.batch or batch.id) for draft in self.assess(db, examined.drafts())]
        cards = file_drafts(db, self.dataset, drafts, since=history.batches[-1].time if history.batches else None)
        if arrival.role == "first" and not batch.ahead and all(one.age[0] < arrival.time for one in before):
            cards += file_gaps(
                db, self.dataset, self.contract, history.batches, arrival.time, arriving=True, assess=self.assess
            )
        after = self._with(db, before, batch, drafts)
        filled = open_gap_cards(db, self.dataset, arrival.time)
        refresh_cards(db, self.dataset, {*cards, *cards_of_batches(db, before, after), *filled}, after)
        self.past.save_fitted(db, history, arrival.time)
        self.past.read(db, after)
        if any(draft.batch != batch.id for draft in drafts):
            self.past.forget_rows()
        checks.remember(batch)
        stored = next(one for one in after if one.id == batch.id)
        gold, held = _counts(stored, drafts, checks)
        return ScanResult(
            dataset=self.dataset,
            batch=batch.id,
            batch_time=arrival.time,
            rows=batch.rows,
            gold=gold,
            quarantined=held,
            blocked=stored.unusable,
            cards=sorted(cards),
            outcome="extended" if arrival.extends else "replaced" if arrival.role == "replacement" else "stored",
            still_learning=still_learning(history.batches),
            notes=notes + self.assess.notes,
            discarded=batch.rows - gold - held,
            failures=failures,
        )

    def finish(self) -> None:
        """A new contract is kept even if it came with no new rows, or it would later pass for newer than an edit."""
        if not self._version and self._stated is self.request.contract:
            with self.store.transaction() as db:
                self._contract_version(db)

    def _batch(
        self, db: Connection, examined: Examination, bronze: Staged, before: Sequence[StoredBatch]
    ) -> StoredBatch:
        arrival, rows, contract = examined.arrival, examined.rows, self.contract
        profiled = examined.measured.profile.get("columns", {}) if arrival.role != "deletions" else {}
        blank = tuple(
            column.name
            for column in rows.columns
            if column.kind == "text" and not column.declared
            if profiled.get(column.name, {}).get("missing") == arrival.rows
        )
        version, load = self._contract_version(db), contract.load or "append"
        reading = BatchSchema(version, load, contract.key, rows.columns, rows.extras, blank, contract.timezone)
        ahead = arrival.time > datetime.now(UTC) + FUTURE
        return StoredBatch(
            next_id(db, "batches"),
            arrival.time,
            arrival.rows + arrival.set_aside,
            bronze.file,
            bronze.numbered,
            arrival.role,
            reading,
            remote=bronze.remote,
            set_aside=arrival.set_aside,
            ranks_at=max((one.age[0] for one in before), default=_BEFORE_ALL) if ahead else None,
        )

    def _with(
        self, db: Connection, before: Sequence[StoredBatch], batch: StoredBatch, drafts: Sequence[Draft]
    ) -> list[StoredBatch]:
        """The dataset's batches, now that this one is stored. Most change nothing for the others."""
        blocked = any(holds(finding) == "batch" for draft in drafts for finding in draft.findings)
        if blocked or batch.role == "replacement" or any(one.reading.load == "snapshot" for one in [*before, batch]):
            return load_batches(db, self.dataset)
        stored = replace(
            batch, time=batch.time.astimezone(UTC), reading=BatchSchema.from_json(batch.reading.to_json(), None)
        )
        return sorted([*before, stored], key=lambda one: one.age)

    def _save_measurements(self, db: Connection, batch: StoredBatch, examined: Examination) -> None:
        if examined.arrival.role == "undated":
            return
        failures, measured = _failure_metrics(examined), examined.measured
        counts = {metric.key.removeprefix(FAILURES): int(metric.value) for metric in failures}
        if measured.profile:  # there is none if the monitors failed
            layout = {"roles": examined.roles, "shape": examined.shape}
            self.past.save_profile(db, batch.id, measured.profile | {"failures": counts, "layout": layout})
        save_metrics(db, batch.id, [*measured.metrics, *failures])

    def _contract_version(self, db: Connection) -> int:
        """An edit that is saved during the scan is not overwritten by it."""
        if not self._version:
            given = self._stated is self.request.contract
            if given:
                self._version = save_contract(db, self.dataset, self._stated, self.who, given=True)
            if self.contract is not self._stated or not given:
                stored = [] if self.contract is not self._stated else contract_versions(db, self.dataset, undone=True)
                same = next((one.version for one in reversed(stored) if one.matches(self.contract)), 0)
                self._version = same or save_contract(db, self.dataset, self.contract, self.who, given=False)
        return self._version


def _with_implied(contract: Contract, request: ScanRequest) -> Contract:
    unstated = {name: value for name, value in request.implied.items() if not getattr(contract, name)}
    if not unstated:
        return contract
    from ..contract.editing import Set, edited

    return edited(contract, *(Set((name,), value) for name, value in unstated.items()))


def _notes_on(batch: StoredBatch) -> list[str]:
    ahead = "A batch is dated in the future. It counts as no newer than the batches that are scanned after it."
    return [ahead] if batch.ahead else []


def _counts(batch: StoredBatch, drafts: Sequence[Draft], checks: LoadChecks) -> tuple[int, int]:
    """Its rows in gold, and in quarantine."""
    if batch.standing != "live":
        return 0, batch.data_rows if batch.standing == "blocked" else 0
    held = rows_of(finding for draft in drafts for finding in draft.findings if holds(finding) == "rows")
    return batch.data_rows - len(held) - checks.count_outdated(held), len(held)


def _failure_metrics(examined: Examination) -> list[Metric]:
    counts: Counter[tuple[str, tuple[str, ...]]] = Counter()
    for finding in examined.findings + examined.checks.repeats:
        if finding.tier < 3 and finding.anomalies is not None:
            counts[finding.rule, finding.columns] += len(finding.anomalies)
    return [
        Metric(
            failures_key(rule, columns),
            f"Rows that fail {rule}" + (f" on {', '.join(columns)}" if columns else ""),
            float(count),
            columns[0] if len(columns) == 1 else None,
        )
        for (rule, columns), count in counts.items()
    ]
