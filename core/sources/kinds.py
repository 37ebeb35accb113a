"""Choosing the kind that a column's values have."""

import re
from dataclasses import replace

from .cells import TRUTHS
from .columns import NUMBERS, TIMES, Kind
from .date_reading import read_dates
from .evidence import ODD_SHARE, Hints, Interpretation, Values, by_shape
from .number_reading import read_numbers

TEXT = Interpretation("text", "VARCHAR")
UNSETTLED = Interpretation("text", "VARCHAR", {"unsettled": True})  # text for now: a later batch may show its kind
_DIGIT = re.compile(r"\d")
_ISO = re.compile(r"\d{4}-\d\d-\d\d")
_OFFSET = re.compile(r":.*[+-](?!00:?(?:00)?$)[\d:]+$")


def best_reading(values: Values, hints: Hints) -> Interpretation:
    if hints.kind:
        reading = _as(hints.kind, values, by_shape(values), hints)
        if reading is None:
            return TEXT
        if hints.declared or reading.share > 0.5:
            return reading
    if not values:
        return UNSETTLED
    if {"text", "text_or_time"} & set(hints.traits):
        return _as_iso_times(values, hints) or (UNSETTLED if hints.kind else TEXT)
    total, shapes = sum(values.values()), None
    if sum(weight for one, weight in values.items() if not _DIGIT.search(one)) <= ODD_SHARE * total:
        shapes = by_shape(values)
    kinds: tuple[Kind, ...] = ("decimal", "date") if shapes and _could_be_typed(shapes, total) else ()
    for kind in (*kinds, "boolean"):
        reading = _as(kind, values, shapes or {}, replace(hints, kind=None))
        if reading and reading.share >= 1 - ODD_SHARE:
            return reading
    return UNSETTLED if hints.kind else TEXT


def _as_iso_times(values: Values, hints: Hints) -> Interpretation | None:
    """Strings are times only where the source has no other way to write one, and no offset would be lost."""
    if "text_or_time" not in hints.traits or not any(map(_ISO.match, values)) or any(map(_OFFSET.search, values)):
        return None
    reading = read_dates(values, by_shape(values), replace(hints, kind=None))
    return reading if reading.share >= 1 - ODD_SHARE and "dates" not in reading.convention else None


def _could_be_typed(shapes: Values, total: float) -> bool:
    """A quick way out for identifiers and free text, which come in many shapes."""
    worded = re.compile(r"@|_|[A-Za-z]{10}|\d[A-Za-z]+\d+[A-Za-z]+\d|.{60}").search
    return sum(weight for one, weight in shapes.items() if worded(one)) <= ODD_SHARE * total


def _as(kind: Kind, values: Values, shapes: Values, hints: Hints) -> Interpretation | None:
    if kind in NUMBERS:
        return read_numbers(values, shapes, hints)
    if kind in TIMES:
        return read_dates(values, shapes, hints)
    words = {word for words in TRUTHS.values() for word in (words if hints.kind else words[:1])}
    fitting = sum(weight for one, weight in values.items() if one.lower() in words)
    return Interpretation("boolean", "BOOLEAN", share=fitting / sum(values.values()) if values else 1)
