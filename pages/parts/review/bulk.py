"""The queue as a list, from which several cards are decided at once."""

from typing import Any

import pandas as pd
import streamlit as st

from core import Workspace
from core.formatting import counted
from core.queries.queue import Queue

from ..links import pager, set_query
from ..markup import grid_look, notice, show, tag
from ..wording import period, spoken
from .answers import Answer, accept_label, answer_button, remarks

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
            "When": period(card.batch_times),
        }
        for card in queue.cards
    )
    severities = st.column_config.MultiselectColumn(
        options=["Critical", "High", "Low"], color=["red", "orange", "blue"]
    )
    picked = st.dataframe(
        lines,
        key=f"list_{abs(hash(tuple((card.id, card.revision) for card in queue.cards)))}",
        **grid_look(len(lines), 430),
        on_select="rerun",
        column_config={"Severity": severities, "Rows": st.column_config.NumberColumn(format="localized")},
    )
    chosen = [queue.cards[place] for place in picked.selection.rows]
    with st.container(horizontal=True, vertical_alignment="center", gap="medium"):
        if len(chosen) == 1:
            opened = {"card": chosen[0].id, "view": None, "page": None}
            st.button(
                "Open this card", icon=":material/open_in_full:", type="tertiary", on_click=set_query, kwargs=opened
            )
        if chosen:
            remarks(workspace, chosen)
        else:
            show(tag("p.muted", "Tick a card to open it, or several to decide them together."))
        pager(queue.total, CARDS_ON_A_PAGE)
    if not chosen:
        return
    with bar:
        if any(card.status != "open" or card.asks_load or card.severity == "critical" for card in chosen):
            notice("A card that blocks a batch, asks a question or is decided already must be opened on its own.")
        elif not all(workspace.user.owns(workspace.contract(name)) for name in {card.dataset for card in chosen}):
            notice("You may decide only the cards of datasets that you own.")
        else:
            fixes, discards = sum(card.fixes for card in chosen), sum(card.discards for card in chosen)
            cards = counted(len(chosen), "card")
            answers = [
                Answer("accept", accept_label(fixes, discards), f"Real problems, on {cards}.", removes=bool(discards)),
                Answer("reject", f"Reject {cards}", "False alarms. Their rows pass unchanged."),
                Answer("keep", f"Keep {cards}", "Unusual, but real. Their rows pass unchanged."),
            ]
            for place, answer in zip(st.columns(3), answers, strict=True):
                with place:
                    answer_button(workspace, answer, chosen)
