"""Finds which columns predict which: a quick screen, whose best guesses are then tried properly."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np

from ...profiling.encoding import combined, stable_order
from .sample import Field, TrainingRows

Keys = tuple[str, ...]
_ROWS = 12_000
_GOOD = 0.85  # of the error that is left when nothing is known
_PROMISING = 0.97  # a key that leaves less than this is worth pairing with another
_MOST_UNKNOWN = 0.7  # of the rows; a key that says nothing of more predicts nothing


class KeySearch:
    """A key predicts a column if a row's value is close to that of the last row, from another period, with its key."""

    def __init__(self, sample: TrainingRows, keys: Iterable[Field]) -> None:
        rows = np.flatnonzero(~sample.held)
        rows = rows[np.random.default_rng(2).random(len(rows)) < _ROWS / max(1, len(rows))]
        rows = np.random.default_rng(3).permutation(rows)
        self.rows = rows[stable_order(sample.periods[rows])]
        self.periods = sample.periods[self.rows]
        self.asked = np.arange(len(rows) * 2 // 3, len(rows))
        self.codes = {field.name: field.codes[self.rows] for field in keys}
        self._partners: dict[Keys, np.ndarray] = {}

    def best(self, name: str, values: np.ndarray, measure: bool) -> list[Keys]:
        """Up to three single keys, and a pair where two do clearly better than one."""
        values = np.append(values[self.rows], np.nan)
        asked = ~np.isnan(values[self.asked])
        mine = values[self.asked][asked]
        chance = np.abs(mine - np.roll(mine, len(mine) // 2))
        if not (chance > 0).any():
            return []
        far = np.median(chance[chance > 0]) if measure else 1
        blind = np.minimum(chance / far, 1).mean()

        def error(keys: Keys) -> float:
            gaps = np.minimum(np.abs(mine - values[self._partner(keys)[asked]]) / far, 1) / blind
            unknown = np.isnan(gaps)
            # To say nothing of a row is better than to be wrong about it.
            return (
                1.0
                if unknown.mean() > _MOST_UNKNOWN
                else float(np.where(unknown, 0.8 if measure else 0.4, gaps).mean())
            )

        singles = sorted((error((key,)), key) for key in self.codes if key != name)
        good = _GOOD if measure else 0.5
        found: list[Keys] = [(key,) for left, key in singles[:3] if left < good]
        if len(singles) > 1 and singles[0][0] < _PROMISING:
            pairs = {
                tuple(sorted((first, second))) for _, first in singles[:2] for _, second in singles if first != second
            }
            left, pair = min((error(pair), pair) for pair in pairs)
            if left < min(good, 0.8 * singles[0][0]):
                found.append(pair)
        return found

    def _partner(self, keys: Keys) -> np.ndarray:
        """For each asked row, the row that it is compared with, or -1."""
        if keys not in self._partners:
            groups = combined([self.codes[key] for key in sorted(keys, key=list(self.codes).index)])
            order = stable_order(groups)
            groups, places = groups[order], np.arange(len(order))
            first = np.maximum.accumulate(places * (np.diff(groups, prepend=0) != 0))  # of its key's rows
            start = np.maximum.accumulate(np.maximum(first, places * (np.diff(self.periods[order], prepend=0) != 0)))
            # Rows of one period take different partners where they can, so that one odd row does not decide.
            mirrored = np.maximum(2 * start - places - 1, first)
            partners = np.empty(len(order), int)
            partners[order] = np.where((mirrored < start) & (groups >= 0), order[mirrored], -1)
            self._partners[keys] = partners[self.asked]
        return self._partners[keys]
