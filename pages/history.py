"""Who decided what, and when. Any decision can be undone from here."""

from contextlib import suppress
from datetime import UTC, tzinfo
from functools import partial
from typing import Any
from zoneinfo import ZoneInfo

import streamlit as st

from core import WinnowError
from core.formatting import counted, listed
from core.model.cards import Decision, summarise
from core.queries.log import Entry
from pages.parts.downloads import download_menu
from pages.parts.links import choice, link, number_in_url, page_offset, pager, set_query, show_linked
from pages.parts.markup import Html, Tone, badge, empty_state, notice, table, tag
from pages.parts.page import datasets_or_welcome, start_page
from pages.parts.review.outcome import outcome_notice, rows_link
from pages.parts.review.tables import replacement
from pages.parts.wording import VERDICTS, cause_words, period, when, without_commands

DECISIONS_ON_A_PAGE = 50
TONES: dict[str, Tone] = {"accept": "good", "correct": "good", "reject": "warn", "report": "bad", "keep": "info"}


def readers_zone() -> tzinfo:
    with suppress(KeyError, ValueError, OSError):
        return ZoneInfo(st.context.timezone or "UTC")
    return UTC


def subject(entry: Entry) -> Html:
    """The card, and the batches and rows that the decision was about."""
    decision = entry.decision
    if decision.verdict in ("recheck", "rescan"):
        title = decision.note or "Rows were checked again"
    else:
        title = entry.title or ("An earlier decision" if decision.verdict == "undo" else "Rows were confirmed as right")
    place = [decision.dataset, decision.card and f"Card {decision.card}"]
    if entry.batches:
        times = period(list(entry.batches.values()))
        place.append(f"Batch {next(iter(entry.batches))}, {times}" if len(entry.batches) == 1 else times)
    if entry.row_count > len(entry.rows):
        place.append(counted(entry.row_count, "row"))
    elif entry.rows:
        place.append(f"Row{'s' * (len(entry.rows) > 1)} {listed([str(row) for _, row in entry.rows])}")
    remarks = [decision.cause and f"Cause: {cause_words(decision.cause)}", decision.note != title and decision.note]
    return tag(
        "td.struck" if decision.undone else "td",
        link("review", title, card=decision.card) if entry.card_exists else title,
        tag("p.muted.small", " · ".join(map(str, filter(None, place)))),
        any(remarks) and tag("p.small", " · ".join(map(str, filter(None, remarks)))),
    )


def effect(entry: Entry) -> Html:
    decision = entry.decision
    said = decision.summary.removeprefix(decision.action).lstrip(":. ")
    typed = decision.remedy != "empty" and tag("span.muted", " typed")
    if entry.changes and not (decision.fixed or decision.undone):
        said += " The fix is stored, but newer rows have taken their place in gold."
    changes = [
        tag("span.blamed", f"{one.column} ", replacement(one.old, one.new), one.typed and typed)
        for one in entry.changes
    ]
    unlisted = sum(one.rows for one in entry.changes) < decision.fixed and tag("span.muted", "among others")
    return tag(
        "td.struck" if decision.undone else "td",
        tag("p", said, " ", rows_link(decision)),
        bool(changes) and tag("div.changes", *changes, unlisted),
    )


def line(entry: Entry, zone: tzinfo, may_undo: bool) -> list[object]:
    decision = entry.decision
    here: dict[str, Any] = {name: st.query_params.get(name) for name in ("dataset", "who", "verdict", "page")}
    undo = may_undo and decision.can_be_undone and link("history", "Undo", undo=decision.id, **here)
    return [
        tag("td", when(decision.decided_at.astimezone(zone)), tag("p.muted.small", decision.who)),
        tag(
            "td.tight",
            badge(decision.action, "info" if decision.remedy == "new_normal" else TONES.get(decision.verdict, "plain")),
        ),
        subject(entry),
        effect(entry),
        tag("td.tight", tag("span.muted.small", "Undone") if decision.undone else undo),
    ]


def undo(decisions: list[int]) -> None:
    if st.query_params.get("undo") is None:
        return  # the second half of a double click
    try:
        made = workspace.undo_decisions(decisions)
        st.session_state["undone"] = summarise(f"{counted(len(made), 'decision')} undone", made), "good", made
    except WinnowError as error:
        st.session_state["undone"] = without_commands(error), "bad", []
    set_query(undo=None)


def ask_to_undo(entry: Entry) -> None:
    decision: Decision = entry.decision
    what = f"card {decision.card}" if decision.card else decision.dataset
    notice(f"Undo the decision of {decision.who} on {what}? ({decision.summary})", "warn")
    with st.container(horizontal=True, horizontal_alignment="right"):
        st.button("Cancel", on_click=set_query, kwargs={"undo": None})
        if len(entry.together) > 1:
            st.button(f"Undo all {len(entry.together)} that were made together", on_click=undo, args=(entry.together,))
        st.button("Undo this decision", f"undo_{decision.id}", type="primary", on_click=undo, args=([decision.id],))


workspace = start_page("History")
with workspace.reading():
    datasets = datasets_or_welcome(workspace)
    with st.container(horizontal=True, vertical_alignment="center", key="log_filters"):
        st.title("History", anchor=False)
        compact = partial(choice, resets=["page", "undo"], label_visibility="collapsed", width=200)
        dataset = compact("Dataset", "dataset", datasets, placeholder="Every dataset")
        who = compact("Person", "who", workspace.reviewers(), placeholder="Everyone")
        verdict = compact("Decision", "verdict", list(VERDICTS), VERDICTS.__getitem__, placeholder="Every decision")
        log = workspace.log(dataset, who, verdict, DECISIONS_ON_A_PAGE, page_offset(DECISIONS_ON_A_PAGE))
        if log.total:
            write = partial(workspace.export_log, dataset=dataset, who=who, verdict=verdict)
            download_menu(f"Download {counted(log.total, 'decision')}", "decisions", write, log.total)
    ours = {
        name for name in {one.decision.dataset for one in log.entries} if workspace.user.owns(workspace.contract(name))
    }

if log.total:
    zone = readers_zone()
    lines = (line(one, zone, one.decision.dataset in ours) for one in log.entries)
    show_linked(
        tag("div.listing.log", table([f"When ({zone})", "Decision", "Card", "What happened", ""], lines)), key="log"
    )
elif dataset or who or verdict:
    empty_state("filter_list_off", "No decision matches", "Clear a filter to see more.")
else:
    empty_state(
        "history", "No decisions yet", "Every answer on the review page is kept here, with who gave it and why."
    )
pager(log.total, DECISIONS_ON_A_PAGE)
asked = next((one for one in log.entries if one.decision.id == number_in_url("undo")), None)
if asked and asked.decision.can_be_undone and asked.decision.dataset in ours:
    with st.bottom.container(gap="xsmall"):
        ask_to_undo(asked)
elif outcome := st.session_state.pop("undone", None):
    with st.bottom:
        show_linked(outcome_notice(*outcome), key="outcome")
