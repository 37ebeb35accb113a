"""Teach a dataset in three steps: check some rows, retrain, and look through the stored rows again."""

from functools import partial

import streamlit as st

from core import Workspace
from core.formatting import counted
from core.learning.cell_scores import CellFigures
from core.learning.versions import Version

from .links import choice, link, show_linked
from .markup import Html, badge, notice, show, tag
from .misses import reports, show_outcome
from .retrain_actions import panel, retrain_button
from .retrain_grid import show_grid
from .retrain_versions import show_versions

MOST_CARDS = 8


def show_teaching(workspace: Workspace, datasets: list[str]) -> None:
    dataset = choice("Dataset", "dataset", datasets, default=datasets[0], resets=["page"], width=280)
    job = workspace.retraining()  # first, so that one which has just ended is never shown without its version
    is_owner = workspace.user.owns(workspace.contract(dataset))
    advice = (
        "These rows would teach Winnow most. Type over each wrong value, and skip a row that you cannot judge. "
        "Every other value counts as right, even a shaded one, which Winnow has flagged."
    )
    with panel("1. Check some rows", advice * is_owner):
        if is_owner:
            show_grid(workspace, dataset)
        else:
            notice(f"Only an owner of {dataset} or an admin may check its rows.")
    with workspace.reading():
        counts, versions = workspace.cell_labels(dataset), workspace.cell_models(dataset)
    left, right = st.columns([3, 2])
    with left, panel("2. Retrain", "It learns from this dataset's corrections and decisions, and from no other's."):
        live = next((one for one in versions if one.live), None)
        labels = f"{counted(counts.wrong, 'wrong cell')} and {counts.right:,} right"
        news = f", {counts.new:,} new since the last retrain" * bool(versions and counts.new)
        status = (
            badge(f"Model {live.version} is live", "good")
            if live
            else badge("Not taught yet" if not versions else "No model is live")
        )
        show(
            tag(
                "div.line",
                status,
                tag("span", labels + news if counts.wrong or counts.right else "No cell is labelled."),
            )
        )
        st.space("xxsmall")
        retrain_button(workspace, job, bool(counts.wrong or counts.right or live), dataset if live else None)
        if versions:
            show(_result(versions[0]))
    with right, panel("3. Look again", "New batches use the live model at once. This applies it to the stored rows."):
        _look_again(workspace, dataset, is_owner)
    if versions:
        header = ["Cells", "Wrong ones found", "Right ones flagged"]
        show_versions(workspace, versions, header, job, dataset)


def _result(version: Version[CellFigures]) -> Html:
    figures = version.figures
    tallies = {
        "wrong cells newly found": figures.newly_found,
        "right cells no longer flagged": figures.no_longer_flagged,
    }
    tiles = (
        tag("div.panel.figure", tag("strong", f"{n:,}"), tag("p.muted.small", said), style="padding: 0.6rem 0.9rem")
        for said, n in tallies.items()
    )
    fixes = tag(
        "ul.small", *(tag("li", one) for one in figures.fixes), style="margin: 0; max-height: 14rem; overflow-y: auto"
    )
    advice = "It did no better than the model in use. More checked rows may change that."
    return tag(
        "div.stack",
        tag("p", tag("strong", f"Model {version.version}. "), figures.summary),
        tag("div.figures", *tiles) if version.promoted else tag("p.muted", f"It did not go live. {advice}"),
        bool(figures.fixes) and tag("div", tag("p.small", tag("strong", "Fixes that it has learned")), fixes),
        style="margin-top: 0.5rem",
    )


def _look_again(workspace: Workspace, dataset: str, is_owner: bool) -> None:
    mine, key = reports("rescan", dataset), f"rescanned_{dataset}"
    reason = None if is_owner else "Only an owner or an admin may do this."
    if st.button("Look through the stored rows", icon=":material/manage_search:", help=reason, disabled=not is_owner):
        bar = st.progress(0.0, "Reading the rows")
        mine.make(len(mine.made), partial(_rescan, workspace, dataset, key, bar))
        bar.empty()
    show_outcome(workspace, mine)
    if mine.decision and (cards := st.session_state.get(key)):
        links = [
            tag("p", link("review", f"Card {card.id}: {card.title}", card=card.id))
            for card in map(workspace.card, cards[:MOST_CARDS])
        ]
        more = len(cards) > MOST_CARDS and link("review", f"All {len(cards):,} new cards", dataset=dataset)
        show_linked(tag("div.stack", *links, more), key="new_cards")


def _rescan(
    workspace: Workspace, dataset: str, key: str, bar: st.delta_generator.DeltaGenerator
) -> tuple[int | None, str]:
    def advance(done: int, total: int) -> None:
        bar.progress(done / total, f"Batch {done:,} of {total:,}")

    result = workspace.recheck(dataset, gold=True, progress=advance)
    st.session_state[key] = result.new_cards
    return result.decision, result.summary
