"""A dataset's stored batches, how each is read, and where each stands."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import lru_cache
from typing import Any, Literal

from ..contract import Load
from ..engine.sql import Connection
from ..errors import WinnowError
from ..sources import Column
from .database import digest, equal, insert, revision, stored_time
from .state import state_sql

# first: the first for its time. late: more rows for that time. undated: a split source's rows with no usable day.
# deletions: nothing but tombstones. updates: new versions of old rows, kept apart from the new rows of their time.
Role = Literal["first", "late", "replacement", "undated", "deletions", "updates"]
BatchStatus = Literal["live", "blocked", "withdrawn", "replaced", "superseded", "removed"]
REMOVAL = "removed_batch"  # the rule of the card that records a batch's removal


@dataclass(frozen=True)
class BatchSchema:
    """All that is needed to read a batch's rows the same way for ever."""

    contract_version: int
    load: Load
    key: tuple[str, ...]
    columns: tuple[Column, ...]
    extras: tuple[str, ...]
    blank: tuple[str, ...] = ()  # columns with no values and no stated type, which say nothing of a layer's types
    timezone: str = "UTC"  # of its times that have no offset

    def to_json(self) -> str:
        return json.dumps(vars(self), default=vars)

    @staticmethod
    @lru_cache(maxsize=512)
    def from_json(text: str, kept: tuple[str, ...] | None = None) -> "BatchSchema":
        stored = json.loads(text)
        columns = tuple(Column(**column) for column in stored["columns"] if kept is None or column["name"] in kept)
        return BatchSchema(
            **stored | {name: tuple(stored[name]) for name in ("key", "extras", "blank")} | {"columns": columns}
        )


@dataclass(frozen=True)
class Remote:
    """Where Spark keeps a batch's rows."""

    storage: str  # a URI, or a folder relative to the workspace
    engine: str


@dataclass(frozen=True)
class StoredBatch:
    id: int
    time: datetime
    rows: int
    file: str
    numbered: bool
    role: Role
    reading: BatchSchema
    standing: BatchStatus = "live"
    pruned: bool = False  # its rows are gone, and its reading has just the key columns
    remote: Remote | None = None
    set_aside: int = 0  # how many of its rows are no data, such as totals and tombstones
    ranks_at: datetime | None = None  # if it was dated in the future: the time of the newest batch before it

    @property
    def data_rows(self) -> int:
        return self.rows - self.set_aside

    @property
    def ahead(self) -> bool:
        return self.ranks_at is not None

    @property
    def age(self) -> tuple[datetime, int]:
        """Sorts the oldest first. A date in the future does not make a batch newer than those that come after it."""
        return self.ranks_at or self.time, self.id

    @property
    def unusable(self) -> bool:
        """A card keeps all of it out of gold. Scans and `status` call this blocked."""
        return self.standing in ("blocked", "withdrawn")

    @property
    def void(self) -> bool:
        """It no longer stands for its time."""
        return self.standing in ("replaced", "removed")

    @property
    def in_history(self) -> bool:
        """It has a profile, and says what the dataset was like at its time."""
        return not self.void and self.role not in ("undated", "deletions", "updates")

    @property
    def excerpted(self) -> bool:
        """The workspace has only some of its rows."""
        return self.remote is not None

    @property
    def excerpt(self) -> "StoredBatch":
        """As far as the workspace has it: of a remote batch, a sample and the rows that its scan put on cards."""
        return replace(self, remote=None) if self.remote else self

    @property
    def discarded(self) -> bool:
        return self.standing not in ("live", "blocked")

    @property
    def whole(self) -> bool:
        """It is meant to be all the rows for its time."""
        return self.role in ("first", "replacement")


def save_batch(db: Connection, dataset: str, batch: StoredBatch, checksum: str, facts: Mapping[str, Any]) -> None:
    """`facts` has the columns that only describe it: source, notes, failures and batch_by."""
    row = {name: getattr(batch, name) for name in ("id", "rows", "file", "numbered", "role", "set_aside")}
    row |= {
        "dataset": dataset,
        "checksum": checksum,
        "revision": revision(db),
        **(vars(batch.remote) if batch.remote else {}),
    }
    times = {"time": batch.time, "scanned_at": datetime.now(UTC), "ranks_at": batch.ranks_at}
    insert(db, "batches", [row | {name: stored_time(time) for name, time in times.items() if time} | dict(facts)])
    insert(db, "readings", [{"batch": batch.id, "reading": batch.reading.to_json()}])


def load_batches(db: Connection, dataset: str, revision: int | None = None) -> list[StoredBatch]:
    """Oldest first."""
    return batches_by_dataset(db, dataset, revision).get(dataset, [])


