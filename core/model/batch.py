"""What a detector is given: one batch's rows, and the dataset's history before it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import TYPE_CHECKING, Any, Literal, Protocol

from ..contract import Contract
from ..engine.execution import fetch
from ..engine.sql import ROW, Connection, ident, sampled
from ..sources import NUMBERS, TIMES, Column
from .segments import Segment

if TYPE_CHECKING:
    import pyarrow as pa

Verdict = Literal["accept", "reject", "keep"]


@dataclass(frozen=True)
class Batch:
    """One batch, as relations in `con`. Each has `sql.ROW` and the dataset's columns, and no malformed row.

    They may be on a cluster, so read them through `gather`, `sample_table` or `core/engine/execution.py`.
    """

    con: Connection
    contract: Contract
    time: datetime  # in the contract's zone
    rows: int
    columns: tuple[Column, ...]
    arrived: str  # every row, typed; a cell that is missing, or that its type cannot hold, is NULL
    text: str  # every row, each cell as text without surrounding spaces; a missing cell is NULL
    passing: str  # the rows of `arrived` that the tiers so far have let through
    clock: str | None = None  # the column that the source was split into days by
    late: bool = False  # more rows for a time that already has a batch: its size says nothing
    metrics: dict[str, Any] = field(default_factory=dict)  # the contract's, as `pipeline/metrics.py` measures them
    # Columns that are not as they first arrived, as in updates of old rows. The monitors neither judge nor learn them.
    unwatched: tuple[str, ...] = ()

    def column(self, name: str) -> Column | None:
        return next((column for column in self.columns if column.name == name), None)

    def gather(self, query: str, order: str = "") -> pa.Table:
        """The result of a query that goes row by row. It should be findings or a bounded sample."""
        return fetch(self.con, query, order)


def sample_table(
    con: Connection, relation: str, columns: Sequence[Column], share: float, also: Sequence[str] = ()
) -> pa.Table:
    """A share of a relation's rows, with ROW and by it. Numbers come as floats, and times as the wall clock."""
    casts = dict.fromkeys(NUMBERS, "::DOUBLE") | dict.fromkeys(TIMES, "::TIMESTAMP")
    cells = [f"{ident(column.name)}{casts.get(column.kind, '')} AS {ident(column.name)}" for column in columns]
    return fetch(con, f"SELECT {', '.join([ROW, *cells, *also])} FROM {relation} WHERE {sampled(share)}", ROW)


@dataclass(frozen=True)
class Flag:
    """A Tier 3 finding on an earlier batch, and what became of it."""

    rule: str
    cause: str
    columns: tuple[str, ...]
    variant: str
    severity: str
    metrics: tuple[str, ...]
    verdict: Verdict | None  # None while its card is open

    @property
    def is_standing_alert(self) -> bool:
        return self.severity != "low" and self.verdict != "reject"


@dataclass(frozen=True)
class PastBatch:
    id: int
    time: datetime  # in the contract's zone
    rows: int
    late: bool
    blocked: bool
    profile: dict[str, Any] | None  # as the monitors stored it; None for all but the most recent batches
    flags: tuple[Flag, ...] = ()


@dataclass(frozen=True)
class Lesson:
    """One distinct row-level decision. A reject says that the value is normal; an accept, that its fix is right."""

    verdict: Verdict
    column: str | None
    value: str | None
    segment: Segment = field(default_factory=Segment)
    fix: str | None = None


@dataclass(frozen=True)
class Metric:
    """One measurement of a batch, with the range that the monitors expected; None while they are still learning."""

    key: str
    label: str
    value: float
    column: str | None = None
    segment: str | None = None  # such as "channel=atm"
    expected: float | None = None
    low: float | None = None
    high: float | None = None


class History(Protocol):
    """A dataset before the batch in hand. Nothing in it is later than that batch."""

    @property
    def batches(self) -> Sequence[PastBatch]:
        """Oldest first, without those that were replaced."""

    @property
    def lessons(self) -> Sequence[Lesson]: ...

    @property
    def taught(self) -> dict[str, Any] | None:
        """The dataset's own model of wrong cells, as plain JSON, if reviewers have taught it one."""

    @property
    def fitted(self) -> dict[str, Any]:
        """The detectors' state, which the runner keeps. It is a cache: any entry may be gone, as after a retrain."""

    def recent(self, count: int, columns: Sequence[str]) -> pa.Table:
        """Some columns of all the rows of the latest batches, even of those on an alert. Otherwise like `rows`."""

    def rows(self, limit: int) -> pa.Table:
        """About `limit` recent rows to learn from, as `sample_table` gives them, with `sql.BATCH` and `sql.HELD`.

        Fixes are applied. Left out: batches on an alert that was not rejected, and rows that fail a written rule,
        were discarded by a decision, or were kept as unusual. HELD marks rows on a learned check's open card.
        This reads files, so call it when refitting and not for every batch.
        """


@dataclass
class NoHistory:
    """The history of a table that is seen for the first time."""

    batches: Sequence[PastBatch] = ()
    lessons: Sequence[Lesson] = ()
    fitted: dict[str, Any] = field(default_factory=dict)
    taught: dict[str, Any] | None = None

    def recent(self, count: int, columns: Sequence[str]) -> pa.Table:
        return self.rows(0)

    def rows(self, limit: int) -> pa.Table:
        import pyarrow as pa

        return pa.table({})
