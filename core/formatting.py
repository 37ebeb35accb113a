"""Numbers, counts and days as a sentence says them."""

import math
from collections.abc import Sequence
from datetime import date, timedelta


def counted(count: int, noun: str, plural: str | None = None) -> str:
    """`1 row`, `9,000 rows`."""
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def number(value: float) -> str:
    """About three significant digits, and never an exponent for an everyday size."""
    if not math.isfinite(value) or abs(value) >= 1e15 or 0 < abs(value) < 1e-6:
        return f"{value:.3g}"
    if value == 0 or abs(value) >= 100:
        return f"{round(value):,}"
    return f"{value:.{2 - math.floor(math.log10(abs(value)))}f}".rstrip("0").rstrip(".")


def percent(share: float) -> str:
    return f"{share:.0%}" if share == 0 or abs(share) >= 0.095 else f"{number(float(f'{share * 100:.2g}'))}%"


def day(moment: date) -> str:
    """`4 March`."""
    return f"{moment.day} {moment:%B}"


def duration(length: timedelta) -> str:
    """`3 hours`, `1.5 days`."""
    seconds = length.total_seconds()
    units = (("day", 86400), ("hour", 3600), ("minute", 60))
    unit, size = next(((unit, size) for unit, size in units if seconds >= size), ("second", 1))
    return f"{number(round(seconds / size, 1))} {unit}{'' if round(seconds / size, 1) == 1 else 's'}"


def listed(items: Sequence[str], most: int = 5, word: str = "and") -> str:
    """`a, b and c`, or `a, b and 7 more`."""
    if len(items) > most + 1:  # "and 1 more" would take as long to say
        return f"{', '.join(items[:most])} {word} {len(items) - most:,} more"
    return f"{', '.join(items[:-1])} {word} {items[-1]}" if len(items) > 1 else "".join(items)
