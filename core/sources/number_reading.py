"""Deciding a column of numbers' convention and exact type from its values."""

import re

from .codes import BARE_EXPONENT, PADDED, Numbers, are_amounts, are_codes
from .columns import Convention, Kind
from .evidence import ODD_SHARE, Ambiguity, Hints, Interpretation, Values, commonest, few, tally
from .numbers import SYMBOL, Digits, WrittenNumber, parse_number
from .patterns import compiled
from .sqltypes import DOUBLE_DIGITS, FAST_DIGITS, MAX_DIGITS, decimal_type

_MANY = 20  # so many fractions that all have three digits are no accident of dropped zeros


def read_numbers(values: Values, shapes: Values, hints: Hints) -> Interpretation | None:
    """The best reading of the values as numbers; None where they are identifiers that only look like numbers."""
    total = sum(shapes.values())
    numbers = [(number, weight) for text, weight in shapes.items() if (number := parse_number(text))]
    mark, doubt = _decimal_mark(numbers, hints, total)
    convention: Convention = {"decimal": mark} if mark else {}
    mark = mark or "."
    readable = [(number, weight) for number, weight in numbers if mark in number.separators]
    convention |= _habits(readable, mark, hints)
    fitting = [(number, weight) for number, weight in readable if _follows(number, mark, convention)]
    if not hints.declared:
        if are_codes(values, shapes, fitting, mark, hints):
            return None
        if not any(PADDED.match(number.body) for number, _ in fitting):
            convention["unpadded"] = True  # so that a late 007 is noticed, and not read as 7
    # An odd value counts too, so that the type holds its repair.
    digits = [
        (number.digits(mark if mark in number.separators else min(number.separators)), n) for number, n in numbers
    ]
    kind = _kind(hints, [size for size, _ in digits])
    if not (exact := _exact_type(kind, digits, numbers, hints)):
        return None
    kind, sql_type = exact
    if hints.partial and not hints.declared and (unseen := _unseen(kind, values, fitting, hints)):
        convention["unseen"] = unseen
    share = sum(weight for _, weight in fitting) / total if total else 1
    return Interpretation(kind, sql_type, convention, share, doubt)


def _unseen(kind: Kind, values: Values, numbers: Numbers, hints: Hints) -> str:
    """A pattern of numbers that would show the column to be codes. Left unread, later ones get their say."""
    if "number" in hints.traits:
        return ""
    if kind == "integer":
        return r".*[+eE.].*" if hints.is_key and hints.kind is None else BARE_EXPONENT
    pattern = r"\d+\.\d+0"
    return "" if are_amounts(values, numbers) or any(map(compiled(pattern).fullmatch, values)) else pattern


def _decimal_mark(numbers: Numbers, hints: Hints, total: float) -> tuple[str, Ambiguity | None]:
    """The mark, which is empty while nothing has shown it."""
    if "decimal" in hints.stated:
        return str(hints.stated["decimal"]), None
    votes = tally([(min(number.separators), weight) for number, weight in numbers if len(number.separators) == 1])
    usual, winner = str(hints.usual.get("decimal", "")), commonest(dict(sorted(votes.items(), reverse=True)))
    unsure = [(one, n) for one, n in numbers if len(one.separators) == 2 and re.search("[.,]", one.body)]
    doubtful = sum(weight for _, weight in unsure)
    if winner and usual and winner != usual:
        return (usual if few(votes[winner], total) else winner), None
    if winner == "," and not usual and votes[winner] < sum(n for one, n in unsure if "." in one.body) * ODD_SHARE:
        return ".", None  # a stray 1,5 does not turn a column of 1.255s into thousands
    if winner or usual or not doubtful:
        return winner or usual, None
    return _mark_without_votes(numbers, unsure, hints, total)


def _mark_without_votes(numbers: Numbers, unsure: Numbers, hints: Hints, total: float) -> tuple[str, Ambiguity | None]:
    """Every mark in the column stands before exactly three digits."""
    example, doubtful = max(unsure, key=lambda pair: pair[1])[0], sum(weight for _, weight in unsure)
    if "," in example.body:
        if hints.kind == "integer" or example.currency in ("$", "£", "¥"):
            return ".", None
        if total > _MANY and few(doubtful, total) and any(re.fullmatch(r"\d{4,}", one.body) for one, _ in numbers):
            return "", None  # large numbers are written plainly here, so this one is odd
    else:
        # A point is the plain reading, unless whole numbers stand beside fractions that never drop a zero.
        beside_whole = any(re.fullmatch(r"[1-9]\d{0,2}", number.body) for number, _ in numbers)
        keeps_zeros = doubtful >= _MANY or any(number.body.endswith("0") for number, _ in unsure)
        suspect = (beside_whole or hints.declared) if "semicolons" in hints.traits else beside_whole and keeps_zeros
        if not example.currency and not suspect:
            return "", None
    question = "could have a decimal mark or a thousands separator"
    return "", Ambiguity(example.text, "decimal", f'{question}. Set read: {{decimal: "."}} or read: {{decimal: ","}}')


