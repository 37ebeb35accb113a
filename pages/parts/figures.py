"""Plotly figures of the rows that `Workspace.spread` gives."""

from html import escape
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as plot

from core.formatting import number

from .charts import GREY, RED, TEAL

BINS, MOST_GROUPS = 30, 10
_SIDES = ((True, "Earlier batches", GREY), (False, "This batch", TEAL))


def _number_axis(values: pd.Series) -> dict[str, Any]:
    """Amounts that span several powers of ten read best on a ratio scale."""
    low, high = values.quantile([0.01, 0.99])
    return {"type": "log", "dtick": 1, "tickformat": ",~r"} if low > 0 and high > 100 * low else {}


def histogram_figure(rows: pd.DataFrame) -> plot.Figure:
    axis = _number_axis(rows["value"])
    low, high = rows["value"].quantile([0.01, 0.99])
    if axis:
        edges = np.geomspace(low, high, BINS + 1)
    elif (rows["value"] % 1 == 0).all() and high - low <= BINS and abs(high) < 1e15:
        edges = np.arange(np.floor(low) - 0.5, np.ceil(high) + 1)
    else:
        edges = np.linspace(low, max(high, low + abs(low) * 1e-6 + 1e-9), BINS + 1)
    return _bars(rows, edges, axis, [number(edge) for edge in edges])


def times_figure(rows: pd.DataFrame, kind: str) -> plot.Figure:
    """`value` is an hour of the day or, for dates, a number of days."""
    if kind == "date":
        return histogram_figure(rows)
    clock = [f"{hour:02}:00" for hour in range(25)]
    return _bars(rows, np.arange(25), {"tickvals": list(range(0, 25, 3)), "ticktext": clock[::3]}, clock)


def _bars(rows: pd.DataFrame, edges: np.ndarray, axis: dict[str, Any], labels: list[str]) -> plot.Figure:
    figure = plot.Figure(layout={"xaxis": axis, "yaxis_tickformat": ".0%", "showlegend": True})
    for baseline, name, colour in _SIDES:
        if len(values := rows.loc[rows["baseline"] == baseline, "value"]):
            shares = (np.histogram(values.clip(edges[0], edges[-1]), edges)[0] / len(values)).tolist()
            line = {"shape": "hv", "color": colour, "width": 1 if baseline else 2}
            figure.add_scatter(
                x=edges,
                y=[*shares, shares[-1]],
                name=name,
                mode="lines",
                line=line,
                fill="tozeroy",
                fillcolor=_faint(colour),
                text=labels,
                hovertemplate="%{y:.1%} from %{text}",
            )
    return figure


def _faint(colour: str) -> str:
    return "rgba({}, {}, {}, 0.25)".format(*bytes.fromhex(colour[1:]))


def shares_figure(rows: pd.DataFrame) -> plot.Figure:
    values = rows["value"].fillna("(missing)").astype(str)
    shares = pd.crosstab(values, rows["baseline"], normalize="columns")
    shown = shares.loc[shares.max(axis=1).nlargest(MOST_GROUPS + 2).index]
    figure = plot.Figure(layout={"yaxis_tickformat": ".1~%", "xaxis_type": "category"})
    for baseline, name, colour in _SIDES:
        if baseline in shown:
            labels = [escape(value[:60], quote=False) for value in shown.index]
            figure.add_bar(x=labels, y=shown[baseline], name=name, marker_color=colour, hovertemplate="%{y:.1%}")
    return figure


def outliers_figure(rows: pd.DataFrame) -> plot.Figure:
    rows = rows.assign(
        segment=[
            escape(name[:60], quote=False) if isinstance(name, str) else "All other rows" for name in rows["segment"]
        ]
    )
    if set(rows["segment"]) == {"All other rows"}:
        rows = rows.assign(segment="All rows")
    has_past = rows["baseline"].any()  # a batch must not widen the range by which it is judged
    flagged, sample = rows[rows["card"].notna()], rows[rows["sampled"] & (rows["baseline"] == has_past)]
    names = list(dict.fromkeys([*flagged["segment"], *sample["segment"].value_counts().index]))[:MOST_GROUPS]
    flagged, sample = flagged[flagged["segment"].isin(names)], sample[sample["segment"].isin(names)]
    axis = _number_axis(rows["value"]) if (flagged["value"] > 0).all() else {}
    figure = plot.Figure(layout={"xaxis": axis, "yaxis_type": "category", "showlegend": True})
    marks = {"lowerfence": 0.01, "q1": 0.25, "median": 0.5, "q3": 0.75, "upperfence": 0.99}
    by_segment = sample.groupby("segment")["value"]
    boxes = {name: by_segment.quantile(level).tolist() for name, level in marks.items()}
    figure.add_box(
        y=list(by_segment.groups),
        orientation="h",
        name="98% of earlier rows" if has_past else "98% of rows",
        marker_color=TEAL,
        line_width=1.5,
        hoverinfo="skip",
        **boxes,
    )
    figure.add_scatter(
        x=flagged["value"].tolist(),
        y=flagged["segment"].tolist(),
        customdata=[[int(card)] for card in flagged["card"]],
        text=[number(value) for value in flagged["value"]],
        mode="markers",
        name="Outliers",
        marker={"color": RED, "size": 10},
        hovertemplate="%{text}, on card %{customdata[0]}<extra></extra>",
    )
    return figure
