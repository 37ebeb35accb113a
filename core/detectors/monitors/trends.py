"""Changes in volume that no single batch shows: a week unlike the last, a turn in the trend, growing unrest."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import combinations, pairwise
from statistics import fmean, median
from typing import TypeVar

import numpy as np

from ...contract.monitors import MonitorName
from ...formatting import percent
from ...model.findings import Cause
from .calendar import AROUND
from .context import MonitorContext
from .readings import Reading
from .shifts import CHECK
from .volume import ROWS

SIGNIFICANT, LARGE = 5, 0.15  # the deviations, and the share of the rows, by which a week or a trend must differ
ERRATIC, LEAST_SWING = 4, 0.08  # times the earlier swings, and the share of the rows
STEP_TO_SIGMA = 0.954  # the median step between independent normal values, in deviations
FEWEST_WEEKS = 4
BY_THE_TURN = 0.5  # of a departure from the old trend must come from the new slope, and not from a step

Values = TypeVar("Values", list[float], np.ndarray)


def since_reject(context: MonitorContext, values: Values, *keys: str) -> Values:
    """A series from the latest batch at which its level was called normal."""
    ages = (age for age, one in enumerate(reversed(context.past.usable)) if not one.rejected.isdisjoint(keys))
    return values[-next(ages, len(values)) - 2 :]


def trimmed(values: Sequence[float]) -> float:
    return fmean(sorted(values)[1:-1])


def summarise(reading: Reading, now: float, then: float, deviation: float) -> Reading:
    """A reading of several batches' volume against that of several earlier ones, from logarithms."""
    return replace(reading, value=math.exp(now), expected=math.exp(then), z=(now - then) / max(deviation, 1e-3))


def passes(
    context: MonitorContext, monitor: MonitorName, summary: Reading, threshold: float, min_change: float
) -> bool:
    tuned = context.setting(monitor, summary.series)
    size = min_change if tuned.min_change is None else tuned.min_change
    threshold = (tuned.threshold or threshold) * context.lessons.factor(f"{monitor}:{summary.series.key}")
    return not tuned.mute and abs(summary.z) >= threshold and abs(summary.change) >= size


def _week(context: MonitorContext) -> int:
    """Batches in a week; for a slower feed, seven."""
    recent = [batch for batch in context.past.on_time if (context.batch.time - batch.time).days < 14]
    return max(5, round(len(recent) / 2)) if context.past.seasons(context.batch.time) else 7


def volume_trends(context: MonitorContext) -> None:
    """These are worth a look and never an alarm, and the first that applies speaks for the rest."""
    reading = context.volume
    if reading is None or ROWS in context.explained or context.days_from_special <= AROUND:
        return
    week = _week(context)
    for monitor, cause, test in _TRENDS:
        series = since_reject(context, list(reading.plain), f"{monitor}:rows", "rows")
        if len(series) >= FEWEST_WEEKS * week and (found := test(context, reading, series, week)):
            summary, title, reason = found
            context.report(
                monitor, cause, "low", [summary], metrics=[f"{monitor}:rows"], title=title, reason=reason, fix=CHECK
            )
            return


Trend = tuple[Reading, str, str] | None
Test = Callable[[MonitorContext, Reading, list[float], int], Trend]


def _week_over_week(context: MonitorContext, reading: Reading, series: list[float], week: int) -> Trend:
    weeks = [trimmed(series[end - week : end]) for end in range(len(series), week - 1, -week)]
    steps = [later - earlier for later, earlier in pairwise(weeks[1:])]
    deviation = max(math.sqrt(fmean(step**2 for step in steps)), _deviation(series[:-week]) * math.sqrt(2 / week) / 2)
    summary = summarise(reading, weeks[0], weeks[1], deviation)
    if not passes(context, "week_over_week", summary, SIGNIFICANT, LARGE):
        return None
    amount, way = ("More", "up") if summary.shift > 0 else ("Fewer", "down")
    reason = f"The number of rows is {way} by {percent(abs(summary.change))} in a week."
    return summary, f"{amount} rows are coming than in the week before", reason


def _deviation(values: Sequence[float]) -> float:
    return float(np.std(values))


def _line(values: Sequence[float]) -> tuple[float, float]:
    """Theil and Sen's slope, and the line's height at the last value."""
    pairs = list(enumerate(values))[:: max(1, len(values) // 28)]
    slope = median([(b - a) / (j - i) for (i, a), (j, b) in combinations(pairs, 2)])
    return slope, median([value + slope * (len(values) - 1 - at) for at, value in enumerate(values)])


def _trend_break(context: MonitorContext, reading: Reading, series: list[float], week: int) -> Trend:
    before, recent = series[-6 * week : -2 * week], series[-2 * week :]
    (old_slope, old_end), (new_slope, new_end) = _line(before), _line(recent)
    scatter = _deviation([value - old_slope * at for at, value in enumerate(before)])
    summary = summarise(reading, new_end, old_end + old_slope * len(recent), scatter)
    turned = (new_slope - old_slope) * len(recent) * summary.shift >= BY_THE_TURN * summary.shift**2
    if not turned or not passes(context, "trend_break", summary, SIGNIFICANT, LARGE):
        return None
    old, new = (f"{math.expm1(slope * week):+.0%}" for slope in (old_slope, new_slope))
    reason = f"It now changes by {new} a week; before, it changed by {old}."
    return summary, "The trend in the number of rows has turned", reason


def _volatility(context: MonitorContext, reading: Reading, series: list[float], week: int) -> Trend:
    """The rolling coefficient of variation. Steps between batches are used, so that a shift or a trend is no unrest."""
    steps = [abs(later - earlier) for earlier, later in pairwise(series)]
    span = max(week, 10)
    now, then = median(steps[-span:]) / STEP_TO_SIGMA, max(median(steps[:-span]) / STEP_TO_SIGMA, 0.01)
    tuned = context.setting("volatility", reading.series)
    if (
        tuned.mute
        or now < (tuned.threshold or ERRATIC) * then
        or now < (LEAST_SWING if tuned.min_change is None else tuned.min_change)
    ):
        return None
    reason = f"Over the last {span} batches it has swung by about {percent(now)}, and before by {percent(then)}."
    return summarise(reading, series[-1] + now, series[-1], then), "The number of rows has become erratic", reason


_TRENDS: list[tuple[MonitorName, Cause, Test]] = [
    ("volatility", "volatility", _volatility),
    ("week_over_week", "drift", _week_over_week),
    ("trend_break", "drift", _trend_break),
]
