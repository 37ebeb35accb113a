"""Finds measures that others add up or multiply to, exactly or nearly."""

from __future__ import annotations

import math

import numpy as np

from .checks import Formula
from .sample import FEWEST_ROWS, Field, TrainingRows

_ROWS = 1500
_MOST_INPUTS = 5
_LEFT = 0.4  # of the target's spread, at most
_FILLED = 0.7  # of the rows have a value, for a column to take part
_LEAST_LIKENESS = 0.3  # the correlation with what is left that makes a further input worth trying


class FormulaSearch:
    def __init__(self, sample: TrainingRows, measures: list[Field], product: bool) -> None:
        rows = np.flatnonzero(~sample.held)
        rows = rows[:: max(1, math.ceil(len(rows) / _ROWS))]
        columns = {field.name: np.asarray(field.numbers)[rows] for field in measures}
        if product:
            columns = {name: np.log(np.where(cells > 0, cells, np.nan)) for name, cells in columns.items()}
        columns = {name: cells for name, cells in columns.items() if np.isfinite(cells).sum() > _FILLED * len(rows)}
        self.names, self.product = list(columns), product
        self.table = np.column_stack([*columns.values(), np.ones(len(rows))])
        self.tame = np.isfinite(self.table)
        if len(rows):
            # A wild value would drag the line through itself.
            low, high = np.nanquantile(self.table, [0.03, 0.97], axis=0)
            self.tame &= (self.table >= 2 * low - high) & (self.table <= 2 * high - low)

    def best(self, name: str) -> Formula | None:
        """Adds inputs one by one, and keeps the fewest that come near the closest fit."""
        if name not in self.names or len(self.names) < 2:
            return None
        target, inputs = self.names.index(name), [-1]
        fits = [self._fit(target, inputs)]
        while len(inputs) <= _MOST_INPUTS and fits[-1][0] > 1e-9 * fits[0][0]:
            if (more := self._next_input(target, inputs, fits[-1][2])) is None:
                break
            inputs.append(more)
            fits.append(self._fit(target, inputs))
        count = min(range(len(fits)), key=lambda count: fits[count][0] * 1.3**count)
        left, weights, _ = fits[count]
        if not count or not left < _LEFT * fits[0][0]:
            return None
        names = [self.names[place] for place in inputs[1 : count + 1]]
        return Formula(names, weights[1:].tolist(), float(weights[0]), self.product)

    def _fit(self, target: int, inputs: list[int]) -> tuple[float, np.ndarray, np.ndarray]:
        """Least squares on the rows that fit best: the typical miss, the weights, and those rows."""
        rows = close = np.flatnonzero(self.tame[:, [target, *inputs]].all(axis=1))
        if len(rows) < max(FEWEST_ROWS, 10 * len(inputs)):
            return math.inf, np.zeros(len(inputs)), rows
        given, wanted = self.table[:, inputs], self.table[:, target]
        for _ in range(3):
            weights = np.linalg.lstsq(given[close], wanted[close])[0]
            misses = np.abs(wanted[rows] - given[rows] @ weights)
            close = rows[misses <= np.partition(misses, len(rows) * 9 // 10)[len(rows) * 9 // 10]]
        return float(np.abs(wanted[close] - given[close] @ weights).mean()), weights, close

    def _next_input(self, target: int, inputs: list[int], rows: np.ndarray) -> int | None:
        """The column that best explains what the inputs leave, if it explains enough to matter."""
        if len(rows) < FEWEST_ROWS:
            return None
        table, tame = self.table[rows], self.tame[rows]
        table = np.where(tame, table, np.where(tame, table, 0).sum(axis=0) / np.maximum(tame.sum(axis=0), 1))
        left = table - table[:, inputs] @ np.linalg.lstsq(table[:, inputs], table)[0]
        sizes = np.linalg.norm(left, axis=0)
        fresh = sizes > 1e-7 * np.linalg.norm(table, axis=0)
        if not fresh[target]:
            return None
        likeness = np.abs(left[:, target] @ left) / np.where(fresh, sizes * sizes[target], np.inf)
        likeness[[target, *inputs]] = 0  # rounding can leave something of an input, even of the constant
        return int(likeness.argmax()) if likeness.max() > _LEAST_LIKENESS else None
