"""A metric over time, in Altair. Times are drawn on the dataset's clock, whatever the browser's."""

from collections.abc import Mapping, Sequence
from datetime import date, datetime, timedelta
from typing import Any

import altair as alt
import pandas as pd

from core.formatting import counted
from core.queries.trends import Mark, Point, Series

from .charts import BLUE, GREY, SEVERITY_COLOURS, TEAL, band_limits
from .wording import spoken, when

_SHAPES = {"Open": "circle", "Accepted": "square", "Rejected": "cross", "Kept": "diamond"}
WEEK = timedelta(days=7)
LEAST_WIDTH_FOR_NAMES = 500  # pixels; on a phone the holidays' names would cover the line
HOURS_MATTER_WITHIN, TICKS = WEEK, 7
_TIME_OF_DAY = """utcFormat(round(datum.value * 60) * 60000, '%H:%M')
    + (floor(datum.value / 24) ? ' (' + format(floor(datum.value / 24), '+d') + 'd)' : '')"""


def clock(moment: datetime) -> str:
    return f"{moment:%Y-%m-%dT%H:%M:%S}Z"


def _time(times: Sequence[datetime]) -> alt.X:
    """With hours when batches come within a day, and with years unless they are all of this one."""
    span = max(times) - min(times) if times else timedelta()
    style = "%-d %b" if all(one.year == date.today().year for one in times) else "%-d %b %Y"
    hourly = len({one.date() for one in times}) < len(times) and span <= HOURS_MATTER_WITHIN
    ticks: dict[str, Any] = {"tickCount": TICKS}
    if not hourly and span < timedelta(days=TICKS):  # or several ticks would fall in one day
        ticks = {"tickCount": {"interval": "day", "step": 1}}
    axis = alt.Axis(
        format=f"{style}, %H:%M" if hourly else style, grid=False, labelOverlap=True, labelSeparation=12, **ticks
    )
    return alt.X("time:T", title=None, scale=alt.Scale(type="utc", padding=12), axis=axis)


def _time_of_day(hours: float) -> str:
    """Of a number of hours from the batch's midnight."""
    days, minutes = divmod(round(hours * 60), 24 * 60)
    return f"{minutes // 60:02}:{minutes % 60:02}" + (f" ({days:+}d)" if days else "")


def _named(point: Point) -> str:
    return when(point.time) + f", without its {counted(point.left_out, 'late row')}" * bool(point.left_out)


def _points(series: Series) -> pd.DataFrame:
    lines = [(clock(one.time), _named(one), one.value, one.expected, one.low, one.high) for one in series.points]
    figures = ["value", "expected", "low", "high"]
    points = pd.DataFrame(lines, columns=["time", "when", *figures]).astype(dict.fromkeys(figures, float))
    floor, ceiling = band_limits(series.points)
    return points.assign(floor=points["low"].clip(floor, ceiling), ceiling=points["high"].clip(floor, ceiling))


def _line_and_band(series: Series, points: pd.DataFrame) -> list[alt.Chart]:
    style = ".2~%" if series.metric.is_share else ",.4~r"
    scale, axis = alt.Scale(zero=False), alt.Axis(format=style, tickCount=6)
    titles = {"value": "Value", "low": "Expected from", "high": "Expected to"}
    said = [alt.Tooltip(f"{name}:Q", title=title, format=style) for name, title in titles.items()]
    if series.metric.is_time:
        points = points.assign(**{f"{name}_at": points[name].map(_time_of_day, "ignore") for name in titles})
        axis = alt.Axis(labelExpr=_TIME_OF_DAY, tickCount=6)
        said = [alt.Tooltip(f"{name}_at:N", title=title) for name, title in titles.items()]
    base = alt.Chart(points).encode(_time([one.time for one in series.points]))
    tips = [alt.Tooltip("when:N", title="Batch"), *(said if points["low"].notna().any() else said[:1])]
    value = alt.Y("value:Q", title=None, scale=scale, axis=axis)
    return [
        base.mark_area(color=TEAL, opacity=0.14).encode(
            alt.Y("floor:Q", title=None, scale=scale, axis=axis), y2="ceiling:Q"
        ),
        base.mark_line(color=TEAL, strokeWidth=2, invalid="filter").encode(value),
        base.mark_circle(color=TEAL, size=60, opacity=0.01 if len(points) > 14 else 1).encode(value, tooltip=tips),
    ]


