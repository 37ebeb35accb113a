"""When a dataset's batches are due: a grid of slots on the wall clock, and which of them are usually filled."""

from __future__ import annotations

import cmath
import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, date, datetime, time, timedelta
from itertools import pairwise
from statistics import median, median_low

from ...contract import Contract
from ...model.batch import PastBatch
from .calendar import between_holidays, holiday_name, is_closed, special_days

HOUR, DAY = timedelta(hours=1), timedelta(days=1)
MONTH = timedelta(days=30.44)
FEWEST_BATCHES = 5  # to learn a cadence from
MOST_SLOTS = 20_000  # looked at, backwards or forwards
NEARLY_DAILY = 18 * HOUR  # a usual gap from which the step is whole days
REGULAR = 0.8  # of the gaps or batches keep to a cadence, for it to count
NEAR_STEP, NEAR_GAP = 0.2, 0.3  # how far a gap may be from a multiple of the step, or from the usual gap in days
NEAR_MONTH = 2.5 * DAY  # as far as February is from the average month
NEAR_MIDNIGHT = 3 * HOUR  # a daily batch that is due this near to it may come on either side
LATE_IN_MONTH, EARLY_IN_MONTH = 25, 10  # days; a batch that is due late may slip into the next month's first days
SILENT, SILENT_IF_DECLARED = 0.6, 0.3  # the share of its chances that a weekday or an hour takes, and is still silent
MOST_OUTAGES = 0.1  # for each batch that came
USUAL_STEPS = [timedelta(minutes=m) for m in (1, 2, 5, 10, 15, 20, 30, 60, 120, 180, 240, 360, 480, 720)]


@dataclass(frozen=True)
class Steps:
    """Slots of one length. Slot 0 is due at `origin`, and each opens `lead` before it is due."""

    origin: datetime
    step: timedelta
    lead: timedelta

    def slot(self, moment: datetime) -> int:
        return (moment - self.origin + self.lead) // self.step

    def due(self, slot: int) -> datetime:
        return self.origin + slot * self.step


@dataclass(frozen=True)
class Months:
    """Slots a whole number of months long, due `offset` from the start of a month."""

    first: int  # months since the year 0
    months: int
    offset: timedelta

    @property
    def step(self) -> timedelta:
        return self.months * MONTH

    @property
    def lead(self) -> timedelta:
        return self.step / 2

    def slot(self, moment: datetime) -> int:
        return round((moment - self.due(0)) / self.step)

    def due(self, slot: int) -> datetime:
        return _month_start(self.first + slot * self.months) + self.offset


