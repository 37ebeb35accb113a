"""Every dataset; and one dataset's batches, profile and contract."""

import streamlit as st

from core.formatting import counted
from core.queries.quality import Quality
from pages.parts.data.batches import show_batches, show_profile
from pages.parts.data.contract import show_contract, show_versions
from pages.parts.links import go, link, sections, set_query, show_linked
from pages.parts.markup import escape, table, tag
from pages.parts.page import datasets_or_welcome, start_page
from pages.parts.scorecard import scorecard
from pages.parts.wording import share, status_badge, when

TABS = {"batches": "Batches", "profile": "Profile", "contract": "Contract", "versions": "Earlier versions"}


def line(quality: Quality) -> list[object]:
    status, name = quality.status, quality.status.dataset
    return [
        link("datasets", tag("strong", name), dataset=name),
        status_badge(status),
        share(quality.score),
        link("review", counted(status.open_cards, "card"), dataset=name) if status.open_cards else "None",
        when(status.batch_time) if status.batch_time else "",
        when(status.next_due) if status.next_due else tag("span.muted", "No regular time"),
        ", ".join(quality.owners) or tag("span.muted", "Not named"),
    ]


workspace = start_page("Datasets")
datasets, dataset = datasets_or_welcome(workspace), st.query_params.get("dataset", "")
with st.container(horizontal=True, vertical_alignment="center"):
    st.title(escape(dataset) if dataset in datasets else "Datasets", anchor=False)
    if dataset in datasets:
        cleared = dict.fromkeys(("dataset", "tab", "batch", "page", "version"))
        st.button("All datasets", icon=":material/arrow_back:", type="tertiary", on_click=set_query, kwargs=cleared)
    label = "Add a batch" if dataset in datasets else "Add a dataset"
    if workspace.user.role == "admin" and st.button(label, icon=":material/upload_file:", type="primary"):
        go("upload", dataset=dataset if dataset in datasets else None)

if dataset in datasets:
    show_linked(scorecard(workspace.quality(dataset)[0], named=False), key="scorecard")
    tabs = {"batches": show_batches, "profile": show_profile, "contract": show_contract, "versions": show_versions}
    tabs[sections("tab", TABS, resets=["page"])](workspace, dataset)
else:
    header = ["Dataset", "State", "Score", "Open", "Latest batch", "Next due", "Owners"]
    show_linked(tag("div.listing", table(header, map(line, workspace.quality()))), key="datasets")
