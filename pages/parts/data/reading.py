"""How an uploaded file was read, with a plain question for each doubt."""

from collections.abc import Mapping
from typing import Any

import streamlit as st

from core import WinnowError, Workspace
from core.contract import Contract
from core.contract.editing import Remove, Set, edited
from core.formatting import counted
from core.queries.preview import Preview
from core.sources.doubts import Doubt, DoubtError, encoding_doubt

from ..markup import escape, grid_look, notice, show, tag
from ..wording import without_commands
from .profile import profile_table
from .uploaded import Upload

_SETTINGS = (
    Doubt("delimiter", "Separator", ((",", "Comma"), (";", "Semicolon"), ("\t", "Tab"), ("|", "Pipe"))),
    Doubt("decimal", "Decimal mark", ((".", "Point: 1,234.5"), (",", "Comma: 1.234,5"))),
    Doubt("day_first", "Dates", ((True, "Day first: 31/12"), (False, "Month first: 12/31"))),
    Doubt("encoding", "Encoding", (("utf-8", "Unicode (UTF-8)"), *encoding_doubt().choices)),
    Doubt(
        "header_row", "Column names", (*((row, f"Row {row}") for row in range(1, 31)), (0, "None: every row is data"))
    ),
)


def read_upload(
    workspace: Workspace, upload: Upload, contract: Contract, dataset: str | None
) -> tuple[Contract, Preview]:
    """The contract with the answers in it, and the file as it then reads. It ends the page if it cannot be read."""
    stated = contract.read.model_dump()
    answers = {name: upload.chosen[name] for name in stated if upload.chosen.get(name, stated[name]) != stated[name]}
    changes = (Remove(("read", name)) if one is None else Set(("read", name), one) for name, one in answers.items())
    contract = edited(contract, *changes) if answers else contract
    asked: dict[str, Doubt] = upload.chosen.setdefault("asked", {})  # a question stays, so that its answer can change
    try:
        preview = upload.once(
            ("preview", contract.text, dataset),
            "Reading the file",
            lambda: workspace.preview(upload.path, contract, suggest=dataset is None, dataset=dataset),
        )
    except WinnowError as error:
        asked |= {error.doubt.setting: error.doubt} if isinstance(error, DoubtError) else {}
        message = without_commands(str(error).replace(str(upload.path), upload.path.name))
        notice(message, "warn" if isinstance(error, DoubtError) else "bad")
        _show_questions(upload, stated, asked, {})
        st.stop()
    routine = {one.setting: one for one in preview.doubts if one.setting == "header_row" and one.setting not in asked}
    asked |= {one.setting: one for one in preview.doubts if one.setting not in routine}
    size = f"{counted(preview.rows, 'row')} and {counted(len(preview.columns), 'column')}. "
    show(tag("p", tag("strong", size), tag("span.muted", " ".join(map(without_commands, preview.notes)))))
    _show_questions(upload, stated, asked, routine)
    if dataset and answers:
        notice(f"Scanning saves these answers in the contract of {dataset}, for its later files too.")
    rows, profile = st.tabs(["First rows", "Profile"])
    rows.dataframe(preview.sample, **grid_look(len(preview.sample), 215))
    with profile:
        show(profile_table(preview.columns))
    return contract, preview


def _show_questions(
    upload: Upload, stated: Mapping[str, Any], asked: Mapping[str, Doubt], routine: Mapping[str, Doubt]
) -> None:
    with st.container(horizontal=True):
        for doubt in asked.values():
            _ask(upload, doubt, stated[doubt.setting], "Choose one", width=420)
    sheet = [Doubt("sheet", "Sheet", ())] if stated["sheet"] else []
    others = {one.setting: one for one in (*_SETTINGS, *sheet)} | dict(routine)
    with st.expander("Change how it is read", icon=":material/tune:", key="reading"), st.container(horizontal=True):
        for doubt in (one for one in others.values() if one.setting not in asked):
            _ask(upload, doubt, stated[doubt.setting], "Detected", width=250)


def _ask(upload: Upload, doubt: Doubt, stated: Any, blank: str, width: int) -> None:
    """Left empty, the setting is detected."""
    choices: dict[Any, str] = dict(doubt.choices)
    choices |= {one: str(one) for one in (stated, upload.chosen.get(doubt.setting)) if one not in (None, *choices)}
    st.selectbox(
        escape(doubt.question),
        list(choices),
        None,
        choices.__getitem__,
        placeholder=choices.get(doubt.assumed, blank),
        width=width,
        **upload.control(doubt.setting, stated),
    )
