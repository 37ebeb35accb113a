"""The rows whose labels would teach a dataset's model most."""

from collections.abc import Collection

import numpy as np

from ...model.batch import Batch, History
from ...profiling.encoding import combined
from .features import matrix
from .taught import described
from .teaching import examined_with

ROWS = 20
CANDIDATES = 2_000  # rows that are looked at
# Cells of one column that fall in the same bands are of one kind, and a label on one speaks for the rest.
_BANDS = {
    "starting": [0.01, 0.3, 0.9],
    "blank": [0.5],
    "rows": [1.5, 3.5],
    "share": [0.02, 0.1, 0.3],
    "shape_share": [0.02],
    "group_against": [0.3],
    "number_distance": [0.01, 1],
}
SETTLED = 0.3  # what a kind is worth when the starting model is already sure that it is wrong
SETTLED = 0.9  # the probability from which a kind of error needs no teaching


def rows_to_teach(batch: Batch, history: History, labelled: Collection[int] = (), count: int = ROWS) -> list[int]:
    """Row numbers that between them show the most kinds of cell. `labelled` rows count as seen already."""
    if not batch.rows or not batch.columns:
        return []
    examined = examined_with(batch, history, labelled)
    is_seen = np.isin(examined.table.rows, list(labelled))
    fresh = np.random.default_rng(0).permutation(np.flatnonzero(~is_seen))[:CANDIDATES]
    positions = np.r_[fresh, np.flatnonzero(is_seen)[:CANDIDATES]]
    kinds, worths = [], np.empty(0)
    for place in range(len(examined.sheet)):
        features, _, starting = described(examined, place, positions)
        grid = matrix(features, list(_BANDS), len(positions))
        kind = combined([np.digitize(column, bands) for column, bands in zip(grid.T, _BANDS.values(), strict=True)])
        sizes = np.bincount(kind)
        is_settled = np.bincount(kind, starting >= SETTLED) > 0
        kinds.append(kind + len(worths))
        worths = np.r_[worths, sizes * np.where(is_settled, SETTLED, 1)]
    cells = np.array(kinds).T
    seen = np.bincount(cells[len(fresh) :].ravel(), minlength=len(worths))
    chosen: list[int] = []
    for _ in range(min(count, len(fresh))):
        # After n labels on a kind, the doubt about it is as 1 / (n + 1).
        gains = (worths / (seen + 1) / (seen + 2))[cells[: len(fresh)]].sum(axis=1)
        gains[chosen] = -1
        chosen.append(int(gains.argmax()))
        seen[cells[chosen[-1]]] += 1
    return examined.table.rows[fresh[chosen]].tolist()
