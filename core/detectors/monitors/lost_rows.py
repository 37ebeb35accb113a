"""Too few rows or too many: a missing segment, a load that was cut short, a filter, or a spike."""

from __future__ import annotations

import math

import numpy as np

from ...formatting import counted, day, listed, number, percent
from ...model.findings import Severity
from ...profiling.encoding import EncodedColumn, combined
from ...profiling.roles import MOST_CATEGORIES
from .context import STARK, MonitorContext
from .judging import BY_CHANCE, NEXT_TO_NONE, STRAYED, SURGE
from .occasions import UNKNOWN
from .readings import Reading
from .series import Series
from .volume import ROWS, Volume
from .wording import roughly

SORTED = 0.8  # the rank correlation with the rows' order, from which a file is in the order of a column
TOGETHER = 6  # deviations that a low count and a lost end must add up to
LOST = 0.15  # of the rows, at least, for a lost end to be a partial load
UNACCOUNTED = 3.5  # deviations by which the count may differ from what the vanished rows account for
MOST_OF = 0.8  # of the rows that a lost end lacks, for a vanished segment to be the better account
MOVED = 0.8  # of a column's values lie in what was its tail, when the values have changed and not the rows
OFTEN_AWAY = 0.4  # of the batches lack a value that is no regular; one that rests at weekends still is
SETTLED = 0.8  # of a column's different values are in earlier batches too, when they are a set list
MAINSTAY = 0.25  # of the rows: a value with so many is missed even where others come and go
FIRST_TURN = 3  # the most that rows may grow by, at the first turn of a month, with no alert


def vanished(context: MonitorContext, column: str | None = None) -> list[Reading]:
    """Regular values that are absent, the blank among them. The largest comes first."""
    gone = [
        one for one in context.strayed("share", "missing", column=column) if not one.value and one.significance >= 1
    ]
    return sorted((one for one in gone if one.precedents <= OFTEN_AWAY * one.points), key=lambda one: -one.expected)


def has_turnover(context: MonitorContext, name: str) -> bool:
    """Its values come and go, as customers do, and unlike regions."""
    known = context.read(Series("familiar", name))
    return known is not None and known.expected < SETTLED


def lost_segment(context: MonitorContext) -> None:
    """A missing segment that the count bears out changes every other figure, so it is looked for early."""
    if context.volume and context.volume.z <= -STRAYED and context.volume.change <= -ROWS.view.fall:
        missing_segment(context, least=-context.volume.change / 2)


def missing_segment(context: MonitorContext, least: float = 0) -> None:
    by_column: dict[str, list[Reading]] = {}
    for one in vanished(context):
        if one.series.column and not context.table.is_measure(one.series.column):
            by_column.setdefault(one.series.column, []).append(one)
    if not by_column or context.batch.late:
        return
    # A segment takes with it the smaller ones that lie within it.
    name = max(by_column, key=lambda name: sum(one.expected for one in by_column[name]))
    gone, volume = by_column[name], context.volume
    share = min(0.99, sum(one.expected for one in gone))
    if share < least or not gone[0].severity or (volume and not _accounts_for(context, volume, name, share)):
        return
    varieties = {usual["distinct"] for usual in context.past.usual(name, 28)}
    # Among hundreds of customers or cards, one may well stop.
    large = (gone[0].severity == "high" and max(varieties, default=0) <= MOST_CATEGORIES) or len(varieties) == 1
    if volume is None or volume.z > -STRAYED:
        large &= gone[0].expected >= MAINSTAY or not has_turnover(context, name)
        large &= _parties(context, name) * -math.log1p(-share) >= BY_CHANCE
    familiar = context.days_from_special > 0 and (volume is None or volume.familiar)
    values = listed(sorted(context.words(one.series) for one in gone), 5, "or")
    count = roughly(share * (volume.expected if volume else context.batch.rows))
    context.report(
        "segments", "missing_segment", "high" if large and familiar else "low", gone, [name],
        whole_batch=large and familiar, count=count,
        title=f"Rows are missing: there are none where {name} = {values}",
        reason=f"Such rows usually make up {percent(share)} of a batch.",
        fix=f"Ask for the rows of {day(context.batch.time)} where {name} = {values}: about {counted(count, 'row')}",
        evidence={"segment": {"column": name, "value": values}},
    )  # fmt: skip


def _parties(context: MonitorContext, name: str) -> int:
    """How many chances a value had: one for each row or, where passing customers decide it, for each of them."""
    column = context.table.columns[name]
    keys = (one for one in context.table.columns.values() if context.table.roles[one.name] == "identifier")
    finer = (one for one in keys if len(one.counts) > len(column.counts) and one.present == len(one.codes))
    deciding = (one for one in finer if combined([one.codes, column.codes]).max() < len(one.counts))
    return min((len(one.counts) for one in deciding if has_turnover(context, one.name)), default=context.batch.rows)


