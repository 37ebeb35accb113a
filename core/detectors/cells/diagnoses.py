"""What is wrong with a cell, and the sheet on which each cell gets at most one diagnosis."""

from dataclasses import dataclass, replace
from enum import Enum

import numpy as np

from ...model.findings import Cause
from ...model.segments import Segment
from .table import Field

RIGHT = -1


class Fault(Enum):
    """Each name is a finding's rule. Each value holds its cause, its title and what accepting does."""

    placeholder = ("default_values", "{} has placeholders where a value is missing", "Set them to missing")
    garbled_text = ("invalid_value", "{} has characters damaged by a wrong encoding", "Restore the characters")
    stray_unit = ("invalid_value", "{} has units or symbols mixed into its numbers", "Keep just the number")
    stray_symbols = ("invalid_value", "{} has stray symbols around some values", "Take the symbols off")
    stray_format = ("invalid_value", "{} has values written unlike the rest", "Rewrite them in the usual form")
    variant_spelling = ("recoded_values", "{} has one value written in several ways", "Use the usual spelling")
    misspelling = ("invalid_value", "{} has values that look misspelt", "Correct the spelling")
    stray_number = ("invalid_value", "{} has numbers that do not belong with the rest", "Use the usual value")
    misplaced_value = ("swapped_columns", "{} has values that landed in the wrong column", "Move each to its column")
    contradiction = ("broken_relation", "{} disagrees with matching rows", "Use the value that those rows agree on")
    slipped_decimal = ("unit_change", "{} has numbers whose decimal point slipped", "Move the decimal point back")
    outvoted = ("broken_relation", "{} differs from what more reliable sources report", "Use their value")
    unexpected_blank = ("missing_values", "{} is blank where a value is expected", "Fill it in from matching rows")
    repeated_key = ("duplicate_load", "{} repeats values that should be unique", "Remove the repeated rows")
    taught_error = (
        "invalid_value",
        "{} has values like those that reviewers corrected",
        "Correct them in the same way",
    )

    def __init__(self, cause: Cause, title: str, remedy: str) -> None:
        self.cause, self.title, self.remedy = cause, title, remedy


# Their fixes change how a value is written, and not what it says.
MATTERS_OF_FORM = frozenset(
    [
        Fault.placeholder,
        Fault.garbled_text,
        Fault.stray_unit,
        Fault.stray_symbols,
        Fault.stray_format,
        Fault.variant_spelling,
    ]
)


@dataclass(frozen=True)
class Diagnosis:
    fault: Fault
    detail: str  # the evidence
    action: str | None = None
    fix: str | None = None
    mentions: tuple[str, ...] = ()  # other columns whose values the detail or the fix may show, or rests on
    segment: Segment | None = None  # the rows that it was compared with, to which a reject applies
    partner: str | None = None  # the column that its value moves to or from; the two fixes stand or fall together
    support: float = 0  # the share of those rows, or of their weight, that is behind the fix
    firm: bool = True  # the later checks may build on it; otherwise it is only a reason to ask the model
    obvious: bool = False  # so many rows speak for its fix that it is offered whenever the cell is flagged
    probability: float = 0  # that the cell is wrong, by the model
    confidence: float | None = None  # the measured share of such fixes that were right

    def doubted(self, why: str) -> "Diagnosis":
        """The same fault, with its fix withdrawn."""
        return replace(self, detail=f"{self.detail}, {why}", action=None, fix=None)


def corrected(fault: Fault, fix: str | None, detail: str, *mentions: str) -> Diagnosis:
    return Diagnosis(fault, detail, "set", fix, mentions)


def suspected(fault: Fault, detail: str, fix: str | None = None) -> Diagnosis:
    return Diagnosis(fault, detail, None if fix is None else "set", fix, firm=False)


class Marks:
    """The diagnoses on one column. A later diagnosis on a cell replaces an earlier one."""

    def __init__(self, field: Field) -> None:
        self.field = field
        self.diagnoses: list[Diagnosis] = []
        self.cells = np.full(len(field.codes), RIGHT, np.int32)  # each row's place in `diagnoses`

    def mark_values(self, by_value: dict[str, Diagnosis]) -> None:
        """Marks the cells with these values, unless they have a diagnosis already."""
        if not by_value:
            return
        places = np.full(len(self.field.texts) + 1, RIGHT, np.int32)
        for value, diagnosis in by_value.items():
            if (code := self.field.places.get(value)) is not None:
                places[code] = len(self.diagnoses)
                self.diagnoses.append(diagnosis)
        self.cells = np.where(self.cells == RIGHT, places[self.field.codes], self.cells)

    def mark(self, positions: np.ndarray | list[int] | int, diagnosis: Diagnosis) -> None:
        self.cells[positions] = len(self.diagnoses)
        self.diagnoses.append(diagnosis)

    def at(self, position: int) -> Diagnosis | None:
        return None if self.cells[position] == RIGHT else self.diagnoses[self.cells[position]]

    def with_fault(self, fault: Fault) -> np.ndarray:
        return np.flatnonzero(np.array([*(one.fault == fault for one in self.diagnoses), False])[self.cells])

    @property
    def wrong(self) -> np.ndarray:
        return np.flatnonzero(self.cells != RIGHT)
