"""Tier 3 on one batch."""

from collections.abc import Sequence
from dataclasses import dataclass

from ..batch import Batch, History, Metric, PastBatch
from ..findings import Finding
from .profile import Profile, describe
from .sample import read_sample

HISTORY_DEPTH = 84
LEARNING_BATCHES = 14


@dataclass
class Watch:
    profile: Profile
    metrics: list[Metric]
    findings: list[Finding]


def still_learning(past: Sequence[PastBatch]) -> bool:
    return sum(not (batch.late or batch.blocked) for batch in past) < LEARNING_BATCHES


def watch(batch: Batch, history: History) -> Watch:
    return Watch(describe(batch, read_sample(batch)), [Metric("rows", "Rows", batch.rows)], [])
