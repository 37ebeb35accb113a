"""Whether a column's blanks are part of its meaning, and those that are not."""

from collections.abc import Sequence

import numpy as np

from ...profiling.encoding import MISSING
from .diagnoses import RIGHT, Diagnosis, Fault, Marks
from .subgroups import of_one_kind
from .table import Field

OPTIONAL_SHARE = 0.25  # a column with more blanks is optional
ONE_KIND = 0.8  # of the blanks lie in rows of one kind, when they mark that kind
FEW = 0.05  # more than this is a fault of the batch, not of single rows


def blanks_are_normal(field: Field, fields: Sequence[Field]) -> bool:
    """They are common, the dataset has long had them, or they mark a kind of row, as a cancelled order has no date."""
    blank = field.codes[: field.learned] == MISSING
    count = int(blank.sum())
    if count > OPTIONAL_SHARE * len(blank) or field.past.blanks >= max(3, field.past.rows / 2000):
        return True
    return count > 0 and bool(of_one_kind(np.flatnonzero(blank), field, fields).mean() >= ONE_KIND)


def mark_unexpected_blanks(marks: Marks, fields: Sequence[Field]) -> None:
    """Blanks that nothing can fill, in a column that history shows to be required."""
    field = marks.field
    if field.past.always_filled:
        blank = np.flatnonzero((field.codes == MISSING) & (marks.cells == RIGHT))
        if 0 < len(blank) <= max(1, FEW * len(field.codes)) and not blanks_are_normal(field, fields):
            marks.mark(
                blank, Diagnosis(Fault.unexpected_blank, f"all {field.past.rows:,} earlier rows have a value here")
            )
