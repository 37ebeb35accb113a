"""The tables and folders that are read on a schedule. No address or secret is typed into it, or shown on it."""

import streamlit as st

from core.formatting import counted
from pages.parts.markup import empty_state, show, tag
from pages.parts.page import start_page
from pages.parts.sources.adding import add_tables, show_added
from pages.parts.sources.listing import show_sources
from pages.parts.sources.runs import start_run

HOW_TO_CONNECT = (
    "Whoever runs this server names each database or folder, in a variable such as WINNOW_CONNECTION_SHOP or under "
    "[connections] in .streamlit/secrets.toml. You can then tick its tables here."
)

workspace = start_page("Sources")
if workspace.user.role != "admin":
    empty_state("lock", "Only an admin may see the sources", "A source that cannot be read shows as a card in Review.")
    st.stop()

states, connections = workspace.sources(), workspace.connections()
with st.container(horizontal=True, vertical_alignment="center"):
    with st.container():
        failing = sum(bool(one.error or one.publish_error) for one in states)
        summary = counted(len(states), "source") + (f", {failing:,} failing" if failing else "")
        show(tag("div.title", tag("h1", "Sources"), bool(states) and tag("span.muted", summary)))
    if len(states) > 1 and st.button("Run all", icon=":material/fast_forward:"):
        start_run(workspace, [one.dataset for one in states])

if not (states or connections):
    empty_state("cable", "No connection is set up", HOW_TO_CONNECT)
    st.stop()
if connections:
    with st.container(border=True, key="panel_step_add"):
        add_tables(workspace, connections)
        show_added(st.session_state.get("added", []))
if states:
    show_sources(workspace)
if not connections:
    show(tag("p.muted.small", "To add tables from here, a connection is needed. ", HOW_TO_CONNECT))
