"""Values that landed in the column next to their own."""

import re
from dataclasses import replace
from itertools import pairwise

import numpy as np

from ...profiling.encoding import MISSING
from .diagnoses import Fault, Marks, corrected
from .shapes import form_of, shape_of
from .table import Field

FEWEST_VALUES = 20
FOREIGN, AT_HOME = 0.05, 0.3  # a form is foreign to a column below the first share, and at home in it above the second
MOST_SHARED = 0.15  # of a column's rows may have its neighbour's values, before the two count as alike
# Shares of a column: with one form, for a stray to stand out; and to speak for all of it.
REGULAR, NEARLY_ALL = 0.85, 0.9
FEWEST_SPLITS = 3  # values that part alike, for the form of what is left to be proof enough
LONGEST = 200  # characters; prose is not split
_SEPARATORS = re.compile(r"[,;|]*\s+|[;|]|,(?!\d)")


def mark_shifted_values(sheet: list[Marks]) -> None:
    pairs = [
        (belongs_in, found_in, belongs_in is right)
        for left, right in pairwise(sheet)
        if all(one.field.from_text and one.field.filled >= FEWEST_VALUES for one in (left, right))
        for belongs_in, found_in in ((left, right), (right, left))
        if not found_in.field.is_regular
    ]
    if not pairs:
        return
    # A cell is free when it is blank, or holds a neighbour's value.
    misplaced = [_misplaced(belongs_in.field, found_in.field) for belongs_in, found_in, _ in pairs]
    free = {marks: marks.field.codes == MISSING for marks in sheet}
    for (_, found_in, _), rows in zip(pairs, misplaced, strict=True):
        free[found_in] |= rows
    moves = [
        (belongs_in, found_in, np.flatnonzero(rows & free[belongs_in]))
        for (belongs_in, found_in, _), rows in zip(pairs, misplaced, strict=True)
    ]
    for belongs_in, found_in, positions in moves:
        diagnosis = corrected(Fault.misplaced_value, None, f"it belongs in {belongs_in.field.name}")
        if len(positions):
            found_in.mark(positions, replace(diagnosis, partner=belongs_in.field.name))
    for belongs_in, found_in, positions in moves:
        _move_back(
            belongs_in, found_in, {position: found_in.field.cell(position) or "" for position in positions.tolist()}
        )
    for belongs_in, found_in, at_end in pairs:
        _mark_run_together(belongs_in, found_in, at_end)


def _move_back(belongs_in: Marks, found_in: Marks, values: dict[int, str]) -> None:
    fixes = belongs_in.field.read(list(values.values())) if values else []
    for (position, value), fix in zip(values.items(), fixes, strict=True):
        detail = f"its value {value} is in {found_in.field.name}"
        diagnosis = corrected(Fault.misplaced_value, fix, detail, found_in.field.name)
        diagnosis = replace(diagnosis, partner=found_in.field.name)
        belongs_in.mark(position, diagnosis if fix else diagnosis.doubted("and is not of this column's type"))


def _misplaced(belongs_in: Field, found_in: Field) -> np.ndarray:
    """The rows in which `found_in` has a value that is usual in `belongs_in` and foreign to itself."""
    if not found_in.has_rare_values:
        return np.zeros(len(found_in.codes), bool)
    scarce = [form for form, rows in found_in.form_tally.items() if rows <= FOREIGN * found_in.filled]
    forms = {
        form
        for form in scarce
        if belongs_in.form_tally[form] >= AT_HOME * belongs_in.filled and _is_telling(form, found_in)
    }
    shared = set() if belongs_in.is_regular else _values_of(belongs_in, found_in)
    if shared and (blank := belongs_in.codes == MISSING).any():
        # Where other rows are blank there too, a shared value proves nothing: Georgia is a state and a country.
        is_shared = np.array([*(value in shared for value in found_in.texts), False])[found_in.codes]
        shared = shared if 2 * is_shared[blank].sum() >= blank.sum() or not is_shared[blank].any() else set()
    if not forms and not shared:
        return np.zeros(len(found_in.codes), bool)
    foreign = [
        value in shared or found_in.form[shape] in forms
        for value, shape in zip(found_in.texts, found_in.shapes, strict=True)
    ]
    return np.array([*foreign, False])[found_in.codes]


