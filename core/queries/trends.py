"""A dataset's metrics over time, and the cards to mark on them."""

from __future__ import annotations

import json
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any
from zoneinfo import ZoneInfo

from ..engine.sql import Connection
from ..store.contracts import contract_versions
from ..store.database import stored_time
from ..store.measures import card_times, metric_values, profile_texts, stored_metrics, whole_batches
from .masking import Mask
from .quality import DIMENSIONS

if TYPE_CHECKING:  # the monitors bring NumPy
    from ..detectors.monitors.gauges import Gauge

QUALITY = "quality:"  # starts the key of a quality dimension, or of the score
BUSINESS = "metric:"  # starts the key of one of a contract's metrics
BATCHES_BEFORE, BATCHES_AFTER = 28, 5
MOST_PROFILES = 400


@dataclass(frozen=True)
class MetricName:
    key: str
    label: str
    column: str | None = None
    segment: str | None = None
    gauge: Gauge | None = None  # how to read it from a profile, for batches that did not store it

    @property
    def is_share(self) -> bool:
        return self.gauge.kind.scale == "share" if self.gauge else self.key.startswith(QUALITY)

    @property
    def is_time(self) -> bool:
        """Its values are hours from the batch's midnight."""
        return self.key.startswith(("earliest:", "latest:", "nearly_latest:"))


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
    latest = profile_texts(db, list(whole_batches(db, dataset))[:1])
    names = {
        name.key: name for text in latest.values() for name in _by_segment(json.loads(text)) if key in (None, name.key)
    }
    stored = [
        names.pop(row[0], replace(MetricName(*row), gauge=_gauge(*row))) for row in stored_metrics(db, dataset, key)
    ]
    secret = _secret_metrics(db, dataset, mask)
    return [
        one
        for one in (*stored, *names.values())
        if not (mask.touches(one.key, one.label, one.column) or f"{one.key}:".startswith(secret))
    ]


def _secret_metrics(db: Connection, dataset: str, mask: Mask) -> tuple[str, ...]:
    """How the keys begin of those that any version of the contract has worked out from a hidden column."""
    stated = (one for version in contract_versions(db, dataset) for one in version.contract.metrics) if mask else ()
    return tuple(f"{BUSINESS}{one.name}:" for one in stated if mask.touches(one.sql, one.by, one.where))


def _by_segment(profile: dict[str, Any]) -> Iterator[MetricName]:
    from ..detectors.monitors.gauges import Gauge

    for by, segments in profile.get("segments", {}).items():
        for value in segments:
            levels = [Gauge("segment_level", measure, by, value) for measure in profile["measures"] if measure != by]
            for gauge in (Gauge("share", by, value=value), *levels):
                yield MetricName(gauge.key, gauge.label, gauge.column, f"{by}={value}", gauge)


def _gauge(key: str, label: str, column: str | None, segment: str | None) -> Gauge | None:
    """The gauge that a stored metric came from. Names may hold colons, so its label settles how the key splits."""
    from ..detectors.monitors.gauges import KINDS, Gauge

    if (name := next((name for name in KINDS if name == key.partition(":")[0]), None)) is None:
        return None
    rest = key.removeprefix(f"{name}:{column}:")
    pairs = [(rest[:cut], rest[cut + 1 :]) for cut, sign in enumerate(rest) if sign == ":"]
    gauges = (Gauge(name, column, by, value) for by, value in [(None, None), (rest, None), (None, rest), *pairs])
    return next((one for one in gauges if (one.key, one.label, one.segment) == (key, label, segment)), None)


def read_series(db: Connection, dataset: str, metric: MetricName, zone: ZoneInfo, around: datetime | None) -> Series:
    """Every batch, or just those `around` a time."""
    found = metric_values(db, dataset, metric.key)
    if around:
        upto = sum(time <= stored_time(around) for _, time, *_ in found)
        found = found[max(0, upto - BATCHES_BEFORE) : upto + BATCHES_AFTER]
    measured = {}
    if metric.gauge and (unstored := [batch for batch, _, value, *_ in found if value is None][-MOST_PROFILES:]):
        for batch, profile in profile_texts(db, unstored).items():
            if figures := metric.gauge.read(json.loads(profile)):
                measured[batch] = figures[0]
    points = [
        Point(time.replace(tzinfo=UTC).astimezone(zone), measured.get(batch, value), *band)
        for batch, time, value, *band in found
    ]
    return Series(metric, points)


def read_marks(db: Connection, dataset: str, zone: ZoneInfo) -> list[Mark]:
    """Oldest first, and for one time the most urgent first."""
    found = card_times(db, dataset, QUALITY)
    return [Mark(card, time.replace(tzinfo=UTC).astimezone(zone), *rest) for card, time, *rest in found]
