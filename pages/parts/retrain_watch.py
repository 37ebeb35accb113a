"""Watch the watchdog: alert volume, acceptance and time to resolution."""

from datetime import timedelta
from typing import Any

import altair as alt
import streamlit as st

from core import Workspace
from core.formatting import duration
from core.learning.alert_stats import Tally

from .charts import AMBER, BLUE, TEAL, show_altair
from .links import choice
from .markup import Html, empty_state, show, table, tag
from .retrain_actions import panel
from .wording import share, spoken

MOST_RULES = 10
_COLUMNS = ["Cards", "Alerts", "Rejected", "Acceptance", "Time to resolution", "Open"]
_RULES = {
    "allowed": "Value not allowed", "min": "Below the minimum", "max": "Above the maximum", "type": "Wrong type",
    "required": "Required value", "unique": "Repeated key", "references": "Unknown reference", "sql": "SQL rule",
    "min_rows": "Too few rows", "standard": "Standard code", "zscore": "Z-score", "iqr": "Interquartile range",
    "modified_zscore": "Modified z-score", "mad": "Median absolute deviation", "lof": "Local outlier factor",
    "taught_error": "Like corrected values", "outvoted": "Sources disagree", "volume": "Number of rows",
    "segments": "Groups of rows", "completeness": "Missing values", "relations": "Mixed-up rows",
    "defaults": "Placeholders", "recoding": "Other spelling or code", "swap": "Swapped columns", "stale": "Old rows",
    "units": "Unit change", "format": "Form of values", "order": "Order of rows", "gold": "Rows that reach gold",
}  # fmt: skip


def show_watch(workspace: Workspace, datasets: list[str]) -> None:
    with workspace.reading(), st.container(horizontal=True):
        compact: dict[str, Any] = {"label_visibility": "collapsed", "width": 240}
        dataset = choice("Dataset", "dataset", datasets, resets=["rule"], placeholder="Every dataset", **compact)
        watch = workspace.watch(dataset)
        rules = sorted({str(one.rule) for one in watch.rules})
        if rule := choice("Rule", "rule", rules, _rule_words, placeholder="Every rule", **compact):
            watch = workspace.watch(dataset, rule)
    if not (overall := watch.overall).cards:
        empty_state("monitoring", "No cards yet", "Once Winnow raises some, this shows how often it is right.")
        return
    figures = {
        f"alerts, among {overall.cards:,} cards": f"{overall.alerts:,}",
        "of decided cards accepted or kept": share(overall.acceptance),
        "median time to resolution": _wait(overall),
        "alerts lowered by a model": f"{overall.lowered:,}",
    }
    for place, (label, value) in zip(st.columns(4), figures.items(), strict=True):
        with place:
            figure = tag("div.panel.figure", tag("strong", value), tag("p.muted", label), style="padding: 0.7rem 1rem")
            show(figure)
    _over_time(watch.weeks)
    with panel("Noisiest rules", "Those with the most rejected cards come first, then those that alert most."):
        lines = ([_rule_words(str(one.rule)), one.dataset, *_cells(one)] for one in watch.rules[:MOST_RULES])
        show(table(["Rule", "Dataset", *_COLUMNS], lines))
    with panel("By dataset"):
        show(table(["Dataset", *_COLUMNS], ([one.dataset, *_cells(one)] for one in watch.datasets)))


def _rule_words(rule: str) -> str:
    return _RULES.get(rule) or spoken(rule)


def _wait(tally: Tally) -> str:
    return "–" if tally.resolution is None else duration(tally.resolution)


def _cells(tally: Tally) -> list[object]:
    return [tally.cards, tally.alerts, tally.rejected, _acceptance(tally), _wait(tally), tally.waiting]


def _acceptance(tally: Tally) -> Html:
    meter = tally.acceptance is not None and tag("span.meter", style=f"--filled: {tally.acceptance:.0%}")
    return tag("td.tight", meter, share(tally.acceptance))


def _over_time(weeks: list[Tally]) -> None:
    longest = max((one.resolution for one in weeks if one.resolution), default=timedelta())
    units = {"days": timedelta(days=1), "hours": timedelta(hours=1), "minutes": timedelta(minutes=1)}
    unit = next((name for name, length in units.items() if longest >= 2 * length), "minutes")
    found = {one.week: one for one in weeks if one.week}
    mondays = [min(found) + timedelta(weeks=step) for step in range((max(found) - min(found)).days // 7 + 1)]
    names = {monday: f"{monday.day} {monday:%b}" for monday in mondays}
    x = alt.X("week:O", title=None, scale=alt.Scale(domain=[*names.values()]))
    x = x.axis(labelAngle=0, labelOverlap="parity", labelSeparation=14)
    rows = [
        {
            "week": names[monday],
            "Alerts": one.alerts,
            "Minor cards": one.cards - one.alerts,
            "acceptance": one.acceptance,
            unit: None if one.resolution is None else round(one.resolution / units[unit], 2),
        }
        for monday, one in found.items()
    ]
    chart, kinds = alt.Chart(alt.Data(values=rows), height=250).encode(x), ["Alerts", "Minor cards"]
    volume, acceptance, resolution = st.columns(3)
    with volume, panel("Alert volume", "Cards, by the week of their first batch."):
        colours = alt.Color("kind:N", scale=alt.Scale(domain=kinds, range=[AMBER, BLUE]))
        bars = chart.transform_fold(list(kinds), ["kind", "cards"]).mark_bar()
        y = alt.Y("cards:Q", title=None).axis(tickMinStep=1)
        bars = bars.encode(
            y, colours.legend(orient="bottom", title=None), order="kind:N", tooltip=["week:O", "cards:Q"]
        )
        show_altair(bars, "Alerts and minor cards in each week")
    with acceptance, panel("Acceptance rate", "Of each week's decided cards, those accepted or kept."):
        y = alt.Y("acceptance:Q", title=None, scale=alt.Scale(domain=[0, 1])).axis(format="%", tickCount=5)
        line = chart.transform_filter("isValid(datum.acceptance)").mark_line(point={"color": TEAL}, color=TEAL)
        show_altair(line.encode(y, tooltip=["week:O", alt.Tooltip("acceptance:Q", format=".0%")]), "Acceptance by week")
    with resolution, panel("Time to resolution", f"The median, in {unit}, from raising to deciding."):
        waits = chart.mark_bar(color=TEAL).encode(alt.Y(f"{unit}:Q", title=None), tooltip=["week:O", f"{unit}:Q"])
        show_altair(waits, "Time to resolution in each week")
