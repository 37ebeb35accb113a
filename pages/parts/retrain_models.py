"""The labels, the button, and the versions."""

from functools import partial

import streamlit as st

from core import Workspace
from core.formatting import counted
from core.learning.job import JobState
from core.learning.retraining import LabelCounts
from core.learning.scores import Figures
from core.learning.versions import Version, version_name

from .links import link, number_in_url, page_offset, pager, set_query, show_linked
from .markup import Html, Tone, badge, escape, notice, show, table, tag
from .retrain_actions import admin_button, panel
from .retrain_figures import show_comparison
from .wording import VERDICTS, spoken, when

VERSIONS_ON_A_PAGE = 10
MOST_CAUSES = 14
_TONES: dict[str, Tone] = {"accept": "good", "reject": "warn", "keep": "info", "live": "good", "was live": "info"}


def show_models(workspace: Workspace) -> None:
    # The job is read first, so that one which has just ended is never shown without its version.
    job = workspace.retraining()
    with workspace.reading():
        labels, versions = workspace.labels(), workspace.models()
    running = job is not None and job.status == "running"
    left, right = st.columns(2)
    with left, panel("Train on the decisions"):
        _training(workspace, labels, versions, job)
    with right, panel("What there is to learn from"):
        _labels(labels, bool(versions))
    if versions:
        show_comparison(next((one for one in versions if one.version == number_in_url("model")), versions[0]))
        with panel(
            "Versions", "Each retrain is kept. The figures are its candidate's, on the decisions that tested it."
        ):
            _versions(workspace, versions, running)


def _training(
    workspace: Workspace, labels: LabelCounts, versions: list[Version[Figures]], job: JobState | None
) -> None:
    def start() -> None:
        set_query(model=None, page=None)
        workspace.start_retraining()

    live = next((one for one in versions if one.live), None)
    in_charge = f"Model {live.version} is live" if live else "No model is live"
    purpose = (
        "A model ranks the queue, lowers likely false alarms and names causes in your own words. It goes live only if "
        "it does better on decisions that it has not seen. It never hides a card or overrules a written rule."
    )
    show(tag("div.stack", tag("div.line", badge(in_charge, "good" if live else "plain")), tag("p.muted", purpose)))
    st.space("xxsmall")
    running = job is not None and job.status == "running"
    look = {"type": "primary", "icon": ":material/model_training:"}
    admin_button(workspace, "Retrain now", "retrain", start, running or labels.needed > 0, **look)
    if running:
        _progress(workspace)
    elif labels.needed:
        notice(labels.shortfall)
        show_linked(link("review", "Review some cards"), key="to_review")
    elif job:
        notice(job.message, "bad" if job.status == "failed" else "info")
    if live and not running and (trouble := workspace.model_trouble()):
        notice(
            f"{trouble.partition(' Run `')[0]} Retrain to replace it. Until then, the signatures work alone.", "warn"
        )


@st.fragment(run_every=1)
def _progress(workspace: Workspace) -> None:
    job = workspace.retraining()
    if job is None or job.status != "running":
        st.rerun()
    st.progress(job.share, escape(f"{job.message}. Started by {job.who}; you can leave this page."))


def _labels(labels: LabelCounts, trained: bool) -> None:
    news = f"{labels.new:,} new since the last retrain" if trained else "none used yet"
    verdicts = [
        badge(f"{labels.verdicts.get(verdict, 0):,} {VERDICTS[verdict].lower()}", _TONES[verdict])
        for verdict in ("accept", "reject", "keep")
    ]
    causes = [badge(f"{spoken(cause)} {count:,}") for cause, count in list(labels.causes.items())[:MOST_CAUSES]]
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


def _versions(workspace: Workspace, versions: list[Version[Figures]], running: bool) -> None:
    def restore(version: int) -> str:
        return f"From now on, cards are judged by {version_name(workspace.roll_back(version))}."

    shown = versions[page_offset(VERSIONS_ON_A_PAGE) :][:VERSIONS_ON_A_PAGE]
    header = ["Model", "Status", "Better on", "Trained (UTC)", "Cards", "Spared", "Missed", "Causes right", "Libraries"]
    show_linked(table(header, map(_line, shown)), key="versions")
    live = next((one.version for one in versions if one.live), 0)
    with st.container(horizontal=True):
        for version in [*(one.version for one in shown if one.promoted), 0]:
            if version != live:
                label = f"{'Roll back to' if version < live else 'Bring back'} {version_name(version)}"
                symbol = ":material/undo:" if version < live else ":material/redo:"
                admin_button(workspace, label, f"restore_{version}", partial(restore, version), running, icon=symbol)
    pager(len(versions), VERSIONS_ON_A_PAGE)


def _line(version: Version[Figures]) -> list[Html | str | int]:
    libraries = ", ".join(f"{name} {number}" for name, number in version.libraries.items())
    return [
        tag("td.tight", link("retrain", f"Model {version.version}", model=version.version)),
        badge(spoken(version.status), _TONES.get(version.status, "plain")),
        spoken(version.figures.improved) or "–",
        tag("td.tight", when(version.trained_at), title=f"By {version.who}"),
        version.labels,
        *(tag("td.tight", figure) for figure in version.figures.in_brief),
        tag("td.muted.small", libraries),
    ]
