"""One card at a time."""

from contextlib import suppress
from functools import partial
from typing import Any
from urllib.parse import urlencode

import streamlit as st

from core import WinnowError, Workspace
from core.formatting import counted
from core.model.cards import Card, Decision
from core.model.metric_keys import failures_key
from core.queries.detail import CardDetail

from ..links import go, set_query, show_linked
from ..markup import Html, notice, show, table, tag
from ..wording import spoken, when
from .answers import answer_bar, card_button, remarks_button, set_aside_menu, skip_button
from .card import explanation, heading
from .choices import WRITE_OFF
from .desk import my_desk
from .editing import can_edit
from .evidence import Evidence, find_evidence
from .tables import card_table

RECORDS_SHOWN = 4


def read_card(workspace: Workspace, card: int) -> tuple[CardDetail, Evidence | None]:
    """The card in hand and the one after it are kept, so that each is read in full only once."""
    desk = my_desk()
    seen, evidence = desk.read.pop(card, (None, None))
    detail = workspace.card_detail(card, RECORDS_SHOWN, seen=seen)
    if not (seen and seen.card.revision == detail.card.revision and detail.may_decide):
        evidence = find_evidence(workspace, detail)
    desk.read = dict([*desk.read.items(), (card, (detail, evidence))][-3:])
    return detail, evidence


def _body(detail: CardDetail, evidence: Evidence | None, decided: Decision | None = None) -> Html:
    words = tag("div", heading(detail.card, decided), explanation(detail))
    picture = evidence and tag("div.evidence", tag("p.muted.small.caption", evidence.caption), evidence.drawing)
    return tag("div.card", words, picture, card_table(detail))


def show_card(workspace: Workspace, detail: CardDetail, evidence: Evidence | None, decided: Decision | None) -> None:
    with st.container(border=True, key="card"):
        show_linked(_body(detail, evidence, decided), key="card_body")
        _extras(workspace, detail)


def send_ahead(workspace: Workspace, current: Card, following: int, bar: Any) -> None:
    """Leaves the next card and its buttons with the browser, to show while the answer to this one is being stored."""
    with suppress(WinnowError), workspace.reading():
        detail, evidence = read_card(workspace, following)
        show_linked(tag("div.upcoming", tag("template", _body(detail, evidence)), data_after=current.id), key="next")
        if detail.card.status == "open" and detail.may_decide:
            with bar:
                answer_bar(workspace, detail, after=current)


def show_answers(workspace: Workspace, detail: CardDetail, decided: Decision | None) -> None:
    card = detail.card
    if card.status == "open" and detail.may_decide:
        answer_bar(workspace, detail)
        return
    with st.container(horizontal=True, vertical_alignment="center"):
        if card.status == "open":
            notice(f"Only an owner of {card.dataset}, or an admin, may decide this card.")
        elif decided is None or card.status == "closed":
            notice("This card closed by itself, because it no longer applies.")
        else:
            moment = decided.decided_at
            said = [
                f"{decided.action} by {decided.who}, {when(moment)} {moment:%Z}.",
                decided.note and f"Note: {decided.note}",
            ]
            waiting = "The dataset is unfit to use until the missing rows come." * detail.awaits_rows
            notice(" ".join(filter(None, [waiting, *said])), "warn" if waiting else "good")
            if detail.may_decide and detail.awaits_rows:
                with st.container(width=280):
                    card_button(workspace, WRITE_OFF, [card])
            if detail.may_decide:
                label = "Reopen" if decided.verdict in ("accept", "reject", "keep") else "Undo"
                undo = partial(my_desk().undo, workspace, [decided])
                st.button(label, f"reopen_{decided.id}", icon=":material/undo:", on_click=undo)
        skip_button(card, "Next card")


def _extras(workspace: Workspace, detail: CardDetail) -> None:
    card = detail.card
    with st.container(horizontal=True, gap="medium", vertical_alignment="center", key="extras"):
        deciding = card.status == "open" and detail.may_decide
        if deciding:
            remarks_button(card)
        if deciding and can_edit(detail) and not card.asks_load:
            label = "Edit the fix" if card.fixes else "Type a fix"
            st.button(label, icon=":material/edit:", type="tertiary", on_click=set_query, kwargs={"view": "fix"})
        if detail.records:
            label = "Single rows" if deciding else "All rows"
            st.button(label, icon=":material/table_rows:", type="tertiary", on_click=set_query, kwargs={"view": "rows"})
        if deciding:
            set_aside_menu(workspace, [card])
        if card.rule not in ("source_failed", "publish_failed") and st.button(
            "Trend", icon=":material/monitoring:", type="tertiary"
        ):
            metric = card.evidence.get("metric") or failures_key(card.rule, card.columns)
            column = next(iter(card.columns), None)
            view = "batch" if card.tier == 2 and detail.has_rows else None  # an outlier is seen among its peers
            go("trends", dataset=card.dataset, metric=metric, batch=detail.batch, column=column, view=view)
        settings = {"icon": ":material/account_tree:", "key": f"impact_{card.id}"}
        with st.popover("What it affects", type="tertiary", on_change="rerun", **settings) as affected:  # type: ignore[arg-type]
            if affected.open:
                _impact(workspace, card.id)
        with st.popover("Link", icon=":material/link:", type="tertiary"):
            demo = {"demo": 1} if "demo" in st.query_params else {}
            st.code(f"{st.context.url}?{urlencode({'card': card.id} | demo)}", language=None)


def _impact(workspace: Workspace, card: int) -> None:
    with st.spinner("Asking the catalogues"):
        impact = workspace.impact(card)
    fed = [
        (one.name, spoken(one.kind), counted(one.steps, "step"), spoken(one.known_from)) for one in impact.downstream
    ]
    rights = [(one.who, spoken(one.effect), one.detail, one.policy) for one in impact.access or ()]
    parts = [
        table(["Downstream", "Kind", "Distance", "Known from"], fed)
        if fed
        else tag("p", "Nothing is known to read this dataset."),
        bool(rights) and table(["Who", "Access", "Detail", "Policy"], rights),
        impact.access == [] and tag("p", "No policy gives anyone access."),
        *(tag("p.muted.small", note) for note in impact.notes),
    ]
    show(tag("div.stack", *parts))
