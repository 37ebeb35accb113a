"""The buttons that decide, and the fields and menus that go with them."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import streamlit as st

from core import Workspace
from core.formatting import counted
from core.model.cards import Card
from core.queries.detail import CardDetail

from ..markup import escape, notice, show, tag
from ..wording import GOLD, card_cause, cause_words
from .choices import Answer, answers_for
from .desk import Removal, my_desk

SNOOZES = {"For an hour": "1h", "For a day": "1d", "For a week": "1w", "For 30 days": "30d"}
_SYMBOLS = {
    "accept": "check", "reject": "close", "keep": "bookmark", "empty": "ink_eraser", "allow": "playlist_add",
    "mute": "notifications_off", "new_normal": "trending_up", "write_off": "block",
}  # fmt: skip


def answer_button(answer: Answer, key: str, on_click: Callable[[], None], shortcut: bool = False) -> None:
    symbol = "delete" if answer.removes else _SYMBOLS.get(answer.remedy or "") or _SYMBOLS[answer.verdict]
    primary = answer.verdict == "accept" and answer.remedy in (None, "fix") and not (answer.load or answer.asks_first)
    with st.container(gap="xxsmall"):
        st.button(
            escape(answer.label),
            key=f"{'remove' if answer.removes else 'answer'}_{key}",
            icon=f":material/{symbol}:",
            type="primary" if primary else "secondary",
            shortcut=answer.shortcut if shortcut else None,
            width="stretch",
            on_click=on_click,
        )
        show(tag("p.muted.small.meaning", answer.meaning))


def card_button(
    workspace: Workspace, answer: Answer, cards: Sequence[Card], shortcut: bool = False, after: Card | None = None
) -> None:
    """Its key holds the cards as they were drawn, so a click on a stale button decides nothing else."""
    seen = abs(hash((*((card.id, card.revision) for card in cards), answer)))
    closes = "" if answer.asks_first or answer.remedy == "fix" else "_closes"
    decide = my_desk().once_past(after, partial(my_desk().answer, workspace, answer, cards))
    answer_button(answer, f"{seen}_on{answer.shortcut}_{closes}", decide, shortcut)


def answer_bar(workspace: Workspace, detail: CardDetail, after: Card | None = None) -> None:
    """With `after` it is sent ahead, hidden until that card is answered. steady.js then stands in for its shortcuts."""
    card, (in_view, more), suffix = detail.card, answers_for(detail), "_ahead" if after else ""
    with st.container(horizontal=True, gap="xsmall", key=f"choices{suffix}"):
        for answer in in_view:
            card_button(workspace, answer, [card], not after, after)
        with st.container(horizontal=True, gap="xsmall", width="content", wrap=False, key=f"others{suffix}"):
            if more:
                with st.popover("More", key=f"more_{card.id}_{card.revision}_{my_desk().confirming is None}"):
                    for answer in more:
                        card_button(workspace, answer, [card], after=after)
            skip_button(card, after=after)


def confirm_removal(workspace: Workspace, removal: Removal) -> None:
    desk, rows = my_desk(), counted(removal.answer.removes, "row")
    most = "up to " * (len(removal.cards) > 1)
    notice(f"Remove {most}{rows}? They will not be in gold. {GOLD} You can undo this from History.", "warn")
    with st.container(horizontal=True, horizontal_alignment="right"):
        st.button("Cancel", on_click=setattr, args=(desk, "confirming", None))
        decide = partial(desk.decide, workspace, removal.answer, removal.cards, **removal.given)
        st.button(
            f"Yes, remove {most}{rows}", "remove_confirmed", type="primary", icon=":material/delete:", on_click=decide
        )


def skip_button(card: Card, label: str = "Skip", after: Card | None = None) -> None:
    skip = my_desk().once_past(after, partial(my_desk().skip, card))
    st.button(label, key=f"skip_{card.id}_onJ__closes", shortcut=None if after else "J", on_click=skip)


def remarks_button(card: Card | None) -> None:
    """Opens the fields for a note and a corrected cause. `card` is None in the list."""
    desk = my_desk()
    opened = {"on_click": setattr, "args": (desk, "remarking", desk.key("note", card))}
    st.button("Note and cause", icon=":material/add_comment:", type="tertiary", **opened)  # type: ignore[arg-type]


def remark_fields(workspace: Workspace, card: Card | None) -> None:
    """They go with whichever answer follows. A select box would forget a typed cause unless Enter was pressed."""
    desk = my_desk()
    if desk.remarking != desk.key("note", card):
        return
    kept: dict[str, Any] = {"persist_state": "page", "autocomplete": "off"}
    with st.container(horizontal=True, key="remarks"):
        st.text_input("Note", key=desk.key("note", card), max_chars=2000, placeholder="Saved with your answer", **kept)
        hint = f"{card_cause(card)}, or your own words" if card else "As each card says"
        st.text_input("The real cause", key=desk.key("cause", card), max_chars=100, placeholder=hint, width=340, **kept)
        show(
            tag("datalist", *(tag("option", value=cause_words(one)) for one in workspace.causes()), id="winnow-causes")
        )


def set_aside_menu(workspace: Workspace, cards: Sequence[Card]) -> None:
    """Assigning and snoozing."""
    desk, first = my_desk(), cards[0]
    key = desk.key("aside", first if len(cards) == 1 else None)
    with st.popover(
        "Assign or snooze", icon=":material/schedule_send:", type="tertiary", key=key, on_change="rerun"
    ) as menu:
        if not menu.open:
            return
        named = [workspace.contract(name).owner for name in {card.dataset for card in cards}]
        owners = [one for one in max(named, key=len) if all(one in some or not some for some in named)]
        show(tag("p.muted.small", "Assign to"))
        with st.container(horizontal=True, gap="xsmall", width=380):
            people = {name.lower(): name for name in (workspace.user.name, *owners)}
            for name in people.values():
                st.button(
                    escape(name), f"{key}_to_{name}", size="small", on_click=desk.assign, args=(workspace, cards, name)
                )
            if any(card.assignee for card in cards):
                st.button("Nobody", f"{key}_nobody", size="small", on_click=desk.assign, args=(workspace, cards, None))
        show(tag("p.muted.small", "Snooze. The rows stay where they are."))
        with st.container(horizontal=True, gap="xsmall", width=380):
            lengths = SNOOZES | ({"Wake now": None} if any(card.snoozed_until for card in cards) else {})
            for label, length in lengths.items():
                st.button(label, f"{key}_{label}", size="small", on_click=desk.snooze, args=(workspace, cards, length))
