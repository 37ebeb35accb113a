"""A dataset's past, as detectors see it."""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from itertools import accumulate
from typing import TYPE_CHECKING, Any

from ..contract import Contract
from ..engine.sql import BATCH, HELD, ROW, Connection, literal, scalar
from ..model.batch import Flag, Lesson, PastBatch, Verdict, sample_table
from ..model.segments import Segment
from ..profiling.sample import stacked
from .batches import StoredBatch, load_batches
from .database import Store, among, insert
from .engine import scratch
from .state import state_sql
from .stored_rows import StoredRows, pull

if TYPE_CHECKING:
    import pyarrow as pa

Names = tuple[str, ...] | None  # some columns, or all

MOST_LESSONS = 20_000
FEWEST_BATCHES = 7  # a week, so that rows to learn from cover every weekday
MOST_BATCHES = 120
LOOKED_BACK = 400  # batches, to find so many sound ones
_VERDICTS: dict[str, Verdict] = {"accepted": "accept", "rejected": "reject", "kept": "keep"}


@dataclass
class StoredHistory:
    """What lies before one batch. It satisfies `batch.History`."""

    store: Store
    dataset: str
    contract: Contract
    stored: Sequence[StoredBatch]  # every batch, later ones too
    batches: Sequence[PastBatch]
    lessons: Sequence[Lesson]
    fitted: dict[str, Any]
    decided: int  # the dataset's latest decision
    taught: dict[str, Any] | None = None
    read_whole: dict[Names, dict[int, pa.Table]] = field(default_factory=dict)  # kept through a backfill
    _samples: dict[int, pa.Table] = field(default_factory=dict)

    def rows(self, limit: int) -> pa.Table:
        if limit not in self._samples:
            usable = self._usable(alerted=False)[:MOST_BATCHES]
            fitting = sum(total <= limit for total in accumulate(one.rows for one in usable))
            chosen = usable[: max(FEWEST_BATCHES, fitting)][::-1]
            total = sum(one.rows for one in chosen)
            whole = total <= limit
            self._samples[limit] = self._whole(chosen) if whole else stacked(self._read(chosen, limit / total))
        return self._samples[limit]

    def recent(self, count: int, columns: Sequence[str]) -> pa.Table:
        return self._whole(self._usable(alerted=True)[:count][::-1], (*columns,))

    def _whole(self, chosen: Sequence[StoredBatch], names: Names = None) -> pa.Table:
        known = self.read_whole.get(names, {})
        unread = [batch for batch in chosen if batch.id not in known]
        known |= zip((batch.id for batch in unread), self._read(unread, 1, names), strict=True)
        self.read_whole[names] = {batch.id: known[batch.id] for batch in chosen}
        return stacked([*self.read_whole[names].values()])

    def _usable(self, alerted: bool) -> list[StoredBatch]:
        """The batches to learn from, newest first; with or without those on an alert that was not rejected."""
        stored = {batch.id: batch for batch in self.stored}
        return [
            stored[past.id].excerpt
            for past in reversed(self.batches[-LOOKED_BACK:])
            if past.rows and not past.blocked and not stored[past.id].pruned
            if alerted or not any(flag.severity != "low" and flag.verdict != "reject" for flag in past.flags)
        ]

    def _read(self, chosen: Sequence[StoredBatch], share: float, names: Names = None) -> list[pa.Table]:
        """Each batch's rows."""
        if not chosen:
            return []
        state = state_sql(self.dataset, "tier < 3", [batch.id for batch in chosen])
        read: dict[int, pa.Table] = {}
        with scratch(self.contract.timezone) as con:
            with self.store.session() as db:
                stored = StoredRows(self.store, con, self.dataset, chosen)
                cells = f"batch AS {BATCH}, row AS {ROW}, true AS {HELD}"
                flagged = pull(db, con, f"{state} SELECT DISTINCT {cells} FROM open_anomalies")
            for group, rows in stored.narrowed(names):
                usable = rows.without(stored.marked("dropped OR kept OR breaks_rule")).well_formed
                relation = f"(FROM {usable} LEFT JOIN {flagged} USING ({BATCH}, {ROW}))"
                table = sample_table(con, relation, rows.columns, share, also=(BATCH, f"{HELD} NOTNULL AS {HELD}"))
                ids = table[BATCH].to_numpy()
                read |= {batch.id: table.filter(ids == batch.id) for batch in group}
        return [read[batch.id] for batch in chosen]


