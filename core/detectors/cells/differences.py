"""How a value differs from the one that its group agrees on."""

import math
import re

from ...profiling.scale import places_slipped
from ...profiling.similarity import is_code, is_one_slip_from
from .shapes import form_of, shape_of
from .table import Field

RARE_FORM = 0.02  # of a column; a changed code is damaged only if it is then written as few others are
EXACT_ERROR = 0.005  # amounts that follow their key more closely than this have no honest exceptions
LEAST_RATIO, MOST_RATIO = 0.3, 3  # to the usual amount, as a discount or a surcharge gives
FEWEST_DIGITS, MOST_DIGITS = 4, 18  # of a serial number
NEAR_SERIAL = 20  # steps from the usual one, as the same day's invoices are


def is_damaged(field: Field, text: str, usual: str) -> bool:
    """Whether it looks like a bad copy, and not like another value. Other digits, or a lone letter, make another."""
    if not field.from_text or text in field.familiar or re.sub(r"\d", "", text) == re.sub(r"\d", "", usual):
        return False
    if len(text) == len(usual) and text.casefold() != usual.casefold():
        if len(text) == 1:
            return False
        changes = [(new, old) for new, old in zip(text, usual, strict=True) if new != old]
        if len({new for new, _ in changes}) == 1 and 2 * len(changes) <= len(usual):
            return not is_code(usual) or field.form_tally[form_of(shape_of(text))] <= RARE_FORM * field.filled
    return not is_code(usual) and (text.casefold() == usual.casefold() or is_one_slip_from(text, usual))


def is_honest_neighbour(field: Field, text: str, usual: str, dissent: int, error: float) -> bool:
    """Whether it is what the next invoice, the next minute, a discount or a related code would give."""
    if is_code(text) and text.casefold() == usual.casefold():
        return True
    if field.column.kind == "timestamp":
        return text[:10] == usual[:10]
    if field.column.kind in ("decimal", "float"):
        return error > EXACT_ERROR and LEAST_RATIO < _ratio(text, usual) < MOST_RATIO
    serials = [re.sub(r"\D", "", value) for value in (text, usual)]
    if not all(FEWEST_DIGITS <= len(serial) <= MOST_DIGITS for serial in serials) or not is_code(text):
        return False
    return field.tally[text] <= dissent and abs(int(serials[0]) - int(serials[1])) <= NEAR_SERIAL


def is_power_of_ten_apart(text: str, usual: str) -> bool:
    return bool(places_slipped(_ratio(text, usual), 1, exactly=True))


def _ratio(text: str, usual: str) -> float:
    try:
        return float(text) / float(usual)
    except (ValueError, ZeroDivisionError):
        return math.nan
