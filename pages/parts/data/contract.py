"""A dataset's contract: editing it, and its earlier versions."""

import difflib
from datetime import UTC

import streamlit as st

from core import WinnowError, Workspace
from core.formatting import counted
from core.model.cards import Recheck
from core.store.contracts import ContractVersion

from ..links import choice
from ..markup import notice, show, tag
from ..wording import when

_HINT = """# For example
columns:
  amount: {required: true, min: 0}
  channel: {allowed: [web, atm]}
  email: {sensitive: true}"""


def show_contract(workspace: Workspace, dataset: str) -> None:
    latest = workspace.contract_versions(dataset)[-1]
    if workspace.user.role != "admin":
        notice("Only an admin may change a contract.")
        st.code(latest.text or "# No written rules: everything is learned from the data.", "yaml")
        return
    # The version being edited stays put until it is saved, so that someone else's save is noticed, not overwritten.
    key = f"contract_{dataset}"
    if key not in st.session_state:
        st.session_state[key], st.session_state[f"{key}_from"] = latest.text, latest.version
    with st.form(f"{key}_form", border=False):
        editor, side = st.columns([3, 2], gap="medium")
        text = editor.container(key="yaml").text_area("Contract", key=key, height=380, label_visibility="collapsed")
        with side:
            buttons = st.container(horizontal=True)
            preview = buttons.form_submit_button("Check and preview", icon=":material/visibility:")
            save = buttons.form_submit_button("Save and recheck", icon=":material/save:", type="primary")
            if preview or save:
                _submit(workspace, dataset, text, f"{key}_from", preview)
            show(
                tag(
                    "p.muted.small",
                    "Saving checks the held rows again, and applies to later batches. Gold stays as it is.",
                )
            )
            st.code(_HINT, language=None)


def _submit(workspace: Workspace, dataset: str, text: str, version_key: str, preview: bool) -> None:
    try:
        with st.spinner("Checking the held rows"):
            result = workspace.edit_contract(dataset, text, preview, st.session_state[version_key])
    except WinnowError as error:
        notice(str(error), "bad")
        return
    if preview:
        notice(
            f"The contract is valid. Saving it would {_effects(result, 'release', 'close', 'open')}. {_held(result)}"
        )
        if result.closed_cards:
            titles = [workspace.card(card).title for card in result.closed_cards[:8]]
            show(tag("p.muted.small", "Cards that would close:"), tag("ul.small", *(tag("li", one) for one in titles)))
    else:
        version = st.session_state[version_key] = workspace.contract_versions(dataset)[-1].version
        notice(
            f"Saved as version {version}. It {_effects(result, 'released', 'closed', 'opened')}. {_held(result)}",
            "good",
        )


def _effects(result: Recheck, release: str, close: str, open_: str) -> str:
    opened = f", and {open_} {counted(len(result.new_cards), 'new card')}" if result.new_cards else ""
    rows, cards = counted(result.released, "held row"), counted(len(result.closed_cards), "card")
    return f"{release} {rows} and {close} {cards}{opened}"


def _held(result: Recheck) -> str:
    return f"Still held: {counted(result.still_held, 'row')}."


def show_versions(workspace: Workspace, dataset: str) -> None:
    versions = {one.version: one for one in reversed(workspace.contract_versions(dataset))}
    zone = workspace.contract(dataset).zone

    def named(number: int) -> str:
        one = versions[number]
        return f"Version {number}, by {one.author}, {when(one.saved_at.replace(tzinfo=UTC).astimezone(zone))}"

    chosen = versions[choice("Version", "version", list(versions), named, next(iter(versions)), width=460)]
    before = next((one for number, one in versions.items() if number < chosen.version), None)
    text, changes = st.columns(2, gap="medium")
    text.code(chosen.text or "# No written rules: everything is learned from the data.", "yaml")
    if before:
        changes.code(_difference(before, chosen), "diff")
    else:
        changes.caption("This is the first version.")


def _difference(before: ContractVersion, after: ContractVersion) -> str:
    old, new = (f"Version {one.version}" for one in (before, after))
    lines = difflib.unified_diff(before.text.splitlines(), after.text.splitlines(), old, new, lineterm="", n=1)
    return "\n".join(lines) or "No change to show."
