"""Repeats and blanks in the column that numbers the rows."""

import re

import numpy as np

from ...profiling.encoding import MISSING
from .blanks import blanks_are_normal
from .diagnoses import RIGHT, Diagnosis, Fault, Marks
from .table import Field

FEWEST_ROWS = 100
TOLERANCE = 0.02
FIRST_COLUMNS = 3  # the one that numbers the rows is among them
ONE_FORM = 0.95  # of its values are serial numbers, and written alike
MOST_SPREAD = 3  # their range over their count; random identifiers lie far thinner


def mark_repeated_keys(sheet: list[Marks]) -> None:
    marks = next((marks for marks in sheet[:FIRST_COLUMNS] if _is_row_key(marks.field)), None)
    if marks is None:
        return
    codes = marks.field.codes
    first = np.full(len(marks.field.distinct), len(codes))
    np.minimum.at(first, codes[codes != MISSING], np.flatnonzero(codes != MISSING))
    repeats = np.flatnonzero((codes != MISSING) & (first[codes] != np.arange(len(codes))))
    same = np.array([one.field.codes[repeats] == one.field.codes[first[codes[repeats]]] for one in sheet])
    copies = same.all(axis=0)
    marks.mark(repeats[copies], Diagnosis(Fault.repeated_key, "the whole row came before", "drop"))
    # Rows that share much else with the first are further lines of one order or case.
    clashes = repeats[~copies & (marks.cells[repeats] == RIGHT)]
    if len(clashes) <= TOLERANCE / 4 * len(codes) and same[:, ~copies].sum() <= 0.5 * same[:, ~copies].size:
        marks.mark(clashes, Diagnosis(Fault.repeated_key, "an earlier row has it, and nearly all others are unique"))
    blank = np.flatnonzero((codes == MISSING) & (marks.cells == RIGHT))
    if len(blank) and not blanks_are_normal(marks.field, [one.field for one in sheet]):
        marks.mark(blank, Diagnosis(Fault.unexpected_blank, "this column identifies the rows"))


def _is_row_key(field: Field) -> bool:
    """Nearly all different, and so closely packed that this cannot be chance."""
    rows, distinct = len(field.codes), len(field.distinct)
    if rows < FEWEST_ROWS or not (1 - TOLERANCE) * rows <= distinct < rows or field.governed:
        return False
    if field.column.kind not in ("integer", "text") or field.form_tally.most_common(1)[0][1] < ONE_FORM * field.filled:
        return False
    serials = [int(match[1]) for value in field.texts if (match := re.fullmatch(r"\D{0,12}([0-9]{1,18})", value))]
    if len(serials) < ONE_FORM * distinct:
        return False
    low, high = np.quantile(serials, [0.02, 0.98])
    return bool(high - low <= MOST_SPREAD * distinct)
