"""What the Retrain page's sections share: the button that retrains, others for admins, and titled panels."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import streamlit as st

from core import WinnowError, Workspace
from core.learning.job import JobState

from .links import set_query
from .markup import escape, notice, show, tag

_OUTCOME = "retrain_outcome"


def admin_button(
    workspace: Workspace, label: str, key: str, act: Callable[[], str | None], disabled: bool = False, **look: Any
) -> None:
    """`act` returns what to tell the user. The workspace itself refuses anyone but an admin."""

    def clicked() -> None:
        try:
            st.session_state[_OUTCOME] = act(), "good"
        except WinnowError as error:
            st.session_state[_OUTCOME] = str(error), "bad"

    allowed = workspace.user.role == "admin"
    reason = None if allowed else "Only an admin may do this."
    st.button(label, key, reason, on_click=clicked, disabled=disabled or not allowed, **look)


def is_running(job: JobState | None) -> bool:
    return job is not None and job.status == "running"


def retrain_button(workspace: Workspace, job: JobState | None, is_ready: bool, dataset: str | None = None) -> None:
    """With its progress, a failure, or trouble with the live models of cards or the dataset's."""

    def start() -> None:
        set_query(model=None, page=None)
        workspace.start_retraining()

    look = {"type": "primary", "icon": ":material/model_training:"}
    admin_button(workspace, "Retrain now", "retrain", start, is_running(job) or not is_ready, **look)
    if is_running(job):
        _progress(workspace)
    elif job and job.status == "failed":
        notice(job.message, "bad")
    elif trouble := workspace.model_trouble(dataset):
        notice(f"{trouble.partition(' Run `')[0]} Retrain to replace it. Until then, scans do without it.", "warn")


@st.fragment(run_every=1)
def _progress(workspace: Workspace) -> None:
    job = workspace.retraining()
    if job is None or job.status != "running":
        st.rerun()
    st.progress(job.share, escape(f"{job.message}. Started by {job.who}; you can leave this page."))


def show_outcome() -> None:
    message, tone = st.session_state.pop(_OUTCOME, (None, None))
    if message:
        notice(message, tone)


@contextmanager
def panel(title: str, explanation: str = "") -> Iterator[None]:
    with st.container(border=True, height="stretch", key="panel_" + re.sub(r"\W+", "_", title.lower())):
        st.subheader(title, anchor=False)
        if explanation:
            show(tag("p.muted.small", explanation, style="margin-bottom: 0.5rem"))
        yield
