"""A card's rows, to be decided or corrected apart from the rest.

Each has real fields rather than a grid's cells, since a grid drops what is typed when the next click is outside it.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import streamlit as st

from core import Edit, Workspace
from core.formatting import counted, percent
from core.model.cards import Card, RowId
from core.queries.detail import CardDetail, Flaw, ShownRow

from ..links import pager
from ..markup import Html, show, tag
from ..wording import on_cards
from .answers import answer_button, remarks_button
from .card import heading
from .choices import Answer, accept_label
from .desk import my_desk
from .editing import FIELD, try_out
from .tables import before_and_after

ROWS_ON_A_PAGE = 20


@dataclass(frozen=True)
class Chosen:
    """The ticked rows of every page, and those with a typed value."""

    records: list[ShownRow]
    edits: list[Edit]

    @property
    def rows(self) -> list[RowId]:
        return [one.id for one in self.records]

    def count(self, action: str) -> int:
        """The rows that accepting would `set` or `drop`."""

        def fate(record: ShownRow) -> str | None:
            actions = {flaw.action for flaw in record.flaws}
            typed = any(edit.row == record.id for edit in self.edits)
            return "set" if typed else next((one for one in ("drop", "set") if one in actions), None)

        return sum(fate(one) == action for one in self.records)


def show_rows(workspace: Workspace, detail: CardDetail, bar: Any, back: Callable[[], None]) -> None:
    card, desk = detail.card, my_desk()
    deciding = card.status == "open" and detail.may_decide
    with st.container(border=True, key="card"):
        show(heading(card), deciding and tag("p.muted", "Tick the rows to decide, or type a row's right value."))
        with st.container(horizontal=True, gap="medium", vertical_alignment="center", key="extras"):
            back()
            if deciding:
                remarks_button(card)
                ticks = dict.fromkeys((desk.key("tick", card, *one.id) for one in detail.records), True)
                tick_all = partial(st.session_state.update, ticks)
                st.button("Tick this page", icon=":material/done_all:", type="tertiary", on_click=tick_all)
        with st.container(gap=None, key="typing"):
            for record in detail.records:
                _line(card, record, deciding)
        pager(card.anomalous_record_count, ROWS_ON_A_PAGE)
    if deciding:
        desk.sheet |= {(card.id, one.id): one for one in detail.records}
        with bar:
            _answers(workspace, detail)


def _line(card: Card, record: ShownRow, deciding: bool) -> None:
    place = f"row {record.id[1]:,} of batch {record.id[0]}"
    with st.container(horizontal=True, vertical_alignment="center", key=f"line_{record.id[0]}_{record.id[1]}"):
        if deciding:
            tick = my_desk().key("tick", card, *record.id)
            st.checkbox(f"Choose {place}", key=tick, label_visibility="collapsed", persist_state="page")
        show(_described(record, place))
        if deciding and card.rule != "malformed_row":
            with st.container(width=260, gap="xxsmall"):
                for column, flaw in _editable(card, record).items():
                    hint = "Missing" if flaw and flaw.action == "set" else f"Right {column}"
                    label, name = f"Right {column} of {place}", _field(card, record, column)
                    st.text_input(
                        label, _proposed(flaw), key=name, placeholder=hint, label_visibility="collapsed", **FIELD
                    )


def _described(record: ShownRow, place: str) -> Html:
    flaws = list({flaw.column: flaw for flaw in reversed(record.flaws)}.values())[::-1]
    cells = [tag("span.blamed", f"{flaw.column} ", before_and_after(flaw)) for flaw in flaws if flaw.column]
    chance = max((flaw.probability for flaw in flaws if flaw.probability is not None), default=None)
    facts = place.capitalize() + ("" if chance is None else f", {percent(min(chance, 0.99))} likely to be wrong")

    def whole(one: ShownRow, label: str = "") -> Html:
        text = " · ".join(f"{name} {value}" for name, value in one.cells.items() if value)
        return tag("p.muted.small.clipped", label, text, title=text)

    original = record.original and whole(record.original, f"It repeats row {record.original.id[1]:,}: ")
    reasons = "; ".join(dict.fromkeys(flaw.reason for flaw in flaws))
    return tag(
        "div.row",
        tag("div.line", *cells, tag("span.muted.small", facts)),
        tag("p.small", reasons),
        whole(record),
        original,
    )


def _editable(card: Card, record: ShownRow) -> dict[str, Flaw | None]:
    """The blamed cells; for a rule over several columns, each of those."""
    blamed = {flaw.column: flaw for flaw in sorted(record.flaws, key=lambda one: one.action == "set") if flaw.column}
    return {**blamed} or dict.fromkeys(name for name in card.columns if name in record.cells)


def _proposed(flaw: Flaw | None) -> str:
    return (flaw.fix or "") if flaw and flaw.action == "set" else ""


def _field(card: Card, record: ShownRow, column: str) -> str:
    return my_desk().key("cell", card, *record.id, hash(column))


def _chosen(card: Card) -> Chosen:
    """Read from the fields themselves, so that a click stores what is typed, not what was last drawn."""
    desk, records, edits = my_desk(), [], []
    for record in (one for (of, _), one in desk.sheet.items() if of == card.id):
        typed = [
            Edit(text, column, record.id)
            for column, flaw in _editable(card, record).items()
            if (text := st.session_state.get(_field(card, record, column), _proposed(flaw))) != _proposed(flaw)
        ]
        if typed or st.session_state.get(desk.key("tick", card, *record.id)):
            records.append(record)
            edits += typed
    return Chosen(records, edits)


def _answers(workspace: Workspace, detail: CardDetail) -> None:
    card, chosen = detail.card, _chosen(detail.card)
    try_out(workspace, card, st, rows=chosen.rows, edits=chosen.edits)
    held = [one.id for one in chosen.records if one.held]
    released, others = workspace.rows_released(card.id, held) if held else (0, [])
    moved = f"pass {counted(released, 'row')}" if released else ""
    rest = f"Some stay held, on {on_cards(others)}." if others else ""
    rows = counted(len(chosen.rows), "row") if chosen.rows else "the ticked rows"
    accept = accept_label(chosen.count("set"), chosen.count("drop"), "fix the ticked rows")
    answers = [
        Answer("accept", accept, "The card's other rows stay open.", "fix"),
        Answer("accept", f"Remove {rows}", "The whole rows go to Discarded.", "remove", removes=1),
    ]
    if detail.prospects.can_pass:
        answers += [
            Answer("reject", f"Reject: {moved or 'false alarm'}", f"False alarm. {rest}"),
            Answer("keep", f"Keep: {moved or 'unusual but real'}", f"Unusual, but real. {rest}"),
        ]
    with st.container(horizontal=True, gap="xsmall", key="choices"):
        for place, answer in enumerate(answers):
            # The key stays while the label changes, or a click that ends a field's editing would be lost.
            answer_button(answer, my_desk().key("rows", card, place), partial(_decide, workspace, card, answer))


def _decide(workspace: Workspace, card: Card, answer: Answer) -> None:
    desk, chosen = my_desk(), _chosen(card)
    if (card.id, card.revision) in desk.answered:
        return  # the second half of a double click
    if not chosen.rows:
        desk.refuse("Tick a row, or type its right value, first.")
    elif chosen.edits and answer.remedy != "fix":
        desk.refuse("That would drop the value that you typed. Accept it, or put the field back as it was.")
    else:
        removes = {"fix": chosen.count("drop"), "remove": len(chosen.rows)}.get(answer.remedy or "", 0)
        desk.answer(workspace, replace(answer, removes=removes), [card], rows=chosen.rows, edits=chosen.edits)
