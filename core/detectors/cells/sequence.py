"""How far each cell is from the cells above and below it, in a file whose rows have an order."""

import numpy as np

from ...profiling.encoding import MISSING
from ...sources import NUMBERS, TIMES
from .table import Field

AROUND = np.array([-3, -2, -1, 1, 2, 3])  # rows
LEAST_GAP = 0.01  # of the column's values: the usual gap of a sorted column is next to nothing


def out_of_sequence(field: Field, rows: np.ndarray) -> np.ndarray:
    """For each cell, how many times its gap doubles the column's usual one. Shuffled rows give none much above 1."""
    ranks, is_known = _ranks(field)[field.codes], field.codes != MISSING
    if not len(known := np.flatnonzero(is_known[: field.learned])):
        return np.zeros(len(rows), int)
    known = known[np.argsort(rows[known])]
    places = np.searchsorted(rows[known], rows)[:, None] + AROUND
    around = np.pad(ranks[known], AROUND[-1] + 1, "reflect")[places + AROUND[-1] + 1]
    gaps = np.median(np.abs(around - ranks[:, None]), axis=1) * is_known
    return np.asarray(np.log2(1 + gaps / (np.median(gaps[known]) + LEAST_GAP)), int)


def _ranks(field: Field) -> np.ndarray:
    """By code, the share of the column that comes before each value."""
    texts = [text or "" for text in field.plain] if field.column.kind in TIMES else field.texts
    order = np.argsort(field.amounts if field.column.kind in NUMBERS else np.array(texts, object), kind="stable")
    counts, ranks = field.counts[order], np.zeros(len(order) + 1)
    ranks[order] = (counts.cumsum() - counts / 2) / max(1, counts.sum())
    return ranks
