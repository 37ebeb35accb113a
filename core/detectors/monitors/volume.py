"""How many rows came, against the weekday, the hour, the month's turn and the calendar."""

from __future__ import annotations

import math
from bisect import bisect
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from datetime import date, datetime, timedelta

from ...formatting import counted, day, number, percent
from ...model.findings import Severity
from .baseline import FEWEST_POINTS, Point, middle
from .calendar import AROUND, between_holidays, month_turn, nearest_special, special_days
from .context import WINDOW, MonitorContext
from .gauges import Gauge
from .past import HISTORY_DEPTH
from .readings import Reading, take_reading

ROWS = Gauge("rows")
UNBOUNDED = math.log(1000)
# How much further than usual volume may fall or rise, as a logarithm, by the days to a special day.
LEEWAY = {0: (UNBOUNDED, math.log(20)), 1: (math.log(5), math.log(3)), 2: (0.3, 0.4), 3: (0.15, 0.3)}
BRIDGE = math.log(2)  # between two holidays a week apart, such as Christmas and New Year


def _stretch(case: MonitorContext) -> int:
    """Row counts need no profile, so an hourly feed can look back over some weeks."""
    return 12 if case.past.intraday else 1


def volumes(case: MonitorContext, with_late: bool = True) -> dict[datetime, Point]:
    """Rows by batch time, without incidents, the turns of months, and the days on and beside special ones."""
    totals: Counter[datetime] = Counter()
    for one in case.past.usable:
        totals[one.batch.time] += one.batch.rows if with_late or not one.batch.late else 0
    recent = [one for one in case.past.usable if not one.batch.late][-HISTORY_DEPTH * _stretch(case) :]
    sound = [one for one in recent if "rows" not in one.tainted and one.batch.rows]
    if not sound:
        return {}
    special = special_days(case.batch.contract, sound[0].batch.time.date(), case.batch.time.date() + timedelta(1))
    near = {day + timedelta(offset) for day in special for offset in (-1, 0, 1)} if case.seasons else set()
    if len(sound) > 2 * FEWEST_POINTS and case.seasons:
        near |= {one.batch.time.date() for one in sound if month_turn(one.batch.time.date())}
    return {
        one.batch.time: Point(math.log(totals[one.batch.time]), one.seasons, 1, "rows" in one.rejected)
        for one in sound
        if one.batch.time.date() not in near or "rows" in one.rejected
    }


def read_volume(case: MonitorContext) -> Reading | None:
    if case.batch.late:
        return None
    window = WINDOW * _stretch(case)
    # Where late rows are a habit, a batch may resemble either the earlier ones as they came or as they ended.
    options = [True, False] if any(batch.late for batch in case.past.batches[-window:]) else [True]
    rows, readings = max(0.5, case.batch.rows), []
    for with_late in options:
        points = list(volumes(case, with_late).values())[-window:]
        readings.append(take_reading(ROWS, rows, rows, points, case.seasons, ROWS.kind.noise))
    reading = min(filter(None, readings), key=lambda reading: abs(reading.z), default=None)
    if reading is None or (rise := _monthly_rise(case)) is None:
        return reading
    others = (*reading.baseline.others, *(reading.baseline.centre + part * rise for part in (0.5, 1)))
    return replace(reading, baseline=replace(reading.baseline, others=others))


def _place_in_month(moment: date) -> str | int:
    return month_turn(moment) or moment.day


