"""Texts, numbers and dates that stand in for a missing value."""

import re
from datetime import date

import numpy as np

from ...profiling.placeholders import DAYS, LONGEST, is_marker, is_placeholder, is_sentinel
from ...sources import NUMBERS, TIMES
from .diagnoses import Diagnosis, Fault, corrected
from .shapes import PLAIN_NUMBER, form_of, shape_of
from .table import Field

WORD_SHARE = 0.05  # any commoner, a word like "none" or "unknown" is one of the column's answers
SENTINEL_SHARE = 0.05
FEWEST_VALUES = 30
FEWEST_FOR_MARKER, FEWEST_FOR_WORD = 10, 9  # values, to show that a marker or a word is out of place
FEWEST_NUMBERS, MOSTLY_NUMBERS = 5, 0.9  # among which any placeholder is out of place
LONGEST_CODE, RARE_SHAPE = 3, 0.02  # NA or UNK may be a code, unless hardly any other value is written like it
FEW_OPTIONS, LIKE_OPTIONS = 12, 0.2  # in a list this short, with this share of words like it, a word is an answer
RARE_OPTION = 0.01  # unless it is this rare
FEWEST_OTHERS = 5  # distinct values, to measure a sentinel's distance from
# A sentinel lies this many ranges beyond the other numbers, or ten years beyond the dates.
FAR_RANGES, FAR_DAYS = 3, 3650
FAR_FROM_MINUS_ONE = 10  # the least value beside which -1 is a sentinel


def stand_ins(field: Field) -> list[str]:
    """The batch's values that read as placeholders, in place or not."""
    short = (shape for shape in field.shape_tally if len(shape) <= LONGEST)
    wordless = {shape for shape in short if "9" not in shape or shape.startswith(("#", "9999-", "99/"))}
    return list(filter(is_placeholder, field.shaped(wordless))) if wordless else []


def placeholders(field: Field) -> dict[str, Diagnosis]:
    if not (found := stand_ins(field)):
        return {}
    others = field.filled - sum(field.tally[value] for value in found)
    numbers = field.column.kind != "text" or field.form_tally[PLAIN_NUMBER] >= max(
        FEWEST_NUMBERS, MOSTLY_NUMBERS * others
    )
    diagnosis = corrected(Fault.placeholder, None, "it stands for a missing value")
    return {value: diagnosis for value in found if numbers or _is_out_of_place(field, value, others)}


def _is_out_of_place(field: Field, value: str, others: int) -> bool:
    count, form = field.tally[value], form_of(shape_of(value))
    if is_marker(value):
        symbols = sum(rows for one, rows in field.form_tally.items() if not re.search(r"\w", one))
        is_a_grade = value == "-" and any(sign in field.tally for sign in ("+", "++", "+/-"))
        return field.filled >= FEWEST_FOR_MARKER and not is_a_grade and (symbols - count <= others or not others)
    if others < FEWEST_FOR_WORD:
        return False
    if count > WORD_SHARE * field.filled:
        return False
    if len(value) <= LONGEST_CODE:
        return field.shape_tally[shape_of(value)] - count <= RARE_SHAPE * others
    is_an_option = len(field.tally) <= FEW_OPTIONS and field.form_tally[form] - count >= LIKE_OPTIONS * others
    return not is_an_option or (value.lower() != "none" and count <= RARE_OPTION * field.filled)


def sentinels(field: Field) -> dict[str, Diagnosis]:
    """-999 or 1900-01-01, where it is rare and far from every other value."""
    if field.filled < FEWEST_VALUES:
        return {}
    if field.column.kind in NUMBERS:
        # A sentinel that is far from every other value is the lowest or the highest.
        amounts = np.where(np.isfinite(field.amounts), field.amounts, 0)
        ends = {int(code) for code in (amounts.argmin(), amounts.argmax()) if not -1 < amounts[code] < 9999}
        suspects = [text for code in ends if is_sentinel(text := field.distinct[code].as_py())]
    else:
        suspects = [value for value in field.texts if value.startswith(DAYS)] if field.column.kind in TIMES else []
    if not suspects or sum(field.tally[value] for value in suspects) > SENTINEL_SHARE * field.filled:
        return {}
    sizes = {value: _size(field, plain) for value, plain in zip(field.texts, field.plain, strict=True)}
    far = {value: sizes.pop(value) for value in suspects}
    rest = np.array([size for size in sizes.values() if np.isfinite(size)])
    if len(rest) < FEWEST_OTHERS:
        return {}
    low, high = rest.min(), rest.max()
    reach = FAR_RANGES * (high - low) if field.column.kind in NUMBERS else max(high - low, FAR_DAYS)
    diagnosis = corrected(Fault.placeholder, None, "it is a usual stand-in, and far from every other value")
    return {
        value: diagnosis
        for value, size in far.items()
        if not low - reach <= size <= high + reach
        or (size < -1 and low >= 0)
        or (size == -1 and low >= FAR_FROM_MINUS_ONE)
    }


def _size(field: Field, plain: str | None) -> float:
    try:
        return (
            float(plain or "") if field.column.kind in NUMBERS else date.fromisoformat((plain or "")[:10]).toordinal()
        )
    except ValueError:
        return np.nan
