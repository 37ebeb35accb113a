"""Changes that no single batch shows: slow drift, a week unlike the last, a turn in the trend, growing unrest."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import combinations, pairwise
from statistics import fmean, pstdev

from ..contract.monitors import MonitorName
from ..findings import Severity
from ..sources.columns import NUMBERS
from ..words import percent
from .baseline import Baseline, Point, fit, middle
from .gauges import Gauge
from .inquiry import Inquiry
from .profile import FEW_VALUES
from .readings import Reading
from .shifts import CHECK

RECENT, GAP, FEWEST_BEFORE = 5, 14, 21  # batches: those judged, those left out of the reference, and its least length


def _series(case: Inquiry, reading: Reading, key: str) -> list[float]:
    """The history and this batch, without the seasons, and only from the latest reject of this monitor's finding."""
    since = next((at for at, one in enumerate(reversed(case.past.usable)) if key in one.rejected), None)
    points = [*reading.points, Point(reading.gauge.scaled(reading.value), case.seasons)]
    model = fit(reading.points)
    rejected = max((at for at, point in enumerate(points) if point.rejected), default=0)
    series = [point.value - model.predict(point.seasons) + model.level for point in points[rejected:]]
    return series if since is None else series[-since - 2 :]


def _trimmed(values: Sequence[float]) -> float:
    return fmean(sorted(values)[1:-1])


def _summary(reading: Reading, now: float, then: float, deviation: float) -> Reading:
    """A reading of several batches against several earlier ones."""
    deviation = max(deviation, 1e-3)
    return replace(reading, value=reading.gauge.unscaled(now), baseline=Baseline(then, deviation, deviation))


def _passes(case: Inquiry, monitor: MonitorName, summary: Reading, threshold: float, min_change: float) -> bool:
    tuned = case.setting(monitor, summary.gauge)
    size = min_change if tuned.min_change is None else tuned.min_change
    return not tuned.mute and abs(summary.z) >= (tuned.threshold or threshold) and abs(summary.change) >= size


def _drifting_gauges(case: Inquiry, name: str) -> Iterator[Gauge]:
    column = case.profile["columns"][name]
    if column["kind"] in NUMBERS:
        yield from (gauge for gauge in case.main_gauges(name) if gauge.name in ("level", "like_for_like"))
    elif 1 < column["distinct"] <= FEW_VALUES:
        for value in case.common_values(name):
            gauge = Gauge("share", name, value=value)
            shares = [measured[0] for p in [case.profile, *case.past.landmarks] if (measured := gauge.read(p))]
            if max(shares) - min(shares) >= 0.05:
                yield gauge
    yield Gauge("missing", name)


def _slide(case: Inquiry, reading: Reading) -> Reading | None:
    series = _series(case, reading, f"drift:{reading.gauge.key}")
    before, recent = series[:-GAP], series[-RECENT:]
    if len(before) < FEWEST_BEFORE:
        return None
    now, then = _trimmed(recent), middle(before[-FEWEST_BEFORE:])
    # Neighbouring batches are alike, so the yardstick is how far such stretches have wandered before.
    stretches = [_trimmed(before[at : at + RECENT]) for at in range(len(before) - RECENT + 1)]
    step = middle([abs(later - earlier) for earlier, later in pairwise(before)]) / 0.954
    deviation = max(pstdev(stretches), 1.1 * step / math.sqrt(RECENT), 0.4 * min(reading.baseline.below, reading.baseline.above))
    lasting = now != then and sum((value - then) / (now - then) > 0.4 for value in recent) >= RECENT - 1
    return _summary(reading, now, then, deviation) if lasting and (recent[-1] - then) / (now - then) > 0.5 else None


def drift(case: Inquiry) -> None:
    """The latest batches against those of two to eight weeks ago."""
    if case.batch.late:
        return
    found: list[tuple[Reading, Severity]] = []
    for name in case.open_columns():
        for gauge in _drifting_gauges(case, name):
            reading = case.read(gauge)
            if reading is None or gauge.key in case.explained_keys or len(reading.points) < GAP + FEWEST_BEFORE:
                continue
            if abs(gauge.scaled(reading.value) - middle([p.value for p in reading.points[:-GAP]])) < 0.03:
                continue
            slide = _slide(case, reading)
            if slide and _passes(case, "drift", slide, 4, 0.08):
                found.append((slide, "high" if _passes(case, "drift", slide, 5.5, 0.13) else "low"))
    if not found:
        return
    found.sort(key=lambda pair: (pair[1] != "high", -abs(pair[0].z)))
    lead, severity = found[0]
    slides = [slide for slide, grade in found if grade == severity]
    moved = {slide.gauge.column for slide in slides}
    before = [f for batch in case.past.on_time[-1:] for f in batch.flags if (f.cause, f.severity) == ("drift", severity)]
    card = next((flag.columns for flag in before if moved <= set(flag.columns)), None)
    gauge, way = lead.gauge, "up" if lead.shift > 0 else "down"
    subject = gauge.column if gauge.kind.scale == "size" else f"The s{gauge.label[1:]}"
    case.report(
        "drift", "drift", severity, slides, card or [name for name in case.sample if name in moved],
        # The metric itself stays in the baseline, which would otherwise fall ever further behind.
        metrics=[f"drift:{slide.gauge.key}" for slide in slides],
        title=f"{subject} is drifting {way}", fix=CHECK,
        reason=f"{gauge.label} has been about {gauge.said(lead.value)} in the last {RECENT} batches, "
        f"against {gauge.said(lead.expected)} some weeks ago.",
    )  # fmt: skip


