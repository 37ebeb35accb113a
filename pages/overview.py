"""What needs me today, and is the data fit to use?"""

import streamlit as st

from core.formatting import counted
from core.queries.quality import DIMENSIONS, RECENT, Quality
from core.queries.queue import CardFilter
from pages.parts.links import choice, link, show_linked
from pages.parts.markup import Html, icon, show, table, tag
from pages.parts.page import datasets_or_welcome, start_page
from pages.parts.scorecard import scorecard
from pages.parts.wording import severity_badge, when

LISTED = 5


def figure(value: object, label: str, tone: str, page: str, **query: object) -> Html:
    return link(page, tag("strong", value), tag("span.muted", label), style=f".panel.figure.{tone}", **query)


def figures(qualities: list[Quality], owner: str | None) -> Html:
    fit, overdue = (sum(getattr(one.status, state) for one in qualities) for state in ("ok", "overdue"))
    low = sum(one.open_cards["low"] for one in qualities)
    alerts = sum(sum(one.open_cards.values()) for one in qualities) - low
    return tag(
        "div.figures",
        figure(
            f"{fit} of {len(qualities)}", "datasets fit to use", "good" if fit == len(qualities) else "warn", "datasets"
        ),
        figure(f"{alerts:,}", f"open alert{'s' * (alerts != 1)}", "warn" if alerts else "good", "review", owner=owner),
        figure(f"{overdue:,}", "overdue for a batch", "warn" if overdue else "good", "datasets"),
        figure(f"{low:,}", f"minor card{'s' * (low != 1)} waiting", "info", "review", severity="low", owner=owner),
    )


def to_do(owner: str | None) -> Html:
    queue = workspace.queue(CardFilter(owner=owner), LISTED)
    lines = [
        link(
            "review",
            severity_badge(card.severity),
            tag("span.clipped", card.title),
            tag("span.muted.small.aside", card.dataset, *(f" · {when(time)}" for time in card.batch_times[-1:])),
            style=".task",
            card=card.id,
            owner=owner,
        )
        for card in queue.cards
    ]
    everything = link("review", f"Review {counted(queue.total, 'card')} ", icon("arrow_forward"), owner=owner)
    clear = tag("p.muted.clear", icon("task_alt"), " No card is waiting for a decision.")
    heading = tag("header", tag("h2", "Needs a decision"), bool(lines) and everything)
    return tag("section.panel.tasks", heading, *(lines or [clear]))


workspace = start_page("Overview")
datasets_or_welcome(workspace)
owners = workspace.owners()
me = workspace.user.name.lower() if workspace.user.role == "owner" else None

with st.container(horizontal=True, vertical_alignment="center"):
    st.title("Overview", anchor=False)
    chosen = None
    if owners:
        chosen = choice(
            "Owner", "owner", list(owners), placeholder="Every owner", label_visibility="collapsed", width=240
        )
    with st.popover("How the score works", icon=":material/function:"):
        rule = f"The score is the plain average of six measures, each averaged over the latest {RECENT} batches."
        caveat = (
            "Data is scored as it arrived, so fixing a row does not raise the score; rejecting or keeping a card does. "
            "A measure that is still learning is left out."
        )
        measures = table(["Measure", "Of each batch"], [(name.capitalize(), how) for name, how in DIMENSIONS.items()])
        show(tag("div.stack", tag("p", rule), measures, tag("p.muted.small", caveat)))

with workspace.reading():
    qualities = [one for one in workspace.quality() if chosen is None or one.status.dataset in owners[chosen]]
    tasks = to_do(chosen or (me if me in owners else None))
qualities.sort(key=lambda one: (one.status.ok, not one.status.blocked, one.score is None, one.score))
show_linked(
    tag("div.stack", tag("div.today", figures(qualities, chosen), tasks), *map(scorecard, qualities)), key="overview"
)
