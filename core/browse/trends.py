"""A dataset's metrics over time, and the cards to mark on them."""

from dataclasses import dataclass
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

from ..masking import Mask
from ..sql import Connection, literal
from .quality import DIMENSION_SQL

QUALITY = "quality:"  # starts the key of a quality dimension, or of the score


@dataclass(frozen=True)
class MetricName:
    key: str
    label: str
    column: str | None = None
    segment: str | None = None

    @property
    def is_share(self) -> bool:
        return self.key.startswith(QUALITY) or self.label.startswith("Share of")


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
    return [MetricName(*row) for row in found if not mask.touches(row)]


def read_series(db: Connection, dataset: str, metric: MetricName, zone: ZoneInfo) -> Series:
    unmeasured = "0" if metric.key.startswith("failures:") else "NULL"  # a rule that nothing failed stores no count
    found = db.execute(f"""SELECT time, coalesce(value, {unmeasured}), expected, low, high
        FROM {_whole_batches(dataset)} LEFT JOIN (FROM metrics WHERE key = {literal(metric.key)}) USING (batch)
        ORDER BY time""").fetchall()
    return Series(metric, [Point(time.replace(tzinfo=UTC).astimezone(zone), *figures) for time, *figures in found])


def read_marks(db: Connection, dataset: str, zone: ZoneInfo) -> list[Mark]:
    """Oldest first, and for one time the most urgent first."""
    concerned = f"""list_concat(metrics, [evidence->>'metric', '{QUALITY}' || {DIMENSION_SQL},
        'failures:' || rule || ':' || array_to_string(columns, ',')])"""
    found = db.execute(f"""WITH ours AS (
            SELECT card, time, bool_and(batch IS NULL) AS absent, list_distinct(flatten(list({concerned}))) AS metrics
            FROM findings WHERE dataset = {literal(dataset)} AND status NOT IN ('undone', 'closed') GROUP BY card, time
        ), decided AS (SELECT card, arg_max(who, id) AS who FROM decisions GROUP BY card)
        SELECT card, time, severity, status, title, CASE WHEN status <> 'open' THEN who END, absent, metrics
        FROM ours JOIN cards ON cards.id = card LEFT JOIN decided USING (card)
        ORDER BY time, severity, status <> 'open', card""").fetchall()
    return [Mark(card, time.replace(tzinfo=UTC).astimezone(zone), *rest) for card, time, *rest in found]
