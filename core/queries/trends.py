"""A dataset's metrics over time, and the cards to mark on them."""

from __future__ import annotations

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import TYPE_CHECKING
from zoneinfo import ZoneInfo

from ..contract import Contract
from ..engine.sql import Connection
from ..model.metric_keys import FAILURES, QUALITY, business_key, is_within
from ..store.contracts import contract_versions
from ..store.database import stored_time
from ..store.measures import card_times, metric_values, profile_texts, stored_metrics, whole_batches
from .masking import Mask
from .quality import DIMENSIONS

if TYPE_CHECKING:  # the monitors bring NumPy
    from ..detectors.monitors.charting import Chart

BATCHES_BEFORE, BATCHES_AFTER, MOST_AROUND = 28, 5, 90
MOST_PROFILES = 400


@dataclass(frozen=True)
class MetricName:
    key: str
    label: str
    column: str | None = None
    segment: str | None = None
    chart: Chart | None = None  # how to read it from a profile, for batches that did not store it

    @property
    def is_share(self) -> bool:
        return self.chart.unit == "share" if self.chart else self.key.startswith(QUALITY)

    @property
    def is_time(self) -> bool:
        """Its values are hours from the batch's midnight."""
        return self.chart is not None and self.chart.unit == "hours"


QUALITY_METRICS = [MetricName(f"{QUALITY}score", "Quality score")] + [
    MetricName(f"{QUALITY}{name}", name.capitalize()) for name in DIMENSIONS
]


@dataclass(frozen=True)
class Point:
    time: datetime
    value: float | None
    expected: float | None = None
    low: float | None = None
    high: float | None = None
    left_out: int = 0  # late rows, which a figure that cannot be added up does not count


@dataclass(frozen=True)
class Series:
    metric: MetricName
    points: list[Point]


@dataclass(frozen=True)
class Mark:
    """A card, at one of the times that it covers."""

    card: int
    time: datetime
    severity: str
    status: str
    title: str
    decided_by: str | None
    first: bool  # the card began then
    absent: bool  # the batch never came
    metrics: list[str]  # the keys of those that it concerns


def metric_names(db: Connection, dataset: str, mask: Mask, key: str | None = None) -> list[MetricName]:
    """Those of the whole batch first."""
    from ..detectors.monitors.charting import metric_of, segment_metrics

    found = {row[0]: MetricName(*row, metric_of(*row)) for row in stored_metrics(db, dataset, key)}
    for profile in profile_texts(db, list(whole_batches(db, dataset))[:1]).values() if key not in found else ():
        for one in (one for one in segment_metrics(json.loads(profile)) if key in (None, one.key)):
            found[one.key] = MetricName(one.key, one.label, one.column, one.segment, one)
    secret = _secret_metrics(db, dataset, mask)
    return [
        one
        for one in found.values()
        if not (mask.touches(one.key, one.label, one.column) or any(is_within(one.key, whole) for whole in secret))
    ]


def _secret_metrics(db: Connection, dataset: str, mask: Mask) -> list[str]:
    """The keys of those that any version of the contract has worked out from a hidden column."""
    stated = (one for version in contract_versions(db, dataset) for one in version.contract.metrics) if mask else ()
    return [business_key(one.name) for one in stated if mask.touches(one.sql, one.by, one.where)]


def read_series(
    db: Connection, dataset: str, metric: MetricName, contract: Contract, around: Sequence[datetime]
) -> Series:
    """Every batch, or just those `around` some times. What a batch did not store is worked out from the profiles."""
    from ..detectors.monitors.charting import history_of

    found = metric_values(db, dataset, metric.key, _adds_up(metric.key, contract))
    first, end = 0, len(found)
    if around:
        oldest, newest = (sum(time <= stored_time(edge(around)) for _, time, *_ in found) for edge in (min, max))
        first, end = (
            max(0, newest - MOST_AROUND, min(newest - BATCHES_BEFORE, oldest - BATCHES_AFTER)),
            newest + BATCHES_AFTER,
        )
    points = {batch: Point(time.replace(tzinfo=UTC).astimezone(contract.zone), *rest) for batch, time, *rest in found}
    shown = list(points)[first:end]
    if metric.chart and any(points[batch].value is None for batch in shown):
        texts = profile_texts(db, learned_from := list(points)[max(0, first - BATCHES_BEFORE) : end][-MOST_PROFILES:])
        profiles = {batch: (points[batch].time, json.loads(texts[batch])) for batch in learned_from if batch in texts}
        for batch, figures in zip(profiles, history_of(metric.chart, contract, list(profiles.values())), strict=True):
            if points[batch].value is None:
                points[batch] = replace(Point(points[batch].time, *figures), left_out=points[batch].left_out)
    return Series(metric, [points[batch] for batch in shown])


def _adds_up(key: str, contract: Contract) -> bool:
    from ..detectors.rules.aggregates import is_additive

    stated = [one for one in contract.metrics if is_within(key, business_key(one.name))]
    return key.startswith(("total:", FAILURES)) or (bool(stated) and all(is_additive(one.name, one) for one in stated))


def read_marks(db: Connection, dataset: str, zone: ZoneInfo) -> list[Mark]:
    """Oldest first, and for one time the most urgent first."""
    found = card_times(db, dataset, QUALITY)
    return [Mark(card, time.replace(tzinfo=UTC).astimezone(zone), *rest) for card, time, *rest in found]
