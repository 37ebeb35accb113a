"""The contract's own metrics, such as revenue by region, beside what their history led one to expect."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any

import numpy as np

from ...contract import Contract
from ...contract.monitors import tuning
from ...model.batch import Metric
from ...profiling.robust import median
from .baseline import deviations, excused, forecast
from .lessons import Lessons, on_size
from .occasions import Occasions
from .past import FEWEST_POINTS, Earlier, Past
from .readings import Reading
from .series import VIEWS, Series
from .wording import LONGEST_QUOTE

Measured = dict[str, Any]  # one metric of one batch, as `pipeline/metrics.py` gives it

FEWEST_ROWS = 10  # that a segment usually has; a smaller one is all chance
FINEST = 0.005  # the least deviation, as a logarithm
NEAR_ZERO = 0.1  # of a series' usual size: below it, differences are judged rather than ratios
_VIEW = VIEWS["metric"]
FEWEST_SEGMENTS = 3  # to tell a move of them all from a move of one


@dataclass(frozen=True)
class Figure:
    series: Series  # its `by` is the metric's name, and its `value` the segment
    metric: Metric
    rows: float
    reading: Reading | None = None  # None while it is still being learned

    @property
    def gap(self) -> float:
        return self.reading.value - self.reading.expected if self.reading else 0.0

    @property
    def is_odd(self) -> bool:
        return self.reading is not None and self.reading.score > 1


def read_figures(name: str, now: Measured, past: Past, contract: Contract, lessons: Lessons) -> list[Figure]:
    """The whole batch's figure, and then its segments'. Late rows are judged by what their day adds up to."""
    is_late = any(one.time == past.now for one in past.on_time)
    days = _days(name, now, past, with_late=is_late and now["additive"])
    today = [*days.pop(past.now, (None, []))[1], now]
    batches, measured = [first for first, _ in days.values()], [*(parts for _, parts in days.values()), today]
    recent = (part for parts in measured[: -FEWEST_POINTS - 2 : -1] for part in parts)
    segments = dict.fromkeys(segment for one in recent for segment in one["segments"])
    followed = [Series("metric", None, name, segment) for segment in (None, *segments)]
    cells = np.array([[_cell(part, one.value) for one in followed] for parts in measured for part in parts], float)
    starts = np.cumsum([0, *map(len, measured[:-1])])
    values, rows = np.add.reduceat(cells, starts).transpose(2, 0, 1)
    totals = {time: abs(total) for time, total in zip(days, np.nan_to_num(values[:-1, 0]), strict=True) if total}
    occasions = Occasions(contract, past, totals)
    usable = [_is_sound(one, followed[0], now) and not occasions.is_unusual(one.batch.time.date()) for one in batches]
    sound = ~np.isnan(values) & np.array([*usable, False])[:, None]
    rejected = np.array(
        [*([one.key in batch.rejected for one in followed] for batch in batches), [False] * len(followed)]
    )
    seasons = [past.seasons(time) for time in (*(one.batch.time for one in batches), past.now)]

    points = sound.sum(axis=0)
    usual_rows = (rows * sound).sum(axis=0) / points.clip(min=1)
    judged = (points >= FEWEST_POINTS) & ((usual_rows >= FEWEST_ROWS) | (np.arange(len(followed)) == 0))
    # Like a logarithm, but for values about zero.
    scale = NEAR_ZERO * np.abs(np.where(sound, values, 0)).sum(axis=0) / points.clip(min=1)
    logs = np.arcsinh(np.nan_to_num(values) / (scale := np.where(scale > 0, scale, 1)))
    centre = forecast(logs, sound * 1.0, seasons).expected
    if now["additive"] and len(parts := np.flatnonzero(judged[1:]) + 1) >= FEWEST_SEGMENTS:
        # A busy or a quiet day moves all the segments alike, and that is for the total to tell.
        others = np.where(np.eye(len(parts)) * (len(parts) > FEWEST_SEGMENTS), np.nan, (logs - centre)[:, None, parts])
        centre[:, parts] += median(others, axis=2)
    unit = FINEST * np.sqrt(np.maximum(1, usual_rows / rows.clip(min=1) * (not now["additive"])))
    ordinary = np.array([(side * unit)[-1] for side in deviations((logs - centre) / unit, sound)])
    below, above = np.maximum(ordinary, excused(logs - centre, rejected & sound, ordinary) / _VIEW.threshold)
    down, up = np.add(occasions.leeway(), occasions.monthly() or 0).clip(
        max=math.inf if now["additive"] else _VIEW.rise
    )

    setting, figures = tuning(contract.monitors, "metric_change", "metric", name), []
    for at in np.flatnonzero(~np.isnan(values[-1])).tolist():
        figure = _unjudged(followed[at], float(values[-1, at]), float(rows[-1, at]), now["by"])
        factor = lessons.factor(followed[at].key) * (lessons.factor(followed[0].key) if at else 1)
        threshold = (setting.threshold or _VIEW.threshold) * factor
        reach = np.array([0, -threshold * below[at] - down, threshold * above[at] + up])
        expected, low, high = (np.sinh((centre[-1, at] + reach).clip(-300, 300)) * scale[at]).tolist()
        change = _VIEW.rise * float(on_size(factor)) if setting.min_change is None else setting.min_change
        known = values[~np.isnan(values[:, at]), at]
        margin = max(change * abs(expected), threshold * _chance(known, expected, figure.rows, now["additive"]))
        low, high = max(min(low, expected - margin), 0 if known.min() >= 0 else -math.inf), max(high, expected + margin)
        figure = _judged(figure, max(expected, low), low, high, int(points[at])) if judged[at] else figure
        own = float(cells[-1, at, 0])  # a chart adds up a day's batches
        figures.append(replace(figure, metric=replace(figure.metric, value=own)) if is_late else figure)
    return figures


def _days(name: str, now: Measured, past: Past, with_late: bool) -> dict[datetime, tuple[Earlier, list[Measured]]]:
    """For each time, its first batch and what was measured there, and then `with_late` in its later ones."""

    def alike(batches: Iterable[Earlier]) -> Iterator[tuple[Earlier, Measured]]:
        stored = ((one, one.profile.get("metrics", {}).get(name)) for one in batches)
        return ((one, then) for one, then in stored if then and then["definition"] == now["definition"])

    firsts = (one for one in past.profiled if with_late or one.batch.time != past.now)
    days = {one.batch.time: (one, [then]) for one, then in alike(firsts)}
    for one, then in alike(one for one in past.usable if with_late and one.batch.late and one.batch.time in days):
        days[one.batch.time][1].append(then)
    return days


def _cell(measured: Measured, segment: str | None) -> tuple[float, float]:
    """The value and the rows behind it."""
    absent = (0.0 if measured["additive"] and measured["all_segments"] else None, 0)
    whole = measured["value"], measured["rows"]
    value, rows = whole if segment is None else measured["segments"].get(segment, absent)
    return math.nan if value is None else value, rows


def _is_sound(batch: Earlier, whole: Series, now: Measured) -> bool:
    return batch.excluded.isdisjoint([whole.key, "rows"]) and batch.broken.isdisjoint(now["columns"])


def _chance(values: np.ndarray, expected: float, rows: float, additive: bool) -> float:
    """The sampling noise of a count or a rate, which may have been zero so far."""
    if additive:
        return math.sqrt(abs(expected) + 1) * bool((values % 1 == 0).all())
    rows, is_rate = max(1, rows), values.min() >= 0 and values.max() <= 1
    return math.sqrt((abs(expected * (1 - expected)) + 1 / rows) / rows) if is_rate else 0.0


def _unjudged(series: Series, value: float, rows: float, by: list[str]) -> Figure:
    name, columns = series.by or "", ", ".join(by)
    if series.value is None:
        return Figure(series, Metric(series.key, name, value), rows)
    label = f"{name} where {columns} = {series.value[:LONGEST_QUOTE]}"
    return Figure(series, Metric(series.key, label, value, None, f"{columns}={series.value}"), rows)


def _judged(figure: Figure, expected: float, low: float, high: float, points: int) -> Figure:
    value = figure.metric.value
    score = abs(value - expected) / max(expected - low if value < expected else high - expected, 1e-300)
    reading = Reading(
        figure.series, value, expected, figure.rows, z=math.copysign(score * _VIEW.threshold, value - expected),
        deviation=0, significance=score, size=score, least=low, most=high, points=points,
    )  # fmt: skip
    return replace(figure, metric=replace(figure.metric, expected=expected, low=low, high=high), reading=reading)
