"""Slow drift: the latest batches against those of some weeks ago."""

from __future__ import annotations

import math
from dataclasses import replace

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ...model.findings import Severity
from ...profiling.robust import median
from .context import MonitorContext
from .judging import STRAYED
from .measures import HISTORY_DEPTH
from .readings import Reading
from .series import Series
from .shifts import CHECK
from .trends import passes, since_reject
from .wording import label, said

RECENT, GAP, REFERENCE = 5, 14, 21  # batches: those judged, those left out of the reference, and its length
SIGNIFICANT, LARGE = 4.5, 0.14  # seasons move a calm measure by up to a tenth or so
NOTABLE = (4, 0.08)  # the same two, for a finding that is only worth a look
CALM = {
    "size": 0.06,
    "share": 0.025,
}  # the deviation of a stretch of batches, above which a figure wanders too much to alert
_FOLLOWED = ("level", "like_for_like", "share", "missing")
# Shares of the way from where a figure was to where it is.
MOVED, STAYED = 0.4, 0.5  # by all but one of the recent batches, and by the last
MIDWAY, ARRIVED, SLIPPED = (0.15, 0.8), 0.95, 0.1  # of a steady climb: its middle, its end, and its worst step back
LEVELLED = 0.92  # the middle of a climb that is over
ARRIVED_SHARE = 0.1  # of the rows have a new category, which at first had not half as many
GLANCE = 0.8  # of a notable change: what moved less is not looked into


def drift(context: MonitorContext) -> None:
    judged = context.judgement
    if context.batch.late or context.other_rows or len(context.past.profiled) < GAP + REFERENCE:
        return
    followed = np.array([name in _FOLLOWED for name, _ in judged.stack.views])[judged.stack.owners[judged.moving]]
    known = judged.sound[:, judged.moving[followed]]
    known[-1] = True
    plain = np.where(known, judged.plain[:, followed], np.nan)
    moved = np.abs(median(plain[-RECENT:]) - median(plain[-GAP - REFERENCE : -GAP])) >= GLANCE * NOTABLE[1]
    found: list[tuple[Reading, Severity]] = []
    for at, series in zip(judged.moving[followed][moved].tolist(), plain.T[moved], strict=True):
        reading = judged.reading_at(at)
        if reading and _is_followed(context, reading.series):
            found += filter(None, [_slide(context, reading, series[~np.isnan(series)])])
    if not found:
        return
    found.sort(key=lambda pair: (pair[1], -abs(pair[0].z)))
    lead, severity = found[0]
    slides = [slide for slide, grade in found if grade == severity]
    moving = {slide.series.column for slide in slides}
    before = [flag for batch in context.past.on_time[-1:] for flag in batch.flags if flag.rule == "drift"]
    card = next((flag.columns for flag in before if flag.severity == severity and moving <= set(flag.columns)), None)
    name = label(lead.series)
    subject = lead.series.column if lead.series.view.scale == "size" else f"The s{name[1:]}"
    context.report(
        "drift", "drift", severity, [lead], card or [name for name in context.table.columns if name in moving],
        # The series itself stays in the baseline, which would otherwise fall ever further behind.
        metrics=[_key(slide.series) for slide in slides], fix=CHECK, rows=np.zeros(0, bool),
        title=f"{subject} is drifting {'up' if lead.shift > 0 else 'down'}",
        reason=_reason(lead), evidence={"points": [_reason(slide) for slide in slides[1:4]]},
    )  # fmt: skip


def _is_followed(context: MonitorContext, series: Series) -> bool:
    """Single customers and amounts come and go, so only a category's shares are."""
    name = series.column or ""
    if series.name == "share" and context.table.roles[name] != "category":
        return False
    return series not in context.explained and name not in context.explained_columns


def _reason(slide: Reading) -> str:
    name, now, then = label(slide.series), said(slide.series, slide.value), said(slide.series, slide.expected)
    latest = f"The {name[0].lower()}{name[1:]} is about {now} in the last {RECENT} batches."
    return f"{latest} Some weeks ago it was {then}."


def _key(series: Series) -> str:
    return f"drift:{series.key}"


def _slide(context: MonitorContext, reading: Reading, plain: np.ndarray) -> tuple[Reading, Severity] | None:
    series = reading.series
    plain = since_reject(context, plain, _key(series), series.view_key)
    before, now = plain[:-GAP], float(np.sort(plain[-RECENT:])[1:-1].mean()) if len(plain) > RECENT else 0.0
    if len(before) < REFERENCE or now == (then := float(median(before[-REFERENCE:]))):
        return None
    way = (plain[-3 * RECENT :] - then) / (now - then)  # 0 where it was, 1 where it is
    if (
        np.count_nonzero(way[-RECENT:] > MOVED) < RECENT - 1
        or way[-1] < STAYED
        or (series.name == "missing" and now < then)
    ):
        return None
    # Neighbouring batches are alike, so the yardstick is how far such stretches have wandered before.
    stretches = np.sort(sliding_window_view(before, RECENT), axis=1)[:, 1:-1].mean(axis=1)
    deviation = max(float(stretches.std()), 1.15 * float(median(np.abs(np.diff(before)))) / math.sqrt(RECENT), 1e-3)
    if series.name == "share":
        deviation = max(deviation, math.sqrt(max(0, now * (1 - now)) / reading.rows / RECENT))
    value, expected = (math.exp(one) if series.view.scale == "size" else one for one in (now, then))
    slide = replace(reading, value=value, expected=expected, z=(now - then) / deviation, deviation=deviation)
    alerted = any(_key(series) in one.excluded for one in context.past.usable[-GAP - RECENT :])
    if _is_alarming(context, slide, way, alerted):
        return slide, "high"
    return (slide, "low") if passes(context, "drift", slide, *NOTABLE) and not alerted else None


def _has_newcomer(context: MonitorContext, name: str) -> bool:
    """While a new category arrives, its share climbs and the others' fall."""
    oldest = context.past.usual(name, HISTORY_DEPTH)[:GAP]
    old = {text for one in oldest for text, count in one["top"] if count >= ARRIVED_SHARE / 2 * one["present"]}
    now = context.profile["columns"][name]
    return any(text not in old and count >= ARRIVED_SHARE * now["present"] for text, count in now["top"])


def _is_alarming(context: MonitorContext, slide: Reading, way: np.ndarray, alerted: bool) -> bool:
    """Seasons and habits drift too. An alert takes a steady climb, in a figure that is otherwise calm."""
    series = slide.series
    if context.setting("drift", series).model_fields_set & {"threshold", "min_change"}:
        return passes(context, "drift", slide, SIGNIFICANT, LARGE)
    if series.name == "share" and _has_newcomer(context, series.column or ""):
        return False
    first, second = median(way[:RECENT]), median(way[RECENT:-RECENT])
    if context.past.running(_key(series)):  # the card grows for as long as the slide does
        return bool(second < LEVELLED) and passes(context, "drift", slide, STRAYED, LARGE)
    steady = first - SLIPPED <= second and MIDWAY[0] <= second <= MIDWAY[1] and median(way[-3:]) >= ARRIVED
    # Differences, such as delays and discounts, hover about zero, where any change is a large one.
    quantiles = context.profile["columns"][series.column].get("quantiles") or {"0.25": 1, "0.75": 1}
    calm = slide.deviation <= CALM[series.view.scale] and quantiles["0.25"] * quantiles["0.75"] > 0
    grows = context.table.roles[series.column or ""] == "counter" or context.table.returns
    return bool(steady and calm) and not alerted and not grows and passes(context, "drift", slide, SIGNIFICANT, LARGE)
