"""Stores an examined batch with its profile and its cards, inside one transaction."""

from collections import Counter
from dataclasses import asdict, replace

from ..contract import Contract
from ..detectors.monitors import HISTORY_DEPTH, still_learning
from ..engine.sql import Connection
from ..learning import Assessor
from ..model.batch import Metric
from ..model.results import ScanResult
from ..sources import Source, describe_columns
from ..store.batches import BatchSchema, StoredBatch, load_batches
from ..store.bronze import Staged
from ..store.card_state import cards_of_batches, open_gap_cards, refresh_cards
from ..store.card_writer import file_drafts, holds
from ..store.contracts import contract_versions, save_contract
from ..store.database import Store, insert, next_id, revision, stored_time
from ..store.history import HistoryReader, latest_decision
from ..store.key_index import KeyIndex
from ..triage import rows_of
from .detect import Examination
from .overdue import file_gaps


class Recorder:
    """Serves all the batches of one scan. `given` says that the contract came with it."""

    def __init__(self, store: Store, dataset: str, contract: Contract, given: bool, who: str) -> None:
        self.dataset, self.contract, self.given, self.who = dataset, contract, given, who
        self.past = HistoryReader(store, dataset, contract, HISTORY_DEPTH)
        self.keys = KeyIndex(store, dataset)
        self.assess = Assessor(store, dataset)
        self.version = 0

    def commit(self, db: Connection, examined: Examination, bronze: Staged, source: Source) -> ScanResult:
        arrival, history = examined.arrival, examined.history
        before = history.stored
        if latest_decision(db, self.dataset) != history.decided:
            self.keys.forget_fixes()
            examined.check_keys(before := load_batches(db, self.dataset))
        notes = [*source.notes, *describe_columns(examined.rows.columns)]
        batch = self._record(db, examined, bronze, source.name, notes)
        drafts = [replace(draft, batch=batch.id) for draft in self.assess(db, examined.drafts())]
        cards = file_drafts(db, self.dataset, drafts, since=history.batches[-1].time if history.batches else None)
        if arrival.role == "first" and all(one.time < arrival.time for one in before):
            cards += file_gaps(
                db, self.dataset, self.contract, history.batches, arrival.time, arriving=True, assess=self.assess
            )
        after = load_batches(db, self.dataset)
        filled = open_gap_cards(db, self.dataset, arrival.time)
        refresh_cards(db, self.dataset, {*cards, *cards_of_batches(db, before, after), *filled}, after)
        self.past.save_fitted(db, history, arrival.time)
        self.past.read(db, after)
        for contenders in examined.contenders:
            if contenders.hashes is not None:
                self.keys.remember(batch, contenders.rule, contenders.hashes)
        stored = next(one for one in after if one.id == batch.id)
        holding = [finding for draft in drafts for finding in draft.findings if holds(finding) == "rows"]
        held = {"live": len(rows_of(holding)), "blocked": batch.rows}.get(stored.standing, 0)
        return ScanResult(
            dataset=self.dataset,
            batch=batch.id,
            batch_time=arrival.time,
            rows=batch.rows,
            gold=0 if stored.discarded else batch.rows - held,
            quarantined=held,
            blocked=any(draft.lead.severity == "critical" for draft in drafts),
            cards=sorted(cards),
            outcome="extended" if arrival.extends else "replaced" if arrival.role == "replacement" else "stored",
            still_learning=still_learning(history.batches),
            notes=notes + self.assess.notes,
        )

    def _record(
        self, db: Connection, examined: Examination, bronze: Staged, source: str, notes: list[str]
    ) -> StoredBatch:
        arrival, rows, contract = examined.arrival, examined.rows, self.contract
        profile = examined.watch.profile
        blank = tuple(
            column.name
            for column in rows.columns
            if column.kind == "text" and not column.declared
            if profile.get("columns", {}).get(column.name, {}).get("missing") == arrival.rows
        )
        version = self._contract_version(db)
        reading = BatchSchema(version, contract.load or "append", contract.key, rows.columns, rows.extras, blank)
        batch = StoredBatch(
            next_id(db, "batches"), arrival.time, arrival.rows, bronze.file, bronze.numbered, arrival.role, reading
        )
        facts = {name: getattr(batch, name) for name in ("id", "rows", "file", "numbered", "role")}
        facts |= {"checksum": bronze.checksum} | (asdict(bronze.remote) if bronze.remote else {})
        times = {"time": stored_time(batch.time), "scanned_at": stored_time(), "revision": revision(db)}
        origin = {"dataset": self.dataset, "source": source, "notes": notes}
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
            stored = [] if self.given else contract_versions(db, self.dataset, undone=True)
            same = next((one.version for one in reversed(stored) if one.matches(self.contract)), 0)
            self.version = same or save_contract(db, self.dataset, self.contract, self.who, self.given)
        return self.version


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
