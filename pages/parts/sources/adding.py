"""Picking a connection that the operator has named, and ticking its tables."""

import streamlit as st

from core import WinnowError, Workspace
from core.formatting import counted
from core.integrations.running.adding import Added, Offer

from ..markup import escape, notice, show, table, tag
from .runs import start_run
from .schedules import chosen_schedule

COLUMNS = 4
MOST_SHOWN = 200
_LOADS = {"upsert": "Its changes", "snapshot": "Whole, when it changes"}


def add_tables(workspace: Workspace, connections: list[str]) -> None:
    st.subheader("Watch more tables" if workspace.sources() else "Choose what to watch", anchor=False)
    turn = st.session_state.get("times_added", 0)  # a new key empties the box
    connection = st.selectbox("Connection", connections, None, placeholder="Choose one", key=f"from_{turn}", width=280)
    if connection is None:
        st.session_state.pop("offers", None)
        return
    st.session_state.pop("added", None)
    try:
        ticked = _ticked(f"{turn}_{connection}", _offers(workspace, connection))
        if ticked is None:
            return
        with st.container(horizontal=True, vertical_alignment="bottom"):
            schedule = chosen_schedule("schedule")
            label = f"Watch {counted(len(ticked), 'table')}" if ticked else "Watch"
            pressed = st.button(label, icon=":material/add:", type="primary", disabled=not (ticked and schedule))
        if pressed:
            with st.spinner("Looking at the tables"):
                added = st.session_state["added"] = workspace.add_tables(connection, ticked, schedule)
            start_run(workspace, [one.dataset for one in added if one.outcome == "added"])
            st.session_state["times_added"] = turn + 1
            st.rerun()
    except WinnowError as error:
        notice(str(error), "bad")
        st.button("Try again", icon=":material/refresh:")


def show_added(added: list[Added]) -> None:
    """What was chosen for each table."""
    for one in added:
        if one.note:
            notice(f"{one.reads} was left out. {one.note}", "warn")
    if new := [one for one in added if one.outcome == "added"]:
        notice(f"Now watching {counted(len(new), 'table')}. These choices are in each dataset's contract.", "good")
        rows = [
            (
                one.dataset,
                _LOADS.get(one.load or "", "Each new file"),
                *(cell or "–" for cell in (", ".join(one.key), one.watermark, one.history)),
                ", ".join(dict.fromkeys(one.references.values())) or "–",
            )
            for one in new
        ]
        show(table(("Dataset", "Stored", "Key", "Changes found by", "History by", "References"), rows))


def _offers(workspace: Workspace, connection: str) -> list[Offer]:
    """The server is asked once, and not at every tick."""
    if st.session_state.get("offers", (None,))[0] != connection:
        with st.spinner("Connecting"):
            st.session_state["offers"] = connection, workspace.tables_of(connection)
    return st.session_state["offers"][1]


def _ticked(key: str, offers: list[Offer]) -> list[str] | None:
    """None when there is nothing to tick."""
    if not (free := [one for one in offers if not one.dataset]):
        notice("All of its tables are watched already." if offers else "It has no tables or files to watch.")
        return None
    with st.container(horizontal=True, vertical_alignment="center"):
        wanted = (
            st.text_input("Find", placeholder="Find a table", label_visibility="collapsed", width=280).strip().lower()
        )
        every = st.toggle("Tick all tables", key=f"every_{key}")
    shown = [one for one in free if wanted in one.name.lower()]
    # A tick outlasts the search that hides its box.
    ticks: dict[str, bool] = st.session_state.setdefault(f"ticks_{key}_{every}", {})
    columns, depth = st.columns(COLUMNS), -(-min(len(shown), MOST_SHOWN) // COLUMNS)
    for place, one in enumerate(shown[:MOST_SHOWN]):
        label, before = escape(one.name) + " (view)" * one.is_view, ticks.get(one.name, every and not one.is_view)
        ticks[one.name] = columns[place // depth].checkbox(label, before, key=f"tick_{key}_{every}_{one.name}")
    if not 0 < len(shown) <= MOST_SHOWN:
        show(
            tag(
                "p.muted",
                f"The first {MOST_SHOWN} of {len(shown):,} are shown." if shown else "No table has that in its name.",
            )
        )
    return [one.name for one in free if ticks.get(one.name, every and not one.is_view)]
