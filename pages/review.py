"""Deciding cards: one at a time, row by row, or many at once."""

from typing import Any

import streamlit as st

from core import WinnowError
from core.formatting import counted
from core.queries.queue import CardFilter
from pages.parts.links import choice, number_in_url, page_offset, set_query
from pages.parts.markup import ASSETS, empty_state, notice, run_script, show, tag
from pages.parts.page import datasets_or_welcome, start_page
from pages.parts.review.bulk import CARDS_ON_A_PAGE, show_list
from pages.parts.review.desk import my_desk
from pages.parts.review.evidence import find_evidence
from pages.parts.review.rows import ROWS_ON_A_PAGE, show_rows
from pages.parts.review.single import show_answers, show_card
from pages.parts.wording import SEVERITIES, TIERS, TYPES, spoken

RECORDS_SHOWN = 4
FILTERS = ("owner", "severity", "tier", "type", "status")


def filters(datasets: list[str], owners: list[str]) -> CardFilter:
    moves_on: dict[str, Any] = {"resets": ("card", "page"), "placeholder": "Any"}
    everything: dict[str, Any] = moves_on | {"placeholder": "Every dataset"}
    dataset = choice("Dataset", "dataset", datasets, label_visibility="collapsed", width=220, **everything)
    active = sum(name in st.query_params for name in FILTERS)
    with st.popover(f"Filters ({active})" if active else "Filters", icon=":material/filter_list:", key="filters"):
        owner = choice("Owner", "owner", owners, width=300, **moves_on)
        severity = choice("Severity", "severity", list(SEVERITIES), spoken, **moves_on)
        tier = choice("Tier", "tier", list(TIERS), lambda tier: f"{tier}: {TIERS[tier]}", **moves_on)
        kind = choice("Type", "type", list(TYPES), TYPES.__getitem__, **moves_on)
        status = choice("Status", "status", ["open", "accepted", "rejected", "kept", "all"], spoken, "open", **moves_on)
    return CardFilter(dataset, owner, severity, tier, kind, None if status == "all" else status)


def last_word() -> None:
    """What the last answer did, and the way to take it back."""
    if not (desk.message or desk.undoable):
        return
    with st.container(horizontal=True, vertical_alignment="center", wrap=False, key="last"):
        if desk.message:
            notice(*desk.message)
            if desk.message[1] != "good":
                desk.message = None  # a refusal is about the card in hand, and must not follow to the next
        if desk.undoable:
            made = desk.undoable[-1]
            label = f"Undo card {made[0].card}" if len(made) == 1 else f"Undo {len(made)} cards"
            shortcut = None if view else "U"  # in a grid, a letter starts an edit
            st.button(
                label,
                f"undo_{made[0].id}",
                icon=":material/undo:",
                shortcut=shortcut,
                size="small",
                on_click=desk.undo,
                args=(workspace, made),
            )


def nothing_left(wanted: CardFilter) -> None:
    if wanted == CardFilter():
        empty_state("task_alt", "Nothing to review", "Every card is decided. New ones appear here as batches arrive.")
        return
    if wanted == CardFilter(wanted.dataset):
        empty_state("task_alt", "Nothing to review", f"Every card of {wanted.dataset} is decided.")
    else:
        empty_state("filter_list_off", "No card matches", "Nothing is waiting under these filters.")
    cleared = dict.fromkeys(("dataset", *FILTERS))
    st.container(horizontal_alignment="center").button("Clear the filters", on_click=set_query, kwargs=cleared)


workspace, desk, view = start_page("Review"), my_desk(), st.query_params.get("view")
run_script((ASSETS / "steady.js").read_text(encoding="utf-8"))
with workspace.reading():
    datasets, owners = datasets_or_welcome(workspace), workspace.owners()
    with st.container(horizontal=True, vertical_alignment="center", key="toolbar"):
        title, wanted = st.empty(), filters(datasets, list(owners))
        label, symbol, other = ("One by one", "crop_landscape", None) if view == "list" else ("List", "list", "list")
        st.button(
            label, icon=f":material/{symbol}:", on_click=set_query, kwargs={"view": other, "card": None, "page": None}
        )
    if view == "list":
        queue = workspace.queue(wanted, CARDS_ON_A_PAGE, page_offset(CARDS_ON_A_PAGE))
    else:
        queue = workspace.queue(wanted, last=desk.skipped)
    detail = evidence = decided = None
    if view != "list" and (card := number_in_url("card") or next((one.id for one in queue.cards), None)):
        size = (ROWS_ON_A_PAGE, page_offset(ROWS_ON_A_PAGE)) if view == "rows" else (RECORDS_SHOWN, 0)
        try:
            detail = workspace.card_detail(card, *size)
        except WinnowError as error:
            if card in [one.id for one in queue.cards]:
                raise
            desk.message = str(error).partition(" `")[0], "warn"  # without its advice for the command line
            set_query(card=None, view=None)
            st.rerun()
        evidence = None if view else find_evidence(workspace, detail)
        if detail.card.status != "open":
            standing = (one for one in workspace.decisions(card=card) if not one.undone and one.verdict != "undo")
            decided = next(standing, None)

with title:
    waiting = counted(queue.total, "open card" if wanted.status == "open" else "card")
    show(tag("div.title", tag("h1", "Review"), tag("span.muted", waiting)))
bar = st.bottom.container(key="answers", gap="xsmall")
with bar:
    last_word()
if detail:
    set_query(card=detail.card.id)
if detail and view == "rows" and detail.has_rows:
    show_rows(workspace, detail, bar)
elif detail:
    show_card(workspace, detail, evidence)
    with bar:
        show_answers(workspace, detail, decided)
elif queue.total:
    show_list(workspace, queue, bar)
else:
    nothing_left(wanted)
