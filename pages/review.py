"""Deciding cards: one at a time, row by row, or many at once."""

from functools import partial
from typing import Any

import streamlit as st

from core import WinnowError
from core.formatting import counted
from core.queries.queue import CardFilter, Queue
from pages.parts.links import choice, number_in_url, page_offset, set_query, show_linked
from pages.parts.markup import ASSETS, empty_state, run_script, show, tag
from pages.parts.page import datasets_or_welcome, start_page
from pages.parts.review.answers import confirm_removal, remark_fields
from pages.parts.review.bulk import CARDS_ON_A_PAGE, show_list
from pages.parts.review.desk import my_desk
from pages.parts.review.editing import can_edit, show_editor
from pages.parts.review.outcome import outcome_notice
from pages.parts.review.rows import ROWS_ON_A_PAGE, show_rows
from pages.parts.review.single import read_card, send_ahead, show_answers, show_card
from pages.parts.wording import SEVERITIES, TIERS, TYPES, spoken, without_commands

FILTERS = ("severity", "tier", "type", "status")
STATUSES = ("open", "snoozed", "accepted", "rejected", "kept", "all")
EVERYONE = "all"


def filters(datasets: list[str], owners: dict[str, list[str]]) -> CardFilter:
    """An owner starts with their own queue, unless a link has brought them to another's dataset."""
    moves_on: dict[str, Any] = {"resets": ("card", "page"), "placeholder": "Any"}
    bare: dict[str, Any] = moves_on | {"placeholder": "Every dataset", "label_visibility": "collapsed"}
    dataset, me = choice("Dataset", "dataset", datasets, width=220, **bare), workspace.user.name.lower()
    owner = EVERYONE
    if people := sorted({*owners, *map(str.lower, workspace.assignees())}):
        mine = workspace.user.role == "owner" and dataset in (None, *owners.get(me, ()))
        names = {EVERYONE: "Everyone's cards", me: "My cards"}
        options = [EVERYONE, *sorted(people, key=lambda name: name != me)]
        owner = choice(
            "Whose", "owner", options, lambda one: names.get(one, one), me if mine else EVERYONE, width=190, **bare
        )
    active = sum(name in st.query_params for name in FILTERS)
    with st.popover(f"Filters ({active})" if active else "Filters", icon=":material/filter_list:", key="filters"):
        severity = choice("Severity", "severity", list(SEVERITIES), spoken, width=300, **moves_on)
        tier = choice("Found by", "tier", list(TIERS), TIERS.__getitem__, **moves_on)
        kind = choice("About", "type", list(TYPES), TYPES.__getitem__, **moves_on)
        status = choice("Status", "status", STATUSES, spoken, "open", **moves_on)
    return CardFilter(
        dataset, None if owner == EVERYONE else owner, severity, tier, kind, None if status == "all" else status
    )


def last_word() -> None:
    """What the last answer did, and the way to take it back."""
    if not (desk.message or desk.undoable):
        return
    with st.container(horizontal=True, vertical_alignment="center", wrap=False, key="last"):
        if desk.message:
            show_linked(outcome_notice(*desk.message, desk.made), key="outcome")
        if desk.undoable and not desk.confirming:
            made = desk.undoable[-1]
            label = f"Undo card {made[0].card}" if len(made) == 1 else f"Undo {len(made)} cards"
            shortcut = None if view else "U"
            undo = partial(desk.undo, workspace, made)
            st.button(
                label, f"undo_{made[0].id}", icon=":material/undo:", shortcut=shortcut, size="small", on_click=undo
            )


def back_to_card() -> None:
    back = {"view": None, "page": None}
    st.button("Back to the card", icon=":material/arrow_back:", type="tertiary", on_click=set_query, kwargs=back)


