"""A card's rows, to be decided or corrected apart from the rest."""

from typing import Any

import pandas as pd
import streamlit as st

from core import Edit, Workspace
from core.formatting import counted
from core.model.cards import RowId
from core.queries.detail import CardDetail

from ..links import pager, set_query
from ..markup import grid_look, show, tag
from .answers import Answer, accept_label, answer_button, remarks
from .card import heading

ROWS_ON_A_PAGE = 100


def show_rows(workspace: Workspace, detail: CardDetail, bar: Any) -> None:
    card = detail.card
    deciding = card.status == "open" and detail.may_decide
    hint = "Tick the rows to decide. Type over a value under Right value to give your own; that ticks its row too."
    show(heading(card), deciding and tag("p.muted", hint))
    flaws = [(record, flaw) for record in detail.records for flaw in record.flaws]
    lines = pd.DataFrame(
        [
            (False, *record.id, flaw.column, flaw.value, flaw.fix if flaw.action == "set" else None, flaw.reason)
            for record, flaw in flaws
        ],
        columns=["Choose", "Batch", "Row", "Column", "Value", "Right value", "Why"],
    ).astype({"Column": "string", "Value": "string", "Right value": "string"})
    lines["Record"] = [" · ".join(filter(None, record.cells.values())) for record, _ in flaws]
    columns = list(dict.fromkeys(name for record in detail.records for name in record.cells))
    editable = ["Choose", "Right value", *(["Column"] if lines["Column"].isna().any() else [])] if deciding else []
    edited = st.data_editor(
        lines,
        key=f"rows_{card.id}_{card.revision}_{st.query_params.get('page')}",
        **grid_look(len(lines), 340),
        disabled=[name for name in lines if name not in editable],
        column_config={
            "Column": st.column_config.SelectboxColumn(options=columns),
            "Choose": st.column_config.CheckboxColumn("Choose", width=90, pinned=True),
        }
        | ({} if deciding else {"Choose": None}),
    )
    with st.container(horizontal=True, vertical_alignment="center", gap="medium"):
        back = {"view": None, "page": None}
        st.button("Back to the card", icon=":material/arrow_back:", type="tertiary", on_click=set_query, kwargs=back)
        if deciding:
            remarks(workspace, [card])
        pager(card.anomalous_record_count, ROWS_ON_A_PAGE)
    typed = edited["Right value"].fillna("") != lines["Right value"].fillna("")
    edits = [
        Edit(_text(line["Right value"]), _text(line["Column"]), (int(line["Batch"]), int(line["Row"])))
        for _, line in edited[typed].iterrows()
    ]
    chosen = list(
        dict.fromkeys(record.id for (record, _), on in zip(flaws, edited["Choose"] | typed, strict=True) if on)
    )
    if deciding and chosen:
        with bar:
            _answers(workspace, detail, chosen, edits)


def _text(cell: Any) -> str | None:
    return None if pd.isna(cell) else str(cell)


def _answers(workspace: Workspace, detail: CardDetail, chosen: list[RowId], edits: list[Edit]) -> None:
    actions = {record.id: {flaw.action for flaw in record.flaws} for record in detail.records}
    typed = {edit.row for edit in edits}
    fixes = sum(row in typed or ("set" in actions[row] and "drop" not in actions[row]) for row in chosen)
    rows, rest = counted(len(chosen), "row"), "The card's other rows stay open."
    accept, reject, keep = st.columns(3)
    with accept:
        answer = Answer("accept", accept_label(fixes, len(chosen) - fixes), rest, removes=fixes < len(chosen))
        answer_button(workspace, answer, [detail.card], rows=chosen, edits=edits)
    with reject:
        answer_button(
            workspace, Answer("reject", f"Reject: pass {rows} unchanged", "False alarm."), [detail.card], rows=chosen
        )
    with keep:
        answer_button(
            workspace, Answer("keep", f"Keep: pass {rows} unchanged", "Unusual, but real."), [detail.card], rows=chosen
        )
