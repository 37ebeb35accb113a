"""The rows that would teach a dataset's model most, in a grid to confirm or correct."""

from dataclasses import dataclass, field
from uuid import uuid4

import streamlit as st

from core import Edit, Workspace
from core.formatting import counted
from core.model.teaching import RowToTeach

from .fields import Typed, show_fields, tick_box
from .markup import Html, notice, show, table, tag
from .misses import Reports, reports, show_outcome

NARROWEST, WIDEST = 4, 40  # characters
# It reads as a table, and a cell shows that it can be typed in when it is pointed at.
_STYLES = """<style>
.fields .teaching td { padding: 0.06rem 0.2rem; }
.fields .teaching td:nth-child(-n + 2) { padding-inline: 0.45rem; width: 1%; }
.fields .teaching th:nth-child(n + 3) { padding-inline: 0.65rem; }
.fields .teaching input[type="text"] { padding: 0.2rem 0.4rem; border-color: transparent; background: none; }
.fields .teaching input[type="text"]:is(:hover, :focus) { border-color: var(--line); }
.fields .teaching input[type="text"].flagged { background: color-mix(in srgb, var(--warn) 16%, transparent); }
.fields .teaching tr:has(:checked) input[type="text"] { opacity: 0.4; }
</style>"""


@dataclass
class Sheet:
    """One session's rows of one dataset, and what has been typed over them."""

    rows: list[RowToTeach]
    typed: Typed = field(default_factory=dict)  # by `row.column`, both counted from 0; `row` alone for a skip
    id: str = field(default_factory=lambda: uuid4().hex)

    @property
    def columns(self) -> list[str]:
        return list(dict.fromkeys(name for one in self.rows for name in one.cells))

    def answers(self) -> tuple[list[RowToTeach], list[Edit]]:
        """The rows that were not skipped, and the changes to them."""
        checked = {at: one for at, one in enumerate(self.rows) if not self.typed.get(str(at))}
        edits = [
            Edit(new or None, name, (one.batch, one.row))
            for at, one in checked.items()
            for place, name in enumerate(self.columns)
            if (typed := self.typed.get(f"{at}.{place}")) is not None
            if (new := str(typed).strip()) != _in_a_box(one.cells.get(name))
        ]
        return list(checked.values()), edits


def show_grid(workspace: Workspace, dataset: str) -> None:
    mine, key = reports("teaching", dataset), f"sheet_{dataset}"
    show_outcome(workspace, mine)
    if key not in st.session_state:
        if mine.made and not st.button("Check 20 more rows", icon=":material/playlist_add_check:"):
            return
        with st.spinner("Choosing the rows"):
            st.session_state[key] = Sheet(workspace.rows_to_teach(dataset))
    sheet: Sheet = st.session_state[key]
    if not sheet.rows:
        del st.session_state[key]
        notice("There is no row left to check in the latest batches.")
        return
    st.html(_STYLES)
    show_fields(_grid(sheet), key=f"grid_{sheet.id}", version=sheet.id, keep=sheet.typed.update)
    rows, edits = sheet.answers()
    with st.container(horizontal=True, vertical_alignment="center"):
        # Not a callback: by now the last thing typed has arrived, though it came with the click.
        if st.button("Save these rows", icon=":material/check:", type="primary"):
            _save(workspace, dataset, sheet, mine)
            if sheet.id in mine.made:
                del st.session_state[key]
            st.rerun()
        skipped = f", {counted(len(sheet.rows) - len(rows), 'row')} skipped" * (len(rows) < len(sheet.rows))
        show(tag("p.muted.small", f"{counted(len(edits), 'cell')} changed{skipped}"))


def _save(workspace: Workspace, dataset: str, sheet: Sheet, mine: Reports) -> None:
    def action() -> tuple[int, str]:
        rows, edits = sheet.answers()
        made = workspace.confirm_rows(dataset, rows, edits)
        return made.id, f"Saved {counted(len(rows), 'row')}, with {counted(len(edits), 'cell')} corrected."

    mine.make(sheet.id, action)


def _in_a_box(value: str | None) -> str:
    """A text box drops line breaks, and that is no correction."""
    return (value or "").replace("\r", "").replace("\n", "").strip()


def _grid(sheet: Sheet) -> Html:
    columns = sheet.columns
    longest = {name: max(len(one.cells.get(name) or "") for one in sheet.rows) for name in columns}

    def cell(at: int, place: int, name: str) -> Html:
        row = sheet.rows[at]
        if name not in row.cells:
            return tag("td")
        box = tag(
            f"input{'.flagged' * (name in row.flagged)}",
            type="text",
            name=f"{at}.{place}",
            value=sheet.typed.get(f"{at}.{place}", _in_a_box(row.cells[name])),
            aria_label=f"{name} in row {row.row}",
            title="This value is on an open card" if name in row.flagged else None,
            style=f"min-width: {min(WIDEST, max(NARROWEST, longest[name])) * 1.15 + 2:.0f}ch",
            spellcheck="false",
            autocomplete="off",
        )
        return tag("td", box)

    lines = (
        [
            tag("td.number.muted", f"{row.row:,}", title=f"Batch {row.batch}"),
            tick_box(str(at), f"Skip row {row.row}", bool(sheet.typed.get(str(at)))),
            *(cell(at, place, name) for place, name in enumerate(columns)),
        ]
        for at, row in enumerate(sheet.rows)
    )
    return tag("div.teaching", table([tag("th.number", "Row"), "Skip", *columns], lines))
