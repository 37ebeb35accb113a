"""What holidays and the turn of the month do to one feed."""

from __future__ import annotations

import math
from bisect import bisect
from collections import defaultdict
from collections.abc import Callable, Mapping
from datetime import date, datetime, timedelta
from statistics import median, median_low

from ...contract import Contract
from .calendar import AROUND, between_holidays, holiday_name, is_closed, is_shopping, month_turn, special_days
from .past import Past

# How much further than usual a figure may fall and rise, as logarithms, by the days to a special day.
UNBOUNDED = math.log(1000)
UNKNOWN = {0: (UNBOUNDED, math.log(3)), 1: (math.log(3), math.log(1.5))}  # before the feed has met any such day
LEAST = {0: (math.log(1.5), 0.2), 1: (0.25, 0.2)}  # since the holidays that are still to come may be greater ones
NEARBY = (0.15, 0.15)
EVENT = math.log(20)  # a sale, or Black Friday, before the feed has met it
BRIDGE = math.log(2)  # between two holidays a week apart, such as Christmas and New Year
DENT = 0.3  # in a weekly or monthly feed
SAME_DAY, OTHER_DAY = 1.5, 2  # times the effect that was seen on this holiday, or on any other
FEWEST_HOLIDAYS = 2  # to tell what holidays do to a feed, since one may have been a minor one
COMPARED = timedelta(days=22)  # on each side of a day, to tell what it would have been
EARLIER_MONTH = 20  # days, beyond which the same turn of the month is another one


class Occasions:
    """`figures` are the positive values of one series by batch time, without the days that were known faults."""

    def __init__(self, contract: Contract, past: Past, figures: Mapping[datetime, float]) -> None:
        self.contract, self.past, self.figures, self.times = contract, past, figures, sorted(figures)
        self.today = past.now.date()
        start = self.times[0].date() if self.times else self.today
        self.special = special_days(contract, start - timedelta(AROUND), self.today + timedelta(AROUND))
        self.beside = {day + timedelta(offset) for day in self.special for offset in (-1, 0, 1)}

    def is_unusual(self, day: date) -> bool:
        """Such a day is no evidence of what ordinary ones bring."""
        return bool(self.past.seasons(self.past.now)) and day in self.beside

    def leeway(self) -> tuple[float, float]:
        """What the calendar allows today beyond the usual limits, down and up."""
        if not self.past.seasons(self.past.now):
            step = timedelta(hours=self.past.hours_apart)
            return (DENT, DENT) if special_days(self.contract, self.today - step, self.today + step) else (0, 0)
        near = [((self.today - day).days, day) for day in self.special if abs((self.today - day).days) <= AROUND]
        allowed = [self._allowed(offset, day) for offset, day in near]
        allowed += [(BRIDGE, 0.0)] * between_holidays(self.contract, self.today)
        return max((down for down, _ in allowed), default=0), max((up for _, up in allowed), default=0)

    def _allowed(self, offset: int, special: date) -> tuple[float, float]:
        name, distance, earlier = self.special[special], abs(offset), [day for day in self.special if day < special]
        least = LEAST.get(distance, NEARBY)
        same = self._effects([day + timedelta(offset) for day in earlier if self.special[day] == name])
        if same:
            return max(least[0] / 2, -SAME_DAY * min(same)), max(least[1], SAME_DAY * max(same))
        if distance not in UNKNOWN:
            return least
        if not is_closed(self.contract, special):
            return 0 if is_shopping(special) else UNKNOWN[distance][0], UNKNOWN[1][1] if distance else EVENT
        closed = [day for day in earlier if is_closed(self.contract, day)]
        seen = self._effects([day + timedelta(away) for day in closed for away in {distance, -distance}])
        if len(seen) < FEWEST_HOLIDAYS * (1 + distance) or not holiday_name(self.contract, special):
            return UNKNOWN[distance]
        down = min(UNKNOWN[distance][0], -OTHER_DAY * min(seen))
        return max(least[0], down), max(least[1], OTHER_DAY * max(seen))

    def monthly(self) -> tuple[float, float] | None:
        """How much quieter and busier this point of the month has been than the days around; None until it is known."""
        place = _place_in_month(self.today)
        months: dict[tuple[int, int], list[float]] = defaultdict(list)
        for day in {time.date() for time in self.times if _place_in_month(time.date()) == place}:
            if (self.today - day).days > EARLIER_MONTH and day not in self.beside:
                months[day.year, day.month] += self._effects([day])
        latest = [months[month] for month in sorted(months) if months[month]][-3:]
        if len(latest) < (1 if isinstance(place, str) else 2):
            return None
        return max(0.0, median_low(-min(one) for one in latest)), max(0.0, median_low(max(one) for one in latest))

    def _effects(self, days: list[date]) -> list[float]:
        """On each day, the logarithm of what came over what the like of it brought in the weeks around."""
        found = []
        for day in (day for day in days if self.times and self.times[0].date() <= day < self.today):
            start = datetime.combine(day, datetime.min.time(), self.past.now.tzinfo)
            around = self.times[bisect(self.times, start - COMPARED) : bisect(self.times, start + COMPARED)]
            own = [time for time in around if time.date() == day]
            alike = [
                time for time in around if time.weekday() == day.weekday() and time.date() not in {day} | self.beside
            ]
            if own and (ratios := [ratio for time in own if (ratio := self._ratio(time, alike, self.past.seasons))]):
                found.append(math.log(median(ratios)))
            elif not own and len(alike) > 1 and day in self.special:
                found.append(-UNBOUNDED)  # the feed was silent
        return found

    def _ratio(self, time: datetime, others: list[datetime], seasons: Callable[[datetime], tuple]) -> float | None:
        usual = [self.figures[other] for other in others if seasons(other) == seasons(time)]
        return self.figures[time] / median(usual) if usual else None


def _place_in_month(day: date) -> str | int:
    return month_turn(day) or day.day
