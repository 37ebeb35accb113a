"""Changes that no named cause accounts for. Their card says what changed, and shows it."""

from __future__ import annotations

from itertools import takewhile

import numpy as np

from ...model.findings import Severity
from .context import STARK, MonitorContext
from .doubts import grade
from .readings import Reading
from .segments import rows_in, segment_of
from .wording import LONGEST_QUOTE, headline, sentence

CHECK = "Check whether the change is real"
SIDE_EFFECT = 0.6  # of the strongest column's blame: a column with less is taken to have moved with it
MOST_COLUMNS = 5
_VAGUE = ("familiar", "relation", "lookup", "commonest", "length", "at_length", "characters", "digits")


def unexplained(context: MonitorContext) -> None:
    found = [one for one in context.changes() if one.series.column and one.series.name != "total"]
    graded = {one: severity for one in found if (severity := grade(context, one))}
    flags = [flag for batch in context.past.on_time[-1:] for flag in batch.flags if flag.severity != "low"]
    going_on = [flag for flag in flags if flag.cause == "other" and flag.rule != "metric_change"]
    # A change that goes on keeps to its card. Whatever else moved shares one.
    for flag in [*going_on, None]:
        open_ = set(context.changes())
        ours = [one for one in graded if one in open_ and (flag is None or set(one.series.columns) & set(flag.columns))]
        if not ours:
            continue
        severity = min(graded[one] for one in ours)
        ours = sorted((one for one in ours if graded[one] == severity), key=lambda one: -_telling(one))
        _report(
            context, severity, ours, flag.columns if flag else _blamed(context, ours), flag.variant if flag else None
        )


def _telling(reading: Reading) -> float:
    """Of changes that are all beyond doubt, the plainest comes first: a form that is new, or one that has gone."""
    series, new = reading.series, reading.shift > 0 and not reading.most
    vague = series.name in _VAGUE or series.view.scale == "hours"
    return min(reading.significance, STARK) * (1 + new / 2 - vague / 3) + min(1, abs(reading.change)) / 100


def _blamed(context: MonitorContext, readings: list[Reading]) -> tuple[str, ...]:
    blame: dict[str, float] = {}
    for one in readings:
        for name in one.series.columns:
            blame[name] = blame.get(name, 0) + min(one.significance, STARK) / len(one.series.columns)
    # Where some segments rise as others fall, their labels are as suspect as the measure.
    ways = {(one.series.column, one.series.by, one.shift > 0) for one in readings if one.series.name == "segment_level"}
    blame |= {by: blame[name] for name, by, up in ways if name and by and (name, by, not up) in ways}
    chosen = sorted(blame, key=lambda name: -blame[name])[:MOST_COLUMNS]
    chosen = [name for name in chosen if blame[name] >= SIDE_EFFECT * max(blame.values())]
    return tuple(name for name in context.table.columns if name in chosen or name in readings[0].series.columns)


def _report(
    context: MonitorContext, severity: Severity, readings: list[Reading], columns: tuple[str, ...], variant: str | None
) -> None:
    lead = next((one for one in readings if set(one.series.columns) & set(columns)), readings[0])
    series, what = lead.series, context.words(lead.series)
    rows = rows_in(context.table, series) if lead.shift > 0 or series.name == "segment_level" else None
    hidden = series.column in context.table.sensitive
    if rows is not None and rows.any() and series.name in ("opening", "closing") and not hidden:
        what = _shared_end(context, lead, rows) or what
    # Values that are new because all have risen alike are best told with that rise.
    indexes = [one for name in columns for one in context.strayed("like_for_like", column=name) if one not in readings]
    where, evidence = segment_of(context.table, rows if not series.segment else None, columns)
    if series.segment:
        evidence = {"segment": {"column": series.by or series.column, "value": what}}
    share = rows.mean() * min(1, lead.change / lead.value) if rows is not None and lead.shift > 0 else abs(lead.change)
    context.report(
        series.view.monitors[0], "other", severity, [lead, *indexes, *(one for one in readings if one != lead)],
        columns, title=headline(lead, what) + where, reason=sentence(lead, what), fix=CHECK, rows=rows,
        evidence=evidence,
        count=context.rows_for(share if series.view.scale == "share" else 1 if rows is None else rows.mean()),
        variant=variant,
    )  # fmt: skip
    context.explained.update(one.series for one in readings)


def _shared_end(context: MonitorContext, reading: Reading, rows: np.ndarray) -> str | None:
    """`start with X-`, where all the values that start with X do."""
    column, way = context.table.columns[reading.series.column or ""], 1 if reading.series.name == "opening" else -1
    texts = [text[::way] for text in column.values[np.unique(column.codes[rows])]]
    ends = zip(min(texts), max(texts), strict=False)
    shared = "".join(first for first, _ in takewhile(lambda pair: pair[0] == pair[1], ends))[:LONGEST_QUOTE][::way]
    return f'{"start" if way > 0 else "end"} with "{shared}"' if len(texts) > 2 and len(shared) > 1 else None


def gold(context: MonitorContext) -> None:
    """What is left for use has changed, though what arrived has not. The rules that held the rows raise the alert."""
    for one in context.changes("gold", "total") if not context.findings else ():
        name, volume = one.series.column, context.volume
        if one.severity != "high":
            continue
        if name is None:
            context.report(
                "gold", "other", "low", [one], count=context.batch.rows - context.profile["gold"],
                title="Far fewer rows than usual reach gold", fix="Decide the cards that hold these rows",
            )  # fmt: skip
            return
        if volume and abs(volume.shift) < abs(one.shift) / 2:
            context.report(
                "gold", "other", "low", [one], [name], fix="Look at the largest values and the held rows",
                title=f"The total of {name} in gold is far {'higher' if one.shift > 0 else 'lower'} than usual",
            )  # fmt: skip
