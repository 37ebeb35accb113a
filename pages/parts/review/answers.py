"""The buttons that decide. Each names what it does, and to how many rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import streamlit as st

from core import Edit, Workspace
from core.formatting import counted
from core.model.batch import Verdict
from core.model.cards import Card
from core.queries.detail import CardDetail

from ..markup import escape, notice, show, tag
from ..wording import spoken
from .desk import my_desk, remark_key


@dataclass(frozen=True)
class Answer:
    verdict: Verdict
    label: str
    meaning: str
    removes: bool = False


def accept_label(fixes: int, discards: int, otherwise: str = "confirm the problem") -> str:
    effects = [f"{verb} {counted(count, 'row')}" for verb, count in (("fix", fixes), ("remove", discards)) if count]
    return f"Accept: {', '.join(effects) or otherwise}"


def answers_for(detail: CardDetail) -> list[Answer]:
    card, held = detail.card, counted(detail.held, "row")
    label, meaning = accept_label(card.fixes, card.discards), "A real problem. No row changes."
    if detail.renames:
        label, meaning = f"Accept: rename, release {held}", "A real problem. The rows are checked again."
    elif card.discards:
        meaning = "A real problem. Removed rows never reach gold."
    elif card.fixes:
        meaning = "A real problem. Apply the fix shown."
    elif detail.stays_blocked:
        label, meaning = f"Accept: keep {held} blocked", "A real problem. The snapshot before it stands."
    elif detail.blocks:
        label, meaning = f"Accept: release {held}", "A real problem, but the rows that came are sound."
    passes = f", pass {held}" if detail.held else ""
    lesson = "The rule stays as written." if card.written else "Learn that this is normal."
    return [
        Answer("accept", label, meaning, removes=bool(card.discards) and not detail.renames),
        Answer("reject", f"Reject: false alarm{passes}", f"Nothing is changed. {lesson}"),
        Answer("keep", f"Keep: unusual but real{passes}", "Nothing is changed, and nothing is learned."),
    ]


def answer_button(
    workspace: Workspace, answer: Answer, cards: Sequence[Card], shortcut: bool = False, **given: Any
) -> None:
    """Its key holds the cards as they were drawn, so a click on a stale button decides nothing else."""
    symbol = {"accept": "delete" if answer.removes else "check", "reject": "close", "keep": "bookmark"}[answer.verdict]
    seen = abs(hash((*((card.id, card.revision) for card in cards), repr(given))))
    with st.container(gap="xxsmall"):
        st.button(
            answer.label,
            key=f"{'remove' if answer.removes else answer.verdict}_{seen}",
            icon=f":material/{symbol}:",
            type="primary" if answer.verdict == "accept" and "load" not in given else "secondary",
            shortcut={"accept": "A", "reject": "X", "keep": "K"}[answer.verdict] if shortcut else None,
            width="stretch",
            on_click=my_desk().decide,
            args=(workspace, answer.verdict, cards),
            kwargs=given,
        )
        show(tag("p.muted.small.meaning", answer.meaning))


def answer_bar(workspace: Workspace, detail: CardDetail) -> None:
    card = detail.card
    *places, last = st.columns([5, 5, 5, 2])
    if card.asks_load:
        loads = {"snapshot": "Each batch is the whole table.", "upsert": "Newer rows replace older ones by key."}
        for place, (load, meaning) in zip(places, loads.items(), strict=False):
            with place:
                answer_button(
                    workspace,
                    Answer("accept", f"It is {'an' if load == 'upsert' else 'a'} {load}", meaning),
                    [card],
                    load=load,
                )
        label = f"Duplicate load: remove {counted(card.discards, 'row')}"
        with places[2]:
            answer_button(workspace, Answer("accept", label, "The rows were sent twice.", removes=True), [card])
    else:
        for place, answer in zip(places, answers_for(detail), strict=True):
            with place:
                answer_button(workspace, answer, [card], shortcut=True)
    with last:
        skip_button(card)


def skip_button(card: Card, label: str = "Skip", width: Any = "stretch") -> None:
    st.button(label, key=f"skip_{card.id}", shortcut="J", width=width, on_click=my_desk().skip, args=(card,))


def remarks(workspace: Workspace, cards: Sequence[Card]) -> None:
    """A note and a corrected cause, which go with whichever answer follows."""
    note, cause = (remark_key(name, cards) for name in ("note", "cause"))
    symbol = "mark_chat_read" if st.session_state.get(note) or st.session_state.get(cause) else "add_comment"
    with st.popover("Note and cause", icon=f":material/{symbol}:", type="tertiary", key=f"remarks_{note}"):
        st.text_input("Note", key=note, max_chars=2000, placeholder="Saved with your answer", width=360)
        hint = spoken(cards[0].cause) if len(cards) == 1 else "As each card says"
        st.selectbox(
            "The real cause", workspace.causes(), None, spoken, cause, placeholder=hint, accept_new_options=True
        )


def own_fix(workspace: Workspace, detail: CardDetail) -> None:
    """One value of the reviewer's own, for every row of the card."""
    card, first = detail.card, detail.records[0]
    blamed = [flaw for flaw in first.flaws if flaw.column in first.cells]
    columns = list(dict.fromkeys([*(flaw.column for flaw in blamed), *card.columns, *first.cells]))
    key = f"{card.id}_{card.revision}"

    def apply() -> None:
        edit = Edit(st.session_state[f"value_{key}"], st.session_state[f"column_{key}"])
        my_desk().decide(workspace, "accept", [card], edits=[edit])

    label = "Edit the fix" if card.fixes else "Type a fix"
    with (
        st.popover(label, icon=":material/edit:", type="tertiary", key=f"fix_{key}"),
        st.form(f"own_{key}", border=False),
    ):
        st.selectbox("Column", columns, key=f"column_{key}", width=360)
        proposed = (blamed[0].fix if blamed[0].action == "set" else blamed[0].value) if blamed else None
        st.text_input("Right value", proposed or "", key=f"value_{key}", placeholder="Leave it empty for missing")
        rows = card.anomalous_record_count
        if (
            len(
                {flaw.value for record in detail.records for flaw in record.flaws}
                | {one.value for one in detail.values}
            )
            > 1
        ):
            notice("These rows hold different values. To give each its own, use Single rows.", "warn")
        effect = f"Accept: set {'all ' * (rows > 1)}{counted(rows, 'row')} to this value"
        st.form_submit_button(escape(effect), type="primary", on_click=apply)
