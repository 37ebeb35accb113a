"""A metric around a card's batches, as plain SVG: a charting library would take longer than the rest of the card."""

import math
from collections.abc import Sequence
from datetime import datetime

from core.formatting import day, number, percent
from core.queries.trends import Series

from ..charts import band_limits
from ..markup import Html, tag
from ..wording import when


def _rounded_out(least: float, most: float) -> tuple[float, float]:
    """Round ends for an axis."""
    span = (most - least) or abs(most) or 1
    step = 10.0 ** math.floor(math.log10(span / 2))
    bottom = math.floor(least / step) * step
    return bottom, max(math.ceil(most / step) * step, bottom + max(step, abs(bottom) * 1e-9))


def sketch(series: Series, flagged: Sequence[datetime], tall: bool) -> Html:
    """A batch that never came is marked at zero."""
    said = percent if series.metric.is_share else number
    values = {point.time: point.value for point in series.points if point.value is not None}
    marks = {time: values.get(time, 0.0) for time in flagged if time >= series.points[0].time}
    floor, ceiling = band_limits(series.points)
    band = [
        (one.time, max(floor, one.low), min(ceiling, one.high))
        for one in series.points
        if one.low is not None and one.high is not None
    ]
    levels = [*values.values(), *marks.values(), *(edge for _, *edges in band for edge in edges)]
    (least, most), first, last = _rounded_out(min(levels), max(levels)), min(values | marks), max(values | marks)

    def place(time: datetime, value: float) -> tuple[float, float]:
        return 100 * (time - first) / (last - first), 100 - 100 * (value - least) / (most - least)

    def path(pairs: Sequence[tuple[datetime, float]]) -> str:
        return " ".join("{:.1f},{:.1f}".format(*place(*pair)) for pair in pairs)

    outline = [(time, high) for time, _, high in band] + [(time, low) for time, low, _ in reversed(band)]
    shapes = tag("polygon", points=path(outline)), tag("polyline", points=path(list(values.items())))
    picture = tag(
        "svg", *shapes, viewBox="0 0 100 100", preserveAspectRatio="none", role="img", aria_label=series.metric.label
    )
    dots = (
        tag(
            "span.dot",
            style="left: {:.1f}%; top: {:.1f}%".format(*place(*mark)),
            title=f"{when(mark[0])}: {said(mark[1])}",
        )
        for mark in marks.items()
    )
    return tag(
        "div.sketch.tall" if tall else "div.sketch",
        tag("div.levels", *(tag("span", said(level)) for level in (most, (least + most) / 2, least))),
        tag("div.plot", picture, *dots),
        tag("div.days", *(tag("span", day(time)) for time in (first, first + (last - first) / 2, last))),
    )
