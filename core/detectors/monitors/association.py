"""How well each column tells each other one, measured within a batch."""

from __future__ import annotations

import numpy as np

from ...sources.columns import NUMBERS, TIMES
from .sample import Cells

MOST_COLUMNS = 40
FEWEST_PAIRS = 15
WEAKEST = 0.1  # anything weaker is not stored
PAIRS = ""  # the key, beside the columns' names, of the number of pairs compared


def strengths(sample: dict[str, Cells]) -> dict[str, dict[str, float]]:
    """From 0 (nothing) to 1 (everything), by how alike rows are once they are sorted by the telling column.

    For a number that is the share of its ranks' variance explained, and for a text the agreement beyond chance. So one
    measure covers lookups, group means and curves of any shape.
    """
    varied = [cells for cells in sample.values() if _varies(cells)][:MOST_COLUMNS]
    if len(varied) < 2:
        return {}
    # Neighbours in a file are alike for other reasons, so ties are broken at random.
    shuffled = np.random.default_rng(0).permutation(len(varied[0].codes))
    ordered = np.array([cells.column.kind in NUMBERS + TIMES for cells in varied])
    table = np.column_stack([_scores(cells, ranked) for cells, ranked in zip(varied, ordered, strict=True)])[shuffled]
    found = {}
    for at, cells in enumerate(varied):
        codes = cells.codes[shuffled]
        order = np.argsort(codes, kind="stable")[len(codes) - cells.present :]
        paired = np.ones(len(order) - 1, bool) if ordered[at] else codes[order[1:]] == codes[order[:-1]]
        found[cells.column.name] = {PAIRS: float(paired.sum())}
        if paired.sum() >= FEWEST_PAIRS:
            told = _likeness(table[order[:-1][paired]], table[order[1:][paired]], ordered)
            found[cells.column.name] |= {
                other.column.name: round(float(strength), 2)
                for other, strength in zip(varied, told, strict=True)
                if other is not cells and strength >= WEAKEST
            }
    return found


def _varies(cells: Cells) -> bool:
    return bool(cells.present) and cells.present - cells.counts.max() >= FEWEST_PAIRS


def _scores(cells: Cells, ranked: bool) -> np.ndarray:
    scores = np.cumsum(cells.counts) - cells.counts / 2 if ranked else np.arange(len(cells.values))
    return np.append(scores, np.nan)[cells.codes].astype(np.float32)


def _likeness(first: np.ndarray, second: np.ndarray, ordered: np.ndarray) -> np.ndarray:
    """For each column, 1 less the paired rows' difference as a share of that between unrelated rows."""

    def difference(others: np.ndarray) -> np.ndarray:
        gaps = first - others
        known = ~np.isnan(gaps)
        gaps = np.where(known, np.where(ordered, gaps * gaps, gaps != 0), 0)
        return gaps.sum(axis=0, dtype=float) / np.maximum(1, known.sum(axis=0))

    by_chance = difference(second[np.random.default_rng(0).permutation(len(second))])
    return np.where(by_chance > 0, 1 - difference(second) / np.maximum(by_chance, 1e-12), 0)
