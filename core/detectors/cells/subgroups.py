"""Oddities that mark a kind of row, and so are not mistakes: mistakes fall anywhere."""

from collections.abc import Iterator, Sequence

import numpy as np

from ...profiling.dependencies import NEIGHBOURS
from .table import Field

FEWEST_ROWS = 3
MOST_OF_KIND = 0.7  # of the rows with a value are odd, for the oddity to mark their kind


def beside(field: Field, fields: Sequence[Field]) -> Iterator[Field]:
    place = fields.index(field)
    return (other for other in fields[max(0, place - NEIGHBOURS) : place + NEIGHBOURS + 1] if other is not field)


def of_one_kind(positions: np.ndarray, field: Field, fields: Sequence[Field]) -> np.ndarray:
    """Which of these rows share a value, or a blank, in another column that few other rows have."""
    explained = np.zeros(len(positions), bool)
    evidence = positions[positions < field.learned]
    for other in beside(field, fields) if len(evidence) >= FEWEST_ROWS else ():
        odd = np.bincount(other.codes[evidence] + 1, minlength=len(other.counts) + 1)
        everyone = np.r_[other.learned - other.counts.sum(), other.counts]
        explained |= ((odd >= FEWEST_ROWS) & (odd >= MOST_OF_KIND * everyone))[other.codes[positions] + 1]
    return explained
