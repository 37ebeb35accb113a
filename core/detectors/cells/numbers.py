"""Numbers with a unit, symbol or separator that the rest of their column lacks."""

import re
from collections import Counter
from dataclasses import dataclass
from decimal import Decimal

from rapidfuzz.distance import OSA

from ...profiling.placeholders import is_placeholder
from ...profiling.scale import Unit, duration_in, unit_of, units_named
from ...sources import NUMBERS
from ...sources.numbers import parse_number
from .diagnoses import Diagnosis, Fault, corrected
from .shapes import LONGEST, PLAIN_NUMBER
from .table import Field

_AMOUNT = re.compile(r"([-−]?)([^\d\s.,+(−-]{1,3} ?|)([-−]?)(\d+(?:[.,' \xa0\u202f]\d+)*|\.\d+)(\D*)", re.ASCII)
_STARTS_AS_NUMBER = re.compile(r"[^9]{0,5}9[9.,' \xa0\u202f]*[^9]*")
BARE = ("", "")
CONVENTION = 0.6  # the share of a column that makes one way of writing the usual one
FEWEST_VALUES = 8
MOST_SPELLINGS = 12  # of one unit; more are words that start like it, as streets do with S or Ft
NOISY_DIGITS, MEANT_DIGITS = 16, 8  # a number this long that rounds to one this short is a float's noise
MOSTLY_NUMBERS = 4  # values that read as amounts, for each that does not
SOME_PLAIN = 0.2  # of a column are plain numbers, for a unit among them to be a stray
RARE_AFFIX = 0.02  # of the usual one's count; a commoner spelling is no slip

Affix = tuple[str, str]  # what stands before and after the digits


@dataclass(frozen=True)
class Amount:
    affix: Affix
    digits: str  # as written, with the sign
    number: Decimal

    @property
    def unit(self) -> Unit | None:
        before, after = map(unit_of, self.affix)
        if not self.affix[0]:
            return None if re.match(r" ?\w\.? \w", self.affix[1]) else after  # 12 S Main Street
        return before if before and before.dimension == "money" and (after == before or not self.affix[1]) else None

    @property
    def plain(self) -> str:
        """Without the noise that binary floats leave: 0.055999999999999994 is 0.056."""
        short = Decimal(f"{self.number:.12g}").normalize()
        noisy = (
            len(self.number.as_tuple().digits) >= NOISY_DIGITS
            and len(short.as_tuple().digits) <= MEANT_DIGITS
            and "." in self.digits
        )
        return f"{short if noisy else self.number:f}"