def _values_of(belongs_in: Field, found_in: Field) -> set[str]:
    shared = {value for value in found_in.tally.keys() & belongs_in.tally.keys() if belongs_in.tally[value] >= 2}
    form = belongs_in.form_tally.most_common(1)[0][0]
    alike = "9" in form and found_in.form_tally[form] >= AT_HOME * found_in.filled
    if alike or sum(found_in.tally[value] for value in shared) > MOST_SHARED * found_in.filled:
        return set()  # they draw on the same values, as origin and destination do
    return {
        value for value in shared if belongs_in.tally[value] >= 2 * found_in.tally[value] and not _has_no_letter(value)
    }


def _is_telling(form: str, found_in: Field) -> bool:
    """Digits among words, or words among digits; a word more or less says nothing."""
    with_digits = sum(rows for other, rows in found_in.form_tally.items() if "9" in other) / found_in.filled
    regular = found_in.form_tally.most_common(1)[0][1] >= REGULAR * found_in.filled
    return "@" in form or (with_digits <= FOREIGN or regular if "9" in form else with_digits >= NEARLY_ALL)


def _has_no_letter(value: str) -> bool:
    return not any(map(str.isalpha, value))


def _mark_run_together(belongs_in: Marks, found_in: Marks, at_end: bool) -> None:
    """`Houston TX` beside a blank state."""
    blank = belongs_in.field.codes == MISSING
    candidates = np.flatnonzero(blank & (found_in.field.codes != MISSING))
    if not len(candidates) or len(candidates) > 0.5 * len(blank) or found_in.field.column.kind == "timestamp":
        return

    def parts(code: int) -> tuple[str, str] | None:
        value = found_in.field.texts[code]
        return None if value in found_in.field.familiar else _split(value, belongs_in.field, at_end)

    splits = {code: split for code in np.unique(found_in.field.codes[candidates]).tolist() if (split := parts(code))}
    if not splits:
        return
    complete = found_in.field.codes[~blank & (found_in.field.codes != MISSING)][:300].tolist()
    if sum(parts(code) is not None for code in complete) > FOREIGN * len(complete):
        return  # the column often ends so by itself
    parted = {}
    for position in candidates.tolist():
        own, other = splits.get(int(found_in.field.codes[position]), ("", ""))
        fits = found_in.field.tally[own] or (
            len(splits) >= FEWEST_SPLITS and found_in.field.form_tally[form_of(shape_of(own))]
        )
        earlier = found_in.at(position)
        if own and other and fits and not (earlier and earlier.fault == Fault.stray_unit):
            parted[position] = own, other
    fixes = found_in.field.read([own for own, _ in parted.values()]) if parted else []
    for (position, (_, other)), fix in zip(parted.items(), fixes, strict=True):
        detail = f"{other} belongs in {belongs_in.field.name}, which is blank"
        diagnosis = corrected(Fault.misplaced_value, fix, detail, belongs_in.field.name)
        diagnosis = replace(diagnosis, partner=belongs_in.field.name)
        found_in.mark(position, diagnosis if fix else diagnosis.doubted("and the rest is not of this column's type"))
    _move_back(belongs_in, found_in, {position: other for position, (_, other) in parted.items()})


def _split(value: str, belongs_in: Field, at_end: bool) -> tuple[str, str] | None:
    """The part that stays, and the longest part at one end that is a value of `belongs_in`."""
    gaps = list(_SEPARATORS.finditer(value)) if len(value) <= LONGEST else []
    usual, rows = belongs_in.form_tally.most_common(1)[0]
    for gap in gaps if at_end else reversed(gaps):
        head, tail = value[: gap.start()], value[gap.end() :]
        own, other = (head, tail) if at_end else (tail, head)
        if belongs_in.tally[other] or (
            rows >= NEARLY_ALL * belongs_in.filled and "a" not in usual and _is_like(other, belongs_in)
        ):
            return own, other
    return None


def _is_like(value: str, belongs_in: Field) -> bool:
    return len(value) >= 2 and belongs_in.shape_tally[shape_of(value)] >= AT_HOME * belongs_in.filled
