"""Decision trees as plain data, scored with NumPy. Only training needs scikit-learn."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

ROWS_AT_ONCE = 2_000  # keeps the walk's arrays in the processor's cache

Node = tuple[
    int, float, int, int
]  # a feature, its threshold, and the nodes for at most and above; a leaf has -1 and its value


class Trees:
    """The sum of a base and of each tree's leaf."""

    def __init__(self, data: dict[str, Any]) -> None:
        self.base, self.roots = float(data["base"]), np.array(data["roots"], np.int32)
        features, self.values = np.array(data["features"], np.int32), np.array(data["values"], np.float32)
        is_leaf, places = features < 0, np.arange(len(features))
        # A leaf leads to itself, so that every row can take the same number of steps.
        children = np.stack([np.where(is_leaf, places, data[side]) for side in ("left", "right")], axis=1)
        self.features, self.children = np.maximum(features, 0), children.ravel().astype(np.int32)
        self.depth, level = 0, self.roots
        while len(level := children[level[~is_leaf[level]]].ravel()):
            self.depth += 1

    def __call__(self, grid: np.ndarray) -> np.ndarray:
        parts = (grid[start : start + ROWS_AT_ONCE] for start in range(0, len(grid), ROWS_AT_ONCE))
        return np.concatenate([np.empty(0), *map(self._walk, parts)])

    def _walk(self, grid: np.ndarray) -> np.ndarray:
        cells, starts = grid.ravel(), np.arange(0, grid.size, grid.shape[1], dtype=np.int32)[:, None]
        nodes = np.broadcast_to(self.roots, (len(grid), len(self.roots)))
        for _ in range(self.depth):
            is_above = cells.take(starts + self.features.take(nodes)) > self.values.take(nodes)
            nodes = self.children.take(2 * nodes + is_above)
        total: np.ndarray = self.base + self.values.take(nodes).sum(axis=1, dtype=float)
        return total


def as_data(trees: Iterable[Sequence[Node]], base: float = 0.0) -> dict[str, Any]:
    """Each tree's nodes are numbered from its own root."""
    data: dict[str, Any] = {"base": base, "roots": [], "features": [], "values": [], "left": [], "right": []}
    for nodes in trees:
        data["roots"].append(root := len(data["features"]))
        for feature, value, left, right in nodes:
            is_leaf = feature < 0
            data["features"].append(-1 if is_leaf else int(feature))
            data["values"].append(round(float(value), 5) if is_leaf else float(str(_at_most(value))))
            data["left"].append(0 if is_leaf else root + int(left))
            data["right"].append(0 if is_leaf else root + int(right))
    return data


def _at_most(threshold: float) -> np.float32:
    """Features are 32-bit, and this threshold parts them just as the given one does."""
    near = np.float32(threshold)
    return near if float(near) <= threshold else np.nextafter(near, np.float32(-np.inf))


def logistic(log_odds: np.ndarray) -> np.ndarray:
    return np.asarray(1 / (1 + np.exp(-log_odds)))
