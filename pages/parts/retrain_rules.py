"""Proposed changes to written rules, each as a diff to approve."""

from functools import partial

import streamlit as st

from core import Workspace
from core.formatting import counted
from core.learning.proposals import FEWEST_REJECTIONS, Proposal

from .links import link, show_linked
from .markup import empty_state, tag
from .retrain_actions import admin_button

MOST_CARDS = 8


def show_proposals(workspace: Workspace, proposals: list[Proposal]) -> None:
    if not proposals:
        advice = (
            f"When a written rule has been rejected {FEWEST_REJECTIONS} times, a change to its contract is proposed "
            "here. A rule is never relaxed without an admin's approval."
        )
        empty_state("rule", "No rule needs changing", advice)
    for one in proposals:
        with st.container(border=True, key=f"panel_{one.id}"):
            cards = [link("review", f"Card {card}", card=card) for card in one.cards[-MOST_CARDS:]]
            why = tag("span.muted", f"In {one.dataset}, {one.rule} was rejected {one.rejections:,} times.")
            show_linked(tag("h3", one.summary), tag("div.line", why, *cards), key=f"why_{one.id}")
            st.code("\n".join(one.diff.splitlines()[2:]), "diff", wrap_lines=True)
            with st.container(horizontal=True):
                approve, decline = partial(_approve, workspace, one), partial(_decline, workspace, one)
                label = "Approve: change the contract"
                admin_button(workspace, label, f"approve_{one.id}", approve, type="primary", icon=":material/check:")
                admin_button(workspace, "Decline: leave the rule", f"decline_{one.id}", decline)


def _approve(workspace: Workspace, proposal: Proposal) -> str:
    released = counted(workspace.approve(proposal.id).released, "held row")
    return (
        f"The contract of {proposal.dataset} is changed, and {released} moved on. "
        "If your pipeline passes a contract file, make the same change there."
    )


def _decline(workspace: Workspace, proposal: Proposal) -> str:
    workspace.decline(proposal.id)
    return "The rule stays as written."
