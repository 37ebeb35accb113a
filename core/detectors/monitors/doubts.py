"""Real life moves figures too. These are the reasons why a change with no known cause may be only worth a look."""

from __future__ import annotations

import string

import numpy as np

from ...model.findings import Severity
from ...profiling.encoding import EncodedColumn
from ...profiling.roles import holds_dates
from ...sources.columns import TIMES
from .context import STARK, MonitorContext
from .judging import FEWEST_CHANGED, HANDFUL, SIZEABLE, STRAYED
from .readings import Reading
from .segments import rows_in
from .series import Series

YOUNG = 14  # batches
NEW_MIX = 0.15  # of the rows: a category that gains less is only worth a look, since new ones do come
PRECEDENTS = 2  # earlier batches that went as far
AS_VARIED = 0.85  # of the usual number of different values
AS_WHOLE = 0.7  # of a segment's shift
_OF_SIZE = ("below", "above", "extreme", "rounding")
CLOCKS_CHANGE = (3, 4, 9, 10, 11)  # the months in which they do so, somewhere


def grade(context: MonitorContext, reading: Reading) -> Severity | None:
    """None for a change that is no news at all."""
    column = context.table.columns[reading.series.column or ""]
    no_news = (
        _muted,
        _of_few_values,
        _of_late_rows,
        _of_one_amount,
        _of_no_amount,
        _of_the_calendar,
        _only_fewer,
        _as_the_whole,
        _always_there,
    )
    if any(test(context, reading, column) for test in no_news):
        return None
    if reading.tuned or reading.severity != "high":
        return reading.severity
    doubts = (
        _of_a_handful,
        _a_label,
        _a_newcomer,
        _come_into_use,
        _seen_before,
        _at_an_odd_time,
        _newly_sorted,
        _gained_a_digit,
        _summer_time,
    )
    return "low" if any(doubt(context, reading, column) for doubt in doubts) else "high"


def _muted(context: MonitorContext, reading: Reading, _: EncodedColumn) -> bool:
    """It must not lead a card, which would silence the other changes on it. A muted level takes its tails with it."""
    monitors = reading.series.view.monitors
    return any(context.setting(one, reading.series).mute for one in monitors if one in (monitors[0], "level"))


def _of_few_values(_: MonitorContext, reading: Reading, __: EncodedColumn) -> bool:
    """They are for the checks of single rows."""
    return reading.rows < FEWEST_CHANGED


def _of_late_rows(context: MonitorContext, reading: Reading, _: EncodedColumn) -> bool:
    """They are no fair sample."""
    return context.batch.late and reading.series.view.natural


def _of_one_amount(context: MonitorContext, reading: Reading, column: EncodedColumn) -> bool:
    """One among many may come or go."""
    slight = not reading.tuned and abs(reading.change) < SIZEABLE
    return (
        reading.series.name == "share"
        and context.table.is_measure(column.name)
        and slight
        and not _is_recast(context, column)
    )


def _is_recast(context: MonitorContext, column: EncodedColumn) -> bool:
    """Many of its values have come or gone at once."""
    moved = [one.change for one in context.strayed("share", column=column.name) if one.significance >= STARK]
    return max(sum(way * change for change in moved if way * change > 0) for way in (1, -1)) >= NEW_MIX


def _of_no_amount(context: MonitorContext, reading: Reading, column: EncodedColumn) -> bool:
    """Codes and clock times have no size. It is news only when a large range of them is new or gone."""
    if reading.tuned or reading.series.name not in _OF_SIZE or column.column.kind in TIMES:
        return False
    of_a_range = reading.series.name != "rounding"  # one busy customer's number may be a round one
    is_large = not reading.value or reading.significance >= STARK or reading.most < reading.value / 2
    is_stark = of_a_range and is_large and reading.severity == "high"
    return not (context.table.is_measure(column.name) or is_stark)


def _of_the_calendar(_: MonitorContext, reading: Reading, column: EncodedColumn) -> bool:
    """Dates that are kept as text grow longer on the tenth, and in October."""
    return reading.series.name in ("at_length", "length") and not column.is_numeric and holds_dates(column)


def _only_fewer(_: MonitorContext, reading: Reading, __: EncodedColumn) -> bool:
    """Fewer blanks are good news, and a small batch has fewer repeats. None at all means that rows were dropped."""
    return reading.series.name in ("missing", "recurring") and 0 < reading.value < reading.expected


