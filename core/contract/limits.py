"""`min`, `max`, `greater_than` and `less_than`, which columns and metrics share."""

import operator
from datetime import date, datetime, time
from decimal import Decimal, InvalidOperation

from pydantic import field_validator

from .base import Section

PASSES = {"min": operator.ge, "greater_than": operator.gt, "max": operator.le, "less_than": operator.lt}
BOUNDS = tuple(PASSES)


def parse_bound(text: str) -> Decimal | datetime:
    """A date is its first moment."""
    try:
        if (value := Decimal(text)).is_finite():
            return value
    except InvalidOperation:
        pass
    try:
        return datetime.fromisoformat(text)
    except ValueError:
        raise ValueError(f"'{text}' is neither a number like 1250.5 nor a date like 2025-03-04") from None


def is_day(limit: str) -> bool:
    """It is a date with no time."""
    try:
        date.fromisoformat(limit)
    except ValueError:
        return False
    return isinstance(parse_bound(limit), datetime)


class Limits(Section):
    min: str | None = None
    greater_than: str | None = None
    max: str | None = None
    less_than: str | None = None

    @property
    def bounds(self) -> dict[str, str]:
        return {key: limit for key in BOUNDS if (limit := getattr(self, key)) is not None}

    @field_validator(*BOUNDS)
    @classmethod
    def _is_bound(cls, limit: str) -> str:
        parse_bound(limit)
        return limit.strip()

    def _range_has_room(self) -> None:
        limits = {key: _comparable(key, limit) for key, limit in self.bounds.items()}
        for lower in limits.keys() & BOUNDS[:2]:
            for upper in limits.keys() & BOUNDS[2:]:
                inclusive = (lower, upper) == ("min", "max")
                if limits[lower] > limits[upper] or (limits[lower] == limits[upper] and not inclusive):
                    stated = f"{lower}: {self.bounds[lower]} contradicts {upper}: {self.bounds[upper]}"
                    raise ValueError(f"{stated}; no value can pass both")


def _comparable(key: str, limit: str) -> Decimal:
    value = parse_bound(limit)
    if isinstance(value, Decimal):
        return value
    if is_day(limit) and key in ("max", "greater_than"):
        value = datetime.combine(value, time.max)
    return Decimal((value - datetime(1970, 1, 1, tzinfo=value.tzinfo)).total_seconds())
