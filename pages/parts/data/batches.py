"""A dataset's batches, and removing one that should never have come."""

from collections.abc import Collection
from typing import Any

import streamlit as st

from core import WinnowError, Workspace
from core.formatting import counted
from core.model.results import BatchSummary

from ..links import go, link, number_in_url, page_offset, pager, set_query, show_linked
from ..markup import Html, Tone, badge, notice, show, table, tag
from ..wording import GOLD, when

BATCHES_ON_A_PAGE = 30
_STATES: dict[str, tuple[str, Tone]] = {
    "live": ("In use", "good"),
    "blocked": ("Blocked", "bad"),
    "withdrawn": ("Withdrawn", "plain"),
    "replaced": ("Replaced", "plain"),
    "superseded": ("Superseded", "plain"),
    "removed": ("Removed", "plain"),
}


def newest_first(workspace: Workspace, dataset: str) -> list[BatchSummary]:
    with st.spinner("Counting the rows"):  # an upsert's may need its cluster
        return workspace.batches(dataset)[::-1]


def show_batches(workspace: Workspace, dataset: str) -> None:
    if not (batches := newest_first(workspace, dataset)):
        notice("No batch has come yet.")
        return
    first, may_remove = page_offset(BATCHES_ON_A_PAGE), workspace.user.role == "admin"
    totals = [sum(getattr(one, name) for one in batches) for name in ("rows", "gold", "quarantined", "discarded")]
    lines = [[tag("strong", counted(len(batches), "batch", "batches")), "", *totals, "", ""]]
    lines += (_batch_line(one, may_remove) for one in batches[first : first + BATCHES_ON_A_PAGE])
    header = ["Batch", "State", "Arrived", "Gold", "Held", "Discarded", "Source", ""]
    show_linked(tag("div.stack", tag("div.listing", table(header, lines)), tag("p.muted.small", GOLD)), key="batches")
    pager(len(batches), BATCHES_ON_A_PAGE)
    if may_remove and (doomed := number_in_url("remove")):
        ask_to_remove(workspace, dataset, [doomed])


def _batch_line(batch: BatchSummary, may_remove: bool) -> list[Any]:
    def rows(count: int, layer: str) -> Html:
        shown = link("quarantine", f"{count:,}", dataset=batch.dataset, batch=batch.batch, layer=layer)
        return tag("td.number", shown if count else tag("span.muted", "0"))

    failures = (tag("p.small.failure", sentence) for sentence in batch.failures)
    source = f"{batch.source}, contract version {batch.contract_version}"
    remove = link("datasets", "Remove", dataset=batch.dataset, page=number_in_url("page"), remove=batch.batch)
    return [
        link("datasets", when(batch.batch_time), dataset=batch.dataset, tab="profile", batch=batch.batch),
        badge(*_STATES[batch.standing]),
        batch.rows,
        rows(batch.gold, "gold"),
        rows(batch.quarantined, "quarantine"),
        rows(batch.discarded, "discarded"),
        tag("td.muted.wide", source, *failures, title=" ".join(batch.notes)),
        remove if may_remove and _is_removable(batch) else "",
    ]


def _is_removable(batch: BatchSummary) -> bool:
    return batch.standing not in ("removed", "replaced")


@st.dialog("Remove from the dataset?", on_dismiss=lambda: set_query(remove=None))
def ask_to_remove(workspace: Workspace, dataset: str, ids: Collection[int]) -> None:
    chosen = [one for one in workspace.batches(dataset) if one.batch in ids and _is_removable(one)]
    if not chosen:
        notice("Nothing is left to remove.")
        return
    which = f"the batch of {when(chosen[0].batch_time)}" if len(chosen) == 1 else f"{len(chosen):,} batches"
    rows, gold = (sum(getattr(one, name) for one in chosen) for name in ("rows", "gold"))
    effect = f"This discards {which}, from {chosen[0].source}: {counted(rows, 'row')}, of which {gold:,} in gold."
    show(tag("p", effect, " Its cards close. You can undo it on the History page."))
    if st.button(f"Remove {counted(rows, 'row')}", icon=":material/delete:", type="primary"):
        try:
            for one in reversed(chosen):
                workspace.remove_batch(dataset, one.batch)
        except WinnowError as error:
            notice(str(error), "bad")
        else:
            go("datasets", dataset=dataset)
