"""Telling codes from the numbers that they resemble. A column is a number only if that keeps its values apart."""

import re
from collections.abc import Sequence

from .evidence import ODD_SHARE, Hints, Values
from .numbers import WrittenNumber
from .sqltypes import DOUBLE_DIGITS

Numbers = Sequence[tuple[WrittenNumber, float]]
PADDED = re.compile(r"0\d")
BARE_EXPONENT = r"\d+[eE]\d+"  # programs write 1.2e4 or 12e+03
_CODE = re.compile(r"[A-Za-z]{1,4}-?\d{4,}[A-Za-z]{0,4}|\d{4,}-?[A-Za-z]{1,4}\d*")
_ADDRESS = re.compile(r"(?:(?:25[0-5]|2[0-4]\d|1?\d?\d)(?:\.|$)){4}")
_CODE_NAME = re.compile(r"(?i)(?:^|[\W_]|(?-i:(?<=[a-z])(?=[A-Z])))(?:version|release|section|clause|code|sku)$")
_SHORTEST_PHONE = 7  # digits
_MANY_AMOUNTS = 20  # distinct values


def is_named_as_code(name: str) -> bool:
    return bool(_CODE_NAME.search(name.strip()))


def are_codes(values: Values, shapes: Values, numbers: Numbers, mark: str, hints: Hints) -> bool:
    """`numbers` are the shapes that read as numbers."""
    if not numbers or "number" in hints.traits:
        return False
    was_fractional = hints.kind in ("decimal", "float")
    if hints.is_key and not was_fractional and not _are_plain_integers(shapes, numbers, hints):
        return True
    if not are_amounts(values, numbers) and _collide(values, mark):
        return True
    if was_fractional:
        return False
    whole = not any(mark in number.body or "e-" in number.body.lower() for number, _ in numbers)
    if any(PADDED.match(number.body) for number, _ in numbers):
        return whole or hints.kind is None
    if whole:
        return _are_whole_codes(shapes, numbers, mark, hints)
    return hints.named_as_code and any(number.digits(mark)[2] for number, _ in numbers) and hints.kind is None


def are_amounts(values: Values, numbers: Numbers) -> bool:
    """Whether something shows that they measure: a minus, a currency, or many values with hundredths such as .05."""
    if any(one.currency or one.sign not in ("", "plus") or "," in one.body for one, _ in numbers):
        return True
    return len(values) >= _MANY_AMOUNTS and bool(re.search(r"\.0\d", " ".join(values)))


def _collide(values: Values, mark: str) -> bool:
    """Whether two of them would be one number, as 1.1 and 1.10 would. 5.0 is only how some programs write 5."""
    longer = re.compile(rf"(?m)^(?:\+(\d.*)|(\d+{re.escape(mark)}\d+?)0+)$")
    return any(signed + padded in values for signed, padded in longer.findall("\n".join(values)))


def _are_plain_integers(shapes: Values, numbers: Numbers, hints: Hints) -> bool:
    """Keys that were integers may come with .0, on a day when one is missing from a DataFrame."""
    plain = r"-?(?:0|[1-9]\d*|[1-9]\d{0,2}(?:,\d{3})+)" + (r"(?:\.0+)?" if hints.kind == "integer" else "")
    return all(re.fullmatch(plain, text) for text in shapes if re.search(r"\d", text))


def _are_whole_codes(shapes: Values, numbers: Numbers, mark: str, hints: Hints) -> bool:
    lengths = {len(number.body) for number, _ in numbers}
    for text in shapes:
        if re.fullmatch(BARE_EXPONENT, text):
            return True
        if _CODE.fullmatch(text) and (hints.kind is None or len(re.sub(r"\D", "", text)) in lengths):
            return True
    if "decimal" not in hints.stated and all(_ADDRESS.fullmatch(number.text) for number, _ in numbers):
        return True
    # Telephone numbers, and account numbers in groups. A point groups amounts only where a comma is the mark.
    grouping = " " if "decimal" in hints.stated | hints.usual else " ."
    unlike = [
        weight
        for number, weight in numbers
        if (size := number.digits(mark)[0]) > DOUBLE_DIGITS
        or (size >= _SHORTEST_PHONE and number.sign == "plus")
        or (size >= _SHORTEST_PHONE and len(lengths) == 1 and _is_grouped(number, mark, grouping))
    ]
    return sum(unlike) > sum(weight for _, weight in numbers) * (0.5 if hints.kind else ODD_SHARE)


def _is_grouped(number: WrittenNumber, mark: str, separators: str) -> bool:
    return number.separators[mark] in tuple(separators) and not number.currency