def _monthly_rise(case: MonitorContext) -> float | None:
    """How much busier this point of the month has been than the same weekday around it; None before it is known."""
    today = case.batch.time
    place = _place_in_month(today.date())
    rows = {batch.time: batch.rows for batch in case.past.on_time if batch.rows}
    times, margin = sorted(rows), timedelta(days=16)
    rises: dict[tuple[int, int], list[float]] = {}
    for batch in (batch for batch in case.past.on_time if not case.past.intraday or batch.time.hour == today.hour):
        if (today - batch.time).days > 20 and batch.rows and _place_in_month(batch.time.date()) == place:
            faulty = any(flag.verdict == "accept" or flag.cause == "duplicate_load" for flag in batch.flags)
            near = times[bisect(times, batch.time - margin) : bisect(times, batch.time + margin)]
            around = [
                rows[one] for one in near if 0 < abs((one - batch.time).days) <= 14 and _alike(case, one, batch.time)
            ]
            if around and not faulty:
                rises.setdefault((batch.time.year, batch.time.month), []).append(math.log(batch.rows / middle(around)))
    if len(rises) < (1 if isinstance(place, str) else 2):
        return None
    latest = sorted(max(month) for month in list(rises.values())[-3:])
    return max(0.0, latest[(len(latest) - 1) // 2])


def _alike(case: MonitorContext, one: datetime, other: datetime) -> bool:
    return one != other and case.past.seasons(one) == case.past.seasons(other)


def leeway(case: MonitorContext) -> tuple[float, float]:
    """What the calendar allows beyond the usual limits, down and up."""
    contract, today = case.batch.contract, case.batch.time.date()
    lasted = len(case.past.running("rows"))
    if lasted and (today - case.past.on_time[-lasted].time.date()).days > AROUND:
        return 0, 0  # a shift that began before the holiday is not the holiday's doing
    if not case.seasons:  # a week or a month, which a holiday only dents
        days = timedelta(hours=case.past.hours_apart)
        return LEEWAY[2] if special_days(contract, today - days, today + days) else (0, 0)
    quiet = nearest_special(contract, today, shopping=False)  # Black Friday excuses no lull
    down = max(LEEWAY[quiet[0]][0] if quiet else 0, BRIDGE * between_holidays(contract, today))
    return down, LEEWAY[case.special[0]][1] if case.special else 0


def volume_limits(case: MonitorContext, reading: Reading) -> tuple[float, float]:
    (low, high), (down, up) = reading.limits(*case.bar("volume", ROWS)), leeway(case)
    return low * math.exp(-down), high * math.exp(up)


def _lost_hours(case: MonitorContext) -> Iterator[tuple[Reading, float]]:
    """For each column of times, its start or end, and the share of its usual span that is lost there."""
    for name in case.open_columns(["timestamp"], case.sample):
        first, last = case.read(Gauge("earliest", name)), case.read(Gauge("latest", name))
        if first and last and (span := last.expected - first.expected) > 0 and last.value >= first.expected:
            yield last, -last.change / span
            yield first, first.change / span
            # A few stray times can hide the end of the rest.
            if (bulk := case.read(Gauge("nearly_latest", name))) and bulk.z <= -4:
                yield bulk, -bulk.change / span


def cut_short(case: MonitorContext) -> Reading | None:
    """The time at which the rows stop too soon or start too late, where that and the volume together are telling."""
    volume = case.read(ROWS)
    if volume is None or case.is_tuned("volume", ROWS):
        return None
    for edge, lost in _lost_hours(case):
        if edge.gauge.key in case.explained_keys or case.setting("volume", edge.gauge).mute:
            continue
        together = lost >= 0.1 and volume.change <= -0.15 and abs(edge.z) >= 2 and abs(edge.z) - volume.z >= 5.5
        alone = lost >= 0.25 and abs(edge.z) >= 4 and volume.z < 1.5
        if together or alone or (lost >= 0.2 and volume.z < 1 and _is_record(edge, lost)):
            return edge
    return None


def _is_record(edge: Reading, lost: float) -> bool:
    """Closing times stray too unevenly for a deviation to describe, but this one is well clear of them all."""
    clear = min((value - edge.value) / -edge.change for value in edge.past_values)
    return edge.gauge.name == "latest" and len(edge.points) >= 28 and clear * lost >= 0.1


def volume(case: MonitorContext) -> None:
    reading = case.read(ROWS)
    if reading is None or "rows" in case.explained_keys:
        return
    edge, (down, up) = cut_short(case), leeway(case)
    severity = case.grade("volume", reading)
    if down or up:
        low, high = volume_limits(case, reading)
        severity = severity if not low <= reading.value <= high else None
    if edge:
        severity = "low" if down >= LEEWAY[1][0] else "high"
    if severity is None or not _familiar_time(case, reading):
        return
    if edge or reading.shift < 0:
        _report_drop(case, severity, reading, edge)
        return
    first_turn = month_turn(case.batch.time.date()) and _monthly_rise(case) is None and not case.past.running("rows")
    case.report(
        "volume", "volume_spike", "low" if first_turn and reading.change < 3 else severity, [reading],
        whole_batch=severity == "high", count=round(reading.value - reading.expected),
        title="Far more rows than usual came" if severity == "high" else "More rows than usual came",
        reason=_reason(case, reading),
        fix="Check whether business was really this busy. If it will stay so, reject this card",
    )  # fmt: skip


def _familiar_time(case: MonitorContext, reading: Reading) -> bool:
    """The first Saturday, or the first night, says nothing yet."""
    return bool(case.alike(reading.points)) or len({batch.time.date() for batch in case.past.on_time}) >= 14


def _reason(case: MonitorContext, reading: Reading) -> str:
    when = f" on a {case.batch.time:%A}" if case.seasons else ""
    when += f" at {case.batch.time:%H:%M}" if case.past.intraday else ""
    came = counted(case.batch.rows, "row")
    size = f"{percent(abs(reading.change))} {'more' if reading.shift > 0 else 'fewer'}"
    return f"{came} came, {size} than the {number(reading.expected)} or so that were expected{when}."


def _report_drop(case: MonitorContext, severity: Severity, reading: Reading, edge: Reading | None) -> None:
    lacking, points, ending = round(reading.expected - reading.value), [], ""
    if edge:
        start = datetime(1970, 1, 1) + timedelta(seconds=case.profile["origin"])
        seen, usual = (f"{start + timedelta(hours=hours):%H:%M}" for hours in (edge.value, edge.expected))
        verb, ending = ("starts", "start late") if edge.gauge.name == "earliest" else ("ends", "stop early")
        points = [f"{edge.gauge.column} {verb} at about {seen}, where {usual} is usual."]
        lacking = max(lacking, round(case.batch.rows / 4))
    lacking = int(float(f"{lacking:.2g}"))
    what = f"the rows {ending}" if edge else "far fewer rows than usual came"
    case.report(
        "volume", "partial_load", severity, [reading, *filter(None, [edge])], whole_batch=severity == "high",
        title=f"Looks like a partial load: {what}" if edge or severity == "high" else "Fewer rows than usual came",
        reason=_reason(case, reading), count=lacking, evidence={"points": points},
        fix=f"Ask for {day(case.batch.time)} again: about {counted(lacking, 'row')} are missing",
    )  # fmt: skip
