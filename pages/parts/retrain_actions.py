"""What the Retrain page's sections share: buttons for admins, and titled panels."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import streamlit as st

from core import WinnowError, Workspace

from .markup import notice, show, tag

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


def show_outcome() -> None:
    message, tone = st.session_state.pop(_OUTCOME, (None, None))
    if message:
        notice(message, tone)


@contextmanager
def panel(title: str, explanation: str = "") -> Iterator[None]:
    with st.container(border=True, height="stretch", key=f"panel_{title.lower().replace(' ', '_')}"):
        st.subheader(title, anchor=False)
        if explanation:
            show(tag("p.muted.small", explanation, style="margin-bottom: 0.5rem"))
        yield
