"""The units and symbols that people type beside a number."""

import re
from typing import NamedTuple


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
