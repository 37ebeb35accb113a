"""A dataset's stored batches, how each is read, and where each stands."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from datetime import UTC, datetime
from functools import lru_cache
from typing import Literal

from ..contract import Load
from ..engine.sql import Connection, literal
from ..sources import Column
from .state import state_sql

# first: the first for its time. late: more rows for that time. undated: a split source's rows with no usable day.
Role = Literal["first", "late", "replacement", "undated"]
BatchStatus = Literal["live", "blocked", "withdrawn", "replaced", "superseded"]


@dataclass(frozen=True)
class BatchSchema:
    """All that is needed to read a batch's rows the same way for ever."""

    contract_version: int
    load: Load
    key: tuple[str, ...]
    columns: tuple[Column, ...]
    extras: tuple[str, ...]
    blank: tuple[str, ...] = ()  # columns with no values and no stated type, which say nothing of a layer's types

    def to_json(self) -> str:
        return json.dumps(asdict(self))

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


def load_batches(db: Connection, dataset: str, revision: int | None = None) -> list[StoredBatch]:
    """Oldest first."""
    stored = db.execute(f"""{state_sql(dataset, "holds = 'batch'", revision=revision)}
        SELECT id, time, rows, file, numbered, role, reading, kept, storage, engine, CASE
            WHEN id IN (SELECT batch FROM live_outcomes WHERE effect = 'withdraw') THEN 'withdrawn'
            WHEN id IN (SELECT batch FROM open_findings UNION SELECT batch FROM live_outcomes WHERE effect = 'hold')
                THEN 'blocked'
            ELSE 'live' END
        FROM batches JOIN (
            SELECT batch AS id, arg_max(reading, coalesce(decision, 0)) AS reading FROM readings
            WHERE (decision IS NULL OR decision IN (SELECT id FROM live_decisions))
                AND batch IN (SELECT id FROM batches WHERE dataset = {literal(dataset)})
            GROUP BY batch
        ) USING (id)
        WHERE {"true" if revision is None else f"revision <= {int(revision)}"} ORDER BY time, id""").fetchall()
    batches = []
    for id, time, rows, file, numbered, role, text, kept, storage, engine, standing in stored:
        reading = BatchSchema.from_json(text, None if kept is None else tuple(kept))
        time, remote = time.replace(tzinfo=UTC), Remote(storage, engine) if storage else None
        batches.append(StoredBatch(id, time, rows, file, numbered, role, reading, standing, kept is not None, remote))
    return _after_snapshots(_after_replacements(batches))


def _after_replacements(batches: Sequence[StoredBatch]) -> list[StoredBatch]:
    """A replacement that is itself blocked or withdrawn leaves the good rows before it in place."""
    newest = {one.time: one.id for one in batches if one.role == "replacement"}
    in_force = {one.time: one.id for one in batches if one.role == "replacement" and one.standing == "live"}

    def settled(batch: StoredBatch) -> StoredBatch:
        successor = (in_force if batch.standing == "live" else newest).get(batch.time, 0)
        return replace(batch, standing="replaced") if batch.id < successor and batch.role != "undated" else batch

    return [settled(batch) for batch in batches]


def _after_snapshots(batches: Sequence[StoredBatch]) -> list[StoredBatch]:
    snapshots = [one for one in batches if one.reading.load == "snapshot" and one.whole]
    current = max((one.time for one in snapshots if one.standing == "live"), default=None)

    def settled(batch: StoredBatch) -> StoredBatch:
        if batch.discarded or batch.time == current:
            return batch
        if current and batch.time < current:
            return replace(batch, standing="superseded")
        # Late rows wait with the snapshot that they belong to.
        return replace(batch, standing="blocked") if batch.reading.load == "snapshot" else batch

    return [settled(batch) for batch in batches]


def remembered_columns(batches: Sequence[StoredBatch]) -> list[Column]:
    """Each column that the dataset has had, as it was last read."""
    readings = {id(batch.reading): batch.reading for batch in reversed(batches) if batch.rows}
    latest: dict[str, Column] = {}
    for reading in readings.values():
        for column in reading.columns:
            latest.setdefault(column.name, column)
    return list(latest.values())
