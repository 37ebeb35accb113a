"""Telling Winnow what it missed: a wrong cell in gold, a corrected file, or a bad batch that raised nothing."""

from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
import streamlit as st

from core import Edit, WinnowError, Workspace
from core.formatting import counted
from core.model.cards import Correction
from core.model.metric_keys import QUALITY
from core.queries.trends import MetricName

from .downloads import download_menu
from .markup import Tone, escape, notice, show, tag
from .wording import cause_words, when, without_commands

REFUSALS_SHOWN = 10


@dataclass
class Reports:
    """One session's reports on one dataset. A plain object, so that a second click cannot interrupt the first."""

    made: set[Hashable] = field(default_factory=set)
    message: tuple[str, Tone] | None = None
    decision: int | None = None  # the latest, while it can be undone from here

    def make(self, what: Hashable, action: Callable[[], tuple[int | None, str]]) -> None:
        if what in self.made:
            return  # the second half of a double click
        try:
            self.decision, summary = action()
            self.made.add(what)
            self.message = summary, "good"
        except WinnowError as error:
            self.decision, self.message = None, (without_commands(error), "bad")

    def undo(self, workspace: Workspace, decision: int) -> None:
        def action() -> tuple[None, str]:
            workspace.undo_decisions([decision])
            return None, "Undone."

        self.make(("undo", decision), action)


def reports(topic: str, dataset: str) -> Reports:
    return st.session_state.setdefault(f"reports_{topic}_{dataset}", Reports())


def show_outcome(workspace: Workspace, mine: Reports) -> None:
    if mine.message:
        with st.container(horizontal=True, vertical_alignment="center"):
            notice(*mine.message)
            if mine.decision:
                undo = partial(mine.undo, workspace, mine.decision)
                st.button("Undo", icon=":material/undo:", key=f"undo_{mine.decision}", on_click=undo)


def offer_cell_correction(workspace: Workspace, dataset: str, row: pd.Series, column: str, mine: Reports) -> None:
    """`row` starts with its batch and its number."""
    place, old = (int(row.iloc[0]), int(row.iloc[1])), "" if pd.isna(row[column]) else str(row[column])
    key = f"{place}_{column}_{len(mine.made)}"

    def save() -> None:
        value, note = (st.session_state[f"{part}_{key}"].strip() for part in ("value", "note"))

        def action() -> tuple[int, str]:
            if value == old:
                raise WinnowError(f"That is the value that {column} has now. Type the right one.")
            made = workspace.correct_cells(dataset, [Edit(value or None, column, place)], note or None)
            return made.id, f"In row {place[1]:,} of batch {place[0]}, {column} is now {value or 'empty'}."

        mine.make(key, action)

    with st.container(border=True, key="panel_cell"), st.form(f"cell_{key}", border=False):
        show(tag("p", f"Row {place[1]:,} of batch {place[0]} has ", tag("strong", old or "nothing"), f" in {column}."))
        line = st.container(horizontal=True, vertical_alignment="bottom")
        line.text_input("The right value", old, key=f"value_{key}", placeholder="Empty")
        line.text_input("Note", key=f"note_{key}", placeholder="Optional")
        line.form_submit_button("Correct this cell", icon=":material/edit:", type="primary", on_click=save)


def offer_file_correction(workspace: Workspace, dataset: str, write: Callable[[Path], object], rows: int) -> None:
    """`write` puts the rows on show in a file, with their batch and number."""
    mine = reports("gold", dataset)
    with st.expander("Correct many rows in a spreadsheet", icon=":material/table_edit:", key="spreadsheet"):
        steps = (
            "Download the rows, correct the wrong cells, and upload the file. Leave its first two columns as they are. "
            "Cells that you leave unchanged count as right, so delete the rows that you did not check."
        )
        show(tag("p.muted", steps))
        download_menu(f"Download {counted(rows, 'row')} to correct", f"{dataset}-to-correct", write, rows)
        file = st.file_uploader("The corrected file", key=f"corrected_{dataset}_{len(mine.made)}")
        if file is None:
            return

        def correct(preview: bool) -> Correction:
            with TemporaryDirectory() as folder:
                (path := Path(folder, f"corrected{Path(file.name).suffix[:10]}")).write_bytes(file.getvalue())
                return workspace.correct(dataset, path, preview=preview)

        def apply() -> tuple[int | None, str]:
            return (done := correct(preview=False)).decision, done.summary

        try:
            plan = correct(preview=True)
        except WinnowError as error:
            notice(without_commands(error), "bad")
            return
        notice(plan.summary)
        if plan.refused:
            notice(f"{counted(len(plan.refused), 'change')} cannot be made, and will be left out.", "warn")
            show(tag("ul.small", *(tag("li", sentence) for sentence in plan.refused[:REFUSALS_SHOWN])))
        label = f"Correct {counted(plan.changed_cells, 'cell')}" if plan.changed_cells else "Confirm these rows"
        st.button(escape(label), type="primary", on_click=mine.make, args=(file.file_id, apply))


def offer_batch_report(
    workspace: Workspace, dataset: str, batches: Mapping[int, datetime], chosen: int | None, metric: MetricName
) -> None:
    """`metric` is the one on show."""
    mine = reports("batches", dataset)
    key = f"{dataset}_{chosen}_{len(mine.made)}"

    def save() -> None:
        batch, cause, note, shows = (st.session_state[f"{part}_{key}"] for part in ("bad", "cause", "note", "shows"))

        def action() -> tuple[int, str]:
            if batch is None:
                raise WinnowError("Choose the batch that was bad.")
            made = workspace.report_batch(dataset, batch, cause, note.strip() or None, metric.key if shows else None)
            return made.id, f"The batch of {when(batches[batch])} is reported. {made.summary}"

        mine.make(key, action)

    with st.expander("Report a bad batch that raised no alert", icon=":material/flag:", key="report"):
        with st.form(f"report_{key}", border=False):
            line = st.container(horizontal=True, vertical_alignment="bottom")
            ids = list(batches)
            first = ids.index(chosen) if chosen and chosen in batches else None
            line.selectbox("The bad batch", ids, first, lambda one: when(batches[one]), key=f"bad_{key}")
            line.selectbox(
                "Its cause", workspace.causes(), None, cause_words, key=f"cause_{key}", placeholder="Not known"
            )
            line.text_input("What was wrong", key=f"note_{key}", placeholder="Optional")
            st.checkbox(
                escape(f"It shows in “{metric.label}”"), key=f"shows_{key}", disabled=metric.key.startswith(QUALITY)
            )
            show(tag("p.muted.small", "Its rows leave gold, and Winnow learns to watch for the like. You can undo it."))
            st.form_submit_button("Report this batch", icon=":material/flag:", type="primary", on_click=save)
        show_outcome(workspace, mine)
