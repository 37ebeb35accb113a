"""Held rows with their reasons, and the other layers."""

from functools import partial

import streamlit as st

from core.formatting import counted
from pages.parts.data.batches import newest_first
from pages.parts.downloads import download_menu
from pages.parts.links import choice, go, kept_in_url, page_offset, pager, sections
from pages.parts.markup import empty_state, grid_look, show, tag
from pages.parts.page import datasets_or_welcome, start_page
from pages.parts.wording import when

ROWS_ON_A_PAGE = 200
EMPTY = {
    "quarantine": ("Nothing is held", "Rows wait here while a card about them is open."),
    "gold": ("No row has reached gold", "Rows come here once they pass every check, or their cards are decided."),
    "discarded": ("Nothing was discarded", "Rows that a decision takes out, or a newer batch replaces, stay here."),
}

workspace = start_page("Quarantine")
with workspace.reading():
    datasets, urgent = datasets_or_welcome(workspace), workspace.queue().cards
title = st.container(horizontal=True, vertical_alignment="center")
title.title("Quarantine", anchor=False)
with st.container(horizontal=True, vertical_alignment="bottom"):
    usual = urgent[0].dataset if urgent else datasets[0]
    dataset = choice("Dataset", "dataset", datasets, default=usual, resets=("batch", "page"), width=240)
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
    typed = kept_in_url("search", st.query_params.get("search", ""), ["page"])
    text = st.text_input("Search", placeholder="Any value or reason", icon=":material/search:", **typed) or ""

chosen = [one for one in batches.values() if batch in (None, one.batch)]
held, gold, gone = (sum(getattr(one, name) for one in chosen) for name in ("quarantined", "gold", "discarded"))
labels = {"quarantine": f"Held · {held:,}", "gold": f"Gold · {gold:,}", "discarded": f"Discarded · {gone:,}"}
with title:
    for label, layer, count in (("Download held rows", "quarantine", held), ("Download gold", "gold", gold)):
        download_menu(label, f"{dataset}-{layer}", partial(workspace.export, dataset, layer, batch=batch), count)
with st.container(horizontal=True, vertical_alignment="center"):
    layer = sections("layer", labels, resets=["page"])
    with st.spinner("Fetching the rows"):  # it shows only when they are slow to come, as from a cluster
        rows, total = workspace.search_rows(dataset, layer, text, batch, ROWS_ON_A_PAGE, page_offset(ROWS_ON_A_PAGE))
    show(tag("p.muted", f"{counted(total, 'row')} found" if text.strip() else None))
    if held and st.button("Review their cards", icon=":material/fact_check:", type="tertiary"):
        go("review", dataset=dataset)

if total:
    names = list(rows.columns)
    reason = names[-1:] if layer == "quarantine" else []
    headings = {names[0]: st.column_config.Column("Batch"), names[1]: st.column_config.Column("Row")}
    headings |= {name: st.column_config.Column("Why it is held", width=440) for name in reason}
    order = list(dict.fromkeys([*names[:2], *reason, *names]))
    st.dataframe(rows[order], column_config=headings, **grid_look(len(rows), 420))
elif text.strip():
    empty_state(
        "search_off", "No row matches", "Search looks for the text, in any letter case, in every cell and reason."
    )
else:
    empty_state("inventory_2", *EMPTY[layer])
pager(total, ROWS_ON_A_PAGE)
