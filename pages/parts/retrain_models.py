"""The models of cards, what there is to train them on, and what else decisions have changed."""

import streamlit as st

from core import Workspace
from core.formatting import counted
from core.learning.cell_scores import CellFigures
from core.learning.job import JobState
from core.learning.retraining import LabelCounts
from core.learning.scores import Figures
from core.learning.versions import Version

from .links import link, number_in_url, show_linked
from .markup import Tone, badge, notice, show, tag
from .retrain_actions import is_running, panel, retrain_button
from .retrain_figures import show_comparison
from .retrain_replay import show_replays
from .retrain_versions import show_versions
from .wording import VERDICTS, cause_words

MOST_CAUSES, MOST_DATASETS = 14, 6
_TONES: dict[str, Tone] = {"accept": "good", "reject": "warn", "keep": "info"}


def show_models(workspace: Workspace, datasets: list[str]) -> None:
    # The job is read first, so that one which has just ended is never shown without its version.
    job = workspace.retraining()
    with workspace.reading():
        labels, versions, of_cells = workspace.labels(), workspace.models(), workspace.cell_models()
    left, right = st.columns(2)
    with left, panel("Train on the decisions"):
        _training(workspace, labels, versions, job)
    with right, panel("What there is to learn from"):
        _labels(labels, bool(versions))
    left, right = st.columns(2)
    with (
        left,
        panel("Wrong cells", "Each dataset can learn its own errors and their fixes from 20 rows that you check."),
    ):
        _datasets(datasets, of_cells)
    if versions:
        show_comparison(next((one for one in versions if one.version == number_in_url("model")), versions[0]))
        show_versions(workspace, versions, ["Cards", "Spared", "Missed", "Causes right"], job)
    with right:  # the slowest part is drawn last
        show_replays(workspace)


def _training(
    workspace: Workspace, labels: LabelCounts, versions: list[Version[Figures]], job: JobState | None
) -> None:
    live = next((one for one in versions if one.live), None)
    in_charge = f"Model {live.version} is live" if live else "No model is live"
    purpose = (
        "A model ranks the queue, lowers likely false alarms and names causes in your own words. It goes live only if "
        "it does better on decisions that it has not seen. It never hides a card or overrules a written rule."
    )
    show(tag("div.stack", tag("div.line", badge(in_charge, "good" if live else "plain")), tag("p.muted", purpose)))
    st.space("xxsmall")
    retrain_button(workspace, job, not labels.needed or workspace.can_retrain())
    if job and job.status == "done":
        notice(job.message)
    if labels.needed and not is_running(job):
        notice(labels.shortfall)
        show_linked(link("review", "Review some cards"), key="to_review")


def _datasets(datasets: list[str], versions: list[Version[CellFigures]]) -> None:
    live = {one.dataset: badge(f"Taught: model {one.version}", "good") for one in versions if one.live}
    lines = (
        tag("div.line", link("retrain", f"Teach {name}", section="teach", dataset=name), live.get(name))
        for name in sorted(datasets, key=lambda name: name not in live)[:MOST_DATASETS]
    )
    others = len(datasets) > MOST_DATASETS and link("retrain", "Teach another dataset", section="teach")
    show_linked(tag("div.stack", *lines, others), key="to_teach")


def _labels(labels: LabelCounts, trained: bool) -> None:
    news = f"{labels.new:,} new since the last retrain" if trained else "none used yet"
    verdicts = [
        badge(f"{labels.verdicts.get(verdict, 0):,} {VERDICTS[verdict].lower()}", _TONES[verdict])
        for verdict in ("accept", "reject", "keep")
    ]
    causes = [badge(f"{cause_words(cause)} {count:,}") for cause, count in list(labels.causes.items())[:MOST_CAUSES]]
    more = len(labels.causes) - len(causes)
    show(
        tag(
            "div.stack",
            tag("p", tag("strong", counted(labels.total, "decided card")), labels.total > 0 and f", {news}"),
            tag("div.line", *verdicts),
            bool(causes) and tag("div.line", *causes, more > 0 and tag("span.muted.small", f"and {more:,} more")),
            tag("p.muted.small", "A kept card was worth raising: only a rejected one counts as a false alarm."),
        )
    )
