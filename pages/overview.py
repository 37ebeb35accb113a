"""What needs me today, and is the data fit to use?"""

import streamlit as st

from core.formatting import counted
from core.queries.quality import DIMENSIONS, RECENT, Overview
from core.queries.queue import CardFilter
from pages.parts.links import choice, link, page_offset, pager, searched, show_linked
from pages.parts.markup import Html, empty_state, icon, show, table, tag
from pages.parts.page import datasets_or_welcome, start_page
from pages.parts.scorecard import scorecard
from pages.parts.wording import severity_badge, when

CARDS_LISTED, DATASETS_ON_A_PAGE = 5, 12
EVERYONE = "all"


def figure(value: object, label: str, tone: str, page: str, **query: object) -> Html:
    return link(page, tag("strong", value), tag("span.muted", label), style=f".panel.figure.{tone}", **query)


def figures(found: Overview, owner: str | None) -> Html:
    low = found.open_cards["low"]
    alerts, whose = found.open_cards.total() - low, owner or (EVERYONE if me else None)
    fit = "good" if found.fit == found.total else "warn"
    return tag(
        "div.figures",
        figure(f"{found.fit:,} of {found.total:,}", "datasets fit to use", fit, "datasets", search=owner),
        figure(f"{alerts:,}", f"open alert{'s' * (alerts != 1)}", "warn" if alerts else "good", "review", owner=whose),
        figure(
            f"{found.overdue:,}", "overdue for a batch", "warn" if found.overdue else "good", "datasets", search=owner
        ),
        figure(f"{low:,}", f"minor card{'s' * (low != 1)} waiting", "info", "review", severity="low", owner=whose),
    )


def to_do(owner: str | None) -> Html:
    queue, whose = workspace.queue(CardFilter(owner=owner), CARDS_LISTED), owner or (EVERYONE if me else None)
    lines = [
        link(
            "review",
            severity_badge(card.severity),
            tag("span.clipped", card.title),
            tag("span.muted.small.aside", card.dataset, *(f" · {when(time)}" for time in card.batch_times[-1:])),
            style=".task",
            card=card.id,
            owner=whose,
        )
        for card in queue.cards
    ]
    everything = link("review", f"Review {counted(queue.total, 'card')} ", icon("arrow_forward"), owner=whose)
    clear = tag("p.muted.clear", icon("task_alt"), " No card is waiting for a decision.")
    title = "Needs your decision" if owner and owner == me else "Needs a decision"
    return tag("section.panel.tasks", tag("header", tag("h2", title), bool(lines) and everything), *(lines or [clear]))


def explain_score() -> None:
    rule = (
        f"A dataset's score is the average over its latest {RECENT} batches. A batch's score is the average of these "
        "six measures, and a batch that never came scores nothing."
    )
    caveat = (
        "Data is scored as it arrived, so fixing a row does not raise the score; rejecting or keeping a card does. "
        "A measure that is still learning is left out."
    )
    measures = table(["Measure", "Of each batch"], [(name.capitalize(), how) for name, how in DIMENSIONS.items()])
    show(tag("div.stack", tag("p", rule), measures, tag("p.muted.small", caveat)))


workspace = start_page("Overview")
with workspace.reading():
    datasets, owners = datasets_or_welcome(workspace), workspace.owners()
me = workspace.user.name.lower() if workspace.user.role == "owner" else None

with st.container(horizontal=True, vertical_alignment="center"):
    st.title("Overview", anchor=False)
    is_long = len(datasets) > DATASETS_ON_A_PAGE or "search" in st.query_params
    text = searched("Dataset or owner", label_visibility="collapsed", width=220) if is_long else ""
    chosen = EVERYONE
    if owners:
        names = {EVERYONE: "Every owner"} | {name: "Mine" if name == me else name for name in sorted(owners)}
        usual = me if me in owners else EVERYONE
        chosen = choice(
            "Owner", "owner", list(names), names.__getitem__, usual, ["page"], label_visibility="collapsed", width=220
        )
    with st.popover("How the score works", icon=":material/function:"):
        explain_score()

owner, offset = None if chosen == EVERYONE else chosen, page_offset(DATASETS_ON_A_PAGE)
with workspace.reading():
    found = workspace.overview(text, owner, DATASETS_ON_A_PAGE, offset)
    today = not (text.strip() or offset) and tag("div.today", figures(found, owner), to_do(owner))
show_linked(tag("div.stack", today, *map(scorecard, found.shown)), key="overview")
if not found.total:
    empty_state("search_off", "No dataset matches", "Search looks in the names of datasets and of their owners.")
pager(found.total, DATASETS_ON_A_PAGE)
