"""Texts, numbers and dates that stand in for a missing value."""

import re
from datetime import date

import numpy as np

from ...sources import NUMBERS, TIMES
from .shapes import PLAIN_NUMBER, form_of, shape_of
from .table import Field
from .verdicts import Fault, Verdict, corrected

LONGEST = 16
_SIGNS = re.compile(
    r"[(<\[{]?(#?n[/.]a\.?|null|nan|\\n|tb[acd]|undefined|not available|no data|#(value|ref|div/0|num|null)!|#name\?"
    r"|[-?_.*#–—]+|xxx+|0000-00-00( 00:00:00)?|00/00/0000)[)>\]}]?"
)
# These are also honest answers, names or codes: no parking, Namibia.
_WORDS = re.compile(r"[(<\[]?(none|na|nil|unknown|unk|missing|empty|blank|not (known|set|given|provided))[)>\]]?")
_ALSO_CODES = ("tba", "tbc", "nan")
_NINES = re.compile(r"(-9{2,}|9{4,}|-1)(\.0+)?")
_EPOCHS = ("0001-01-01", "1753-01-01", "1899-12-30", "1899-12-31", "1900-01-01", "1970-01-01", "9999-12-31")
SIGN_SHARE, WORD_SHARE = 0.1, 0.05  # any commoner, it is the column's way of saying "none"
SENTINEL_SHARE = 0.05
FEWEST_VALUES = 30


def is_placeholder(value: str) -> bool:
    return len(value) <= LONGEST and bool(_SIGNS.fullmatch(lower := value.lower()) or _WORDS.fullmatch(lower))


def stand_ins(field: Field) -> list[str]:
    """The batch's values that read as placeholders, in place or not."""
    short = (shape for shape in field.shape_tally if len(shape) <= LONGEST)
    wordless = {shape for shape in short if "9" not in shape or shape.startswith(("#", "9999-", "99/"))}
    shaped = zip(field.values, field.shapes, strict=True)
    return [value for value, shape in shaped if shape in wordless and is_placeholder(value)]


def placeholders(field: Field) -> dict[str, Verdict]:
    found = stand_ins(field)
    others = field.filled - sum(field.tally[value] for value in found)
    numbers = field.column.kind != "text" or field.form_tally[PLAIN_NUMBER] >= max(5, 0.9 * others)
    verdict = corrected(Fault.placeholder, None, "it stands for a missing value", 0.9)
    return {value: verdict for value in found if numbers or _is_out_of_place(field, value, others)}


def _is_out_of_place(field: Field, value: str, others: int) -> bool:
    count, form = field.tally[value], form_of(shape_of(value))
    if others < 9:
        return False
    if _SIGNS.fullmatch(value.lower()) and value.lower() not in _ALSO_CODES:
        symbols = sum(rows for one, rows in field.form_tally.items() if not re.search(r"\w", one))
        return count <= SIGN_SHARE * field.filled and symbols <= others  # not one of + and -
    if count > WORD_SHARE * field.filled:
        return False
    if len(value) <= 3:
        return field.shape_tally[shape_of(value)] - count <= 0.02 * others
    is_an_option = len(field.tally) <= 12 and field.form_tally[form] - count >= 0.2 * others
    return not is_an_option or (value.lower() != "none" and count <= 0.01 * field.filled)


def sentinels(field: Field) -> dict[str, Verdict]:
    """-999 or 1900-01-01, where it is rare and far from every other value."""
    if field.filled < FEWEST_VALUES:
        return {}
    if field.column.kind in NUMBERS:
        suspects = [
            value for value in field.values if value.startswith(("-9", "9999", "-1")) and _NINES.fullmatch(value)
        ]
    else:
        suspects = [value for value in field.values if field.column.kind in TIMES and value.startswith(_EPOCHS)]
    if not suspects or sum(field.tally[value] for value in suspects) > SENTINEL_SHARE * field.filled:
        return {}
    sizes = {value: _size(field, plain) for value, plain in zip(field.values, field.plain, strict=True)}
    far = {value: sizes.pop(value) for value in suspects}
    rest = np.array([size for size in sizes.values() if np.isfinite(size)])
    if len(rest) < 5:
        return {}
    low, high = rest.min(), rest.max()
    reach = 3 * (high - low) if field.column.kind in NUMBERS else max(high - low, 3650)
    verdict = corrected(Fault.placeholder, None, "it is a usual stand-in, and far from every other value", 0.85)
    return {
        value: verdict
        for value, size in far.items()
        if not low - reach <= size <= high + reach or (size < -1 and low >= 0) or (size == -1 and low >= 10)
    }


def _size(field: Field, plain: str | None) -> float:
    try:
        return (
            float(plain or "") if field.column.kind in NUMBERS else date.fromisoformat((plain or "")[:10]).toordinal()
        )
    except ValueError:
        return np.nan
