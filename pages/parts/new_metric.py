"""Adding a business metric to a dataset's contract, with a form."""

from collections.abc import Mapping
from typing import Any

import streamlit as st

from core import WinnowError, Workspace
from core.sources.columns import NUMBERS, TIMES
from core.workspace.metrics import MetricKind

from .links import set_query
from .markup import notice, show, tag

KINDS: dict[MetricKind, str] = {
    "sum": "The sum of",
    "mean": "The mean of",
    "count": "The number of rows",
    "share": "The share of rows",
}
MOST_SEGMENTS = 50


def offer_new_metric(workspace: Workspace, dataset: str, columns: Mapping[str, Mapping[str, Any]]) -> None:
    """`columns` are those of the latest profile."""
    # A new key after each one that is added gives an empty form, which a second click cannot send again.
    key = f"{dataset}_{st.session_state.get('metrics_added', 0)}"
    with st.expander("Add a metric", icon=":material/add_chart:", key=f"new_metric_{key}"):
        show(tag("p.muted", "It is worked out for the stored batches at once, and watched from the next one on."))
        kind = st.segmented_control(
            "Measure", list(KINDS), default="sum", format_func=KINDS.__getitem__, required=True, key=f"kind_{key}"
        )
        of_numbers = kind in ("sum", "mean")
        usable = [name for name, one in columns.items() if one["kind"] in NUMBERS or not of_numbers]
        groups = [
            name for name, one in columns.items() if one["distinct"] <= MOST_SEGMENTS and one["kind"] not in TIMES
        ]
        with st.form(f"metric_{key}", border=False):
            line = st.container(horizontal=True, vertical_alignment="bottom")
            column = value = None
            if kind != "count":
                label = "Of the column" if of_numbers else "In which the column"
                column = line.selectbox(label, usable, None, key=f"of_{key}_{of_numbers}", placeholder="Choose one")
            if kind == "share":
                value = line.text_input("Has the value", key=f"value_{key}").strip() or None
            by = line.selectbox("For each", groups, None, key=f"by_{key}", placeholder="All rows together")
            name = line.text_input("Call it", key=f"name_{key}", placeholder="Revenue, refund rate…").strip()
            sent = line.form_submit_button("Add the metric", icon=":material/add:", type="primary")
        if not sent:
            return
        if not name or (kind != "count" and column is None):
            notice("Give the metric a name." if not name else "Choose the metric's column.", "warn")
            return
        try:
            with st.spinner("Working out its history"):
                added = workspace.add_metric(dataset, name, kind, column, by, value)
                st.session_state["metrics_added"] = st.session_state.get("metrics_added", 0) + 1
                set_query(metric=added, segment=None)
        except WinnowError as error:
            notice(str(error), "bad")
        else:
            st.rerun()
