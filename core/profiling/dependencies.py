"""How well each column tells each other one."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from .encoding import MISSING, stable_order

NEIGHBOURS = 40  # in a wide table, a column is tried on this many to each side
MOST_PAIRS = 1_000
FEWEST_PAIRS = 15


@dataclass(frozen=True)
class Dependencies:
    strengths: np.ndarray  # [telling, told]: from 0 (nothing, or not measured) to 1 (everything)
    pairs: np.ndarray  # for each telling column, the pairs of rows that were compared


def dependencies(
    columns: Sequence[np.ndarray], ordered: Sequence[bool] = (), evenly: bool = False, telling: Sequence[bool] = ()
) -> Dependencies:
    """Sorts the rows by each column's codes, and measures how much more alike neighbours are than by chance.

    Two rows are neighbours if they have the same code, and alike in another column if they have the same code there.
    In a column that is `ordered`, near codes will do for both, so one measure covers lookups, group means and curves.
    With `telling`, the rows are sorted by those columns alone.
    """
    count = len(columns)
    found = Dependencies(np.zeros((count, count), np.float32), np.zeros(count, int))
    if count < 2 or not len(columns[0]):
        return found
    ranked = np.array(ordered if len(ordered) else [False] * count, bool)
    tallies = [np.bincount(codes + 1)[1:] for codes in columns]
    scored = [_scores(*parts) for parts in zip(columns, tallies, ranked, strict=True)]
    # Neighbours in a file are alike for other reasons, so ties are broken at random.
    mixed = _shuffled(len(columns[0]))
    grid = np.stack([scores for scores, _ in scored], axis=1)[mixed]
    by_chance = np.array([chance for _, chance in scored])
    for place in np.flatnonzero((by_chance > 0) & (telling or True)).tolist():
        codes = columns[place][mixed]
        order = stable_order(codes)
        codes = codes[order]
        pairs = np.flatnonzero((codes[:-1] != MISSING) & (ranked[place] | (codes[1:] == codes[:-1])))
        if evenly and len(pairs):  # a value with a burst of rows counts for no more than twice the usual one
            within = pairs - codes.searchsorted(codes[pairs])
            pairs = pairs[within < 2 * len(codes) // np.count_nonzero(tallies[place])]
        found.pairs[place] = len(pairs)
        if len(pairs) >= FEWEST_PAIRS:
            pairs, near = (
                pairs[:: 1 + len(pairs) // MOST_PAIRS],
                slice(max(0, place - NEIGHBOURS), place + NEIGHBOURS + 1),
            )
            gaps = np.minimum(np.square(grid[order[pairs], near] - grid[order[pairs + 1], near]), 1)
            unknown = np.isnan(gaps)
            gaps[unknown] = 0
            known = len(pairs) - unknown.sum(axis=0, dtype=np.int32)
            apart = gaps.sum(axis=0) / np.maximum(known, 1)
            told = 1 - apart / np.maximum(by_chance[near], 1e-12)
            found.strengths[place, near] = np.where((known > 0) & (by_chance[near] > 0), np.maximum(told, 0), 0)
    np.fill_diagonal(found.strengths, 0)
    return found


def _scores(codes: np.ndarray, tally: np.ndarray, ranked: bool) -> tuple[np.ndarray, float]:
    """Each row's score, such that a gap of 1 is wholly unlike; and the mean squared gap between unrelated rows."""
    rows = max(2.0, float(tally.sum()))
    if ranked:
        scores = (tally.cumsum() - tally / 2) / rows
        chance = 2 * float(tally @ (scores - 0.5) ** 2) / (rows - 1)
    else:
        scores, chance = np.arange(len(tally)), 1 - float(tally @ (tally - 1.0)) / (rows * (rows - 1))
    return np.append(scores, np.nan).astype(np.float32)[codes], chance if np.count_nonzero(tally) > 1 else 0.0


@cache
def _shuffled(length: int) -> np.ndarray:
    return np.random.default_rng(0).permutation(length)
