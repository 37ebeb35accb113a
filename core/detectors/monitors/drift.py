"""Slow drift: the latest batches against those of some weeks ago."""

from __future__ import annotations

import math
from collections.abc import Iterator
from itertools import pairwise
from statistics import pstdev

from ...model.findings import Severity
from ...sources.columns import NUMBERS
from .baseline import middle
from .context import MonitorContext
from .gauges import Gauge
from .past import HISTORY_DEPTH
from .profile import FEW_VALUES
from .readings import Reading
from .shifts import CHECK
from .trends import passes, summarise, trimmed, without_seasons

RECENT, GAP, REFERENCE = 5, 14, 21  # batches: those judged, those left out of the reference, and its length
LARGE = 0.14  # seasons move a calm measure by up to a tenth or so


def drift(case: MonitorContext) -> None:
    if case.batch.late or case.other_rows or len(case.past.profiled) < GAP + REFERENCE:
        return
    gauges = [gauge for name in case.open_columns() for gauge in _gauges(case, name)]
    found = [slide for gauge in gauges if gauge.key not in case.explained_keys and (slide := _slide(case, gauge))]
    if not found:
        return
    found.sort(key=lambda pair: (pair[1] != "high", -abs(pair[0].z)))
    lead, severity = found[0]
    slides = [slide for slide, grade in found if grade == severity]
    moved = {slide.gauge.column for slide in slides}
    before = [flag for batch in case.past.on_time[-1:] for flag in batch.flags if flag.cause == "drift"]
    card = next((flag.columns for flag in before if flag.severity == severity and moved <= set(flag.columns)), None)
    gauge, way = lead.gauge, "up" if lead.shift > 0 else "down"
    subject = gauge.column if gauge.kind.scale == "size" else f"The s{gauge.label[1:]}"
    case.report(
        "drift", "drift", severity, slides, card or [name for name in case.sample if name in moved],
        # The metric itself stays in the baseline, which would otherwise fall ever further behind.
        metrics=[_key(slide.gauge) for slide in slides],
        title=f"{subject} is drifting {way}", fix=CHECK,
        reason=f"{gauge.label} has been about {gauge.said(lead.value)} in the last {RECENT} batches, "
        f"against {gauge.said(lead.expected)} some weeks ago.",
    )  # fmt: skip


def _key(gauge: Gauge) -> str:
    return f"drift:{gauge.key}"


def _gauges(case: MonitorContext, name: str) -> Iterator[Gauge]:
    """Those that are, at a glance, not where they have been."""
    column, gauges = case.profile["columns"][name], [Gauge("missing", name)]
    if column["kind"] in NUMBERS:
        gauges += [gauge for gauge in case.main_gauges(name) if gauge.name in ("level", "like_for_like")]
    elif 1 < column["distinct"] <= FEW_VALUES:
        gauges += [Gauge("share", name, value=value) for value in case.common_values(name)]
    for gauge in gauges:
        values = [found[0] for profile in [case.profile, *case.past.landmarks] if (found := gauge.read(profile))]
        if values and max(values) - min(values) >= 0.04 * (min(values) if gauge.kind.scale == "size" else 1):
            yield gauge


def _slide(case: MonitorContext, gauge: Gauge) -> tuple[Reading, Severity] | None:
    reading = case.read(gauge)
    if reading is None or len(reading.points) < GAP + REFERENCE:
        return None
    plain = [point.value for point in reading.points]
    if abs(middle(plain[1 - RECENT :]) - middle(plain[-GAP - REFERENCE : -GAP])) < 0.03:
        return None
    series = without_seasons(case, reading, case.points(gauge, HISTORY_DEPTH), _key(gauge))
    before, recent = series[:-GAP], series[-RECENT:]
    if len(before) < REFERENCE or (now := trimmed(recent)) == (then := middle(before[-REFERENCE:])):
        return None
    way = [(value - then) / (now - then) for value in series[-3 * RECENT :]]  # 0 where it was, 1 where it is
    if sum(part > 0.4 for part in way[-RECENT:]) < RECENT - 1 or way[-1] < 0.5:
        return None
    # Neighbouring batches are alike, so the yardstick is how far such stretches have wandered before.
    stretches = [trimmed(before[at : at + RECENT]) for at in range(len(before) - RECENT + 1)]
    step = middle([abs(later - earlier) for earlier, later in pairwise(before)]) / 0.954
    scatter = min(reading.baseline.below, reading.baseline.above)
    slide = summarise(reading, now, then, max(pstdev(stretches), 1.1 * step / math.sqrt(RECENT), 0.4 * scatter))
    if gauge.name == "missing" and slide.shift < 0:
        return None
    if _is_alarming(case, slide, way):
        return slide, "high"
    alerted = any(_key(gauge) in one.tainted for one in case.past.usable[-GAP - RECENT :])
    return (slide, "low") if passes(case, "drift", slide, 4, 0.08) and not alerted else None


def _is_alarming(case: MonitorContext, slide: Reading, way: list[float]) -> bool:
    """Seasons and habits drift too. An alert takes a steady climb, in a figure that is otherwise calm."""
    gauge = slide.gauge
    if case.is_tuned("drift", gauge):
        return passes(case, "drift", slide, 4.5, LARGE)
    first, second = middle(way[:RECENT]), middle(way[RECENT:-RECENT])
    if case.past.running(_key(gauge)):
        return second < 0.92 and passes(case, "drift", slide, 3, LARGE)  # the card grows for as long as the slide does
    if any(_key(gauge) in one.tainted for one in case.past.usable[-GAP - RECENT :]):
        return False
    steady = first - 0.1 <= second and 0.15 <= second <= 0.8 and middle(way[-3:]) >= 0.95
    # Differences, such as delays and discounts, hover about zero, where any change is a large one.
    quantiles = case.profile["columns"][gauge.column].get("quantiles", {"0.25": 1, "0.75": 1})
    calm = slide.deviation <= 0.06 and quantiles["0.25"] * quantiles["0.75"] > 0
    return steady and calm and passes(case, "drift", slide, 4.5, LARGE)
