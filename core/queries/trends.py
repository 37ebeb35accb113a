"""A dataset's metrics over time, and the cards to mark on them."""

from __future__ import annotations

import json
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any
from zoneinfo import ZoneInfo

from ..engine.sql import Connection, literal, scalar
from ..store.database import among, stored_time
from .masking import Mask
from .quality import DIMENSION_SQL, DIMENSIONS

if TYPE_CHECKING:  # the monitors bring NumPy
    from ..detectors.monitors.gauges import Gauge

QUALITY = "quality:"  # starts the key of a quality dimension, or of the score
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


def _whole_batches(dataset: str) -> str:
    """For each time, the batch that stands for it: not late rows, and not one that was replaced."""
    return f"""(SELECT max(id) AS batch, time FROM batches
        WHERE dataset = {literal(dataset)} AND role IN ('first', 'replacement') GROUP BY time)"""


def batch_times(db: Connection, dataset: str, zone: ZoneInfo) -> dict[int, datetime]:
    found = db.execute(f"FROM {_whole_batches(dataset)} ORDER BY time DESC").fetchall()
    return {batch: time.replace(tzinfo=UTC).astimezone(zone) for batch, time in found}


def metric_names(db: Connection, dataset: str, mask: Mask, key: str | None = None) -> list[MetricName]:
    """Those of the whole batch first."""
    found = db.execute(f"""SELECT key, any_value(label), any_value("column"), any_value(segment) FROM metrics
        WHERE batch IN (SELECT id FROM batches WHERE dataset = {literal(dataset)})
            AND {"true" if key is None else f"key = {literal(key)}"}
        GROUP BY key ORDER BY key <> 'rows', key LIKE 'failures:%', 3 NULLS FIRST, 2""").fetchall()
    latest = scalar(db, f"SELECT batch FROM {_whole_batches(dataset)} ORDER BY time DESC LIMIT 1")
    profile = json.loads(scalar(db, f"SELECT profile FROM profiles WHERE batch = {latest or 0}") or "{}")
    names = {name.key: name for name in _by_segment(profile) if key in (None, name.key)}
    stored = [names.pop(row[0], replace(MetricName(*row), gauge=_gauge(*row))) for row in found]
    return [one for one in (*stored, *names.values()) if not mask.touches(one.key, one.label, one.column)]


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
    unmeasured = "0" if metric.key.startswith("failures:") else "NULL"  # a rule that nothing failed stores no count
    found = db.execute(f"""SELECT batch, time, coalesce(value, {unmeasured}), expected, low, high
        FROM {_whole_batches(dataset)} LEFT JOIN (FROM metrics WHERE key = {literal(metric.key)}) USING (batch)
        ORDER BY time""").fetchall()
    if around:
        upto = sum(time <= stored_time(around) for _, time, *_ in found)
        found = found[max(0, upto - BATCHES_BEFORE) : upto + BATCHES_AFTER]
    measured = {}
    if metric.gauge and (unstored := [batch for batch, _, value, *_ in found if value is None][-MOST_PROFILES:]):
        for batch, profile in db.execute(f"FROM profiles WHERE {among('batch', unstored)}").fetchall():
            if figures := metric.gauge.read(json.loads(profile)):
                measured[batch] = figures[0]
    points = [
        Point(time.replace(tzinfo=UTC).astimezone(zone), measured.get(batch, value), *band)
        for batch, time, value, *band in found
    ]
    return Series(metric, points)


def read_marks(db: Connection, dataset: str, zone: ZoneInfo) -> list[Mark]:
    """Oldest first, and for one time the most urgent first."""
    concerned = f"""list_concat(metrics, [evidence->>'metric', '{QUALITY}' || {DIMENSION_SQL},
        'failures:' || rule || ':' || array_to_string(columns, ',')])"""
    found = db.execute(f"""WITH ours AS (
            SELECT card, time, bool_and(batch IS NULL) AS absent, list_distinct(flatten(list({concerned}))) AS metrics
            FROM findings WHERE dataset = {literal(dataset)} AND status NOT IN ('undone', 'closed') GROUP BY card, time
        ), decided AS (SELECT card, arg_max(who, id) AS who FROM decisions GROUP BY card)
        SELECT card, time, severity, status, title, CASE WHEN status <> 'open' THEN who END,
            time = list_min(times), absent, metrics
        FROM ours JOIN cards ON cards.id = card LEFT JOIN decided USING (card)
        ORDER BY time, severity, status <> 'open', card""").fetchall()
    return [Mark(card, time.replace(tzinfo=UTC).astimezone(zone), *rest) for card, time, *rest in found]