def nothing_left(wanted: CardFilter, queue: Queue) -> None:
    if wanted == CardFilter(wanted.dataset, wanted.owner):
        whose = " in this queue" if wanted.owner else f" of {wanted.dataset}" if wanted.dataset else ""
        done = f"Every card{whose} is decided{' or snoozed' * bool(queue.snoozed)}."
        empty_state("task_alt", "Nothing to review", f"{done} New ones appear here as batches arrive.")
    else:
        empty_state("filter_list_off", "No card matches", "Nothing is waiting under these filters.")
    with st.container(horizontal=True, horizontal_alignment="center"):
        if queue.snoozed and wanted.status == "open":
            st.button("Show the snoozed", on_click=set_query, kwargs={"status": "snoozed"})
        if wanted != CardFilter():
            cleared = dict.fromkeys(("dataset", *FILTERS)) | {"owner": EVERYONE if wanted.owner else None}
            st.button("Show every card", on_click=set_query, kwargs=cleared)


workspace, desk, view = start_page("Review"), my_desk(), st.query_params.get("view")
run_script((ASSETS / "steady.js").read_text(encoding="utf-8"))
with workspace.reading():
    datasets, owners = datasets_or_welcome(workspace), workspace.owners()
    with st.container(horizontal=True, vertical_alignment="center", key="toolbar"):
        title, wanted = st.empty(), filters(datasets, owners)
        label, symbol, other = ("One by one", "crop_landscape", None) if view == "list" else ("List", "list", "list")
        st.button(
            label, icon=f":material/{symbol}:", on_click=set_query, kwargs={"view": other, "card": None, "page": None}
        )
    if view == "list":
        queue = workspace.queue(wanted, CARDS_ON_A_PAGE, page_offset(CARDS_ON_A_PAGE))
    else:
        queue = workspace.queue(wanted, 2, last=desk.skipped)
    detail = evidence = decided = None
    if view != "list" and (card := number_in_url("card") or next((one.id for one in queue.cards), None)):
        try:
            detail, evidence = read_card(workspace, card)
        except WinnowError as error:
            if card in [one.id for one in queue.cards]:
                raise
            desk.refuse(without_commands(error))
            set_query(card=None, view=None)
            st.rerun()
        editing = view == "fix" and detail.card.status == "open" and detail.may_decide and can_edit(detail)
        view = view if editing or (view == "rows" and detail.has_rows) else None
        if view == "rows":
            detail = workspace.card_detail(card, ROWS_ON_A_PAGE, page_offset(ROWS_ON_A_PAGE))
        if detail.card.status != "open":
            decided = next((one for one in workspace.decisions(card=card) if one.can_be_undone), None)

with title:
    waiting = counted(queue.total, "open card" if wanted.status == "open" else "card")
    snoozed = f", {queue.snoozed:,} snoozed" if queue.snoozed and wanted.status == "open" else ""
    show(tag("div.title", tag("h1", "Review"), tag("span.muted", waiting + snoozed)))
shown = [detail.card.id] if detail else [card.id for card in queue.cards]
if desk.confirming and desk.confirming.cards[0].id not in shown:
    desk.confirming = None
with st.bottom.container(key="answers", gap="xsmall"):
    # Each part keeps its place, so that a message which comes or goes does not redraw the button being clicked.
    told, noted = st.container(), st.container()
    bar, next_bar = (st.container(gap="xsmall", key=key) for key in ("bar", "next_bar"))
    asking = st.container(gap="xsmall")
with told:
    last_word()
with noted:
    remark_fields(workspace, detail.card if detail else None)
if desk.confirming:
    with asking, st.container(gap="xsmall", key="confirming"):
        confirm_removal(workspace, desk.confirming)
if detail:
    set_query(card=detail.card.id)
if detail and view == "rows":
    show_rows(workspace, detail, bar, back_to_card)
elif detail and view == "fix":
    show_editor(workspace, detail, bar, back_to_card)
elif detail:
    with workspace.reading():
        show_card(workspace, detail, evidence, decided)
    if not desk.confirming:
        with bar:
            show_answers(workspace, detail, decided)
    if following := next((one.id for one in queue.cards if one.id != detail.card.id), None):
        send_ahead(workspace, detail.card, following, next_bar)
elif queue.total:
    show_list(workspace, queue, bar)
else:
    nothing_left(wanted, queue)
if desk.message and desk.message[1] in ("warn", "bad"):
    desk.message = None  # a refusal is about the card in hand, and must not follow to the next
