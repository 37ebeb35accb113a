"""Held rows with their reasons, and the other layers."""

from functools import partial

import streamlit as st

from core.formatting import counted
from core.queries.queue import CardFilter
from pages.parts.data.batches import newest_first
from pages.parts.data.grid import show_rows
from pages.parts.downloads import download_menu
from pages.parts.links import choice, go, number_in_url, page_offset, pager, searched, sections, set_query
from pages.parts.markup import empty_state, show, tag
from pages.parts.misses import offer_cell_correction, offer_file_correction, reports, show_outcome
from pages.parts.page import datasets_or_welcome, start_page
from pages.parts.wording import GOLD, when

ROWS_ON_A_PAGE = 200
NOUNS = {"quarantine": "held row", "gold": "gold row", "discarded": "discarded row"}
EMPTY = {
    "quarantine": ("Nothing is held", "Rows wait here while a card about them is open."),
    "gold": ("No row has reached gold", "Rows come here once they pass every check, or their cards are decided."),
    "discarded": ("Nothing was discarded", "Rows that a decision takes out, or a newer batch replaces, stay here."),
}

workspace = start_page("Quarantine")
with workspace.reading():
    me = workspace.user.name if workspace.user.role == "owner" else None
    datasets, urgent = datasets_or_welcome(workspace), workspace.queue(CardFilter(owner=me)).cards
title = st.container(horizontal=True, vertical_alignment="center")
title.title("Quarantine", anchor=False)
with st.container(horizontal=True, vertical_alignment="bottom"):
    usual = urgent[0].dataset if urgent else datasets[0]
    dataset = choice("Dataset", "dataset", datasets, default=usual, resets=("batch", "page", "decision"), width=240)
    set_query(dataset=dataset)
    batches = {one.batch: one for one in newest_first(workspace, dataset)}
    batch = choice(
        "Batch",
        "batch",
        list(batches),
        lambda one: f"{when(batches[one].batch_time)} (batch {one})",
        resets=["page"],
        placeholder="Every batch",
        width=260,
    )
    text, decision = searched("Any value or reason").strip(), number_in_url("decision")

chosen = [one for one in batches.values() if batch in (None, one.batch)]
held, gold, gone = (sum(getattr(one, name) for one in chosen) for name in ("quarantined", "gold", "discarded"))
labels = {"quarantine": f"Held · {held:,}", "gold": f"Gold · {gold:,}", "discarded": f"Discarded · {gone:,}"}
with st.container(horizontal=True, vertical_alignment="center"):
    layer = sections("layer", labels, resets=["page"])
    with st.spinner("Fetching the rows"):  # it shows only when they are slow to come, as from a cluster
        offset = page_offset(ROWS_ON_A_PAGE)
        rows, total = workspace.search_rows(dataset, layer, text, batch, ROWS_ON_A_PAGE, offset, decision)
    of_decision = f" of decision {decision}" if decision else ""
    show(tag("p.muted", f"{counted(total, 'row')}{of_decision} found" if text or decision else None))
    if decision:
        st.button("Show all rows", type="tertiary", on_click=set_query, kwargs={"decision": None, "page": None})
write = partial(workspace.export_found, dataset, layer, text=text, batch=batch, decision=decision)
with title:
    if held and st.button("Review the held rows", icon=":material/fact_check:"):
        go("review", dataset=dataset)
    download_menu(f"Download {counted(total, NOUNS[layer])}", f"{dataset}-{layer}", write, total)

may_correct, mine = layer == "gold" and workspace.user.owns(workspace.contract(dataset)), reports("gold", dataset)
if layer == "gold":
    show(tag("p.muted.small", GOLD, may_correct and total > 0 and " If a cell is wrong, click it to correct it."))
if total and may_correct:
    # A selection is a place in the grid, so it must not outlast the rows that it was made in.
    key = f"gold_{hash((dataset, len(mine.made), *rows.iloc[:, 0], *rows.iloc[:, 1]))}"
    picked = show_rows(rows, layer, 340, key=key, on_select="rerun", selection_mode="single-cell").selection.cells
    if picked and picked[0][1] in rows.columns[2:]:
        offer_cell_correction(workspace, dataset, rows.iloc[picked[0][0]], picked[0][1], mine)
elif total:
    show_rows(rows, layer)
elif text or decision:
    advice = "Search looks for the text, in any letter case, in every cell and reason."
    empty_state("search_off", "No row matches", advice if text else "That decision's rows are in another layer.")
else:
    empty_state("inventory_2", *EMPTY[layer])
if may_correct:
    show_outcome(workspace, mine)
pager(total, ROWS_ON_A_PAGE)
if total and may_correct:
    offer_file_correction(workspace, dataset, partial(write, with_ids=True), total)
