"""What a scan is asked to do."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime
from typing import Any

from ..contract import Contract
from ..engine.spark.session import Cluster
from ..engine.sql import Connection
from ..model.results import ScanResult
from .batching import Part
from .conflicts import Mode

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
    tombstones: Sequence[int] = ()  # the rows, counted from 1, that have just a key and say that it was deleted
    parts: Sequence[Part] = ()  # the batches, where the caller has cut them and left out what is stored already
    implied: Mapping[str, Any] = field(default_factory=dict)  # settings for a contract that does not state them