def _week(case: Inquiry) -> int:
    """Batches in a week; for a slower feed, seven."""
    recent = [batch for batch in case.past.on_time if (case.batch.time - batch.time).days < 14]
    return max(5, round(len(recent) / 2)) if case.seasons else 7


def volume_trends(case: Inquiry) -> None:
    """These are worth a look and never an alarm, and the first that applies speaks for the rest."""
    reading = case.read(Gauge("rows"))
    if reading is None or "rows" in case.explained_keys or case.special:
        return
    week = _week(case)
    for monitor, cause, test in _TRENDS:
        series = _series(case, reading, f"{monitor}:rows")
        if len(series) >= 4 * week and (found := test(case, reading, series, week)):
            summary, title, reason = found
            case.report(monitor, cause, "low", [summary], metrics=[f"{monitor}:rows"], title=title, reason=reason, fix=CHECK)
            return


Verdict = tuple[Reading, str, str] | None
Test = Callable[[Inquiry, Reading, list[float], int], Verdict]


def _week_over_week(case: Inquiry, reading: Reading, series: list[float], week: int) -> Verdict:
    weeks = [_trimmed(series[end - week : end]) for end in range(len(series), week - 1, -week)]
    steps = [later - earlier for later, earlier in pairwise(weeks[1:])]
    deviation = max(math.sqrt(fmean(step**2 for step in steps)), pstdev(series[:-week]) * math.sqrt(2 / week) / 2)
    summary = _summary(reading, weeks[0], weeks[1], deviation)
    if not _passes(case, "week_over_week", summary, 5, 0.15):
        return None
    way = "up" if summary.shift > 0 else "down"
    return summary, f"Volume is {way} on the week before", f"It is {way} by {percent(abs(summary.change))} in a week."


def _line(values: Sequence[float]) -> tuple[float, float]:
    """Theil and Sen's slope, and the line's height at the last value."""
    pairs = list(enumerate(values))[:: max(1, len(values) // 28)]
    slope = middle([(b - a) / (j - i) for (i, a), (j, b) in combinations(pairs, 2)])
    return slope, middle([value + slope * (len(values) - 1 - at) for at, value in enumerate(values)])


def _trend_break(case: Inquiry, reading: Reading, series: list[float], week: int) -> Verdict:
    before, recent = series[-6 * week : -2 * week], series[-2 * week :]
    (old_slope, old_end), (new_slope, new_end) = _line(before), _line(recent)
    scatter = pstdev([value - old_slope * at for at, value in enumerate(before)])
    summary = _summary(reading, new_end, old_end + old_slope * len(recent), scatter)
    turned = (new_slope - old_slope) * len(recent) * summary.shift >= 0.5 * summary.shift**2
    if not turned or not _passes(case, "trend_break", summary, 5, 0.15):
        return None
    old, new = (f"{math.expm1(slope * week):+.0%}" for slope in (old_slope, new_slope))
    return summary, "The trend in volume has turned", f"Volume now moves by {new} a week, and before by {old}."


def _volatility(case: Inquiry, reading: Reading, series: list[float], week: int) -> Verdict:
    """The rolling coefficient of variation. Steps between batches are used, so that a shift or a trend is no unrest."""
    steps = [abs(later - earlier) for earlier, later in pairwise(series)]
    span = max(week, 10)
    now, then = middle(steps[-span:]) / 0.954, max(middle(steps[:-span]) / 0.954, 0.01)
    tuned = case.setting("volatility", reading.gauge)
    if tuned.mute or now < (tuned.threshold or 4) * then or now < (0.08 if tuned.min_change is None else tuned.min_change):
        return None
    reason = f"Its coefficient of variation is {percent(now)} over the last {span} batches, and was {percent(then)}."
    return _summary(reading, reading.centre + now, reading.centre, then), "Volume has become erratic", reason


_TRENDS: list[tuple[MonitorName, str, Test]] = [
    ("volatility", "volatility", _volatility),
    ("week_over_week", "drift", _week_over_week),
    ("trend_break", "drift", _trend_break),
]
