"""A small chart of a card's evidence: the metric that moved, the range of a row's peers, or the column's values."""

from __future__ import annotations

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from core import WinnowError, Workspace
from core.formatting import number
from core.model.metric_keys import failures_key
from core.queries.detail import CardDetail

from ..markup import Html, tag
from .sketch import sketch

MOST_BARS = 6


@dataclass(frozen=True)
class Evidence:
    caption: str
    drawing: Html


def find_evidence(workspace: Workspace, detail: CardDetail) -> Evidence | None:
    card = detail.card
    if detail.masked:
        return None
    if "groups" in card.evidence or card.rule in ("source_failed", "publish_failed"):
        return None
    if key := card.evidence.get("metric") or (not detail.has_rows and not card.columns and "rows"):
        return _over_time(workspace, detail, key)
    failures = failures_key(card.rule, card.columns)
    found = _among_peers(detail) or _in_column(workspace, detail)
    return found or _over_time(workspace, detail, failures, "Rows flagged in each batch")


def _over_time(workspace: Workspace, detail: CardDetail, key: str, label: str = "") -> Evidence | None:
    series = workspace.series(detail.card.dataset, key, around=detail.card.batch_times)
    if series is None or sum(point.value is not None for point in series.points) < 2:
        return None
    banded = ", with the expected range" if sum(point.low is not None for point in series.points) > 1 else ""
    tall = not (detail.records or detail.examples)
    return Evidence((label or series.metric.label) + banded, sketch(series, detail.card.batch_times, tall))


def _among_peers(detail: CardDetail) -> Evidence | None:
    """Each shown value against the very range that it was judged by."""
    outside: dict[tuple[str, float, float], list[float]] = {}
    for flaw in (flaw for record in detail.records for flaw in record.flaws if flaw.usual):
        with suppress(ValueError):  # one of them is no number
            value, low, high = _numbers([flaw.value, *(flaw.usual or ())])
            if not low <= value <= high:
                outside.setdefault(((flaw.segment or "All rows").replace("=", " is "), low, high), []).append(value)
    # A segment's range moves a little from batch to batch, and one strip for it is enough.
    first = {band[0]: band for band in reversed(outside)}
    strips = [_strip(*band, values) for band, values in outside.items() if first[band[0]] == band]
    return Evidence("Against the usual range of similar rows", tag("div.strips", *strips[:3])) if strips else None


def _in_column(workspace: Workspace, detail: CardDetail) -> Evidence | None:
    if not detail.values or detail.batch is None or detail.card.tier == 2 or detail.card.rule == "unique":
        return None
    name, column = detail.values[0].column, dict[str, Any]()
    with suppress(WinnowError):  # rows with no usable day have no profile
        column = workspace.profile(detail.card.dataset, detail.batch)["columns"].get(name, {})
    flagged = [(one.value, one.latest) for one in detail.values if one.column == name and one.latest]
    if not flagged:
        return None
    batch = "the latest of these batches" if len(detail.card.batch_times) > 1 else "this batch"
    values, quantiles = _numbers([value for value, _ in flagged]), column.get("quantiles")
    if values and quantiles and column["distinct"] > 2 * MOST_BARS:
        if all(quantiles["0.05"] <= value <= quantiles["0.95"] for value in values):
            return None  # its size is not what is wrong with it
        strip = _strip("9 in 10 rows", quantiles["0.05"], quantiles["0.95"], values)
        return Evidence(f"Against the rest of {name} in {batch}", tag("div.strips", strip))
    common = [(value, count) for value, count in column.get("top", ()) if count > 1 and value not in dict(flagged)]
    if not common and len(detail.card.batch_times) > 1:
        return None
    flagged = flagged[: max(MOST_BARS // 2, MOST_BARS - len(common))]
    bars = [(*one, "good") for one in common[: MOST_BARS - len(flagged)]] + [(*one, "bad") for one in flagged]
    caption = f"Commonest values of {name} in {batch}, and those flagged" if common else f"Flagged values of {name}"
    return Evidence(caption, _bars(bars))


def _numbers(texts: Sequence[Any]) -> list[float]:
    found = []
    for text in texts:
        with suppress(TypeError, ValueError):
            found.append(float(text))
    return [value for value in found if abs(value) < 1e100]


def _bars(bars: Sequence[tuple[str | None, int, str]]) -> Html:
    most = max(count for _, count, _ in bars)
    cells = (
        part
        for value, count, tone in bars
        for part in (
            tag(f"span.clipped.{tone}", value or tag("i", "missing"), title=value),
            tag("span", tag(f"span.bar.{tone}", style=f"width: {count / most:.1%}")),
            tag("span.muted.number", f"{count:,}"),
        )
    )
    return tag("div.bars", *cells)


def _strip(label: str, low: float, high: float, values: Sequence[float]) -> Html:
    least, most = min(low, *values), max(high, *values)
    scale = math.log if least > 0 and most > 50 * least else float

    def place(value: float) -> float:
        return (scale(value) - scale(least)) / ((scale(most) - scale(least)) or 1)

    band = tag("span.band", style=f"left: {place(low):.1%}; width: {place(high) - place(low):.1%}")
    dots = (tag("span.dot", style=f"left: {place(value):.1%}", title=number(value)) for value in values)
    furthest = max(values, key=lambda value: max(low - value, value - high))
    ends = [tag("span.clipped", f"{label}: {number(low)} to {number(high)}"), tag("strong.bad", number(furthest))]
    return tag("div.strip", tag("div.ends", *(ends[::-1] if furthest < low else ends)), tag("div.track", band, *dots))
