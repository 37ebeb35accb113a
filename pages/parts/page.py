"""What every page does first."""

from typing import NoReturn

import streamlit as st

from core import Workspace, demo
from core.workspace.base import default_folder

from .links import go
from .markup import ASSETS, empty_state, escape, icon, notice, run_script, show, tag
from .signin import account_menu, signed_in_user

_STYLES = "".join(sheet.read_text(encoding="utf-8") for sheet in sorted(ASSETS.glob("*.css")))
_HISTORY = (ASSETS / "history.js").read_text(encoding="utf-8")
_ABOUT = "Winnow finds what is wrong in your data, names the cause, proposes the fix and learns from your answer."


def start_page(title: str) -> Workspace:
    """Sets the page up and checks who is there. It returns only for someone who may look."""
    st.set_page_config(f"{title} · Winnow", str(ASSETS / "icon.svg"), layout="wide", menu_items={"About": _ABOUT})
    st.logo(str(ASSETS / "logo.svg"), size="large")
    st.html(f"<style>{_STYLES}</style>")
    run_script(_HISTORY)
    user = signed_in_user(default_folder())
    workspace = Workspace(demo.demo_folder() if _visits_demo() else default_folder(), user)
    account_menu(user)
    if demo.is_demo(workspace.folder):
        _demo_banner(workspace)
    return workspace


def datasets_or_welcome(workspace: Workspace) -> list[str]:
    """The datasets' names. In an empty workspace it offers the first steps, and ends the page."""
    if not (names := workspace.datasets()):
        _welcome(workspace)
    if (named := st.query_params.get("dataset")) and named not in names:
        notice(f"There is no dataset named {named}. It may have been renamed or deleted.", "warn")
    return names


def _welcome(workspace: Workspace) -> NoReturn:
    if demo.loading(workspace.folder):
        empty_state("hourglass_top", "The demo is loading", "Its first batches will be here in a moment.")
    elif workspace.user.role != "admin":
        empty_state("database", "No data yet", "Once an admin adds a dataset, its health and its cards show here.")
    else:
        advice = "Give it a file. It suggests the rules, finds the wrong values, and proposes a fix for you to confirm."
        empty_state("grain", "Welcome to Winnow", advice)
        with st.container(horizontal=True, horizontal_alignment="center"):
            if st.button("Upload a file", icon=":material/upload_file:", type="primary"):
                go("upload")
            if st.button("Connect a database", icon=":material/cable:"):
                go("sources")
            if st.button("Load the demo", icon=":material/play_circle:"):
                demo.start_loading(demo.demo_folder())
                _switch(to_demo=True)
    st.stop()


def _visits_demo() -> bool:
    """It is kept in the address too, so that a reload or a shared link stays in the demo."""
    visiting = st.session_state.setdefault("visits_demo", "demo" in st.query_params)
    if visiting := visiting and demo.is_demo(demo.demo_folder()):
        if "demo" not in st.query_params:
            st.query_params["demo"] = "1"
    elif "demo" in st.query_params:
        del st.query_params["demo"]
    return bool(visiting)


def _switch(to_demo: bool) -> None:
    st.session_state.clear()  # what was skipped or can be undone belongs to the other workspace
    st.session_state["visits_demo"] = to_demo
    go("overview")


def _demo_banner(workspace: Workspace) -> None:
    with st.container(horizontal=True, vertical_alignment="center", wrap=False, key="demo"):
        with st.container():
            show(tag("p.muted.small", icon("science"), " ", demo.NOTICE))
        if progress := demo.loading(workspace.folder):
            with st.container(width=260):
                _loading_bar(workspace, progress[2], bool(workspace.datasets()))
        if workspace.folder != default_folder().expanduser().resolve() and st.button("Leave the demo", size="small"):
            _switch(to_demo=False)


@st.fragment(run_every=2)
def _loading_bar(workspace: Workspace, drawn_at: str, had_data: bool) -> None:
    """Draws the page again as each dataset finishes, but never swaps the card under a reviewer's hand."""
    progress = demo.loading(workspace.folder)
    moved_on = progress is None or progress[2] != drawn_at or (not had_data and progress[0] > 0)
    if moved_on and not str(st.context.url).endswith("/review"):
        st.rerun()
    if progress:
        done, total, label = progress
        st.progress(min(1.0, done / total), f"Loading {escape(label)}: {done / total:.0%}")
