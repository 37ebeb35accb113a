"""Any metric over time, a calendar of health, and a batch against its baseline."""

from collections.abc import Sequence
from contextlib import nullcontext, suppress
from datetime import date
from typing import Any

import streamlit as st

from core.formatting import counted
from core.queries.trends import Mark, Series
from pages.parts.calendar import health_calendar
from pages.parts.charts import loading_plotly, show_altair
from pages.parts.distributions import show_distributions
from pages.parts.links import choice, go, kept_in_url, number_in_url, sections, set_query
from pages.parts.markup import empty_state, escape, show, tag
from pages.parts.misses import offer_batch_report
from pages.parts.new_metric import offer_new_metric
from pages.parts.page import datasets_or_welcome, start_page
from pages.parts.timeline import WEEK, timeline
from pages.parts.wording import when


def date_range(first: date, last: date) -> tuple[date, date]:
    chosen: tuple[date, ...] = (first, last)
    with suppress(ValueError):
        chosen = tuple(map(date.fromisoformat, st.query_params.get("dates", "").split("..")[:2]))
    chosen = tuple(sorted(min(max(day, first), last) for day in chosen))
    st.date_input("Dates", [], first, last, format="YYYY-MM-DD", width=240, **kept_in_url("dates", chosen))
    return chosen[0], chosen[1] if len(chosen) > 1 else last


def open_picked(chart: Any, description: str, key: str) -> None:
    """Shows a chart, and goes to the card of the mark that was clicked."""
    if not isinstance(chart.params, list):  # no mark to click
        show_altair(chart, description)
        return
    for picks in show_altair(chart, description, key=key, on_select="rerun").selection.values():
        if card := next((pick["card"] for pick in picks if pick.get("card")), None):
            go("review", dataset=dataset, card=int(card))


def chosen_series() -> Series | None:
    metrics = workspace.metrics(dataset)
    linked = next((one.segment for one in metrics if one.key == st.query_params.get("metric")), None)
    if linked and "segment" not in st.query_params:
        st.query_params["segment"] = linked
    segments = sorted({one.segment for one in metrics if one.segment})
    segment = choice("Segment", "segment", segments, resets=["metric"], placeholder="All rows", width=220)
    labels = {one.key: one.label for one in metrics if one.segment == segment}
    key = choice("Metric", "metric", list(labels), labels.__getitem__, default=next(iter(labels)))
    set_query(metric=key)
    return workspace.series(dataset, key)


def show_metric(series: Series, marks: Sequence[Mark], weekly: bool) -> None:
    values = {point.time: point.value for point in series.points}
    series.points[:] = [point for point in series.points if start <= point.time.date() <= end]
    st.subheader(escape(series.metric.label), anchor=False)
    hints = ["Click a mark to open its card; those along the top concern other metrics." if marks else None]
    if any(point.low is not None for point in series.points):
        hints.insert(0, "The band is the expected range.")
    elif len(values) < 2:
        hints.insert(0, "One batch makes no trend yet. Add later ones, or split a file by a date column.")
    if late := [point for point in series.points if point.left_out]:
        where = when(late[0].time) if len(late) == 1 else counted(len(late), "batch", "batches")
        hints.append(f"This figure leaves out {counted(sum(one.left_out for one in late), 'late row')}, of {where}.")
    last = series.points[-1] if series.points else None
    if weekly:
        hints.append("The dashed line is the week before.")
        if last and last.value is not None and (before := values.get(last.time - WEEK)):
            hints.append(f"Change on {when(last.time)}: {last.value / before - 1:+.1%}.")
    show(tag("p.muted.small", " ".join(filter(None, hints))))
    chart = timeline(series, marks, workspace.special_days(dataset, start, end), values if weekly else {})
    open_picked(chart, f"{series.metric.label} over time", f"timeline_{dataset}_{series.metric.key}")


def show_over_time() -> None:
    with workspace.reading(), filters:
        series = chosen_series()
        weekly = st.toggle("Week over week", **kept_in_url("weekly", "weekly" in st.query_params, default=False))
        marks = [mark for mark in workspace.marks(dataset) if start <= mark.time.date() <= end]
    if series:
        with st.container(border=True, key="panel_metric"):
            show_metric(series, marks, weekly)
    if series and batches and workspace.user.owns(workspace.contract(dataset)):
        left, right = st.columns(2)
        with left:
            offer_new_metric(workspace, dataset, workspace.profile(dataset)["columns"])
        with right:
            offer_batch_report(workspace, dataset, batches, number_in_url("batch"), series.metric)
    with st.container(border=True, key="panel_calendar"):
        st.subheader("Health by day", anchor=False)
        days = [one for one in health if start <= one.time.date() <= end]
        open_picked(health_calendar(days, marks, end), "A calendar of each day's health", f"calendar_{dataset}")


workspace = start_page("Trends")
datasets = datasets_or_welcome(workspace)
with st.container(horizontal=True, vertical_alignment="center"):
    st.title("Trends", anchor=False)
    view = sections("view", {"time": "Over time", "batch": "One batch"})
loading = loading_plotly() if view == "batch" else nullcontext()
with loading, workspace.reading(), (filters := st.container(horizontal=True, vertical_alignment="bottom")):
    usual, others = (
        workspace.most_recent_dataset() or datasets[0],
        ("metric", "segment", "dates", "batch", "column", "by"),
    )
    dataset = choice("Dataset", "dataset", datasets, default=usual, resets=others, width=240)
    set_query(dataset=dataset)  # so that a copied link shows the same, whatever comes in later
    health, batches = workspace.health(dataset), workspace.batch_times(dataset)

if not health:
    empty_state("monitoring", "Nothing to chart yet", "Trends begin with this dataset's first batch.")
elif view == "batch":
    show_distributions(workspace, dataset, batches, filters)
else:
    with filters:
        start, end = date_range(health[0].time.date(), health[-1].time.date())
    show_over_time()
