"""A scan in the background: how far it is, and what came of it."""

import streamlit as st

from core import Workspace
from core.formatting import counted
from core.model.uploads import ScanJob

from ..drafts import discard
from ..links import go, set_query, show_linked
from ..markup import empty_state, escape, icon, tag
from ..scorecard import progress_words, scan_link
from ..wording import GOLD, without_commands
from .batches import ask_to_remove

SECONDS_BETWEEN_LOOKS = 1


def show_unfinished(workspace: Workspace) -> None:
    lines = [
        tag("div.notice.info", icon("radar"), tag("span", f"{job.dataset}: {progress_words(job)} ", scan_link(job)))
        for job in workspace.unfinished_scans()
    ]
    if lines:
        show_linked(tag("div.stack", *lines), key="unfinished")


def show_scan(workspace: Workspace, job: ScanJob) -> None:
    if job.status == "running":
        empty_state("radar", f"Scanning {job.file}", "You can leave this page or close it. The scan goes on.")
        with st.container(horizontal_alignment="center"), st.container(width=520):
            _progress(workspace, job.id)
    elif job.status == "done":
        discard(workspace, ("upload", job.id))
        _show_result(workspace, job)
    else:
        _show_trouble(workspace, job)


@st.fragment(run_every=SECONDS_BETWEEN_LOOKS)
def _progress(workspace: Workspace, id: str) -> None:
    if not (job := workspace.scan_job(id)) or job.status != "running":
        st.rerun()
    st.progress(job.done / max(1, job.total), escape(progress_words(job)))


def _show_result(workspace: Workspace, job: ScanJob) -> None:
    if job.stored:
        stopped = f" Blocked: {counted(job.blocked, 'batch', 'batches')}." if job.blocked else ""
        size = f"{counted(job.rows, 'row')} in {counted(job.done, 'batch', 'batches')}"
        empty_state(
            "task_alt",
            f"Scanned, with {counted(job.cards, 'card')} to review"
            if job.cards
            else "Scanned, and nothing looks wrong",
            f"{job.dataset}: {size}. In gold: {job.gold:,}. Held for a decision: {job.held:,}.{stopped} {GOLD}",
        )
    else:
        empty_state("done_all", "These rows are stored already", f"{job.dataset} has not changed.")
    with st.container(horizontal=True, horizontal_alignment="center"):
        review = f"Review {counted(job.cards, 'card')}"
        if job.cards and st.button(review, icon=":material/fact_check:", type="primary"):
            go("review", dataset=job.dataset)
        if st.button("See the dataset", icon=":material/database:"):
            go("datasets", dataset=job.dataset)
        st.button("Add another file", icon=":material/upload_file:", on_click=_leave, args=(job,))
        if job.stored and st.button("Remove this file", icon=":material/delete:", type="tertiary"):
            ask_to_remove(workspace, job.dataset, job.stored)


def _show_trouble(workspace: Workspace, job: ScanJob) -> None:
    cause = without_commands(job.error) if job.error else "The server stopped while it ran."
    if not job.is_partial:
        clash = " Go back, and choose whether to add this file's rows or to replace the stored ones."
        advice = f"{cause}{clash if '--append' in str(job.error) else ''} Nothing was stored."
        empty_state("error", f"{job.file} was not scanned", advice)
        with st.container(horizontal_alignment="center"):
            st.button("Back to the file", type="primary", on_click=set_query, kwargs={"scan": None, "file": job.id})
        return
    empty_state("pause_circle", "The scan was cut short", f"{progress_words(job)} {cause}")
    with st.container(horizontal=True, horizontal_alignment="center"):
        if st.button("Scan the rest", icon=":material/radar:", type="primary"):
            workspace.resume_scan(job.id)
            st.rerun()
        if st.button("Leave it at that"):
            workspace.abandon_scan(job.id)
            go("datasets", dataset=job.dataset)


def _leave(job: ScanJob) -> None:
    set_query(scan=None, file=None, dataset=job.dataset)
