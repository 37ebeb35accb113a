"""What is wrong with a cell, and the sheet on which each cell gets at most one verdict."""

from dataclasses import dataclass, replace
from enum import Enum

import numpy as np

from .table import Field

RIGHT = -1


class Fault(Enum):
    """Each name is a finding's rule. Each value holds its cause, its title and what accepting does."""

    placeholder = ("default_values", "{} has placeholders where a value is missing", "Set them to missing")
    garbled_text = ("invalid_value", "{} has characters damaged by a wrong encoding", "Restore the characters")
    stray_unit = ("invalid_value", "{} has units or symbols mixed into its numbers", "Keep just the number")
    stray_format = ("invalid_value", "{} has values written unlike the rest", "Rewrite them in the usual form")
    variant_spelling = ("recoded_values", "{} has one value written in several ways", "Use the usual spelling")
    misspelling = ("invalid_value", "{} has values that look misspelt", "Correct the spelling")
    misplaced_value = ("swapped_columns", "{} has values that landed in the wrong column", "Move each to its column")
    contradiction = ("broken_relation", "{} disagrees with matching rows", "Use the value that those rows agree on")
    slipped_decimal = ("unit_change", "{} has numbers whose decimal point slipped", "Move the decimal point back")
    outvoted = ("broken_relation", "{} differs from what more reliable sources report", "Use their value")
    unexpected_blank = ("missing_values", "{} is blank where a value is expected", "Fill it in from matching rows")
    repeated_key = ("duplicate_load", "{} repeats values that should be unique", "Remove the repeated rows")

    def __init__(self, cause: str, title: str, remedy: str) -> None:
        self.cause, self.title, self.remedy = cause, title, remedy


@dataclass(frozen=True)
class Verdict:
    fault: Fault
    detail: str  # the evidence
    action: str | None = None
    fix: str | None = None
    confidence: float | None = None
    mentions: tuple[str, ...] = ()  # other columns whose values the detail or the fix may show, or rests on
    segment: str | None = None  # the rows that it was compared with, to which a reject applies

    def doubted(self, why: str) -> "Verdict":
        """The same fault, with its fix withdrawn."""
        return replace(self, detail=f"{self.detail}, {why}", action=None, fix=None, confidence=None)


def corrected(fault: Fault, fix: str | None, detail: str, confidence: float, *mentions: str) -> Verdict:
    return Verdict(fault, detail, "set", fix, round(confidence, 2), mentions)


def certainty(agreeing: float, total: float) -> float:
    """The chance that one more row would agree, by Laplace's rule, and never a claim to be certain."""
    return min(0.99, (agreeing + 1) / (total + 2))


class Marks:
    """The verdicts on one column. A later verdict on a cell replaces an earlier one."""

    def __init__(self, field: Field, by_value: dict[str, Verdict]) -> None:
        self.field = field
        self.verdicts = list(by_value.values())
        self.cells = np.full(len(field.codes), RIGHT, np.int32)  # each row's place in `verdicts`
        if by_value:
            places = {value: place for place, value in enumerate(by_value)}
            self.cells[:] = np.array([*(places.get(value, RIGHT) for value in field.values), RIGHT])[field.codes]

    def mark(self, positions: np.ndarray | list[int] | int, verdict: Verdict) -> None:
        self.cells[positions] = len(self.verdicts)
        self.verdicts.append(verdict)

    def at(self, position: int) -> Verdict | None:
        return None if self.cells[position] == RIGHT else self.verdicts[self.cells[position]]

    @property
    def wrong(self) -> np.ndarray:
        return np.flatnonzero(self.cells != RIGHT)
