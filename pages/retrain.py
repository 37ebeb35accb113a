"""What the decisions have taught, and whether Winnow itself is worth listening to."""

import streamlit as st

from pages.parts.links import sections
from pages.parts.page import datasets_or_welcome, start_page
from pages.parts.retrain_actions import show_outcome
from pages.parts.retrain_models import show_models
from pages.parts.retrain_rules import show_proposals
from pages.parts.retrain_teaching import show_teaching
from pages.parts.retrain_watch import show_watch

workspace = start_page("Retrain")
with workspace.reading():
    datasets, proposals = datasets_or_welcome(workspace), workspace.proposals()
with st.container(horizontal=True, vertical_alignment="center"):
    st.title("Retrain", anchor=False)
    changes = f"Rule changes ({len(proposals)})" if proposals else "Rule changes"
    labels = {"models": "Models", "teach": "Teach", "rules": changes, "watch": "Watch the watchdog"}
    section = sections("section", labels, resets=["page"])
with st.container():
    show_outcome()
if section == "models":
    show_models(workspace, datasets)
elif section == "teach":
    show_teaching(workspace, datasets)
elif section == "rules":
    show_proposals(workspace, proposals)
else:
    show_watch(workspace, datasets)