def batches_by_dataset(
    db: Connection, dataset: str | None = None, revision: int | None = None
) -> dict[str, list[StoredBatch]]:
    """Of one dataset or of all, in one query. Batches that share a reading share one object for it."""
    chosen = f"{equal('dataset', dataset)} AND {'true' if revision is None else f'revision <= {int(revision)}'}"
    stored = db.execute(f"""{state_sql(dataset, "holds = 'batch' OR withdraws", revision=revision)},
        verdicts AS (
            SELECT o.batch, if(rule = '{REMOVAL}', 'removed', 'withdrawn') AS standing
            FROM live_outcomes o JOIN live_findings f ON f.id = o.finding WHERE effect = 'withdraw'
            UNION ALL SELECT batch, 'blocked' FROM live_outcomes WHERE effect = 'hold'
            UNION ALL SELECT batch, 'blocked' FROM open_findings WHERE holds = 'batch'
        )
        SELECT dataset, reading, kept, list((id, time, rows, file, numbered, role, coalesce(standing, 'live'),
            storage, engine, set_aside, ranks_at))
        FROM batches JOIN (
            SELECT batch AS id, arg_max(reading, coalesce(decision, 0)) AS reading FROM readings
            WHERE (decision IS NULL OR decision IN (SELECT id FROM live_decisions))
                AND batch IN (SELECT id FROM batches WHERE {chosen})
            GROUP BY batch
        ) USING (id) LEFT JOIN (
            SELECT batch AS id,
                arg_min(standing, list_position(['removed', 'withdrawn', 'blocked'], standing)) AS standing
            FROM verdicts GROUP BY batch
        ) USING (id)
        WHERE {chosen} GROUP BY ALL""").fetchall()
    found: dict[str, list[StoredBatch]] = {}
    for name, text, kept, alike in stored:
        reading, pruned = BatchSchema.from_json(text, None if kept is None else tuple(kept)), kept is not None
        found.setdefault(name, []).extend(
            StoredBatch(
                id, time.replace(tzinfo=UTC), rows, file, numbered, role, reading, standing, pruned,
                storage and Remote(storage, engine), set_aside, ranks_at and ranks_at.replace(tzinfo=UTC),
            )
            for id, time, rows, file, numbered, role, standing, storage, engine, set_aside, ranks_at in alike
        )  # fmt: skip
    return {name: settled(batches) for name, batches in found.items()}


def settled(batches: Sequence[StoredBatch]) -> list[StoredBatch]:
    """Oldest first, and with those marked that a later batch has taken the place of."""
    return _after_snapshots(_after_replacements(sorted(batches, key=lambda one: one.age)))


def _after_replacements(batches: list[StoredBatch]) -> list[StoredBatch]:
    """A replacement that is itself blocked or withdrawn leaves the good rows before it in place."""
    replacements = [one for one in batches if one.role == "replacement" and one.standing != "removed"]
    newest = {one.time: one.id for one in replacements}
    in_force = {one.time: one.id for one in replacements if one.standing == "live"}

    def marked(batch: StoredBatch) -> StoredBatch:
        successor = (in_force if batch.standing == "live" else newest).get(batch.time, 0)
        replaced = batch.id < successor and batch.role != "undated" and not batch.void
        return replace(batch, standing="replaced") if replaced else batch

    return list(map(marked, batches)) if replacements else batches


def _after_snapshots(batches: list[StoredBatch]) -> list[StoredBatch]:
    snapshots = [one for one in batches if one.reading.load == "snapshot"]
    current = next((one for one in reversed(snapshots) if one.whole and one.standing == "live"), None)

    def marked(batch: StoredBatch) -> StoredBatch:
        if batch.discarded or (current and batch.time == current.time):
            return batch
        if current and (batch.age < current.age or (not batch.whole and batch.age[0] == current.age[0])):
            return replace(batch, standing="superseded")
        # Late rows wait with the snapshot that they belong to.
        return replace(batch, standing="blocked") if batch.reading.load == "snapshot" else batch

    return list(map(marked, batches)) if snapshots else batches


def ensure_none_revived(before: Sequence[StoredBatch], after: Sequence[StoredBatch]) -> None:
    """A pruned batch that took a later one's place would leave gold without its rows."""
    gone = {one.id for one in before if one.pruned and one.discarded}
    if revived := next((one for one in after if one.id in gone and not one.discarded), None):
        raise WinnowError(
            f"This would bring back batch {revived.id}, whose rows were pruned, so nothing was changed. "
            "Scan the right rows first, as a new batch or with --replace."
        )


def remembered_columns(batches: Sequence[StoredBatch]) -> list[Column]:
    """Each column that the dataset has had, as it was last read."""
    telling = (one for one in reversed(batches) if one.data_rows and one.standing != "removed")
    latest: dict[str, Column] = {}
    for reading in {id(batch.reading): batch.reading for batch in telling}.values():
        for column in reading.columns:
            latest.setdefault(column.name, column)
    return list(latest.values())


def batches_digest(batches: Sequence[StoredBatch]) -> str:
    """For a cache: it changes when the batches, their order or the way that they are read does."""
    readings = {id(one.reading): one.reading for one in batches}  # equal readings are one object
    digests = {known: digest(reading) for known, reading in readings.items()}
    return digest([(one.id, one.file, digests[id(one.reading)]) for one in batches])