def _as_the_whole(context: MonitorContext, reading: Reading, column: EncodedColumn) -> bool:
    """Where a whole column has moved, its segments have nothing to add."""
    whole = context.read(Series("level", column.name)) if reading.series.name == "segment_level" else None
    return whole is not None and whole.severity == "high" and whole.shift / reading.shift > AS_WHOLE


def _always_there(context: MonitorContext, reading: Reading, column: EncodedColumn) -> bool:
    """A value that is always common merely happens to be the batch's smallest or largest."""
    if reading.series.name != "extreme":
        return False
    code = column.codes[rows_in(context.table, reading.series)][0]
    share = context.read(Series("share", column.name, value=column.text(code)))
    return share is not None and share.value <= 2 * share.expected


def _of_a_handful(_: MonitorContext, reading: Reading, __: EncodedColumn) -> bool:
    """Among all the values that a small batch might have, some do come a few times by chance."""
    view = reading.series.view
    return view.natural and view.scale == "share" and abs(reading.change) * reading.rows < HANDFUL


def _a_label(context: MonitorContext, _: Reading, column: EncodedColumn) -> bool:
    """A column with one value in each batch is most often a version, a season or a source. It may turn within one."""
    turns_once = np.count_nonzero(np.diff(column.codes[column.codes >= 0])) <= 1
    return bool(turns_once and context.past.labels(column.name))


def _a_newcomer(context: MonitorContext, reading: Reading, column: EncodedColumn) -> bool:
    """New categories come, and so do new timetables."""
    if reading.series.name == "familiar":
        return context.table.roles[column.name] == "time_of_day"
    is_slight = reading.series.name == "share" and abs(reading.change) < NEW_MIX and reading.value > 0
    is_unheard_of = reading.significance >= 2 * STARK or (is_slight and _is_recast(context, column))
    return is_slight and (context.table.roles[column.name] == "category" or not is_unheard_of)


def _come_into_use(_: MonitorContext, reading: Reading, __: EncodedColumn) -> bool:
    return reading.series.name == "missing" and reading.least >= 1


def _seen_before(_: MonitorContext, reading: Reading, __: EncodedColumn) -> bool:
    return reading.series.view.natural and reading.precedents >= PRECEDENTS


def _at_an_odd_time(context: MonitorContext, reading: Reading, _: EncodedColumn) -> bool:
    """A holiday, a rush, or a time that is new to the feed brings another mix of rows, but no new form."""
    other_crowd = context.volume is not None and (not context.volume.familiar or context.volume.z >= STRAYED)
    if not (context.days_from_special <= 1 or reading.points < YOUNG or other_crowd):
        return False
    if reading.series.view.natural:
        return reading.significance < 2 * STARK
    return reading.significance < STARK and reading.value * reading.most > 0


def _newly_sorted(context: MonitorContext, reading: Reading, _: EncodedColumn) -> bool:
    """Runs of one value come from a new order of the rows, if some column is grouped and as varied as ever."""
    for runs in context.strayed("runs") if reading.series.name == "runs" else ():
        column = context.table.columns[runs.series.column or ""]
        usual = context.past.usual(column.name, YOUNG)
        if usual and np.count_nonzero(np.diff(column.codes)) <= len(column.counts):
            alike = usual[np.argmin([abs(one["present"] - column.present) for one in usual])]
            growth = (column.present / alike["present"]) ** (alike["distinct"] / alike["present"])
            if len(column.counts) >= AS_VARIED * alike["distinct"] * growth:
                return True
    return False


def _gained_a_digit(context: MonitorContext, reading: Reading, column: EncodedColumn) -> bool:
    """As R9999 does when it becomes R10000."""
    if reading.series.name not in ("at_length", "length") or context.changes("opening", column=column.name):
        return False
    longest = max(column.values[:: 1 + len(column.values) // 100], key=len)
    return bool(longest[len(longest.rstrip(string.digits)) :].startswith("10"))


def _summer_time(context: MonitorContext, reading: Reading, column: EncodedColumn) -> bool:
    """Times in UTC move by an hour when the clocks change."""
    if not context.is_timed(reading.series) or context.batch.time.month not in CLOCKS_CHANGE:
        return False
    ends = filter(None, (context.read(Series(name, column.name)) for name in ("earliest", "nearly_latest")))
    return max((round(abs(end.shift)) for end in ends), default=0) == 1
