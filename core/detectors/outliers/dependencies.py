"""Learns which values of a column go with which values of others."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ...profiling.encoding import combined
from .calibration import Side, Trial, likely_errors, share_over
from .checks import Dependency
from .ranges import MOST_SEGMENTS
from .sample import Field, TrainingRows

_SUPPORTS = np.array([0, 1, 2, 3, 4, 6, 9, 14, 20, 30, 50, 100, 200, 500])  # rows seen for each value of a key
_EXACT = 0.97  # of a key's rows have its usual value, for that to be offered as a fix
_DIVIDED = 0.02  # of the keys; where more have several values by right, a further one is no proof of an error


class DependencyLearner:
    def __init__(self, sample: TrainingRows, field: Field, keys: tuple[str, ...]) -> None:
        self.sample, self.field, self.keys = sample, field, keys
        self.groups = sample.groups(keys)
        self.pairs = combined([self.groups, field.codes])
        self.member = np.zeros(self.pairs.max() + 2, int)  # a row of each pair
        self.member[self.pairs] = np.arange(sample.size)
        self.member = self.member[:-1]

    def trial(self) -> Trial:
        sample, codes = self.sample, self.field.codes
        rows, donors = sample.planted
        matters = (codes[donors] >= 0) & (codes[rows] >= 0) & (codes[donors] != codes[rows])
        rows, wrong = rows[matters], codes[donors[matters]]
        wrong_pairs, planted, tried = self._pairs_of(rows, wrong), np.zeros(len(rows)), []
        for learned, asked in sample.splits:
            score, mine = self._scorer(learned), np.isin(rows, asked, kind="table")
            tried.append(score(asked, codes[asked], self.pairs[asked]))
            planted[mine] = score(rows[mine], wrong[mine], wrong_pairs[mine])
        first = sample.earliest
        scores, earliest = np.concatenate(tried), score(first, codes[first], self.pairs[first])
        errors = likely_errors(scores, planted, sample.suspects(self.groups, self.field), earliest)
        alarms = share_over(_SUPPORTS, scores[~errors & (scores > 0)], len(scores))
        # A short clean record proves little, so two alarms are assumed.
        return Trial([Side(_SUPPORTS, alarms + 2 / len(scores), np.searchsorted(_SUPPORTS, planted))], self._build)

    def _pairs_of(self, rows: np.ndarray, values: np.ndarray) -> np.ndarray:
        """The pair that each row would have with this value; -1 where no row has it."""
        width = len(self.field.values)
        known = pa.array(self.groups[self.member] * width + self.field.codes[self.member])
        return pc.index_in(self.groups[rows] * width + values, known).fill_null(-1).to_numpy()

    def _scorer(self, learned: np.ndarray) -> Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray]:
        """Scores rows with given values: the key's support where the value is new to it and usual elsewhere, else 0."""
        counts, known = self._counts(learned), np.zeros(len(self.field.values) + 1, bool)
        support, unseen = self._support(counts), np.append(counts == 0, True)
        known[self.field.codes[self.member[self._usual(counts)]]] = True
        return lambda rows, values, pairs: support[self.groups[rows]] * (known[values] & unseen[pairs])

    def _counts(self, learned: np.ndarray) -> np.ndarray:
        return np.bincount(self.pairs[learned & (self.pairs >= 0)], minlength=len(self.member))

    def _support(self, counts: np.ndarray) -> np.ndarray:
        """How settled each key is: its rows, over the square of the number of values that they have."""
        owners, size = self.groups[self.member], self.groups.max() + 2
        return np.bincount(owners, counts, size) / np.maximum(np.bincount(owners, counts > 0, size), 1) ** 2

    def _usual(self, counts: np.ndarray) -> np.ndarray:
        """The commonest pair of each key."""
        pairs = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
        return pairs[np.unique(self.groups[self.member[pairs]], return_index=True)[1]]

    def _build(self, thresholds: list[float], alarms: float) -> Dependency:
        sample, codes, values = self.sample, self.field.codes, self.field.values
        unseen = np.append(self._counts(~sample.held) == 0, False)[self.pairs]
        counts = self._counts(~sample.held | sample.recurring(self.groups, unseen, codes))
        owners, support, usual = self.groups[self.member], self._support(counts), self._usual(counts)
        totals = np.bincount(owners, counts).astype(int)
        usual = usual[np.argsort(-totals[owners[usual]], kind="stable")[:MOST_SEGMENTS]]
        kept = usual[support[owners[usual]] > thresholds[0]]
        places = np.full(len(support), -1)
        places[owners[kept]] = np.arange(len(kept))
        others = np.setdiff1d(np.flatnonzero((counts > 0) & (places[owners] >= 0)), kept)
        repeated = np.flatnonzero((np.bincount(self.pairs + 1)[1:] > 1) & (places[owners] >= 0))  # flagged or not
        divided = len(np.unique(owners[np.union1d(others, np.setdiff1d(repeated, kept))]))
        said, odd = codes[self.member], np.append((counts == 0) & (places[owners] >= 0), False)[self.pairs]
        return Dependency(
            self.field.name,
            list(self.keys),
            sample.key_values(self.keys, self.member[kept]),
            totals[owners[kept]].tolist(),
            alarms,
            bool(counts[kept].sum() > _EXACT * totals[owners[kept]].sum() and divided <= _DIVIDED * len(kept)),
            values[said[kept]].tolist(),
            [list(pair) for pair in zip(places[owners[others]].tolist(), values[said[others]].tolist(), strict=True)],
            values[np.setdiff1d(said[usual], said[kept])].tolist(),
            exempt=sample.exemptions(odd, (self.field.name, *self.keys)),
        )
