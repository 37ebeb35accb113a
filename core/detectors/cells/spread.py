"""Numbers that lie apart from a tight bulk: a month of 72, or a latitude of 97 among 41s.

Measurements with a long tail are for the outlier detectors, which know the rest of the row.
"""

import numpy as np

from ...formatting import number

FEWEST_ROWS = 20
TAIL = 0.15  # so much of a column may be wrong at each end
TIGHT = 0.1  # the widest bulk, as a share of its median, that counts as tight
FEW_STEPS = 100  # a bulk of whole numbers no wider than this may be a fixed list, such as months or wards
LARGEST_SMALL = 5  # whole numbers about a median this small are counts, however tight
FEWEST_STEPS = 3  # for a bulk of whole numbers to be such a list
LEAST_CENTRED, MOST_CENTRED = 0.3, 0.7  # where its median lies in it, since a list has no tail


class Spread:
    """`numbers` are those of a column's distinct values, and `counts` say how many rows have each."""

    def __init__(self, numbers: np.ndarray, counts: np.ndarray) -> None:
        usable = np.abs(numbers) < 1e100
        self.numbers, self.counts = np.where(usable, numbers, 0), counts * usable
        self._order = np.argsort(self.numbers)
        self._sorted, self._below = self.numbers[self._order], np.cumsum(self.counts[self._order])
        self.rows = int(self._below[-1])
        places = np.searchsorted(self._below, np.array([TAIL, 0.5, 1 - TAIL]) * self.rows)
        self.low, self.median, self.high = self._sorted[places].tolist()
        self.width = self.high - self.low
        self.is_whole = bool((self.numbers == np.rint(self.numbers)).all())
        step = max(self.width, 1.0 if self.is_whole else 1e-3 * abs(self.median), 1e-9)
        self.distance = np.maximum(0, np.maximum(self.low - self.numbers, self.numbers - self.high)) / step * usable

    def strays(self) -> np.ndarray:
        """The places of the values that lie far from a bulk which should have no tail."""
        is_tight = self.width <= TIGHT * abs(self.median) and (abs(self.median) > LARGEST_SMALL or not self.is_whole)
        is_list = (
            self.is_whole
            and FEWEST_STEPS <= self.width <= FEW_STEPS
            and LEAST_CENTRED <= (self.median - self.low) / self.width <= MOST_CENTRED
        )
        if self.rows < FEWEST_ROWS or not self.median or not (is_tight or is_list):
            return np.empty(0, int)
        return np.flatnonzero(self.distance > (1 if self.width else 0))

    @property
    def usual(self) -> str:
        inside = self.numbers[(self.distance <= 0.5) & (self.counts > 0)] if self.width else [self.median]
        low, high = (f"{end:.0f}" if self.is_whole else number(end) for end in (min(inside), max(inside)))
        return low if low == high else f"from {low} to {high}"

    def features(self) -> dict[str, np.ndarray]:
        """For every value."""
        present = self._sorted[self.counts[self._order] > 0]
        step = max(self.width, 1e-9)
        # The widest empty stretch between the bulk and the value.
        gaps = np.diff(present, prepend=present[:1]) / step if len(present) else np.zeros(1)
        above = np.maximum.accumulate(np.where(present > self.high, gaps, 0)) if len(present) else gaps
        below = np.maximum.accumulate(np.where(present <= self.low, gaps, 0)[::-1])[::-1] if len(present) else gaps
        at = np.minimum(np.searchsorted(present, self.numbers), len(gaps) - 1)
        gap = np.where(self.numbers > self.high, above[at], below[np.minimum(at + 1, len(gaps) - 1)])
        rows, each = max(1, self.rows), np.ones(len(self.numbers))
        far = self.distance > 1
        return {
            "distance": np.minimum(self.distance, 1e6),
            "gap": np.minimum(gap * (self.distance > 0), 1e6),
            "rank": self._below[np.searchsorted(self._sorted, self.numbers, "right") - 1] / rows,
            "width": each * min(1e6, self.width / max(abs(self.median), 1e-9)),
            "shoulder": each * self.counts[(self.distance > 0.4) & ~far].sum() / rows,
            "far_share": each * self.counts[far].sum() / rows,
            "far_variety": each * len(np.unique(self.numbers[far])) / max(1, self.counts[far].sum()),
        }
