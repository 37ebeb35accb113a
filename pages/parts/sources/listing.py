"""Each source's last run, next run and last error."""

from datetime import UTC, datetime

import streamlit as st

from core import WinnowError, Workspace
from core.formatting import counted
from core.integrations.running.states import SourceState

from ..links import page_offset, pager
from ..markup import Html, badge, escape, notice, show, tag
from ..wording import when
from .runs import running, start_run
from .schedules import chosen_schedule, schedule_in_words

PAGE_SIZE = 25
REFRESH_BUSY, REFRESH_IDLE = 2, 30  # seconds
_STYLE = """<style>
.w .source { display: grid; grid-template-columns: repeat(auto-fit, minmax(15rem, 1fr)); gap: 0.4rem 1.2rem; }
[class*="st-key-panel_source_"] { padding-block: 0.6rem; }
[data-testid="stLayoutWrapper"]:has(> [class*="st-key-summary_"]) { min-width: min(100%, 30rem); }
</style>"""


def show_sources(workspace: Workspace) -> None:
    st.html(_STYLE)
    was_busy = bool(running(workspace))

    @st.fragment(run_every=REFRESH_BUSY if was_busy else REFRESH_IDLE)
    def rows() -> None:
        busy = running(workspace)  # first, or a run that ends in between would show as not begun
        states = sorted(workspace.sources(), key=lambda one: not (one.error or one.publish_error))
        if was_busy and not busy:
            st.rerun()
        start = page_offset(PAGE_SIZE)
        for state in states[start : start + PAGE_SIZE]:
            _row(workspace, state, state.dataset in busy)
        pager(len(states), PAGE_SIZE)

    rows()
    if (dataset := st.session_state.pop("rescheduling", None)) is not None:
        _reschedule(workspace, *dataset)


def _row(workspace: Workspace, state: SourceState, is_running: bool) -> None:
    with st.container(border=True, key=f"panel_source_{state.dataset.encode().hex()}"):
        with st.container(horizontal=True, vertical_alignment="center"):
            with st.container(key=f"summary_{state.dataset.encode().hex()}"):
                show(_summary(state, is_running))
            if st.button("Schedule", icon=":material/schedule:", type="tertiary", key=f"schedule_of_{state.dataset}"):
                st.session_state["rescheduling"] = state.dataset, state.schedule
                st.rerun()
            if st.button("Run now", icon=":material/play_arrow:", disabled=is_running, key=f"run_{state.dataset}"):
                start_run(workspace, [state.dataset])
                st.rerun()
        for error in filter(None, (state.error, state.publish_error)):
            notice(error, "bad")


def _summary(state: SourceState, is_running: bool) -> Html:
    def fact(name: str, value: str, detail: str) -> Html:
        return tag(
            "div",
            tag("p.muted.small", name),
            tag("p", value, tag("span.muted.small", f" · {detail}" if detail else "")),
        )

    origin = " · ".join(filter(None, (state.connection or "Set up on the command line", state.reads)))
    found = "" if state.error or not state.last_run else counted(state.rows, "row") if state.rows else "nothing new"
    is_due = state.next_run is None or state.next_run <= datetime.now(UTC)
    return tag(
        "div.source",
        tag(
            "div", tag("p.line", tag("strong", state.dataset), _badge(state, is_running)), tag("p.muted.small", origin)
        ),
        fact("Last run", _moment(state.last_run) if state.last_run else "Never", found),
        fact(
            "Next run",
            "Due now" if is_due or not state.next_run else _moment(state.next_run),
            schedule_in_words(state.schedule).lower(),
        ),
    )


def _moment(moment: datetime) -> str:
    return f"{when(moment.replace(hour=0, minute=0))}, {moment:%H:%M %Z}"


def _badge(state: SourceState, is_running: bool) -> Html:
    if is_running:
        return badge("Running", "info")
    if state.error or state.publish_error:
        return badge("Failed" if state.error else "Not published", "bad")
    return badge("OK", "good") if state.last_run else badge("Waiting")


@st.dialog("Change the schedule")
def _reschedule(workspace: Workspace, dataset: str, current: str) -> None:
    st.caption(f"How often to read the source of {escape(dataset)}.")
    schedule = chosen_schedule(f"new_schedule_{dataset}", current)
    if st.button("Save", type="primary", disabled=not schedule):
        try:
            workspace.set_schedule(dataset, schedule)
        except WinnowError as error:
            notice(str(error), "bad")
        else:
            st.rerun()