def _habits(numbers: Numbers, mark: str, hints: Hints) -> Convention:
    """The separator, currency and minus signs that the column uses wherever it has the occasion."""
    habits: Convention = {}
    total = sum(weight for _, weight in numbers)
    large = tally([(one.separators[mark], n) for one, n in numbers if one.digits(mark)[0] > 3 and "e" not in one.body])
    ungrouped = large.pop("", 0)
    if (separator := commonest(large)) and (large[separator] > ungrouped or separator == hints.usual.get("thousands")):
        habits["thousands"] = separator
    currencies = tally([(number.currency, weight) for number, weight in numbers if number.currency])
    currency = commonest(currencies)
    is_sign = re.fullmatch(SYMBOL, currency) or (hints.declared and currencies.get(currency, 0) > 1)
    if currency and ((is_sign and currencies[currency] > total / 2) or currency == hints.usual.get("currency")):
        habits["currency"] = currency
    signs = tally([(number.sign, weight) for number, weight in numbers])
    usual = str(hints.usual.get("negatives", ""))
    styles = [
        one for one in ("brackets", "trailing") if signs.get(one, 0) > (0 if one in usual else signs.get("leading", 0))
    ]
    if styles and (hints.kind or "" in signs or currency):  # a column of just (1), (2) and (3) is labels
        habits["negatives"] = styles
    return habits


def _follows(number: WrittenNumber, mark: str, convention: Convention) -> bool:
    return (
        number.separators[mark] in ("", convention.get("thousands"))
        and number.currency in ("", convention.get("currency"))
        and (number.sign in ("", "plus", "leading") or number.sign in str(convention.get("negatives", "")))
    )


def _kind(hints: Hints, sizes: list[Digits]) -> Kind:
    if hints.kind and (hints.declared or hints.kind != "integer"):
        return hints.kind
    # 3.0 is how pandas writes an integer in a column with gaps; 3.00 is a price.
    fractional = any(needed or (written > 1 and not hints.kind) for _, written, needed in sizes)
    return "decimal" if fractional else "integer"


def _exact_type(
    kind: Kind, digits: list[tuple[Digits, float]], numbers: Numbers, hints: Hints
) -> tuple[Kind, str] | None:
    """None where no type holds them all, and nothing says that they must be numbers."""
    if kind == "float":
        return kind, "DOUBLE"
    whole = max((size[0] for size, _ in digits), default=0)
    if kind == "integer":
        if whole > MAX_DIGITS and "number" in hints.traits and not hints.kind:
            return None
        longest = max((size[0] for size, _ in digits if size[0] <= MAX_DIGITS), default=0)
        return kind, "BIGINT" if longest <= FAST_DIGITS else f"DECIMAL({MAX_DIGITS},0)"
    scale = max((size[1] for size, _ in digits), default=0)
    if whole + hints.scale <= FAST_DIGITS:
        scale = max(scale, hints.scale)
    if whole + scale <= MAX_DIGITS:
        return kind, decimal_type(whole, scale)
    needed = max(size[2] for size, _ in digits)
    if whole + needed <= MAX_DIGITS:
        return kind, decimal_type(whole, needed)
    if not hints.stated.get("exact") and all(_fits_double(number) for number, _ in numbers):
        return "float", "DOUBLE"

    def held(scale: int) -> float:
        return sum(n for (before, _, after), n in digits if after <= scale and before <= MAX_DIGITS - scale)

    return (kind, f"DECIMAL({MAX_DIGITS},{max(range(MAX_DIGITS + 1), key=held)})") if hints.kind else None


def _fits_double(number: WrittenNumber) -> bool:
    """It has no more digits than a program prints of a double."""
    return len(re.sub(r"\D", "", number.body.lower().partition("e")[0]).strip("0")) <= DOUBLE_DIGITS + 2
