"""The contract's own metrics, such as revenue by region, against their history."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...contract import Contract
from ...contract.monitors import tuning
from ...formatting import listed, number
from ...model.batch import Metric
from ...profiling.robust import median
from .baseline import deviations, forecast
from .context import MonitorContext
from .lessons import Lessons
from .occasions import Occasions
from .past import FEWEST_POINTS, Past
from .readings import Reading
from .series import Series
from .shifts import CHECK
from .wording import LONGEST_QUOTE, compared

THRESHOLD, MIN_CHANGE = 5, 0.1
FEWEST_ROWS = 10  # that a segment usually has; a smaller one is all chance
FINEST = 0.005  # the least deviation, as a logarithm
NEAR_ZERO = 0.1  # of a series' usual size: below it, differences are judged rather than ratios
ACCOUNTS_FOR = 0.7  # of the change in a total, for segments to be named as its cause


@dataclass(frozen=True)
class Figure:
    segment: str | None
    metric: Metric
    reading: Reading | None  # None while it is still being learned


def read_metrics(metrics: dict[str, Any], past: Past, contract: Contract, lessons: Lessons) -> dict[str, list[Figure]]:
    """For each metric, the whole batch's figure and then its segments'."""
    return {name: _read(name, now, past, contract, lessons) for name, now in metrics.items()}


def _cell(measured: dict[str, Any], segment: str | None) -> tuple[float, float]:
    absent = (0.0, 0) if measured["additive"] and measured.get("all_segments", True) else (None, 0)
    value, rows = (
        (measured["value"], measured["rows"]) if segment is None else measured["segments"].get(segment, absent)
    )
    return math.nan if value is None else value, rows


def _read(name: str, now: dict[str, Any], past: Past, contract: Contract, lessons: Lessons) -> list[Figure]:
    stored = ((one, one.profile.get("metrics", {}).get(name)) for one in past.profiled)
    earlier = [(one, then) for one, then in stored if then and then["definition"] == now["definition"]]
    segments = [
        None,
        *dict.fromkeys([*now["segments"], *(key for _, then in earlier[-7:] for key in then["segments"])]),
    ]
    keys = [f"metric:{name}" if one is None else f"metric:{name}:{one}" for one in segments]
    cells = np.array([[_cell(then, one) for one in segments] for then in (*(then for _, then in earlier), now)], float)
    values, rows = np.nan_to_num(cells[..., 0]), cells[..., 1]
    known = ~np.isnan(cells[..., 0])
    totals = {one.batch.time: abs(value) for (one, _), value in zip(earlier, values[:, 0], strict=False) if value}
    occasions = Occasions(contract, past, totals)
    usable = [
        not (keys[0] in one.tainted or "rows" in one.tainted or one.broken & {*now["columns"]}) for one, _ in earlier
    ]
    ordinary = [not occasions.is_unusual(one.batch.time.date()) for one, _ in earlier]
    sound = known & (np.array([*usable, False]) & np.array([*ordinary, False]))[:, None]
    rejected = np.array([[key in one.rejected for key in keys] for one, _ in earlier] + [[False] * len(keys)])
    points = sound.sum(axis=0)
    usual_rows, scale = ((part * sound).sum(axis=0) / np.maximum(points, 1) for part in (rows, np.abs(values)))
    judged = known[-1] & (points >= FEWEST_POINTS) & ((usual_rows >= FEWEST_ROWS) | (np.arange(len(keys)) == 0))

    # Like a logarithm, but for values about zero.
    scale = NEAR_ZERO * np.where(scale > 0, scale, np.maximum(np.abs(values[-1]), 1))
    logs = np.arcsinh(values / scale)
    centre = forecast(
        logs, sound * 1.0, [past.seasons(time) for time in (*(one.batch.time for one, _ in earlier), past.now)]
    ).expected
    parts = np.flatnonzero(judged[1:]) + 1
    if now["additive"] and len(parts) >= 3:
        # A busy or a quiet day moves all the segments alike, and that is for the total to tell.
        others = np.where(np.eye(len(parts), dtype=bool), np.nan, (logs - centre)[:, None, parts])
        centre[:, parts] += (
            median(others, axis=2) if len(parts) > 3 else median((logs - centre)[:, parts], axis=1)[:, None]
        )
    unit = FINEST * (1 if now["additive"] else np.sqrt(np.maximum(1, usual_rows / np.maximum(rows, 1))))
    below, above = (side * unit for side in deviations((logs - centre) / unit, sound, rejected))
    leeway = occasions.leeway() if now["additive"] else tuple(min(side, MIN_CHANGE) for side in occasions.leeway())
    leeway = np.add(leeway, (now["additive"] and occasions.monthly()) or 0)

    setting, figures = tuning(contract.monitors, "metric_change", None, name), []
    for at, (segment, key) in enumerate(zip(segments, keys, strict=True)):
        value, place = float(values[-1, at]), segment and f"{', '.join(now['by'])}={segment}"
        title = (
            name
            if place is None
            else f"{name} where {', '.join(now['by'])} = {segment[:LONGEST_QUOTE] if segment else ''}"
        )
        if not judged[at]:
            figures += [Figure(segment, Metric(key, title, value, None, place), None)] * bool(known[-1, at])
            continue
        factor = lessons.factor(key) * (lessons.factor(keys[0]) if at else 1)
        expected, threshold = math.sinh(centre[-1, at]) * scale[at], (setting.threshold or THRESHOLD) * factor
        change = MIN_CHANGE * min(1, factor) if setting.min_change is None else setting.min_change
        sides = (-threshold * below[-1, at] - leeway[0], threshold * above[-1, at] + leeway[1])
        low, high = (math.sinh(np.clip(centre[-1, at] + side, -600, 600)) * scale[at] for side in sides)
        margin = max(
            change * abs(expected), _chance(values[:, at], expected, rows[-1, at], now["additive"]) * threshold
        )
        low, high = min(low, expected - margin), max(high, expected + margin)
        low = max(0, low) if values[:, at].min() >= 0 else low
        score = abs(value - expected) / max(abs((low if value < expected else high) - expected), 1e-300)
        score *= not low <= value <= high or score < 1
        series = Series("metric", None, name, segment)
        reading = Reading(
            series,
            value,
            expected,
            rows[-1, at],
            math.copysign(score * threshold, value - expected),
            0,
            score,
            score,
            low,
            high,
            int(points[at]),
            True,
        )
        figures.append(Figure(segment, Metric(key, title, value, None, place, expected, low, high), reading))
    return figures


def _chance(values: np.ndarray, expected: float, rows: float, additive: bool) -> float:
    """The sampling noise of a count or a rate, which may have been zero so far."""
    if additive:
        return math.sqrt(abs(expected) + 1) * bool((values % 1 == 0).all())
    rows, is_rate = max(1, rows), values.min() >= 0 and values.max() <= 1
    return math.sqrt((abs(expected * (1 - expected)) + 1 / rows) / rows) if is_rate else 0.0


def business(case: MonitorContext, figures: dict[str, list[Figure]]) -> None:
    for name, found in figures.items() if not case.batch.late else ():
        measured = case.batch.metrics[name]
        odd = [one for one in found if one.reading and one.reading.score > 1]
        if not odd:
            continue
        whole = found[0] if found[0].segment is None else None
        parts = [one for one in odd if one.segment is not None] or _accounting(found, measured["additive"])
        parts.sort(key=lambda one: -abs(_gap(one)))
        parts = [one for one in parts if _gap(one) * _gap(whole if whole in odd else parts[0]) > 0]
        lead = next(one for one in (*parts, *odd) if one in odd)
        sentences = [_sentence(one) for one in dict.fromkeys([lead, *parts[:3], *filter(None, [whole])]) if one.reading]
        columns = [column for column in case.table.columns if column in measured["columns"]]
        # An incident that has been named already is the reason, and keeps the one card.
        alerts = [one for one in case.findings if one.severity != "low" and one.rule != "metric_change"]
        if cause := next((one for one in alerts if "rows" in one.metrics or set(one.columns) & set(columns)), None):
            cause.evidence["points"] = [*cause.evidence["points"], sentences[0]]
            cause.evidence["mentions"] = sorted({*cause.evidence["mentions"], *columns} - set(cause.columns))
            cause.metrics += (f"metric:{name}",)
            continue
        by, values = (
            ", ".join(measured["by"]),
            listed(sorted((one.segment or "")[:LONGEST_QUOTE] for one in parts), 5, "or"),
        )
        assert lead.reading
        familiar, where = not case.volume or case.volume.familiar, f" where {by} = {values}" * bool(parts)
        case.report(
            "metric_change", "other", "high" if familiar else "low", [lead.reading], columns,
            metrics=[lead.metric.key, f"metric:{name}"], variant=f"{name}:{values}", fix=CHECK,
            title=f"{name} is {'higher' if _gap(lead) > 0 else 'lower'} than usual{where}",
            reason=sentences[0], count=round(sum(one.reading.rows for one in parts or [lead] if one.reading)),
            evidence={"points": sentences[1:]} | ({"segment": {"column": by, "value": values}} if parts else {}),
        )  # fmt: skip


def _gap(figure: Figure | None) -> float:
    return figure.reading.value - figure.reading.expected if figure and figure.reading else 0.0


def _accounting(figures: list[Figure], additive: bool) -> list[Figure]:
    """The few segments that hold most of a total's change, though they hold less than half of the total."""
    whole, chosen = figures[0], []
    for one in sorted(figures[1:], key=lambda one: -_gap(one) / _gap(whole))[:3] if additive else ():
        chosen.append(one)
        if sum(map(_gap, chosen)) / _gap(whole) >= ACCOUNTS_FOR:
            return (
                chosen
                if sum(abs(one.metric.expected or 0) for one in chosen) < abs(whole.metric.expected or 0) / 2
                else []
            )
    return []


def _sentence(figure: Figure) -> str:
    metric, expected = figure.metric, figure.metric.expected or 0
    against = compared(metric.value, expected)
    return f"{metric.label} is {number(metric.value)}, {against}; about {number(expected)} was expected."
