"""Changes in volume that no single batch shows: a week unlike the last, a turn in the trend, growing unrest."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import combinations, pairwise
from statistics import fmean, pstdev

from ...contract.monitors import MonitorName
from ...formatting import percent
from .baseline import Baseline, Point, fit, middle
from .context import MonitorContext
from .gauges import Gauge
from .readings import Reading
from .shifts import CHECK


def without_seasons(case: MonitorContext, reading: Reading, history: Sequence[Point], key: str) -> list[float]:
    """The history and this batch, without the seasons, and only from the latest reject of this monitor's finding."""
    since = next((at for at, one in enumerate(reversed(case.past.usable)) if key in one.rejected), None)
    points = [*history, Point(reading.gauge.scaled(reading.value), case.seasons)]
    model = fit(history)
    rejected = max((at for at, point in enumerate(points) if point.rejected), default=0)
    series = [point.value - model.predict(point.seasons) + model.level for point in points[rejected:]]
    return series if since is None else series[-since - 2 :]


def trimmed(values: Sequence[float]) -> float:
    return fmean(sorted(values)[1:-1])


def summarise(reading: Reading, now: float, then: float, deviation: float) -> Reading:
    """A reading of several batches against several earlier ones."""
    deviation = max(deviation, 1e-3)
    return replace(reading, value=reading.gauge.unscaled(now), baseline=Baseline(then, deviation, deviation))


def passes(case: MonitorContext, monitor: MonitorName, summary: Reading, threshold: float, min_change: float) -> bool:
    tuned = case.setting(monitor, summary.gauge)
    size = min_change if tuned.min_change is None else tuned.min_change
    return not tuned.mute and abs(summary.z) >= (tuned.threshold or threshold) and abs(summary.change) >= size


def _week(case: MonitorContext) -> int:
    """Batches in a week; for a slower feed, seven."""
    recent = [batch for batch in case.past.on_time if (case.batch.time - batch.time).days < 14]
    return max(5, round(len(recent) / 2)) if case.seasons else 7


def volume_trends(case: MonitorContext) -> None:
    """These are worth a look and never an alarm, and the first that applies speaks for the rest."""
    reading = case.read(Gauge("rows"))
    if reading is None or "rows" in case.explained_keys or case.special:
        return
    week = _week(case)
    for monitor, cause, test in _TRENDS:
        series = without_seasons(case, reading, reading.points, f"{monitor}:rows")
        if len(series) >= 4 * week and (found := test(case, reading, series, week)):
            summary, title, reason = found
            case.report(
                monitor, cause, "low", [summary], metrics=[f"{monitor}:rows"], title=title, reason=reason, fix=CHECK
            )
            return


Verdict = tuple[Reading, str, str] | None
Test = Callable[[MonitorContext, Reading, list[float], int], Verdict]


def _week_over_week(case: MonitorContext, reading: Reading, series: list[float], week: int) -> Verdict:
    weeks = [trimmed(series[end - week : end]) for end in range(len(series), week - 1, -week)]
    steps = [later - earlier for later, earlier in pairwise(weeks[1:])]
    deviation = max(math.sqrt(fmean(step**2 for step in steps)), pstdev(series[:-week]) * math.sqrt(2 / week) / 2)
    summary = summarise(reading, weeks[0], weeks[1], deviation)
    if not passes(case, "week_over_week", summary, 5, 0.15):
        return None
    way = "up" if summary.shift > 0 else "down"
    return summary, f"Volume is {way} on the week before", f"It is {way} by {percent(abs(summary.change))} in a week."


def _line(values: Sequence[float]) -> tuple[float, float]:
    """Theil and Sen's slope, and the line's height at the last value."""
    pairs = list(enumerate(values))[:: max(1, len(values) // 28)]
    slope = middle([(b - a) / (j - i) for (i, a), (j, b) in combinations(pairs, 2)])
    return slope, middle([value + slope * (len(values) - 1 - at) for at, value in enumerate(values)])


def _trend_break(case: MonitorContext, reading: Reading, series: list[float], week: int) -> Verdict:
    before, recent = series[-6 * week : -2 * week], series[-2 * week :]
    (old_slope, old_end), (new_slope, new_end) = _line(before), _line(recent)
    scatter = pstdev([value - old_slope * at for at, value in enumerate(before)])
    summary = summarise(reading, new_end, old_end + old_slope * len(recent), scatter)
    turned = (new_slope - old_slope) * len(recent) * summary.shift >= 0.5 * summary.shift**2
    if not turned or not passes(case, "trend_break", summary, 5, 0.15):
        return None
    old, new = (f"{math.expm1(slope * week):+.0%}" for slope in (old_slope, new_slope))
    return summary, "The trend in volume has turned", f"Volume now moves by {new} a week, and before by {old}."


def _volatility(case: MonitorContext, reading: Reading, series: list[float], week: int) -> Verdict:
    """The rolling coefficient of variation. Steps between batches are used, so that a shift or a trend is no unrest."""
    steps = [abs(later - earlier) for earlier, later in pairwise(series)]
    span = max(week, 10)
    now, then = middle(steps[-span:]) / 0.954, max(middle(steps[:-span]) / 0.954, 0.01)
    tuned = case.setting("volatility", reading.gauge)
    if (
        tuned.mute
        or now < (tuned.threshold or 4) * then
        or now < (0.08 if tuned.min_change is None else tuned.min_change)
    ):
        return None
    reason = f"Its coefficient of variation is {percent(now)} over the last {span} batches, and was {percent(then)}."
    return summarise(reading, reading.centre + now, reading.centre, then), "Volume has become erratic", reason


_TRENDS: list[tuple[MonitorName, str, Test]] = [
    ("volatility", "volatility", _volatility),
    ("week_over_week", "drift", _week_over_week),
    ("trend_break", "drift", _trend_break),
]
