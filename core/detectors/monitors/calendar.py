"""Holidays, shopping days and the owner's own events."""

from datetime import date, timedelta
from functools import lru_cache

from ...contract import Contract

AROUND = 3  # days either side of a special day on which business is still not as usual

# The library gives a bare GB only the days that all four nations share, which leaves out Easter Monday.
WHOLE = {"GB": "ENG", "UK": "ENG"}


@lru_cache(maxsize=64)
def _holidays(country: str, year: int) -> dict[date, str]:
    import holidays

    code, _, region = country.partition("-")
    # Without a language, the names would follow the machine's locale.
    return dict(holidays.country_holidays(code, subdiv=region or WHOLE.get(code), years=year, language="en_US"))


def _shopping_days(year: int) -> dict[date, str]:
    fourth_thursday = date(year, 11, 22) + timedelta((3 - date(year, 11, 22).weekday()) % 7)
    return {fourth_thursday + timedelta(1): "Black Friday", fourth_thursday + timedelta(4): "Cyber Monday"}


def is_shopping(day: date) -> bool:
    return day in _shopping_days(day.year)


def holiday_name(contract: Contract, day: date) -> str | None:
    """Of a public holiday. A day that the owner has listed as closed has none."""
    calendar = contract.calendar
    if calendar is None or calendar.country is None or day in calendar.closed:
        return None
    return _holidays(calendar.country, day.year).get(day)


def is_closed(contract: Contract, day: date) -> bool:
    return contract.calendar is not None and (day in contract.calendar.closed or bool(holiday_name(contract, day)))


def special_days(contract: Contract, start: date, end: date) -> dict[date, str]:
    """Holidays and events from `start` to `end`, both included, in order."""
    if (calendar := contract.calendar) is None:
        return {}
    named = dict.fromkeys(calendar.closed, "Closed")
    if calendar.country:
        for year in range(start.year, end.year + 1):
            named |= _shopping_days(year) | _holidays(calendar.country, year)
    named |= {day: name for name, days in calendar.events.items() for day in days}
    return {day: named[day] for day in sorted(named) if start <= day <= end}


def nearest_special(contract: Contract, day: date) -> tuple[int, str] | None:
    """How many days away the nearest special day is, and its name, if it is near enough to matter."""
    near = special_days(contract, day - timedelta(AROUND), day + timedelta(AROUND))
    return min(((abs((other - day).days), name) for other, name in near.items()), default=None)


def between_holidays(contract: Contract, day: date) -> bool:
    """The day lies between two closed days that are at most a week apart."""
    since, until = ([n for n in range(1, 7) if is_closed(contract, day + timedelta(way * n))] for way in (-1, 1))
    return bool(since and until) and since[0] + until[0] <= 7


def month_turn(day: date) -> str | None:
    """`end` for a month's last day and last working day, `start` for its first ones."""
    to_next_working_day = {4: 3, 5: 2}.get(day.weekday(), 1)
    if (day + timedelta(1)).day == 1 or (day.weekday() < 5 and (day + timedelta(to_next_working_day)).day < day.day):
        return "end"
    return "start" if day.day == 1 or (day.weekday() == 0 and day.day <= 3) else None
