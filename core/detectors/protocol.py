"""What a learned detector is. The runner decides when it is fitted, keeps its state, and contains its failures."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, ClassVar

from ..model.batch import Batch, History, Metric
from ..model.findings import Finding
from ..profiling.table import TableProfile

State = dict[str, Any]  # plain JSON


@dataclass
class Measurements:
    """What is stored of a batch, for later batches and for the charts. Detectors add to it while they score."""

    profile: dict[str, Any] = field(default_factory=dict)
    metrics: list[Metric] = field(default_factory=list)


@dataclass(frozen=True)
class Context:
    batch: Batch
    history: History
    profile: TableProfile
    measured: Measurements = field(default_factory=Measurements)
    found: tuple[Finding, ...] = ()  # by the rules and the earlier tiers


class Detector:
    """Subclass it, and list an instance in `registry.py`."""

    name: ClassVar[str]  # its state is stored under this
    label: ClassVar[str]  # follows "The check of", as in "wrong cells"
    tier: ClassVar[int]
    version: ClassVar[int] = 1  # raise it when the state's form changes, and the state is fitted again
    refit_every: ClassVar[int] = 28  # batches; a young dataset is refitted more often

    def fit(self, context: Context, previous: State | None) -> State | None:
        """Learns from the history, never from the batch's rows. None says that there is nothing to keep yet."""
        return None

    def score(self, context: Context, state: State | None) -> list[Finding]:
        """Judges the batch. It must not change the state."""
        raise NotImplementedError
