"""The queue as a list, from which several cards are decided at once."""

from typing import Any

import pandas as pd
import streamlit as st

from core import Workspace
from core.formatting import counted
from core.model.cards import NOT_LEARNED, Card
from core.queries.queue import Queue

from ..links import pager, set_query
from ..markup import grid_look, notice, show, tag
from ..wording import on_cards, period, spoken
from .answers import card_button, remarks_button, set_aside_menu
from .choices import Answer, accept_label

CARDS_ON_A_PAGE = 100


def show_list(workspace: Workspace, queue: Queue, bar: Any) -> None:
    lines = pd.DataFrame(
        {
            "Card": card.id,
            "Severity": [spoken(card.severity)],
            "Problem": card.title,
            "Dataset": card.dataset,
            "Rows": card.anomalous_record_count,
            "Accepting would" if card.status == "open" else "Status": (
                accept_label(card.fixes, card.discards).removeprefix("Accept: ")
                if card.status == "open"
                else card.status
            ),
            "Held": card.held,
            "When": period(card.batch_times),
            "Assigned to": card.assignee,
        }
        for card in queue.cards
    ).dropna(axis="columns", how="all")
    severities = st.column_config.MultiselectColumn(
        options=["Critical", "High", "Low"], color=["red", "orange", "blue"]
    )
    counts = st.column_config.NumberColumn(format="localized")
    picked = st.dataframe(
        lines,
        key=f"list_{abs(hash(tuple((card.id, card.revision) for card in queue.cards)))}",
        **grid_look(len(lines), 430),
        on_select="rerun",
        column_config={"Severity": severities, "Rows": counts, "Held": counts},
    )
    chosen = [queue.cards[place] for place in picked.selection.rows]
    ours = all(workspace.user.owns(workspace.contract(name)) for name in {card.dataset for card in chosen})
    with st.container(horizontal=True, vertical_alignment="center", gap="medium", key="extras"):
        if len(chosen) == 1:
            opened = {"card": chosen[0].id, "view": None, "page": None}
            st.button(
                "Open this card", icon=":material/open_in_full:", type="tertiary", on_click=set_query, kwargs=opened
            )
        if chosen and ours and all(card.status == "open" for card in chosen):
            remarks_button(None)
            set_aside_menu(workspace, chosen)
        elif not chosen:
            show(tag("p.muted", "Tick a card to open it, or several to decide them together."))
        pager(queue.total, CARDS_ON_A_PAGE)
    if not chosen:
        return
    with bar:
        if any(card.status != "open" or card.asks_load or card.severity == "critical" for card in chosen):
            notice("A card that blocks a batch, asks a question or is decided already must be opened on its own.")
        elif not ours:
            notice("You may decide only the cards of datasets that you own.")
        else:
            _answers(workspace, chosen)


def _answers(workspace: Workspace, chosen: list[Card]) -> None:
    fixes, discards = sum(card.fixes for card in chosen), sum(card.discards for card in chosen)
    cards, most = counted(len(chosen), "card"), "up to " * (len(chosen) > 1)  # one row may be on several cards
    meaning = "Held rows with no fix are removed." if discards else f"Real problems, on {cards}."
    answers = [Answer("accept", accept_label(fixes, discards, most=most), meaning, removes=discards)]
    with workspace.reading():
        doubtful = (card.id for card in chosen if card.held and (card.written or card.rule in NOT_LEARNED))
        stuck = [card for card in doubtful if not workspace.card_detail(card, 0).prospects.can_pass]
    if stuck:
        notice(f"The rows of {on_cards(stuck)} cannot pass as they are. Untick that to reject or keep the others.")
    else:
        answers += [
            Answer("reject", f"Reject {cards}", "False alarms. No value changes."),
            Answer("keep", f"Keep {cards}", "Unusual, but real. No value changes."),
        ]
    with st.container(horizontal=True, gap="xsmall", key="choices"):
        if discards and (fixable := [card for card in chosen if card.fixes]):
            meaning = "Rows with no fix stay on their cards."
            card_button(workspace, Answer("accept", accept_label(fixes, 0, most=most), meaning, "fix"), fixable)
        for answer in answers:
            card_button(workspace, answer, chosen)