def _accounts_for(context: MonitorContext, volume: Volume, name: str, share: float) -> bool:
    """Not so when the rows are still there under other values, when far more has gone, or when a file lost its end."""
    beyond = (volume.shift - math.log1p(-share)) / volume.deviation
    if (beyond > UNACCOUNTED and volume.z > -2) or (beyond < -UNACCOUNTED and share < -volume.change / 2):
        return False
    edge = _lost_end(context)
    if _is_sorted(context.table.columns[name]) or context.table.roles[name] in ("time", "time_of_day"):
        return len(vanished(context, name)) == 1 and not edge
    return not edge or share >= max(-volume.change, edge.expected if edge.series.view.scale == "share" else 0) * MOST_OF


def _is_sorted(column: EncodedColumn) -> bool:
    places = np.flatnonzero(column.codes >= 0)
    return len(column.counts) > 1 and abs(np.corrcoef(places, column.codes[places])[0, 1]) >= SORTED


def _has_moved(context: MonitorContext, name: str) -> bool:
    """Most of its values lie where few ever did, which losing some rows cannot bring about."""
    tails = context.strayed("above", "below", column=name)
    return any(one.value > MOVED and one.value > SURGE * one.most for one in tails)


def _lost_end(context: MonitorContext) -> Reading | None:
    """The first or last values are gone from a column of times, or from one that the file is in the order of."""
    volume = context.volume
    if volume is None or volume.tuned:
        return None
    for one in context.strayed("latest", "earliest", "nearly_latest", "above", "below"):
        column = context.table.columns[one.series.column or ""]
        if one.series.view.scale == "share":
            in_order = context.is_timed(one.series) or (_is_sorted(column) and not _has_moved(context, column.name))
            lost = one.value <= one.expected * NEXT_TO_NONE and in_order
        else:
            lost = one.size >= 1
        # Rows that have moved to the other end were not lost.
        opposite = context.read(
            one.series._replace(name="latest" if one.series.name == "earliest" else "earliest", value=None)
        )
        if lost and not (
            opposite and abs(opposite.z) >= STRAYED and (opposite.shift > 0) == (opposite.series.name == "latest")
        ):
            strength = max(abs(one.z), one.significance * one.series.view.threshold)
            if (volume.change <= -LOST and strength - volume.z >= TOGETHER) or (
                one.severity == "high" and volume.z < -1
            ):
                return one
    return None


def volume(context: MonitorContext) -> None:
    reading = context.volume
    if reading is None or ROWS in context.explained or not reading.familiar:
        return
    edge, severity = _lost_end(context), reading.severity
    if edge:
        severity = "low" if reading.leeway[0] >= UNKNOWN[1][0] and not severity else "high"
    if severity is None or (not edge and _is_filtered(context, reading)):
        return
    if edge or reading.shift < 0:
        _report_drop(context, severity, reading, edge)
        return
    # As many rows as another weekday brings are most often that day's work, done late.
    a_backlog = reading.value <= reading.most and reading.significance < STARK and not reading.tuned
    severity = "low" if a_backlog or (reading.first_turn and reading.change < FIRST_TURN) else severity
    context.report(
        "volume", "volume_spike", severity, [reading],
        whole_batch=severity == "high", count=round(reading.value - reading.expected),
        title="Far more rows than usual came" if severity == "high" else "More rows than usual came",
        reason=_reason(context, reading),
        fix="Check whether business was really this busy",
    )  # fmt: skip


def _is_filtered(context: MonitorContext, volume: Volume) -> bool:
    """One kind of row accounts for the count, and says more than it: none with a large amount, or many twins."""
    if volume.shift > 0:
        return any(
            one.severity == "high" and one.change >= volume.change / (1 + volume.change) / 2
            for one in context.changes("twins")
        )
    return any(
        one.severity == "high" and not one.value and one.expected >= -volume.change / 2
        for one in context.changes("above", "below", "sign", "recurring")
    )


def _reason(context: MonitorContext, reading: Reading) -> str:
    when = f" on a {context.batch.time:%A}" if context.past.seasons(context.batch.time) else ""
    when += f" at {context.batch.time:%H:%M}" if context.past.intraday else ""
    return f"{counted(context.batch.rows, 'row')} came; about {number(round(reading.expected))} were expected{when}."


def _report_drop(context: MonitorContext, severity: Severity, reading: Volume, edge: Reading | None) -> None:
    lacking = roughly(max(1, reading.expected - reading.value))
    what = "far fewer rows than usual came"
    if edge:
        what = "the rows start late" if edge.series.name in ("earliest", "below") else "the rows stop early"
    # The chart shows whichever of the two is out of its range.
    by_edge = edge is not None and not reading.severity and edge.severity
    context.report(
        "volume", "partial_load", severity, [edge, reading] if edge and by_edge else [reading, *filter(None, [edge])],
        whole_batch=severity == "high", count=lacking,
        title=f"Looks like a partial load: {what}" if edge or severity == "high" else "Fewer rows than usual came",
        reason=_reason(context, reading) + (f" {context.say(edge)}" if edge else ""), evidence={"points": []},
        fix=f"Ask for {day(context.batch.time)} again: about {counted(lacking, 'row')} are missing",
    )  # fmt: skip
