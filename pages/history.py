"""Who decided what, and when."""

from functools import partial

import streamlit as st

from core.formatting import counted
from core.model.cards import Decision
from pages.parts.downloads import download_menu
from pages.parts.links import choice, link, page_offset, pager, show_linked
from pages.parts.markup import Tone, badge, empty_state, table, tag
from pages.parts.page import datasets_or_welcome, start_page
from pages.parts.wording import VERDICTS, spoken, when

DECISIONS_ON_A_PAGE = 50
TONES: dict[str, Tone] = {"accept": "good", "reject": "warn", "keep": "info"}


def line(decision: Decision, title: str | None) -> list[object]:
    card = link("review", title, card=decision.card) if decision.card else "Held rows were checked again"
    counts = {"fixed": decision.fixed, "removed": decision.discarded, "let through": decision.released}
    effect = ", ".join(f"{count:,} {word}" for word, count in counts.items() if count)
    remarks = [decision.cause and f"Cause: {spoken(decision.cause)}", decision.note]
    return [
        tag("td.muted", when(decision.decided_at)),
        decision.who,
        tag(
            "td.tight",
            badge(VERDICTS[decision.verdict], TONES.get(decision.verdict, "plain")),
            decision.undone and tag("span.muted.small", " undone"),
        ),
        tag("td.struck" if decision.undone else "td", card, tag("p.muted.small", " · ".join(filter(None, remarks)))),
        tag("td.tight", decision.dataset),
        tag("td.tight", effect),
    ]


workspace = start_page("History")
with workspace.reading():
    datasets = datasets_or_welcome(workspace)
    with st.container(horizontal=True, vertical_alignment="center"):
        st.title("History", anchor=False)
        compact = partial(choice, resets=["page"], label_visibility="collapsed", width=200)
        dataset = compact("Dataset", "dataset", datasets, placeholder="Every dataset")
        who = compact("Person", "who", workspace.reviewers(), placeholder="Everyone")
        verdict = compact("Decision", "verdict", list(VERDICTS), VERDICTS.__getitem__, placeholder="Every decision")
        log = workspace.log(dataset, who, verdict, DECISIONS_ON_A_PAGE, page_offset(DECISIONS_ON_A_PAGE))
        if log.total:
            write = partial(workspace.export_log, dataset=dataset, who=who, verdict=verdict)
            download_menu(f"Download {counted(log.total, 'decision')}", "decisions", write, log.total)

if log.total:
    lines = (line(one.decision, one.title) for one in log.entries)
    show_linked(tag("div.listing", table(["When", "Who", "Decision", "Card", "Dataset", "Rows"], lines)), key="log")
elif dataset or who or verdict:
    empty_state("filter_list_off", "No decision matches", "Clear a filter to see more.")
else:
    empty_state(
        "history", "No decisions yet", "Every answer on the review page is kept here, with who gave it and why."
    )
pager(log.total, DECISIONS_ON_A_PAGE)
