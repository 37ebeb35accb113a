"""A contract's earlier versions, and going back to one."""

import difflib
from datetime import UTC

import streamlit as st

from core import WinnowError, Workspace

from ..links import choice, set_query
from ..markup import notice
from ..wording import when
from .contract import NO_RULES, effects


def show_versions(workspace: Workspace, dataset: str) -> None:
    versions = {one.version: one for one in reversed(workspace.contract_versions(dataset))}
    zone, latest = workspace.contract(dataset).zone, next(iter(versions))

    def named(number: int) -> str:
        one = versions[number]
        saved = when(one.saved_at.replace(tzinfo=UTC).astimezone(zone))
        return f"Version {number}{' (current)' * (number == latest)}, by {one.author}, {saved}"

    with st.container(horizontal=True, vertical_alignment="bottom"):
        chosen = versions[choice("Version", "version", list(versions), named, latest, width=460)]
        if workspace.user.role == "admin" and chosen.text != versions[latest].text:
            label, arguments = f"Restore version {chosen.version}", (workspace, dataset, chosen.version)
            st.button(label, icon=":material/history:", type="primary", on_click=_restore, args=arguments)
    if message := st.session_state.pop("restored", None):
        notice(*message)
    before = next((one for number, one in versions.items() if number < chosen.version), None)
    text, changes = st.columns(2, gap="medium")
    text.code(chosen.text or NO_RULES, "yaml")
    if before:
        old, new = (f"Version {one.version}" for one in (before, chosen))
        lines = difflib.unified_diff(before.text.splitlines(), chosen.text.splitlines(), old, new, lineterm="", n=1)
        changes.code("\n".join(lines) or "No change to show.", "diff")
    else:
        changes.caption("This is the first version.")


def _restore(workspace: Workspace, dataset: str, version: int) -> None:
    try:
        done = effects(workspace.restore_contract(dataset, version), "released", "closed", "opened")
        st.session_state["restored"] = f"Version {version} is in force again. That {done}", "good"
        set_query(version=None)
    except WinnowError as error:
        st.session_state["restored"] = str(error), "bad"
