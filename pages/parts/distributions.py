"""One batch against the batches before it, and its outliers among their segment, in Plotly."""

from collections.abc import Mapping
from datetime import datetime
from html import escape
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as plot
import streamlit as st

from core import Workspace
from core.formatting import number
from core.sources.columns import NUMBERS, TIMES

from .charts import GREY, RED, TEAL, show_plotly
from .links import choice, go, set_query
from .markup import notice, show, tag
from .wording import when

BINS, MOST_GROUPS, MOST_SEGMENTS = 30, 10, 50
_SIDES = ((True, "Earlier batches", GREY), (False, "This batch", TEAL))


def show_distributions(workspace: Workspace, dataset: str, batches: Mapping[int, datetime]) -> None:
    if not batches:
        return
    with st.container(border=True, key="panel_batch"):
        st.subheader("A batch against its baseline", anchor=False)
        with workspace.reading(), st.container(horizontal=True):
            batch = choice("Batch", "batch", list(batches), lambda one: when(batches[one]), next(iter(batches)))
            set_query(batch=batch)
            profile = workspace.profile(dataset, batch)
            hidden = workspace.hidden_columns(dataset, list(profile["columns"]))
            columns = {name: one for name, one in profile["columns"].items() if name not in hidden}
            measures = [name for name, one in columns.items() if one["kind"] in NUMBERS]
            if not columns or not profile["rows"]:
                notice("This batch has nothing to chart.")
                return
            most_varied = max(measures or columns, key=lambda name: _variety(columns[name]))
            column = choice("Column", "column", list(columns), default=most_varied)
            groups = [
                name
                for name, one in columns.items()
                if 1 < one["distinct"] <= MOST_SEGMENTS and name != column and one["kind"] not in TIMES
            ]
            usual = min(groups, key=lambda name: (name in measures, abs(columns[name]["distinct"] - 5)), default=None)
            by = choice("Segment by", "by", groups, default=usual, disabled=column not in measures)
        rows = workspace.spread(dataset, batch, column, by)
        if column in measures:
            rows = rows[rows["value"].astype(float).abs() < 1e100]
        if rows["baseline"].all() or (rows["value"].dtype.kind == "f" and rows["value"].isna().all()):
            notice("This batch has no values of this column to chart.")
            return
        if rows["value"].dtype.kind == "f" and column not in measures:
            kind = columns[column]["kind"]
            said = "The days from each batch's own to" if kind == "date" else "The time of day in"
            show(tag("p.muted.small", f"{said} {column}."))
            show_plotly(_times(rows[rows["sampled"]].dropna(subset="value"), kind), f"The times in {column}")
            return
        if column not in measures:
            show_plotly(_shares(rows[rows["sampled"]]), f"The commonest values of {column}")
            return
        left, right = st.columns(2, gap="medium")
        with left:
            show(tag("p.muted.small", f"How {column} is spread. The end bars hold everything beyond them."))
            show_plotly(_histogram(rows[rows["sampled"]]), f"The distribution of {column}")
        with right:
            show(
                tag(
                    "p.muted.small",
                    "The range of each segment, and this batch's outliers. Click one for its card.",
                )
            )
            picked = show_plotly(
                _among_segments(rows),
                f"Outliers of {column}",
                key=f"outliers_{batch}_{column}_{by}",
                on_select="rerun",
                selection_mode="points",
            )
            for point in picked.selection.points:
                if point.get("customdata"):
                    go("review", dataset=dataset, card=int(point["customdata"][0]))


def _variety(column: Mapping[str, Any]) -> float:
    """Measures vary more about their mean than codes and counters do."""
    return (column.get("std") or 0) / (abs(column.get("mean") or 0) or 1) * (column["distinct"] > MOST_GROUPS)


def _number_axis(values: pd.Series) -> dict[str, Any]:
    """Amounts that span several powers of ten read best on a ratio scale."""
    low, high = values.quantile([0.01, 0.99])
    return {"type": "log", "dtick": 1, "tickformat": ",~r"} if low > 0 and high > 100 * low else {}


def _histogram(rows: pd.DataFrame) -> plot.Figure:
    axis = _number_axis(rows["value"])
    low, high = rows["value"].quantile([0.01, 0.99])
    if axis:
        edges = np.geomspace(low, high, BINS + 1)
    elif (rows["value"] % 1 == 0).all() and high - low <= BINS and abs(high) < 1e15:
        edges = np.arange(np.floor(low) - 0.5, np.ceil(high) + 1)
    else:
        edges = np.linspace(low, max(high, low + abs(low) * 1e-6 + 1e-9), BINS + 1)
    return _bars(rows, edges, axis, [number(edge) for edge in edges])


def _times(rows: pd.DataFrame, kind: str) -> plot.Figure:
    """`value` is an hour of the day or, for dates, a number of days."""
    if kind == "date":
        return _histogram(rows)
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


def _shares(rows: pd.DataFrame) -> plot.Figure:
    values = rows["value"].fillna("(missing)").astype(str)
    shares = pd.crosstab(values, rows["baseline"], normalize="columns")
    shown = shares.loc[shares.max(axis=1).nlargest(MOST_GROUPS + 2).index]
    figure = plot.Figure(layout={"yaxis_tickformat": ".1~%", "xaxis_type": "category"})
    for baseline, name, colour in _SIDES:
        if baseline in shown:
            labels = [escape(value[:60], quote=False) for value in shown.index]
            figure.add_bar(x=labels, y=shown[baseline], name=name, marker_color=colour, hovertemplate="%{y:.1%}")
    return figure


def _among_segments(rows: pd.DataFrame) -> plot.Figure:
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
