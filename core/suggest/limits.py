"""Limits for a number: wide of the bulk of its values, and blind to the few that lie far from it."""

import math
from collections.abc import Iterator

import numpy as np

from ..formatting import number
from .suggestion import Candidate

FEWEST_VALUES = 20
STRAY_SHARE = 0.01  # so many of a column's values may be dirt
GAP = 5  # a value this many times the size of the one before it is not part of the bulk
MARGIN = 2
RISING = 0.995  # of its steps, for a column to be a counter


def limits(cell: str, values: np.ndarray, is_identifier: bool) -> Iterator[Candidate]:
    """`values` are finite, and in source order."""
    if len(values) < FEWEST_VALUES:
        return
    strays = max(1, int(len(values) * STRAY_SHARE))
    if (values < 0).sum() <= strays:
        yield Candidate("min", 0, "Usual values are not negative.", f"count_if({cell} < 0)")
    elif not is_identifier and not _keeps_rising(-values):
        lowest = -_edge(-values, strays)
        limit = -_rounded_up(-lowest * MARGIN)
        yield Candidate("min", limit, f"Usual values go down to {number(lowest)}.", f"count_if({cell} < {limit})")
    if not is_identifier and not _keeps_rising(values) and (highest := _edge(values, strays)) > 0:
        limit = _rounded_up(highest * MARGIN)
        yield Candidate("max", limit, f"Usual values go up to {number(highest)}.", f"count_if({cell} > {limit})")


def _edge(values: np.ndarray, strays: int) -> float:
    """The largest value before the first wide gap among the few largest."""
    tail = np.sort(values)[-strays - 1 :]
    gaps = np.flatnonzero((tail[:-1] > 0) & (tail[1:] / GAP > tail[:-1]))
    return float(tail[gaps[0] if len(gaps) else -1])


def _keeps_rising(values: np.ndarray) -> bool:
    """A counter or running total, which will pass any limit. A constant may be a slow one."""
    return bool(np.mean(values[1:] >= values[:-1]) >= RISING) or bool(
        (np.diff([np.median(part) for part in np.array_split(values, 10)]) > 0).all()
    )


def _rounded_up(size: float) -> int | float:
    """The next of 1, 2, 5, 10, 20, 50..."""
    power = math.floor(math.log10(size))
    limit = next(step for first in (1, 2, 5, 10) if (step := float(f"{first}e{power}")) >= size)
    return int(limit) if 1 <= limit < 1e15 else limit
