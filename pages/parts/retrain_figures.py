"""Candidate against current: in words, and in three charts."""

import altair as alt
import streamlit as st

from core.learning.influences import in_words
from core.learning.scores import CauseTrial, Figures, WorthTrial
from core.learning.versions import Version, version_name

from .charts import AMBER, GREY, TEAL, show_altair
from .markup import badge, show, tag
from .retrain_actions import panel
from .wording import cause_words, spoken

_LEGEND = alt.Legend(orient="top", title=None, labelLimit=300)


def show_comparison(version: Version[Figures]) -> None:
    worth, causes = version.figures.worth, version.figures.causes
    names = f"Model {version.version}", spoken(version_name(version.against))
    with st.container(gap=None):
        st.subheader(f"{names[0]} against {version_name(version.against)}", anchor=False)
        show(tag("p.muted", "Each decision was predicted by a model trained only on the decisions before it."))
    left, right = st.columns(2)
    with left, panel("False alarms"):
        _verdict(worth, version.promoted)
        if worth.candidate.curve:
            _caption("Precision and recall", "Working down the queue, how many of the cards so far were real problems.")
            show_altair(_curves(worth, names), "Precision against recall, for the candidate and the current model")
        if worth.influences:
            _caption("What matters most", "How far each moves the model towards one answer.")
            show_altair(_influences(worth), "The inputs that matter most to the model")
    with right, panel("Causes"):
        _verdict(causes, version.promoted)
        if causes.confusion:
            _caption("Named against true", "Cards on the diagonal were named rightly.")
            show_altair(_confusion(causes), "The causes that the candidate named, against the true ones")


def _verdict(trial: WorthTrial | CauseTrial, promoted: bool) -> None:
    mark = badge("Better", "good") if trial.better else badge("Left as it was" if promoted else "No better")
    show(tag("div.stack", tag("div.line", mark, tag("span.muted.small", trial.reason)), tag("p", trial.summary)))


def _caption(title: str, text: str) -> None:
    show(tag("p.small", tag("strong", f"{title}. "), tag("span.muted", text), style="margin-block: 0.8rem 0.4rem"))


def _curves(trial: WorthTrial, names: tuple[str, str]) -> alt.Chart:
    points = [
        {"model": name, "step": step, "recall": recall, "precision": precision}
        for name, score in zip(names, (trial.candidate, trial.current), strict=True)
        for step, (recall, precision) in enumerate([[0, score.curve[0][1]], *score.curve])
    ]
    axis = alt.Axis(format="%", tickCount=5)
    return (
        alt.Chart(alt.Data(values=points), height=340)
        .mark_line(interpolate="step-before", strokeWidth=2.5)
        .encode(
            alt.X("recall:Q", title="Recall: real problems reached", axis=axis, scale=alt.Scale(domain=[0, 1])),
            alt.Y("precision:Q", title="Precision", axis=axis, scale=alt.Scale(domain=[0, 1])),
            alt.Color("model:N", scale=alt.Scale(domain=names, range=[TEAL, GREY]), legend=_LEGEND),
            order="step:Q",
        )
    )


def _influences(trial: WorthTrial) -> alt.Chart:
    sides = "Real", "False alarm"
    pulls = {in_words(name): pull for name, pull in trial.influences[::-1]}  # of two with one name, the stronger
    strongest = sorted(pulls.items(), key=lambda pair: -abs(pair[1]))
    bars = [{"input": name, "pull": abs(pull), "side": sides[pull < 0]} for name, pull in strongest]
    return (
        alt.Chart(alt.Data(values=bars), height=alt.Step(24))
        .mark_bar(cornerRadiusEnd=3, height=14)
        .encode(
            alt.X("pull:Q", axis=None),
            alt.Y("input:N", title=None, sort=None, axis=alt.Axis(labelLimit=340)),
            alt.Color("side:N", scale=alt.Scale(domain=sides, range=[TEAL, AMBER]), legend=_LEGEND),
            tooltip=["input:N"],
        )
    )


def _confusion(trial: CauseTrial) -> alt.LayerChart:
    cells = [
        {"true": cause_words(true), "named": cause_words(named), "cards": count, "right": true == named}
        for true, named, count in trial.confusion
    ]
    order = alt.Scale(domain=sorted({str(cell[side]) for cell in cells for side in ("true", "named")}))
    grid = alt.Chart(alt.Data(values=cells), height=alt.Step(28)).encode(
        alt.X(
            "named:N",
            title="Named by the model",
            scale=order,
            axis=alt.Axis(labelAngle=-45, labelOverlap=False, labelLimit=160),
        ),
        alt.Y("true:N", title=None, scale=order, axis=alt.Axis(labelLimit=180)),
        tooltip=["true:N", "named:N", "cards:Q"],
    )
    tones = alt.Color("right:N", scale=alt.Scale(domain=[True, False], range=[TEAL, AMBER]), legend=None)
    counts = grid.mark_text(color="#10201d", fontWeight=600, fontSize=13).encode(text="cards:Q")
    return grid.mark_rect(cornerRadius=4).encode(tones) + counts
