"""How many rows came, against the weekday, the hour, the feed's growth and the calendar."""

from __future__ import annotations

import math
from collections import Counter
from dataclasses import dataclass
from datetime import datetime, timedelta

import numpy as np

from ...contract import Contract
from ...contract.monitors import tuning
from ...model.batch import Flag
from .baseline import deviations, excused, forecast
from .calendar import AROUND, month_turn
from .lessons import Lessons, on_size
from .measures import HISTORY_DEPTH
from .occasions import Occasions
from .past import FEWEST_POINTS, Earlier, Past
from .readings import Reading
from .series import Series

ROWS = Series("rows")
# Lost rows are the commonest incident and leave few other traces, so they get a large part of the budget.
FALL, RISE = 3.6, 5.0  # deviations
SETTLED = 28  # batches, from which the lowest tenth of the errors gives the deviation
TENTH = 1.15  # deviations: where that tenth ends, less a margin
BY_CHANCE = 4.5  # deviations of a Poisson count, which a feed is not taken to be steadier than
STEADIER = 3  # unless its errors are this many times smaller
FINEST = 0.01  # the least deviation, as a logarithm
LATELY, AS_FAR = timedelta(days=7), 0.75  # a rejected alert is repeated by another with this much of its shift
INTRADAY_DEPTH = 4 * HISTORY_DEPTH  # row counts need no profile, so an hourly feed can look back over two weeks


@dataclass(frozen=True)
class Volume(Reading):
    low: float = 0
    high: float = 0
    leeway: tuple[float, float] = (0, 0)  # that the calendar gave
    first_turn: bool = False  # of a month, so that it is not known what they do to this feed
    familiar: bool = True  # the feed has been seen at such a time before
    plain: tuple[float, ...] = ()  # the logarithms of the sound counts and of this one, without their seasons


def read_volume(rows: int, past: Past, contract: Contract, lessons: Lessons) -> Volume | None:
    # Where late rows are a habit, a batch may resemble either the earlier ones as they came or as they ended.
    options = [True, False] if any(batch.late for batch in past.batches[-HISTORY_DEPTH:]) else [True]
    readings = (_read(rows, past, contract, lessons, with_late) for with_late in options)
    return min(filter(None, readings), key=lambda reading: abs(reading.z), default=None)


def _read(rows: int, past: Past, contract: Contract, lessons: Lessons, with_late: bool) -> Volume | None:
    totals: Counter[datetime] = Counter()
    for one in past.usable:
        totals[one.batch.time] += one.batch.rows if with_late or not one.batch.late else 0
    batches = [one for one in past.usable if one.batch.rows and not one.batch.late]
    real = (one.batch.time for one in batches if not any(_is_fault(flag) for flag in one.batch.flags))
    occasions = Occasions(contract, past, {time: totals[time] for time in real})
    sound = [
        one for one in batches[-(INTRADAY_DEPTH if past.intraday else HISTORY_DEPTH) :] if "rows" not in one.excluded
    ]
    sound = [one for one in sound if "rows" in one.rejected or not occasions.is_unusual(one.batch.time.date())]
    if len(sound) > 2 * FEWEST_POINTS and past.seasons(past.now):
        sound = [one for one in sound if "rows" in one.rejected or not month_turn(one.batch.time.date())]
    if len(sound) < FEWEST_POINTS:
        return None
    times = [one.batch.time for one in sound]
    counts = np.array([*(totals[time] for time in times), max(0.5, rows)])
    logs, known = np.log(counts)[:, None], np.arange(len(counts))[:, None] < len(sound)
    forecasts = forecast(logs, known * 1.0, [past.seasons(time) for time in (*times, past.now)])
    # Quiet days stray further than busy ones, though not by as much as chance alone would have it.
    unit = FINEST * np.exp((logs[:-1].mean() - forecasts.expected) / 4)
    errors = (logs - forecasts.expected) / unit
    below, above = (float(side[-1, 0]) for side in deviations(errors, known))
    if len(sound) >= SETTLED:
        # Rushes and a few odd days say little of how far the count falls on ordinary ones.
        below = min(below, max(1, -np.quantile(errors[:-1], 0.1) / TENTH))
    below, above = below * float(unit[-1, 0]), above * float(unit[-1, 0])
    expected, shift = math.exp(forecasts.expected[-1, 0]), float((logs - forecasts.expected)[-1, 0])

    setting, factor = tuning(contract.monitors, "volume", "rows"), lessons.factor("rows")
    tuned = setting.threshold is not None or setting.min_change is not None
    change = ROWS.view.fall * float(on_size(factor)) if setting.min_change is None else setting.min_change
    lasted = len(past.running("rows"))
    # A shift that began before a holiday is not the holiday's doing.
    down, up = (0.0, 0.0) if lasted and (past.now - past.on_time[-lasted].time).days > AROUND else occasions.leeway()
    strays = not -2 * below < shift < 2 * above and past.seasons(past.now)
    monthly = occasions.monthly() if strays else (0, 0)
    down, up = np.add((down, up), monthly or 0).tolist()
    # A feed with a row for each thing is far steadier than one whose rows come by chance.
    root = max(math.sqrt(expected), 1 / (STEADIER * max(below, above)) * (len(sound) >= 2 * FEWEST_POINTS))
    by_chance = (setting.threshold or BY_CHANCE) * min(1, factor) / 2
    shifts = (logs - forecasts.expected)[:-1, 0]
    fall, rise = excused(shifts, _precedents(sound, shifts, past), np.maximum([below, above], 1 / root)).tolist()
    room_below = max((setting.threshold or FALL) * factor * below, -2 * math.log(max(1e-3, 1 - by_chance / root)), fall)
    room_above = max((setting.threshold or RISE) * factor * above, 2 * math.log1p(by_chance / root), rise)
    beyond = min(0, shift + down) if shift < 0 else max(0, shift - up)
    deviation = max(below if shift < 0 else above, 1 / root)
    return Volume(
        ROWS, counts[-1], expected, rows, shift / deviation, deviation,
        significance=abs(beyond) / (room_below if shift < 0 else room_above),
        size=abs(math.expm1(beyond)) / max(change, 1e-9),
        least=counts[:-1].min(), most=counts[:-1].max(), points=len(sound), tuned=tuned,
        low=expected * math.exp(-down) * max(0, min(math.exp(-room_below), 1 - change)),
        high=expected * math.exp(up) * max(math.exp(room_above), 1 + change),
        leeway=(down, up), first_turn=monthly is None and not lasted and bool(month_turn(past.now.date())),
        familiar=past.has_seen_the_like(times) or (past.now - times[0]).days >= 2 * FEWEST_POINTS,
        plain=tuple((logs - forecasts.seasonal)[:, 0].tolist()),
    )  # fmt: skip


def _precedents(sound: list[Earlier], shifts: np.ndarray, past: Past) -> np.ndarray:
    """The rejected alerts that speak for today: recent, on this weekday, or repeated. One odd day is no rule."""
    rejected = np.array(["rows" in one.rejected for one in sound])
    times, now = [one.batch.time for one in sound], past.seasons(past.now)
    alike = np.array([past.seasons(time) == now or past.now - time <= LATELY for time in times])
    as_far = rejected & (shifts * shifts[:, None] >= AS_FAR * shifts[:, None] ** 2)
    return np.asarray(rejected & (alike | (as_far.sum(axis=1) > 1)))


def _is_fault(flag: Flag) -> bool:
    return flag.verdict == "accept" or flag.cause == "duplicate_load"
