"""Every dataset; and one dataset's batches, profile and contract."""

import streamlit as st

from core.formatting import counted
from core.queries.quality import Quality
from pages.parts.data.batches import show_batches
from pages.parts.data.contract import show_contract, show_rules
from pages.parts.data.managing import show_managing
from pages.parts.data.profile import show_profile
from pages.parts.data.versions import show_versions
from pages.parts.links import go, link, page_offset, pager, searched, sections, set_query, show_linked
from pages.parts.markup import empty_state, escape, table, tag
from pages.parts.page import datasets_or_welcome, start_page
from pages.parts.scorecard import scorecard, state_badge, troubles
from pages.parts.wording import share, when

DATASETS_ON_A_PAGE = 30
TABS = {
    "batches": ("Batches", show_batches),
    "profile": ("Profile", show_profile),
    "rules": ("Rules", show_rules),
    "contract": ("Contract as text", show_contract),
    "versions": ("Earlier versions", show_versions),
    "manage": ("Rename or delete", show_managing),
}


def line(quality: Quality) -> list[object]:
    status, name = quality.status, quality.status.dataset
    return [
        link("datasets", tag("strong", name), dataset=name),
        tag("td.wide", state_badge(quality), *troubles(quality, most=1)),
        share(quality.score),
        link("review", counted(status.open_cards, "card"), dataset=name) if status.open_cards else "None",
        tag("td.tight", when(status.batch_time) if status.batch_time else ""),
        tag("td.tight", when(status.next_due) if status.next_due else tag("span.muted", "Not expected")),
        ", ".join(quality.owners) or tag("span.muted", "Not named"),
    ]


def show_list(text: str) -> None:
    found = workspace.overview(text, limit=DATASETS_ON_A_PAGE, offset=page_offset(DATASETS_ON_A_PAGE))
    if found.total:
        header = ["Dataset", "State", "Score", "Open", "Latest batch", "Next due", "Owners"]
        show_linked(tag("div.listing.datasets", table(header, map(line, found.shown))), key="datasets")
    else:
        empty_state("search_off", "No dataset matches", "Search looks in the names of datasets and of their owners.")
    pager(found.total, DATASETS_ON_A_PAGE)


workspace = start_page("Datasets")
named = st.query_params.get("dataset")
dataset = named if named in datasets_or_welcome(workspace) else None
with st.container(horizontal=True, vertical_alignment="center"):
    st.title(escape(dataset or "Datasets"), anchor=False)
    if dataset:
        cleared = dict.fromkeys(("dataset", "tab", "batch", "page", "version"))
        st.button("All datasets", icon=":material/arrow_back:", type="tertiary", on_click=set_query, kwargs=cleared)
    text = "" if dataset else searched("Dataset or owner", label_visibility="collapsed", width=240)
    label = "Add a batch" if dataset else "Add a dataset"
    if workspace.user.role == "admin" and st.button(label, icon=":material/upload_file:", type="primary"):
        go("upload", dataset=dataset)

if dataset:
    show_linked(scorecard(workspace.quality(dataset)[0], named=False), key="scorecard")
    TABS[sections("tab", {name: words for name, (words, _) in TABS.items()}, resets=["page"])][1](workspace, dataset)
else:
    show_list(text)