def timeline(
    series: Series, marks: Sequence[Mark], holidays: Mapping[date, str], week_before: Mapping[datetime, float | None]
) -> alt.TopLevelMixin:
    """A click on a mark selects its card, as `picked`. Alerts about other metrics sit along the top."""
    points = _points(series)
    layers = _line_and_band(series, points)
    if week_before:
        points["before"] = pd.Series([week_before.get(point.time - WEEK) for point in series.points], dtype=float)
        layers.append(
            alt.Chart(points).mark_line(color=BLUE, strokeDash=[4, 3], strokeWidth=1.5).encode(x="time:T", y="before:Q")
        )
    if holidays:
        days = pd.DataFrame({"time": [f"{day}T00:00:00Z" for day in holidays], "name": holidays.values()})
        roomy = alt.expr(f"width > {LEAST_WIDTH_FOR_NAMES} ? 1 : 0")
        named = alt.Chart(days).encode(x="time:T", tooltip=alt.Tooltip("name:N", title="Special day"))
        layers.insert(0, named.mark_rule(color=GREY, strokeDash=[2, 3]))
        layers.insert(
            0,
            named.mark_text(
                color=GREY, angle=270, align="left", dx=4, dy=-7, y="height", limit=150, opacity=roomy
            ).encode(text="name:N"),
        )
    return alt.layer(*layers, *_marks(series, marks), height=350)


def _marks(series: Series, marks: Sequence[Mark]) -> list[alt.Chart]:
    values, key = {point.time: point.value for point in series.points}, series.metric.key
    placed: dict[tuple[datetime, bool], dict[str, Any]] = {}
    for mark in marks:
        value = 0 if mark.absent and key == "rows" else values.get(mark.time)
        concerned = key in mark.metrics or (key == "quality:score" and mark.first and mark.severity != "low")
        if (own := concerned and value is not None) or (mark.first and mark.severity != "low"):
            decision = spoken(mark.status) + (f" by {mark.decided_by}" if mark.decided_by else "")
            facts = {"card": mark.card, "title": mark.title, "decision": decision, "when": when(mark.time)}
            look = {"Severity": spoken(mark.severity), "Decision": spoken(mark.status), "own": own}
            placed.setdefault((mark.time, own), {"time": clock(mark.time), "value": value} | facts | look)
    if not placed:
        return []
    frame = pd.DataFrame(placed.values()).astype({"value": float})
    frame["label"] = "Card " + frame["card"].astype(str) + ": " + frame["title"]
    colours = alt.Scale(domain=list(map(spoken, SEVERITY_COLOURS)), range=list(SEVERITY_COLOURS.values()))
    shapes = alt.Scale(domain=list(_SHAPES), range=list(_SHAPES.values()))
    legend: dict[str, Any] = {
        "orient": "bottom",
        "title": None,
        "columns": {"expr": f"width > {LEAST_WIDTH_FOR_NAMES} ? 4 : 2"},
    }
    base = alt.Chart(frame).encode(
        x="time:T",
        color=alt.Color("Severity:N", scale=colours, legend=alt.Legend(symbolType="circle", **legend)),
        shape=alt.Shape(
            "Decision:N", scale=shapes, legend=alt.Legend(symbolFillColor=GREY, symbolStrokeWidth=0, **legend)
        ),
        tooltip=[
            alt.Tooltip("label:N", title="Problem"),
            alt.Tooltip("when:N", title="Batch"),
            alt.Tooltip("decision:N", title="Status"),
        ],
        description="label:N",
    )
    on_line = base.transform_filter("datum.own").mark_point(filled=True, size=130, opacity=1, cursor="pointer")
    on_top = base.transform_filter("!datum.own").mark_point(filled=True, size=60, opacity=0.7, y=-10, cursor="pointer")
    return [
        on_line.encode(y="value:Q").add_params(alt.selection_point("picked", fields=["card"])),
        on_top.add_params(alt.selection_point("picked_above", fields=["card"])),
    ]
