"""The times at which a schedule comes round."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from itertools import count
from zoneinfo import ZoneInfo

from ..contract import Contract, parse_duration
from ..contract.sources import is_cron

DAY = timedelta(days=1)
DEFAULT_SCHEDULE = "1d"
_MONDAY = datetime(2001, 1, 1)  # intervals count from here, so that 1h is on the hour and 1d at midnight
_SECOND = timedelta(seconds=1)


@dataclass(frozen=True)
class Timetable:
    """Its times are in UTC, where they compare truly across a change of the clocks."""

    schedule: str
    zone: ZoneInfo

    @classmethod
    def of(cls, contract: Contract) -> "Timetable":
        return cls(contract.schedule or DEFAULT_SCHEDULE, contract.zone)

    def after(self, moment: datetime) -> datetime:
        return next(self._times(moment, 1))

    def until(self, moment: datetime) -> Iterator[datetime]:
        """Latest first, with the moment itself if it is one."""
        return self._times(moment, -1)

    def batch_time(self, start: datetime, end: datetime) -> datetime:
        """A whole day's rows are dated by that day, so that weekdays and holidays fit. Others, by the end."""
        return start if not is_cron(self.schedule) and parse_duration(self.schedule) == DAY else end

    def _times(self, moment: datetime, direction: int) -> Iterator[datetime]:
        local = moment.astimezone(self.zone)
        if is_cron(self.schedule):
            from cronsim import CronSim

            start = local if direction > 0 else (moment.astimezone(UTC) + _SECOND).astimezone(self.zone)
            return (one.astimezone(UTC) for one in CronSim(self.schedule, start, reverse=direction < 0))
        step, origin = parse_duration(self.schedule), _MONDAY.replace(tzinfo=self.zone)
        if step % DAY:  # only whole days follow the wall clock
            origin = origin.astimezone(UTC)
        first = (local - origin) // step + (direction > 0)
        return ((origin + number * step).astimezone(UTC) for number in count(first, direction))
