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
FADED = 0.5  # of its size: a change that falls below it without the bursts was their doing


def bursts(context: MonitorContext) -> None:
    alerts = [one for one in context.changes() if one.severity == "high" and not one.tuned and one.series.column]
    found = sorted(_bursts(context), key=lambda burst: -burst[2].sum()) if alerts else []
    rows = np.any([burst[2] for burst in found], axis=0)
    if not found or rows.mean() > MOST_SHARE:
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
    return left is None or abs(left.shift) < FADED * abs(reading.shift)


def _bursts(context: MonitorContext) -> list[tuple[str, str, np.ndarray]]:
    columns, found = list(context.table.columns.values())[:MOST_RELATED], []
    for column in columns:
        usual = [one["distinct"] for one in context.past.usual(column.name)]
        if max(usual, default=0) < MANY_VALUES or context.table.roles[column.name] not in (
            "identifier",
            "text",
            "category",
        ):
            continue
        for code in set(column.commonest[:3].tolist()) - set(placeholder_codes(column) if column.present else ()):
            rows, text = column.codes == code, column.text(code)[:LONGEST_TEXT]
            share = context.read(Series("share", column.name, value=text)) or context.read(
                Series("commonest", column.name)
            )
            surged = share is not None and rows.mean() >= max(LEAST_SHARE, SURGE * share.expected)
            # In a column that has never known a burst, one is news in itself.
            surged = surged and share is not None and share.significance < UNHEARD_OF
            if surged and rows.sum() >= FEWEST_CHANGED and is_one_thing(context, column, rows):
                found.append((column.name, text, rows))
    return found


def is_one_thing(context: MonitorContext, column: EncodedColumn, rows: np.ndarray) -> bool:
    """The rows with one value of a column agree in another too. Not so a default, which lands in rows of every kind."""
    others = list(context.table.columns.values())[:MOST_RELATED]
    return any(_agree(other, rows) for other in others if other is not column)


def _agree(column: EncodedColumn, rows: np.ndarray) -> bool:
    code = int(np.bincount(column.codes[rows] + 1).argmax()) - 1
    same = column.codes == code
    return bool(not rows.all() and same[rows].mean() >= ALIKE and same[rows].mean() - same[~rows].mean() >= APART)


def _without(column: EncodedColumn, rows: np.ndarray) -> EncodedColumn:
    kept = column.codes[~rows]
    used = np.bincount(kept + 1, minlength=len(column.counts) + 1)[1:] > 0
    return EncodedColumn(column.column, column.distinct.filter(used), np.append(used.cumsum() - 1, -1)[kept])