def stray_numbers(field: Field) -> dict[str, Diagnosis]:
    forms = field.form_tally
    if field.column.kind not in ("text", *NUMBERS) or forms.keys() <= {PLAIN_NUMBER}:
        return {}
    numeric = sum(count for form, count in forms.items() if _STARTS_AS_NUMBER.fullmatch(form))
    if numeric < max(FEWEST_VALUES, 0.5 * field.filled):
        return {}
    mark = _decimal_mark(field)
    unplain = {shape for shape, form in field.form.items() if form != PLAIN_NUMBER}
    odd = [value for value in field.shaped(unplain) if value not in field.familiar]
    some = list(filter(None, (_read(value, mark) for value in odd[:: 1 + len(odd) // 30])))
    if 3 * sum(map(_may_be_a_measure, some)) < max(len(some), bool(odd)):
        return {}  # codes, such as TX0042
    amounts = {value: amount for value in field.tally if (amount := _read(value, mark))}
    affixes: Counter[Affix] = Counter()
    for value, amount in amounts.items():
        affixes[amount.affix] += field.tally[value]
    others = sum(count for value, count in field.tally.items() if value not in amounts and not is_placeholder(value))
    if affixes.total() < max(FEWEST_VALUES, MOSTLY_NUMBERS * others):
        return {}
    usual, count = affixes.most_common(1)[0]
    if usual != BARE and count >= CONVENTION * affixes.total():
        return _unlike_the_convention(field, amounts, affixes) | _durations(field, usual, count)
    return _separators(field, amounts, mark) | _units_among_numbers(field, amounts, affixes)


def _may_be_a_measure(amount: Amount) -> bool:
    return amount.affix == BARE or bool(amount.unit) or (not amount.affix[0] and amount.affix[1].startswith(" "))


def _decimal_mark(field: Field) -> str:
    if field.column.kind != "text":
        return str(field.column.convention.get("decimal", "."))

    def rows_with(mark: str) -> int:
        decides = re.compile(rf"9\{mark}(9{{1,2}}|9{{4,}})([^9.,]|$)")
        return sum(count for shape, count in field.shape_tally.items() if decides.search(shape))

    return "," if rows_with(",") > max(rows_with("."), 0.3 * field.filled) else "."


def _read(value: str, mark: str) -> Amount | None:
    if len(value) > LONGEST or not (match := _AMOUNT.fullmatch(value)):
        return None
    digits, sign = match[4], "-" if match[1] or match[3] else ""
    if digits.isdigit():
        return Amount((match[2], match[5]), sign + digits, Decimal(sign + digits))
    if not (written := parse_number(digits)):
        return None
    point = mark if mark in written.separators else next(iter(written.separators))
    number = re.sub(rf"[^\d{point}]", "", digits).replace(",", ".")
    return Amount((match[2], match[5]), sign + digits, Decimal(sign + number))


def _separators(field: Field, amounts: dict[str, Amount], mark: str) -> dict[str, Diagnosis]:
    """A decimal comma among decimal points, or thousands grouped where they mostly are not."""
    bare = {value: amount for value, amount in amounts.items() if amount.affix == BARE}
    odd = {value: amount for value, amount in bare.items() if re.search(r"[^\d.-]", amount.digits)}
    grouped = {value for value, amount in odd.items() if re.match(r"-?[1-9]\d{0,2}[^\d.]\d{3}(\D|$)", amount.digits)}
    large = sum(field.tally[value] for value, amount in bare.items() if abs(amount.number) >= 1000)
    if 2 * sum(field.tally[value] for value in grouped) >= large:
        odd = {value: amount for value, amount in odd.items() if value not in grouped}
    plain = field.form_tally[PLAIN_NUMBER]
    if mark != "." or plain < CONVENTION * field.filled:
        return {}
    # Among whole numbers, 1,2 may as well be a list.
    has_points = any(shape.endswith("9") and "." in shape and "," not in shape for shape in field.shape_tally)
    detail = f"{plain:,} of {field.filled:,} values are plain numbers"
    return {
        value: corrected(Fault.stray_format, amount.plain, detail)
        for value, amount in odd.items()
        if has_points or value in grouped
    }


def _units_among_numbers(field: Field, amounts: dict[str, Amount], affixes: Counter[Affix]) -> dict[str, Diagnosis]:
    affixed = {value: amount for value, amount in amounts.items() if amount.affix != BARE}
    measured = {value: amount for value, amount in affixed.items() if amount.unit or _has_noun(amount, affixes)}
    if not measured or 2 * sum(field.tally[value] for value in measured) < sum(map(field.tally.__getitem__, affixed)):
        return {}  # the letters are part of a code, as in 85123A
    units = {amount.unit for amount in measured.values() if amount.unit}
    bare = [amount.number for amount in amounts.values() if amount.affix == BARE]
    if affixes[BARE] >= SOME_PLAIN * affixes.total():
        detail = f"{affixes[BARE]:,} of {affixes.total():,} values are plain numbers"
    elif len(units) == 1 and 1 < len({_singular(one.affix) for one in affixed.values()}) <= MOST_SPELLINGS:
        detail, bare = "the column writes one unit in several ways, so it cannot be read as numbers", []
    else:
        return {}
    rivals = Counter(unit.dimension for unit in units | units_named(field.name))
    span = (min(bare), max(bare)) if bare else None
    found = {}
    for value, amount in measured.items():
        fix = None if amount.unit and rivals[amount.unit.dimension] > 1 else _number_alone(amount, span)
        found[value] = corrected(Fault.stray_unit, fix, detail) if fix else Diagnosis(Fault.stray_unit, detail)
    return found


def _has_noun(amount: Amount, affixes: Counter[Affix]) -> bool:
    """`12 boxes`, among numbers that are mostly plain."""
    noun = re.fullmatch(r" (?!thousand|million|billion|dozen|bis|ter)[a-z]{3,}\.?", amount.affix[1])
    return bool(noun) and not amount.affix[0] and affixes[BARE] >= CONVENTION * affixes.total()


def _singular(affix: Affix) -> Affix:
    return affix[0], affix[1].removesuffix("s")


def _number_alone(amount: Amount, span: tuple[Decimal, Decimal] | None) -> str | None:
    """The number alone, if that is on the scale of the plain ones. A percentage among fractions becomes one."""
    if span is None:
        return amount.plain
    low, high = span
    if amount.unit and amount.unit.dimension == "share" and high <= 1 < amount.number <= 100:
        return f"{Decimal(amount.plain) / 100:f}"
    room = 2 * max(high - low, abs(high))
    return amount.plain if low - room <= amount.number <= high + room else None


def _unlike_the_convention(field: Field, amounts: dict[str, Amount], affixes: Counter[Affix]) -> dict[str, Diagnosis]:
    """Most values are like `45%` or `37 patients`, and a few spell that otherwise."""
    usual, count = affixes.most_common(1)[0]
    model = next(amount for amount in amounts.values() if amount.affix == usual)
    if not model.unit and (usual[0] or not re.fullmatch(r" [a-z]{3,}", usual[1])):
        return {}
    detail, found = f"{count:,} of {affixes.total():,} values are written like {usual[0]}12{usual[1]}", {}
    for value, amount in amounts.items():
        if _singular(amount.affix) == _singular(usual) and (amount.affix == usual or abs(amount.number) <= 1):
            continue
        rare = affixes[amount.affix] <= RARE_AFFIX * count
        if amount.affix == BARE:
            same = not (usual[1].endswith("%") and 0 < abs(amount.number) < 1)
        elif amount.unit:
            same = amount.unit == model.unit and len(amount.affix[1].split()) <= 1
        else:
            same = rare and OSA.distance("".join(amount.affix), "".join(usual)) <= max(1, len(usual[1]) // 3)
            # A stray sign next to the digits may have been one of them, or may mean thousands.
            same &= amount.affix[0] == usual[0] and amount.affix[1] not in ("k", "K", "M")
            same &= amount.affix[1][:1] == usual[1][:1] or len(amount.affix[1]) == len(usual[1])
        if same and (amount.number or amount.affix != BARE):  # a plain 0 needs no unit
            found[value] = f"{usual[0]}{amount.digits}{usual[1]}"
    fixes = zip(found, field.read(list(found.values())), strict=True)
    return {value: corrected(Fault.stray_format, fix, detail) for value, fix in fixes if fix}


def _durations(field: Field, usual: Affix, count: int) -> dict[str, Diagnosis]:
    """`1 hr 30 min`, where the others say `90 min`."""
    unit = unit_of(usual[1])
    if usual[0] or not unit or field.column.kind != "text":
        return {}
    detail = f"{count:,} of {field.filled:,} values are written like 12{usual[1]}"
    lengths = {value: duration_in(unit, value) for value in field.texts if len(value) <= LONGEST}
    return {
        value: corrected(Fault.stray_format, f"{length}{usual[1]}", detail)
        for value, length in lengths.items()
        if length is not None
    }
