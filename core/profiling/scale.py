"""Numbers on the wrong scale: slipped decimal points, the factors between units, and the units' names."""

import math
import re
from typing import NamedTuple

SLIPPED_DECIMAL = "slipped_decimal"  # the one rule name for a value that is a power of ten out, whoever finds it
MOST_PLACES = 6  # that a decimal point is taken to slip
POWERS_OF_TEN = tuple(10.0**power for power in range(1, 10))
# Time, storage, length, weight and speed.
CONVERSIONS = (
    *(12.0, 24.0, 60.0, 1440.0, 3600.0, 86400.0, 1024.0, 1024.0**2),
    *(1.609344, 1.852, 2.54, 1 / 0.3048, 1 / 0.45359237, 3.6),
)
FACTORS = POWERS_OF_TEN + CONVERSIONS


def places_slipped(value: float, usual: float, exactly: bool = False) -> int:
    """How many places to the left the decimal point must move to bring `value` nearest to `usual`.

    It is 0 where moving the point does not help or, with `exactly`, does not give `usual` itself.
    """
    if not usual or not 0 < value / usual < math.inf:
        return 0
    places = round(math.log10(value / usual))
    fits = not exactly or math.isclose(value / usual, 10.0**places)
    return places if fits and abs(places) <= MOST_PLACES else 0


def moved_left(value: float, places: int) -> float:
    """The value with its decimal point moved, without the noise that dividing binary floats leaves."""
    return float(f"{value / 10**places:.14g}")


class Unit(NamedTuple):
    dimension: str
    name: str


# For each dimension, its units; for each unit, its spellings.
_SPELLINGS = {
    "share": ["% pct percent"],
    "money": ["$ us$ usd dollar", "€ eur euro", "£ gbp", "¥ jpy yen", "₹ inr rs", "chf", "cad", "aud", "¢ cent"],
    "weight": ["mg", "g gr gram", "kg kilo kilogram", "oz ounce", "lb pound", "ton tonne"],
    "length": ["mm", "cm", "m meter metre", "km kilometer kilometre", "in inch inches", "ft foot feet", "mi mile"],
    "volume": ["ml", "cl", "l ltr liter litre", "gal gallon"],
    "time": ["ms", "s sec second", "min minute", "h hr hour", "day", "wk week", "mo month", "y yr year"],
    "size": ["kb", "mb", "gb", "tb"],
    "speed": ["mph", "kph km/h kmh"],
    "temperature": ["°c ° deg degree", "°f"],
    "energy": ["kwh", "kcal cal"],
    "count": ["pc piece ea each unit item"],
}
_SECONDS = {"s": 1, "min": 60, "h": 3600}
_UNITS = {
    spelling: Unit(dimension, spellings.split()[0])
    for dimension, units in _SPELLINGS.items()
    for spellings in units
    for spelling in spellings.split()
}


def unit_of(text: str) -> Unit | None:
    """The unit that a text starts with: `OZ. can` is in ounces."""
    word = text.split()[0].lower().rstrip(".") if text.strip() else ""
    return _UNITS.get(word) or (_UNITS.get(word.removesuffix("s")) if len(word) > 2 else None)


def units_named(column: str) -> set[Unit]:
    """The units in a name like `weight_kg`."""
    return {unit for word in re.split(r"[\s_()\[\]]+", column) if word != "in" and (unit := unit_of(word))}


def duration_in(unit: Unit, text: str) -> int | None:
    """A length of time that is written with a larger unit, as a whole number of this one."""
    if unit.name not in _SECONDS or not re.fullmatch(r"([0-9]{1,6} ?[A-Za-z]+\.?,? ?){1,3}", text):
        return None
    parts = [(int(count), unit_of(word)) for count, word in re.findall(r"([0-9]+) ?([A-Za-z]+)", text)]
    seconds = [count * _SECONDS[part.name] for count, part in parts if part and part.name in _SECONDS]
    if len(seconds) < len(parts) or all(part == unit for _, part in parts) or sum(seconds) % _SECONDS[unit.name]:
        return None
    return sum(seconds) // _SECONDS[unit.name]
