"""A dataset's batches, and what was measured of one."""

from collections.abc import Mapping
from typing import Any

import streamlit as st

from core import Workspace
from core.formatting import counted, number
from core.model.results import BatchSummary

from ..links import choice, link, page_offset, pager, show_linked
from ..markup import Html, badge, notice, show, table, tag
from ..wording import share, spoken, when

BATCHES_ON_A_PAGE = 30


def newest_first(workspace: Workspace, dataset: str) -> list[BatchSummary]:
    with st.spinner("Counting the rows"):  # an upsert's may need its cluster
        return workspace.batches(dataset)[::-1]


def show_batches(workspace: Workspace, dataset: str) -> None:
    batches, first = newest_first(workspace, dataset), page_offset(BATCHES_ON_A_PAGE)
    totals = [sum(getattr(one, name) for one in batches) for name in ("rows", "gold", "quarantined", "discarded")]
    lines = [[tag("strong", counted(len(batches), "batch", "batches")), "", *totals, ""]]
    lines += map(_batch_line, batches[first : first + BATCHES_ON_A_PAGE])
    header = ["Batch", "State", "Arrived", "Gold", "Held", "Discarded", "Source"]
    show_linked(tag("div.listing", table(header, lines)), key="batches")
    pager(len(batches), BATCHES_ON_A_PAGE)


def _batch_line(batch: BatchSummary) -> list[Any]:
    def rows(count: int, layer: str) -> Html:
        shown = link("quarantine", f"{count:,}", dataset=batch.dataset, batch=batch.batch, layer=layer)
        return tag("td.number", shown if count else tag("span.muted", "0"))

    return [
        link("datasets", when(batch.batch_time), dataset=batch.dataset, tab="profile", batch=batch.batch),
        badge(
            spoken(batch.standing),
            "good" if batch.standing == "live" else "bad" if batch.standing == "blocked" else "plain",
        ),
        batch.rows,
        rows(batch.gold, "gold"),
        rows(batch.quarantined, "quarantine"),
        rows(batch.discarded, "discarded"),
        tag("td.muted", f"{batch.source}, contract version {batch.contract_version}", title=" ".join(batch.notes)),
    ]


def show_profile(workspace: Workspace, dataset: str) -> None:
    if not (times := workspace.batch_times(dataset)):
        notice("No batch has been measured yet.")
        return
    batch = choice("Batch", "batch", list(times), lambda one: when(times[one]), next(iter(times)), width=260)
    profile = workspace.profile(dataset, batch)
    change = f", {profile['change']['rows']:+,} on the batch before" if profile["change"] else ""
    show(
        tag(
            "div.stack",
            tag("p.muted", f"{counted(profile['rows'], 'row')}{change}."),
            profile_table(profile["columns"]),
        )
    )


def profile_table(columns: Mapping[str, Mapping[str, Any]]) -> Html:
    def line(name: str, column: Mapping[str, Any]) -> list[object]:
        filled = 1 - column["missing_rate"]
        common = [f"{value} ({count:,})" for value, count in column.get("top", ())[:3] if count > 1]
        measured = column.get("min") is not None
        spread = (
            f"{number(column['min'])} to {number(column['max'])}, mean {number(column['mean'])}" if measured else ""
        )
        meter = tag("td.tight", tag("span.meter", style=f"--filled: {filled:.1%}"), share(filled))
        values = ", ".join(common) if "top" in column else tag("i.muted", "Hidden")
        return [tag("strong", name), spoken(column["kind"]), meter, column["distinct"], spread, values]

    header = ["Column", "Type", "Filled", "Distinct", "Range", "Commonest values"]
    return table(header, (line(name, column) for name, column in columns.items()))
