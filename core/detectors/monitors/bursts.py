"""One large order, or one busy customer, moves many columns at once. That is life, and no incident."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ...formatting import percent
from ...profiling.encoding import EncodedColumn
from .context import MonitorContext
from .judging import FEWEST_CHANGED
from .measuring import MOST_RELATED, placeholder_codes
from .profile import LONGEST_TEXT
from .readings import Reading
from .series import Series
from .wording import LONGEST_QUOTE

MANY_VALUES = 15  # that a column usually has, for one of them to be a single customer or order
LEAST_SHARE, MOST_SHARE = 0.04, 0.8  # of the batch: of one burst, and of all together
SURGE = 3  # times its usual share
UNHEARD_OF = 3  # times the significance that alerts
ALIKE, APART = 0.8, 0.3  # the share of a burst's rows that agree in some other column, and its lead over other rows
PARTY = 3  # other columns in which rows agree, to be one party where no column names it
FADED = 0.5  # of its size: a change that falls below it without the bursts was their doing


def bursts(context: MonitorContext) -> None:
    alerts = [one for one in context.changes() if one.severity == "high" and not one.tuned and one.series.column]
    found = sorted(_bursts(context), key=lambda burst: -burst[2].sum()) if alerts else []
    if not found:
        return
    rows = found[0][2]
    for _, _, more in found[1:]:
        rows = rows | more if (rows | more).mean() <= MOST_SHARE else rows
    if (~rows).sum() < FEWEST_CHANGED:
        return
    rest = {name: _without(column, rows) for name, column in context.table.columns.items()}
    trial = context.trial(replace(context.table, columns=rest))
    faded = [one for one in context.strayed() if one.series.column and _has_faded(one, trial.read(one.series))]
    if not (lowered := [one for one in alerts if one in faded]):
        return
    name, value, largest = found[0]
    what = f"one {name}" if name in context.table.sensitive else f"{name} = {value[:LONGEST_QUOTE]}"
    explained = set(context.explained)
    context.report(
        "categories", "other", "low", lowered, rows=largest, count=context.rows_for(largest.mean()), variant="burst",
        title="A burst of similar rows fills much of a batch", fix="Look over these rows",
        reason=f"{context.say(lowered[0])} That comes from a burst: {percent(largest.mean())} of the rows have {what}.",
        evidence={"mentions": [name]},
    )  # fmt: skip
    context.explained = explained | {one.series for one in faded}


def _has_faded(reading: Reading, left: Reading | None) -> bool:
    if not reading.series.view.natural and not reading.most and reading.significance >= UNHEARD_OF:
        return False
    if left is None:
        return True
    is_crowded_out = not reading.value and left.rows < FADED * reading.rows and left.significance < 1
    return is_crowded_out or abs(left.shift) < FADED * abs(reading.shift)


def _bursts(context: MonitorContext) -> list[tuple[str, str, np.ndarray]]:
    found = []
    for column in list(context.table.columns.values())[:MOST_RELATED]:
        name = column.name
        variety = max((one["distinct"] for one in context.past.usual(name)), default=0)
        names_things = variety >= MANY_VALUES and context.table.roles[name] in ("identifier", "text", "category")
        for code in set(column.commonest[:3].tolist()) - set(placeholder_codes(column) if column.present else ()):
            rows, text = column.codes == code, column.text(code)[:LONGEST_TEXT]
            share = context.read(Series("share", name, value=text)) or context.read(Series("commonest", name))
            # In a column that has never known a burst, one is news in itself.
            if not share or share.significance >= UNHEARD_OF or rows.mean() < max(LEAST_SHARE, SURGE * share.expected):
                continue
            agreements = _agreements(context, column, rows)
            if not names_things:
                rows &= sum(agreements) >= PARTY
            if agreements and rows.sum() >= FEWEST_CHANGED:
                found.append((name, text, rows))
    return found


def is_one_thing(context: MonitorContext, column: EncodedColumn, rows: np.ndarray) -> bool:
    """The rows with one value of a column agree in another too. Not so a default, which lands in rows of every kind."""
    return bool(_agreements(context, column, rows))


def _agreements(context: MonitorContext, column: EncodedColumn, rows: np.ndarray) -> list[np.ndarray]:
    """For each other column in which these rows agree, and the rest do not: the rows that have that value."""
    others = [one for one in list(context.table.columns.values())[:MOST_RELATED] if one is not column]
    masks = (one.codes == np.bincount(one.codes[rows] + 1).argmax() - 1 for one in others if not rows.all())
    return [same for same in masks if same[rows].mean() >= max(ALIKE, same[~rows].mean() + APART)]


def _without(column: EncodedColumn, rows: np.ndarray) -> EncodedColumn:
    kept = column.codes[~rows]
    used = np.bincount(kept + 1, minlength=len(column.counts) + 1)[1:] > 0
    return EncodedColumn(column.column, column.distinct.filter(used), np.append(used.cumsum() - 1, -1)[kept])
