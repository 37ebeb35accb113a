"""Values that landed in the column next to their own."""

import re
from itertools import pairwise

import numpy as np

from .shapes import form_of, shape_of
from .table import BLANK, Field
from .verdicts import Fault, Marks, corrected

FEWEST_VALUES = 20
_SEPARATORS = re.compile(r"[,;|]*\s+|[;|]|,(?!\d)")


def mark_slides(sheet: list[Marks]) -> None:
    pairs = [
        (home, host, home is right)
        for left, right in pairwise(sheet)
        if all(one.field.from_text and one.field.filled >= FEWEST_VALUES for one in (left, right))
        for home, host in ((left, right), (right, left))
    ]
    # A cell is free when it is blank, or holds a neighbour's value.
    guests = [_guests(home.field, host.field) for home, host, _ in pairs]
    free = {marks: marks.field.codes == BLANK for marks in sheet}
    for (_, host, _), guest in zip(pairs, guests, strict=True):
        free[host] |= guest
    moves = [
        (home, host, np.flatnonzero(guest & free[home])) for (home, host, _), guest in zip(pairs, guests, strict=True)
    ]
    for home, host, positions in moves:
        verdict = corrected(Fault.misplaced_value, None, f"it belongs in {home.field.name}", 0.85)
        if len(positions):
            host.mark(positions, verdict)
    for home, host, positions in moves:
        _bring_home(home, host, {position: host.field.text(position) or "" for position in positions.tolist()})
    for home, host, at_end in pairs:
        _mark_run_together(home, host, at_end)


def _bring_home(home: Marks, host: Marks, values: dict[int, str]) -> None:
    fixes = home.field.read(list(values.values())) if values else []
    for (position, value), fix in zip(values.items(), fixes, strict=True):
        detail = f"its value, {value}, is in {host.field.name}"
        verdict = corrected(Fault.misplaced_value, fix, detail, 0.9, host.field.name)
        home.mark(position, verdict if fix else verdict.doubted("and is not of this column's type"))


def _guests(home: Field, host: Field) -> np.ndarray:
    """The rows in which `host` has a value that is usual in `home` and foreign to itself."""
    forms = {
        form
        for form, rows in home.form_tally.items()
        if rows >= 0.3 * home.filled and host.form_tally[form] <= 0.05 * host.filled and _is_telling(form, host)
    }
    shared = {value for value in host.tally.keys() & home.tally.keys() if home.tally[value] >= 2}
    form = home.form_tally.most_common(1)[0][0]
    alike = "9" in form and host.form_tally[form] >= 0.3 * host.filled
    if alike or sum(host.tally[value] for value in shared) > 0.15 * host.filled:
        shared = set()  # they draw on the same values, as origin and destination do
    shared = {value for value in shared if home.tally[value] >= 2 * host.tally[value] and not _has_no_letter(value)}
    if not forms and not shared:
        return np.zeros(len(host.codes), bool)
    foreign = [
        value in shared or form_of(shape) in forms for value, shape in zip(host.values, host.shapes, strict=True)
    ]
    return np.array([*foreign, False])[host.codes]


def _is_telling(form: str, host: Field) -> bool:
    """Digits among words, or words among digits; a word more or less says nothing."""
    with_digits = sum(rows for other, rows in host.form_tally.items() if "9" in other) / host.filled
    regular = host.form_tally.most_common(1)[0][1] >= 0.85 * host.filled
    return "@" in form or (with_digits <= 0.05 or regular if "9" in form else with_digits >= 0.9)


def _has_no_letter(value: str) -> bool:
    return not any(map(str.isalpha, value))


def _mark_run_together(home: Marks, host: Marks, at_end: bool) -> None:
    """`Houston TX` beside a blank state."""
    blank = home.field.codes == BLANK
    candidates = np.flatnonzero(blank & (host.field.codes != BLANK))
    if not len(candidates) or len(candidates) > 0.5 * len(blank) or host.field.column.kind == "timestamp":
        return

    def parts(code: int) -> tuple[str, str] | None:
        return _split(host.field.values[code], home.field, at_end)

    splits = {code: split for code in np.unique(host.field.codes[candidates]).tolist() if (split := parts(code))}
    if not splits:
        return
    complete = host.field.codes[~blank & (host.field.codes != BLANK)][:300].tolist()
    if sum(parts(code) is not None for code in complete) > 0.05 * len(complete):
        return  # the column often ends so by itself
    parted = {}
    for position in candidates.tolist():
        own, other = splits.get(int(host.field.codes[position]), ("", ""))
        fits = host.field.tally[own] or (len(splits) >= 3 and host.field.form_tally[form_of(shape_of(own))])
        earlier = host.at(position)
        if own and other and fits and not (earlier and earlier.fault == Fault.stray_unit):
            parted[position] = own, other
    fixes = host.field.read([own for own, _ in parted.values()]) if parted else []
    for (position, (_, other)), fix in zip(parted.items(), fixes, strict=True):
        detail = f"{other} belongs in {home.field.name}, which is blank"
        verdict = corrected(Fault.misplaced_value, fix, detail, 0.95, home.field.name)
        host.mark(position, verdict if fix else verdict.doubted("and the rest is not of this column's type"))
    _bring_home(home, host, {position: other for position, (_, other) in parted.items()})


def _split(value: str, home: Field, at_end: bool) -> tuple[str, str] | None:
    """The part that stays, and the longest part at one end that is a value of `home`."""
    gaps = list(_SEPARATORS.finditer(value)) if len(value) <= 200 else []
    usual, rows = home.form_tally.most_common(1)[0]
    for gap in gaps if at_end else reversed(gaps):
        head, tail = value[: gap.start()], value[gap.end() :]
        own, other = (head, tail) if at_end else (tail, head)
        if home.tally[other] or (rows >= 0.9 * home.filled and "a" not in usual and _is_like(other, home)):
            return own, other
    return None


def _is_like(value: str, home: Field) -> bool:
    return len(value) >= 2 and home.shape_tally[shape_of(value)] >= 0.3 * home.filled
