"""One batch against the batches before it, and its outliers among their segment."""

from collections.abc import Mapping
from datetime import datetime
from typing import Any

import pandas as pd
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from core import Workspace
from core.sources.columns import NUMBERS, TIMES

from .charts import show_plotly
from .figures import MOST_GROUPS, histogram_figure, outliers_figure, shares_figure, times_figure
from .links import choice, go, set_query
from .markup import escape, notice, show, tag
from .wording import when

MOST_SEGMENTS = 50
HEIGHT = 420


def show_distributions(
    workspace: Workspace, dataset: str, batches: Mapping[int, datetime], filters: DeltaGenerator
) -> None:
    """Its choices go in `filters`."""
    with workspace.reading(), filters:
        batch = choice("Batch", "batch", list(batches), lambda one: when(batches[one]), next(iter(batches), None))
        profile: dict[str, Any] = workspace.profile(dataset, batch) if batch else {"columns": {}, "rows": 0}
        hidden = workspace.hidden_columns(dataset, list(profile["columns"]))
        columns = {name: one for name, one in profile["columns"].items() if name not in hidden and profile["rows"]}
        chosen = _choose_columns(workspace, batch, columns) if columns else None
    if not chosen:
        notice("This batch has nothing to chart.")
        return
    column, by = chosen
    set_query(batch=batch, column=column)
    rows, kind = workspace.spread(dataset, batch, column, by), columns[column]["kind"]
    if kind in NUMBERS + TIMES:
        rows = rows[rows["value"].astype(float).abs() < 1e100]
    with st.container(border=True, key="panel_batch"):
        st.subheader(escape(f"{column}, against the batches before"), anchor=False)
        if rows["baseline"].all():
            notice("This batch has no values of this column to chart.")
        elif kind in NUMBERS:
            _show_measure(rows, dataset, column, f"outliers_{batch}_{column}_{by}")
        elif kind in TIMES:
            show(tag("p.muted.small", "In days from each batch's own day." if kind == "date" else "By time of day."))
            show_plotly(times_figure(rows[rows["sampled"]], kind), f"The times in {column}", HEIGHT)
        else:
            show_plotly(shares_figure(rows[rows["sampled"]]), f"The commonest values of {column}", HEIGHT)


def _choose_columns(
    workspace: Workspace, batch: int, columns: Mapping[str, Mapping[str, Any]]
) -> tuple[str, str | None]:
    """The one to chart, and the one to segment it by: at first, the one by which its outliers were judged."""
    measures = [name for name, one in columns.items() if one["kind"] in NUMBERS]
    most_varied = max(measures or columns, key=lambda name: _variety(columns[name]))
    column = choice("Column", "column", list(columns), default=most_varied, resets=["by"])
    groups = [
        name
        for name, one in columns.items()
        if 1 < one["distinct"] <= MOST_SEGMENTS and name != column and one["kind"] not in TIMES
    ]
    usual = min(groups, key=lambda name: (name in measures, abs(columns[name]["distinct"] - 5)), default=None)
    usual = next((name for name in workspace.outliers_judged_by(batch, column) if name in groups), usual)
    return column, choice("Segment by", "by", groups, default=usual, disabled=column not in measures)


def _show_measure(rows: pd.DataFrame, dataset: str, column: str, key: str) -> None:
    left, right = st.columns(2, gap="medium")
    with left:
        show(tag("p.muted.small", "How its values are spread. The end bars hold everything beyond them."))
        show_plotly(histogram_figure(rows[rows["sampled"]]), f"The distribution of {column}", HEIGHT)
    with right:
        show(tag("p.muted.small", "The range of each segment, and this batch's outliers. Click one for its card."))
        clickable = {"key": key, "on_select": "rerun", "selection_mode": "points"}
        for point in show_plotly(outliers_figure(rows), f"Outliers of {column}", HEIGHT, **clickable).selection.points:
            if point.get("customdata"):
                go("review", dataset=dataset, card=int(point["customdata"][0]))


def _variety(column: Mapping[str, Any]) -> float:
    """Measures vary more about their mean than codes and counters do."""
    return (column.get("std") or 0) / (abs(column.get("mean") or 0) or 1) * (column["distinct"] > MOST_GROUPS)