class HistoryReader:
    """Reads a dataset's history before each batch of a scan, fetching only what it has not seen."""

    def __init__(self, store: Store, dataset: str, contract: Contract, depth: int) -> None:
        self._store, self._dataset, self._contract, self._depth = store, dataset, contract, depth
        self._profiles: dict[int, dict[str, Any]] = {}
        self.stored: Sequence[StoredBatch] = ()
        self._timeline: Sequence[PastBatch] = ()
        self._decided = -1
        self._lessons: list[Lesson] = []
        self._fitted: dict[str, Any] = {}
        self._whole: dict[Names, dict[int, pa.Table]] = {}
        self.taught: dict[str, Any] | None = None

    def read(self, db: Connection, stored: Sequence[StoredBatch] | None = None) -> None:
        """Catches up with the store. Each commit does so for the next batch, which saves opening the store again."""
        self.stored = load_batches(db, self._dataset) if stored is None else stored
        self._timeline = timeline(db, self._dataset, self._contract, self.stored)
        if (decided := latest_decision(db, self._dataset)) != self._decided:
            self._decided, self._fitted = decided, self._read_fitted(db)
            self._lessons = self._read_lessons(db) if decided else []
            self.forget_rows()

    def forget_rows(self) -> None:
        """Call it when something has changed in the rows of earlier batches."""
        self._whole.clear()

    def before(self, time: datetime, replacing: bool = False) -> StoredHistory:
        """The batches up to `time`; a replacement does not learn from what it replaces."""
        past = self._with_profiles(
            [one for one in self._timeline if one.time < time or (one.time == time and not replacing)]
        )
        # State fitted for a later batch has seen that batch.
        fitted = dict(self._fitted) if all(one.age[0] <= time for one in self.stored) else {}
        return StoredHistory(
            self._store,
            self._dataset,
            self._contract,
            self.stored,
            past,
            self._lessons,
            fitted,
            self._decided,
            self.taught,
            self._whole,
        )

    def save_profile(self, db: Connection, batch: int, profile: dict[str, Any]) -> None:
        text = json.dumps(profile)
        insert(db, "profiles", [{"batch": batch, "profile": text}])
        self._profiles[batch] = json.loads(text)  # as a separate process would read it

    def save_fitted(self, db: Connection, history: StoredHistory, time: datetime) -> None:
        if any(one.age[0] > time for one in history.stored):
            return
        changed = {name: json.dumps(new) for name, new in history.fitted.items() if new is not self._fitted.get(name)}
        for name, state in changed.items():
            db.execute(f"DELETE FROM fitted WHERE dataset = {literal(self._dataset)} AND detector = {literal(name)}")
            insert(db, "fitted", [{"dataset": self._dataset, "detector": name, "state": state}])
            self._fitted[name] = json.loads(state)

    def _with_profiles(self, past: Sequence[PastBatch]) -> list[PastBatch]:
        recent = {one.id for one in past[-self._depth :]}
        self._profiles = {batch: profile for batch, profile in self._profiles.items() if batch in recent}
        if unseen := recent - self._profiles.keys():
            with self._store.session() as db:
                found = db.execute(f"SELECT batch, profile FROM profiles WHERE {among('batch', unseen)}").fetchall()
            self._profiles |= {batch: json.loads(profile) for batch, profile in found}
        return [replace(one, profile=self._profiles.get(one.id)) if one.id in recent else one for one in past]

    def _read_lessons(self, db: Connection) -> list[Lesson]:
        query = f"""{state_sql(self._dataset, "tier < 3")}
            SELECT o.verdict, a."column", a.value, a.scope, o.value
            FROM live_outcomes o JOIN live_anomalies a USING (finding, row) JOIN live_findings f ON f.id = a.finding
            WHERE (o.effect = 'release' AND o.verdict <> 'accept' AND NOT f.written)
                OR (o.effect = 'set' AND o."column" = a."column")
            GROUP BY ALL ORDER BY max(o.decision) DESC, count(*) DESC, a.value LIMIT {MOST_LESSONS}"""
        found = db.execute(query).fetchall()
        return [
            Lesson(verdict, name, value, Segment.from_json(scope), fix) for verdict, name, value, scope, fix in found
        ]

    def _read_fitted(self, db: Connection) -> dict[str, Any]:
        found = db.execute(f"SELECT detector, state FROM fitted WHERE dataset = {literal(self._dataset)}").fetchall()
        return {name: json.loads(state) for name, state in found}


def timeline(db: Connection, dataset: str, contract: Contract, stored: Sequence[StoredBatch]) -> list[PastBatch]:
    """The batches and their flags, without profiles."""
    flags: dict[int, list[Flag]] = defaultdict(list)
    stopped = set()
    query = f"""SELECT batch, tier, rule, cause, columns, variant, severity, metrics, status FROM findings
        WHERE dataset = {literal(dataset)} AND batch IS NOT NULL AND (tier = 3 OR holds = 'batch')
            AND status <> 'undone' ORDER BY id"""
    for batch, tier, rule, cause, columns, variant, severity, metrics, status in db.execute(query).fetchall():
        if tier == 3:
            flags[batch].append(Flag(rule, cause, (*columns,), variant, severity, (*metrics,), _VERDICTS.get(status)))
        elif rule in ("min_rows", "freshness") and status != "rejected":
            stopped.add(batch)
    return [
        PastBatch(
            id=one.id,
            time=one.time.astimezone(contract.zone),
            rows=one.data_rows,
            late=one.role == "late",
            blocked=one.unusable or one.id in stopped,
            profile=None,
            flags=tuple(flags[one.id]),
        )
        for one in sorted(stored, key=lambda one: one.time)
        if one.in_history
    ]


def latest_decision(db: Connection, dataset: str) -> int:
    return scalar(db, f"SELECT coalesce(max(id), 0) FROM decisions WHERE dataset = {literal(dataset)}")
