"""One batch against the batches before it, and its outliers among their segment, in Plotly."""

from collections.abc import Mapping
from datetime import datetime
from html import escape

import numpy as np
import pandas as pd
import plotly.graph_objects as plot
import streamlit as st

from core import Workspace
from core.sources import NUMBERS, TIMES
from core.words import number

from .charts import GREY, RED, TEAL, show_plotly
from .links import choice, go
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
            profile = workspace.profile(dataset, batch)
            hidden = workspace.hidden_columns(dataset, list(profile["columns"]))
            columns = {name: one for name, one in profile["columns"].items() if name not in hidden}
            measures = [name for name, one in columns.items() if one["kind"] in NUMBERS]
            if not columns or not profile["rows"]:
                notice("This batch has nothing to chart.")
                return
            liveliest = max(
                measures or columns,
                key=lambda name: (
                    columns[name]["kind"] != "integer",
                    columns[name]["distinct"] < profile["rows"],
                    columns[name]["distinct"],
                ),
            )
            column = choice("Column", "column", list(columns), default=liveliest)
            groups = [
                name
                for name, one in columns.items()
                if 1 < one["distinct"] <= MOST_SEGMENTS and name != column and one["kind"] not in TIMES
            ]
            usual = min(groups, key=lambda name: (name in measures, abs(columns[name]["distinct"] - 5)), default=None)
            by = choice("Segment by", "by", groups, default=usual, disabled=column not in measures)
        rows = workspace.spread(dataset, batch, column, by)
        if column not in measures:
            show_plotly(_shares(rows[rows["sampled"]]), f"The commonest values of {column}")
            return
        rows = rows[rows["value"].abs() < 1e100]
        if rows.empty:
            notice("This column has no values to chart.")
            return
        left, right = st.columns(2, gap="medium")
        with left:
            show(tag("p.muted.small", f"How {column} is spread. The end bars hold everything beyond them."))
            show_plotly(_histogram(rows[rows["sampled"]]), f"The distribution of {column}")
        with right:
            show(
                tag(
                    "p.muted.small",
                    "The usual range of each segment, and this batch's outliers. Click one for its card.",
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
                    go("review", card=int(point["customdata"][0]))


def _histogram(rows: pd.DataFrame) -> plot.Figure:
    low, high = rows["value"].quantile([0.005, 0.98])
    whole = (rows["value"] % 1 == 0).all() and high - low <= BINS
    edges = np.arange(np.floor(low) - 0.5, np.ceil(high) + 1) if whole else np.histogram_bin_edges([low, high], BINS)
    figure = plot.Figure(layout={"barmode": "overlay", "bargap": 0.06, "yaxis_tickformat": ".0%"})
    for baseline, name, colour in _SIDES:
        if len(values := rows.loc[rows["baseline"] == baseline, "value"]):
            shares = np.histogram(values.clip(edges[0], edges[-1]), edges)[0] / len(values)
            figure.add_bar(
                x=(edges[1:] + edges[:-1]) / 2,
                y=shares,
                name=name,
                marker_color=colour,
                opacity=0.6,
                hovertemplate="%{y:.1%} near %{x:,.4~r}",
            )
    return figure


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
    flagged, sample = rows[rows["card"].notna()], rows[rows["sampled"]]
    names = list(dict.fromkeys([*flagged["segment"], *sample["segment"].value_counts().index]))[:MOST_GROUPS]
    flagged, sample = flagged[flagged["segment"].isin(names)], sample[sample["segment"].isin(names)]
    wide = rows["value"].min() > 0 and rows["value"].max() > 30 * rows["value"].median()
    axis = {"type": "log", "dtick": 1, "tickformat": ",~r"} if wide else {}
    figure = plot.Figure(layout={"xaxis": axis, "yaxis_type": "category", "showlegend": True})
    marks = {"lowerfence": 0.01, "q1": 0.25, "median": 0.5, "q3": 0.75, "upperfence": 0.99}
    by_segment = sample.groupby("segment")["value"]
    boxes = {name: by_segment.quantile(level).tolist() for name, level in marks.items()}
    figure.add_box(
        y=list(by_segment.groups),
        orientation="h",
        name="98% of rows",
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
