"""Editing a dataset's contract. The form and the text are two views of one draft."""

from collections.abc import Callable
from dataclasses import dataclass

import streamlit as st

from core import WinnowError, Workspace
from core.formatting import counted
from core.model.cards import Recheck

from ..drafts import draft
from ..fields import Typed, show_fields
from ..markup import Tone, notice, show, tag
from .contract_form import changed_text, contract_form
from .grid import show_rows

NO_RULES = "# No written rules: everything is learned from the data."
_HINT = """# For example
columns:
  amount: {required: true, min: 0}
  channel: {allowed: [web, atm]}
  email: {sensitive: true}"""


@dataclass
class ContractDraft:
    """It keeps the version that it began from, so that someone else's save is noticed, not overwritten."""

    text: str = ""
    saved: str = ""
    version: int = 0
    drawn: int = 0  # counts the times that the text was set by anything but typing
    message: tuple[str, Tone] | None = None

    def restart(self, text: str, version: int) -> None:
        self.text, self.saved, self.version, self.drawn = text, text, version, self.drawn + 1


def show_rules(workspace: Workspace, dataset: str) -> None:
    if not (mine := _draft(workspace, dataset)):
        return

    def keep(typed: Typed) -> None:
        try:
            mine.text = changed_text(mine.text, mine.saved, typed)
        except WinnowError as error:
            mine.message = str(error), "bad"

    measured = workspace.profile(dataset)["columns"] if workspace.batch_times(dataset) else {}
    try:
        form = contract_form(mine.text, measured)
    except WinnowError as error:
        notice(f"{error} Mend it under “Contract as text”, or discard your changes.", "bad")
    else:
        show_fields(form, key=f"form_{dataset}", version=(dataset, mine.drawn), keep=keep)
    _offer_saving(workspace, dataset, mine)


def show_contract(workspace: Workspace, dataset: str) -> None:
    if not (mine := _draft(workspace, dataset)):
        return

    def keep(typed: Typed) -> None:
        mine.text = str(typed.get("text", mine.text))

    editor, side = st.columns([3, 2], gap="medium")
    with editor:
        box = tag("textarea.yaml", f"\n{mine.text}", name="text", aria_label="Contract", spellcheck="false")
        show_fields(box, key=f"text_{dataset}", version=(dataset, mine.drawn), keep=keep)
    side.code(_HINT, language=None)
    _offer_saving(workspace, dataset, mine)


def _draft(workspace: Workspace, dataset: str) -> ContractDraft | None:
    """Someone who may not edit is shown the text."""
    latest = workspace.contract_versions(dataset)[-1]
    if workspace.user.role != "admin":
        notice("Only an admin may change a contract.")
        st.code(latest.text or NO_RULES, "yaml")
        return None
    mine = draft(workspace, ("contract", dataset), ContractDraft)
    if mine.text == mine.saved and (mine.version, mine.saved) != (latest.version, latest.text):
        mine.restart(latest.text, latest.version)
    return mine


def _offer_saving(workspace: Workspace, dataset: str, mine: ContractDraft) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        save = st.button("Save and recheck", icon=":material/save:", type="primary")
        preview = st.button("Check and preview", icon=":material/visibility:")
        st.button("Discard changes", type="tertiary", on_click=lambda: mine.restart(mine.saved, mine.version))
        state = st.empty()
    try:
        if preview:
            _preview(workspace, dataset, mine)
        elif save:
            _save(workspace, dataset, mine)
    except WinnowError as error:
        notice(str(error), "bad")
    if mine.message:
        notice(*mine.message)
        mine.message = None
    with state:
        effect = "Saving checks the held rows again, and applies to later batches. Rows in gold stay there."
        show(tag("p.muted.small", mine.text != mine.saved and tag("strong", "Not saved yet. "), effect))


def _preview(workspace: Workspace, dataset: str, mine: ContractDraft) -> None:
    result = _checking(lambda: workspace.edit_contract(dataset, mine.text, True, mine.version))
    notice(f"The contract is valid. Saving it would {effects(result, 'release', 'close', 'open')}")
    if result.closed_cards:
        titles = [workspace.card(card).title for card in result.closed_cards[:8]]
        show(tag("p.muted.small", "Cards that would close:"), tag("ul.small", *(tag("li", one) for one in titles)))
    if result.released_rows:
        rows, total = workspace.search_rows(dataset, "quarantine", only=result.released_rows)
        some = "Rows that would be released:" if total >= result.released else f"The first {total:,} to be released:"
        show(tag("p.muted.small", some))
        show_rows(rows, "quarantine", tallest=280)


def _save(workspace: Workspace, dataset: str, mine: ContractDraft) -> None:
    if mine.text == mine.saved:
        notice(f"Saved as version {mine.version}. Nothing has changed since.", "good")
        return
    result = _checking(lambda: workspace.edit_contract(dataset, mine.text, False, mine.version))
    mine.saved, mine.version = mine.text, workspace.contract_versions(dataset)[-1].version
    mine.message = f"Saved as version {mine.version}. It {effects(result, 'released', 'closed', 'opened')}", "good"
    st.rerun()  # the dataset's state above may have changed


def _checking(work: Callable[[], Recheck]) -> Recheck:
    with st.spinner("Checking the held rows"):
        return work()


def effects(result: Recheck, release: str, close: str, open_: str) -> str:
    opened = f", and {open_} {counted(len(result.new_cards), 'new card')}" if result.new_cards else ""
    rows, cards = counted(result.released, "held row"), counted(len(result.closed_cards), "card")
    return f"{release} {rows} and {close} {cards}{opened}. Still held: {counted(result.still_held, 'row')}."
