"""The numbers that describe a cell to a model. None depends on the column's name or on what its values mean."""

from collections.abc import Sequence

import numpy as np

from ...profiling.encoding import MISSING
from ...sources import NUMBERS, TIMES
from .column_checks import Features
from .diagnoses import RIGHT, Diagnosis, Fault, Marks
from .examine import DIRTY, Examined
from .table import Field

_OF_VERDICTS = ("firm", "has_fix", "fix_is_missing", "fix_rows", "support", "rests_on_row")
_FAULTS = {fault: place for place, fault in enumerate(Fault)}


def describe(examined: Examined, place: int, positions: np.ndarray) -> Features:
    """The features of some cells of one column. One that is left out counts as 0."""
    field, slips = examined.table.fields[place], examined.slips
    codes, which = np.unique(field.codes[positions], return_inverse=True)
    found = {
        name: one[which] if isinstance(one, np.ndarray) else one
        for name, one in examined.checks[place].features(codes).items()
    }
    others = np.delete(slips, place)
    return (
        found
        | examined.votes.features(place, positions)
        | _of_diagnoses(examined.sheet[place], positions)
        | {
            "blank": field.codes[positions] == MISSING,
            "column_blanks": 1 - field.counts.sum() / field.learned,
            "column_is_number": field.column.kind in NUMBERS,
            "column_is_time": field.column.kind in TIMES,
            "column_has_past": field.past.rows > 0,
            "column_slips": slips[place],
            "table_slips": float(others.max(initial=0)),
            "table_columns_with_slips": float((others > DIRTY).sum()),
        }
    )


def matrix(features: Features, names: Sequence[str], rows: int) -> np.ndarray:
    grid = np.zeros((len(names), rows), np.float32)
    for row, name in zip(grid, names, strict=True):
        if name in features:
            row[:] = features[name]
    return grid.T


def _of_diagnoses(marks: Marks, positions: np.ndarray) -> Features:
    """What the checks said of each cell, and of how much of its column they said the same."""
    field, cells = marks.field, marks.cells[positions]
    if not marks.diagnoses:
        return {}
    said, which = np.unique(cells, return_inverse=True)
    traits = np.array(
        [_traits(marks.diagnoses[one], field) if one != RIGHT else (0,) * 6 for one in said.tolist()], float
    )
    found: Features = dict(zip(_OF_VERDICTS, traits[which].T, strict=True))
    faults = np.array([*(2 * _FAULTS[one.fault] + one.firm for one in marks.diagnoses), -1])
    evidence = faults[marks.cells[: field.learned]]
    rows = np.bincount(evidence[evidence >= 0], minlength=2 * len(Fault) + 1)
    for code in set((faults[said] // 2).tolist()) - {-1}:
        found[f"is_{list(Fault)[code].name}"] = faults[cells] // 2 == code
    return found | {
        "same_verdict_rows": rows[faults[cells]],
        "same_verdict_share": rows[faults[cells]] / field.learned,
        "column_firm": rows[1::2].sum() / field.learned,
        "column_faults": float(np.count_nonzero(rows)),
    }


def _traits(diagnosis: Diagnosis, field: Field) -> tuple[float, ...]:
    fix_rows = field.tally.get(diagnosis.fix, 0) if diagnosis.fix else 0
    if field.column.kind == "boolean":  # its fixes are spelt true and false, whatever the column says
        fix_rows = sum(
            rows for plain, rows in zip(field.plain, field.counts.tolist(), strict=True) if plain == diagnosis.fix
        )
    is_emptied = diagnosis.action == "set" and diagnosis.fix is None
    return (
        diagnosis.firm,
        diagnosis.action is not None,
        is_emptied,
        fix_rows,
        diagnosis.support,
        bool(diagnosis.mentions),
    )