@dataclass(frozen=True)
class Cadence:
    contract: Contract
    grid: Steps | Months
    last: int  # the slot of the latest batch
    silent_weekdays: frozenset[int] = frozenset()
    silent_hours: frozenset[tuple[int, int]] = frozenset()  # weekday and hour
    dated: bool = False  # batches carry a day and no time, so a day's batch can only come once the day is over
    holidays: Mapping[str, bool] = field(default_factory=dict)  # that the feed has met, and whether it was silent

    @property
    def grace(self) -> timedelta:
        slack = min(self.grid.step / (2 if self.grid.step < DAY else 4), 4 * DAY)
        return slack + DAY if self.dated else slack

    def expects(self, slot: int) -> bool:
        due = self.grid.due(slot)
        if due.weekday() in self.silent_weekdays or (due.weekday(), due.hour) in self.silent_hours:
            return False
        if self.grid.step > DAY:  # a holiday delays a weekly batch, and does not cancel it
            return True
        skipped_by_clock_change = wall_clock(self.contract, due.replace(tzinfo=self.contract.zone)) != due
        return not self._rests(due.date()) and (self.grid.step == DAY or not skipped_by_clock_change)

    def _rests(self, day: date) -> bool:
        """A holiday excuses a feed that has been silent on holidays, and a daily one that has not met any yet."""
        if not is_closed(self.contract, day):
            # One that stopped for a holiday may stay shut until the next, as from Christmas to New Year.
            since = (day - n * DAY for n in range(1, min(7, (day - self.grid.due(self.last).date()).days)))
            stopped = any(is_closed(self.contract, one) and self._rests(one) for one in since)
            return stopped and between_holidays(self.contract, day)
        if (name := holiday_name(self.contract, day)) is None:
            return True
        return self.holidays.get(name, any(self.holidays.values()) if self.holidays else self.grid.step == DAY)

    def coming(self, before: int | None = None) -> Iterator[int]:
        """The slots after the latest batch in which one is due."""
        end = self.last + min(MOST_SLOTS, max(2, 36_500 * DAY // self.grid.step))
        return filter(self.expects, range(self.last + 1, end if before is None else min(end, before)))


def wall_clock(contract: Contract, moment: datetime) -> datetime:
    if moment.tzinfo is None:
        return moment
    return moment.astimezone(UTC).astimezone(contract.zone).replace(tzinfo=None)


def learn_cadence(contract: Contract, past: Sequence[PastBatch]) -> Cadence | None:
    """None when batches come at no regular times, or too few have come to tell."""
    times = sorted({wall_clock(contract, batch.time) for batch in past[-700:]})
    declared = contract.expect_every
    if len(times) < (1 if declared else FEWEST_BATCHES):
        return None
    grid = _grid(times[-60:], declared or _usual_step(times[-60:]), declared is not None)
    by_day = Counter(wall_clock(contract, batch.time).date() for batch in past if not batch.late)
    if grid.step >= DAY:
        times = times[-60:]
    filled = {grid.slot(moment) for moment in times}
    slots = range(max(min(filled), max(filled) - MOST_SLOTS), max(filled) + 1)
    weekdays, hours = _silences(contract, grid, slots, filled) if grid.step <= DAY else (frozenset(), frozenset())
    dated = grid.step >= DAY and all(moment.time() == time() for moment in times[-5:])
    cadence = Cadence(contract, grid, max(filled), weekdays, hours, dated, _holidays_met(contract, by_day, weekdays))
    return cadence if declared or _is_kept(cadence, slots, filled) else None


def _holidays_met(contract: Contract, batches: Counter[date], silent_weekdays: frozenset[int]) -> dict[str, bool]:
    """For each holiday, whether less than half of the usual batches came the last time."""
    days = special_days(contract, min(batches) + DAY, max(batches) - DAY) if batches else {}
    met = {day: holiday_name(contract, day) for day in days if day.weekday() not in silent_weekdays}
    return {name: 2 * batches[day] < median(batches.values()) for day, name in met.items() if name}


def _usual_step(times: list[datetime]) -> timedelta:
    gaps = [later - earlier for earlier, later in pairwise(times)]
    usual = median_low(gaps)
    if usual < NEARLY_DAILY:
        step = min(USUAL_STEPS, key=lambda step: abs(math.log(step / usual)))
        evenly = sum(abs(gap / step - round(gap / step)) < NEAR_STEP for gap in gaps) >= REGULAR * len(gaps)
        return step if evenly else min(step, HOUR)
    steady = sum(abs(gap / usual - 1) < NEAR_GAP for gap in gaps) >= REGULAR * len(gaps)
    return round(usual / DAY) * DAY if steady else DAY


def _grid(times: list[datetime], step: timedelta, declared: bool) -> Steps | Months:
    months = round(step / MONTH)
    if months and abs(step - months * MONTH) <= NEAR_MONTH and (not declared or step.days % 7):
        monthly = _monthly(times, months)
        four_weekly = len(times) > 2 and all(b - a == 28 * DAY for a, b in pairwise(times))
        if not four_weekly:
            return monthly
    # The circular mean puts 23:55 and 00:05 at midnight, not at noon.
    turns = [(moment - times[-1]) / step % 1 for moment in times[-15:]]
    centre = cmath.phase(sum(cmath.rect(1, math.tau * turn) for turn in turns)) / math.tau
    nearest = min(range(len(turns)), key=lambda index: abs((turns[index] - centre + 0.5) % 1 - 0.5))
    origin = times[-15:][nearest]
    since_midnight = origin - datetime.combine(origin.date(), time())
    if step == DAY and (NEAR_MIDNIGHT <= since_midnight <= DAY - NEAR_MIDNIGHT or not (since_midnight or any(turns))):
        return Steps(origin, step, since_midnight)
    return Steps(origin, step, step / 2)


def _month_start(months: int) -> datetime:
    return datetime(months // 12, months % 12 + 1, 1)


def _monthly(times: list[datetime], months: int) -> Months:
    """Late in the month, days are counted back from its end."""
    ahead = int(median(moment.day for moment in times) > LATE_IN_MONTH)
    starts = [moment.year * 12 + moment.month - 1 + (ahead and moment.day > EARLY_IN_MONTH) for moment in times]
    offset = median_low(moment - _month_start(start) for moment, start in zip(times, starts, strict=True))
    return Months(starts[-1], months, offset)


def _silences(
    contract: Contract, grid: Steps | Months, slots: range, filled: set[int]
) -> tuple[frozenset[int], frozenset[tuple[int, int]]]:
    """The weekdays and hours in which batches do not usually come. Unless declared, what is unseen is silent."""
    dues = {slot: due for slot in slots if not is_closed(contract, (due := grid.due(slot)).date())}
    busy_days = {due.date() for slot, due in dues.items() if slot in filled}
    days = Counter(day.weekday() for day in {due.date() for due in dues.values()})
    busy = Counter(day.weekday() for day in busy_days)

    def silent(came: int, chances: int) -> bool:
        return (
            chances >= 2 and came < SILENT_IF_DECLARED * chances if contract.expect_every else came <= SILENT * chances
        )

    weekdays = frozenset(weekday for weekday in range(7) if silent(busy[weekday], days[weekday]))
    if grid.step == DAY:
        return weekdays, frozenset()
    chances: Counter[tuple[int | None, int]] = Counter()
    came: Counter[tuple[int | None, int]] = Counter()
    for slot, due in dues.items():
        for key in ((due.weekday(), due.hour), (None, due.hour)) if due.date() in busy_days else ():
            chances[key] += 1
            came[key] += slot in filled
    week = [(weekday, hour) for weekday in range(7) for hour in range(24)]
    evidence = {key: key if chances[key] >= 2 else (None, key[1]) for key in week}
    return weekdays, frozenset(key for key, used in evidence.items() if silent(came[used], chances[used]))


def _is_kept(cadence: Cadence, slots: range, filled: set[int]) -> bool:
    """Whether the feed keeps to this cadence. An outage counts once, however long it was."""
    came = [slot in filled for slot in slots if cadence.expects(slot)]
    outages = sum(before and not after for before, after in pairwise(came))
    return sum(came) >= max(FEWEST_BATCHES - 1, REGULAR * len(filled)) and outages <= MOST_OUTAGES * sum(came)
