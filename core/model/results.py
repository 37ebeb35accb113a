"""What the library returns, and `--json` prints. Times are in the dataset's zone."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal

from .findings import AnomalyType


@dataclass(frozen=True)
class Failure:
    rule: str
    column: str | None
    type: AnomalyType
    anomalous_record_count: int
    rows: list[int]  # the first 100
    reason: str
    blocking: bool


@dataclass(frozen=True)
class CheckReport:
    rows: int
    passed: bool
    failures: list[Failure]
    notes: list[str]  # how the source was read


@dataclass(frozen=True)
class ScanResult:
    dataset: str
    batch: int
    batch_time: datetime
    rows: int
    gold: int
    quarantined: int
    blocked: bool
    cards: list[int]
    # stored: a new batch. extended: just the rows that its day lacked. unchanged: it was stored before.
    outcome: Literal["stored", "extended", "replaced", "unchanged"] = "stored"
    still_learning: bool = False
    notes: list[str] = field(default_factory=list)
    discarded: int = 0  # totals, tombstones, older versions of a key in this batch, or a snapshot that is outdated
    failures: list[str] = field(default_factory=list)  # a sentence for each learned check that could not run


@dataclass(frozen=True)
class BatchSummary:
    dataset: str
    batch: int
    batch_time: datetime
    rows: int
    gold: int
    quarantined: int
    discarded: int
    standing: str
    contract_version: int
    source: str
    notes: list[str]
    batch_by: str | None = None  # the column by which its source was split into days
    failures: list[str] = field(default_factory=list)  # a sentence for each learned check that could not run


@dataclass(frozen=True)
class Reason:
    """Why a dataset is not fit to use. It quotes no cell."""

    text: str
    cards: list[int]


@dataclass(frozen=True)
class DatasetStatus:
    dataset: str
    ok: bool
    batch: int | None
    batch_time: datetime | None
    blocked: bool
    overdue: bool
    alerts: list[int]  # open high and critical cards on the latest batch
    open_cards: int
    next_due: datetime | None
    still_learning: bool
    reasons: list[Reason] = field(default_factory=list)  # none when it is ok
