"""A heat map of a dataset's days."""

from collections.abc import Sequence
from datetime import date, timedelta
from itertools import groupby

import altair as alt
import pandas as pd

from core.queries.quality import Health, mean
from core.queries.trends import Mark

from .charts import AMBER, GREY, RED, TEAL
from .wording import share

MOST_WEEKS = 53
_STATES = {
    "Healthy": TEAL,
    "Minor problems": "#86cdbf",
    "Alert goes on": "#e9c592",
    "Alert": AMBER,
    "Blocked": RED,
    "No batch came": GREY,
}
_BY_SEVERITY = {"critical": "Blocked", "high": "Alert", "low": "Minor problems"}


def _state(worst: Mark | None) -> str:
    if worst is None or worst.absent:
        return "No batch came" if worst else "Healthy"
    return "Alert goes on" if worst.severity == "high" and not worst.first else _BY_SEVERITY[worst.severity]


def health_calendar(history: Sequence[Health], marks: Sequence[Mark], end: date) -> alt.Chart:
    """Each day takes the colour of its worst card that was not rejected, and a click on it picks that card."""
    worst: dict[date, Mark] = {}
    for mark in sorted(marks, key=lambda mark: (list(_BY_SEVERITY).index(mark.severity), not mark.first)):
        if mark.status != "rejected":
            worst.setdefault(mark.time.date(), mark)
    days = []
    for day, batches in groupby(history, lambda one: one.time.date()):
        found, monday = worst.get(day), day - timedelta(day.weekday())
        if (end - monday).days < 7 * MOST_WEEKS:
            state = _state(found)
            facts = (f"{day:%A} {day.day} {day:%B %Y}", state, share(mean(one.score for one in batches)))
            days.append(
                (str(monday), f"{day:%a}", *facts, found.card if found else 0, found.title if found else "None")
            )
    frame = pd.DataFrame(days, columns=["week", "weekday", "Day", "Health", "Score", "card", "Problem"])
    first = date.fromisoformat(days[0][0]) if days else end
    weeks = [str(first + timedelta(7 * week)) for week in range((end - first).days // 7 + 1)]
    labels = alt.Axis(
        labelExpr=f"utcFormat(toDate(datum.value), '{'%-d %b' if first.year == date.today().year else '%-d %b %Y'}')",
        labelAngle=0,
        labelOverlap=True,
        labelSeparation=14,
        ticks=False,
        domain=False,
    )
    weekdays = ["Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"]
    colours = alt.Scale(domain=list(_STATES), range=list(_STATES.values()))
    return (
        alt.Chart(frame, height=260)
        .mark_rect(cornerRadius=3, cursor="pointer")
        .encode(
            alt.X("week:O", title=None, axis=labels, scale=alt.Scale(domain=weeks, paddingInner=0.1)),
            alt.Y(
                "weekday:O",
                title=None,
                scale=alt.Scale(domain=weekdays, paddingInner=0.16),
                axis=alt.Axis(labelOverlap=False),
            ),
            alt.Color(
                "Health:N",
                scale=colours,
                legend=alt.Legend(orient="bottom", title=None, columns={"expr": "width > 600 ? 6 : 2"}),
            ),
            tooltip=["Day:N", "Health:N", "Score:N", "Problem:N"],
        )
        .add_params(alt.selection_point("day", fields=["card"]))
    )
