"""The rows that checks are learned from, and how they are split to try a check on rows that it has not seen."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...contract import name_key
from ...profiling.encoding import EncodedColumn, combined
from ...profiling.sample import Sample
from ...profiling.table import TableProfile
from ...sources import NUMBERS, TIMES, Column

FEWEST_ROWS = 30
_FOLDS = 4
_PLANTED = 4000
_FEW_LABELS, _ROWS_A_LISTED_AMOUNT = 30, 20
_HABIT = 0.1  # of its segment's rows have a value, for it to be no suspect
_ARRIVALS, _FAIR_SHARE = 3, 0.2  # batches, and a share of its segment's rows, for an oddity to become normal
_FEWEST_OF_A_KIND, _ALWAYS = 5, 0.9  # rows, and their share, that show the same within one batch


def family(column: Column) -> str:
    """Kinds whose values can be compared with one another."""
    return "number" if column.kind in NUMBERS else column.kind


@dataclass
class Field:
    """A column, and what may be learned of it."""

    cells: EncodedColumn
    is_measure: bool
    judged: bool  # checks may be learned for it

    def __post_init__(self) -> None:
        cells = self.cells
        self.name, self.codes = cells.name, cells.codes
        self.values = cells.values == "true" if cells.column.kind == "boolean" else cells.values
        self.numbers = cells.numbers if self.is_measure else None
        self.step = cells.step if self.is_measure else 0.0

    @property
    def repeats(self) -> bool:
        return 2 <= len(self.values) <= self.cells.present / 2

    @property
    def may_be_key(self) -> bool:
        """An amount says something of its row only where it comes from a short list, as a route's distance does."""
        return self.is_label or (self.repeats and self.cells.present >= _ROWS_A_LISTED_AMOUNT * len(self.values))

    @property
    def is_label(self) -> bool:
        """A few whole numbers may be either amounts or names, as of districts, and are tried as both."""
        return self.repeats and (not self.is_measure or (len(self.values) <= _FEW_LABELS and self.step == 1))


class TrainingRows:
    """Rows, oldest first. They are `vetted` when Tier 2 has seen them all before, and has marked the suspects."""

    def __init__(self, sample: Sample, profile: TableProfile, vetted: bool) -> None:
        self.size, self.vetted, self.batch_rows = len(sample), vetted, max(1, profile.batch.rows)
        self.batches, self.held = sample.batches, sample.flagged
        self.is_all_there_is = not vetted and len(sample) >= profile.batch.rows  # no other row will be judged
        named = {name_key(name) for rule in profile.batch.contract.outliers for name in rule.measures}
        self.fields = {
            name: Field(cells, cells.is_numeric and profile.roles[name] == "measure", name_key(name) not in named)
            for name, cells in sample.columns.items()
            if cells.column.kind not in TIMES and profile.roles[name] not in ("time", "counter")
            if cells.present >= FEWEST_ROWS and not self._is_constant_in_each_batch(cells)
        }
        self._groups: dict[tuple[str, ...], np.ndarray] = {}

    @cached_property
    def periods(self) -> np.ndarray:
        """A row is predicted from those of other periods: earlier batches or, failing that, other folds."""
        if self._in_time:
            return self.batches
        return np.random.default_rng(0).integers(_FOLDS, size=self.size)

    @cached_property
    def splits(self) -> list[tuple[np.ndarray, np.ndarray]]:
        """Pairs of a mask of rows to learn from, and the positions of rows that they are then tried on."""
        periods = self.periods
        if not self._in_time:
            return [((periods != fold) & ~self.held, np.flatnonzero(periods == fold)) for fold in range(_FOLDS)]
        starts = sorted({max(1, periods[self.size * sixths // 6]) for sixths in (3, 4, 5)})
        return [
            ((periods < start) & ~self.held, np.flatnonzero((periods >= start) & (periods < end)))
            for start, end in zip(starts, [*starts[1:], np.inf], strict=True)
        ]

    @cached_property
    def tried(self) -> np.ndarray:
        return np.concatenate([rows for _, rows in self.splits])

    @cached_property
    def earliest(self) -> np.ndarray:
        """The oldest rows, which show what has always been there."""
        return np.arange(min(self.size // 4, self.tried[0]) if self._in_time else 0)

    def suspects(self, groups: np.ndarray, field: Field) -> np.ndarray:
        """A mask of the tried rows that nobody has called normal, and whose value is no habit of their segment."""
        groups, codes = groups[self.tried] + 1, field.codes[self.tried]
        doubted = self.held[self.tried] | (not self.vetted)
        alike = np.flatnonzero(np.isin(codes, codes[doubted], kind="table"))  # seldom more than a few
        pairs = combined([groups[alike], codes[alike]]) + 1
        repeats = np.bincount(pairs)[pairs]
        doubted[alike[(repeats > 1) & (repeats > _HABIT * np.bincount(groups)[groups[alike]])]] = False
        return doubted

    @cached_property
    def planted(self) -> tuple[np.ndarray, np.ndarray]:
        """Some tried rows to plant errors in and, for each, another row to take a value from."""
        rows = self.tried[:: 1 + len(self.tried) // _PLANTED]
        return rows, np.random.default_rng(1).integers(self.size, size=len(rows))

    def groups(self, keys: tuple[str, ...]) -> np.ndarray:
        """A number for each row's segment; -1 where a key is missing."""
        if keys not in self._groups:
            self._groups[keys] = combined([self.fields[key].codes for key in keys] or [np.zeros(self.size, int)])
        return self._groups[keys]

    def key_values(self, keys: tuple[str, ...], rows: np.ndarray) -> list[list]:
        return [self.fields[key].values[self.fields[key].codes[rows]].tolist() for key in keys]

    def recurring(self, groups: np.ndarray, odd: np.ndarray, kinds: np.ndarray) -> np.ndarray:
        """The odd rows that have become normal: their kind came in three batches, as a fair share of its segment."""
        rows, last = np.flatnonzero(odd), self.batches.max() + 1
        normal = np.zeros(self.size, bool)
        if not len(rows):
            return normal
        kind = combined([groups[rows], kinds[rows]])
        arrivals, counts = np.unique(kind * last + self.batches[rows], return_counts=True)
        owner, when = np.divmod(arrivals, last)
        third = np.flatnonzero(owner[2:] == owner[:-2])  # each starts three arrivals of one kind
        segment = np.zeros(kind.max() + 1, int)
        segment[kind] = groups[rows]
        timeline = np.sort(groups * last + self.batches)
        base = segment[owner[third]] * last
        among = np.searchsorted(timeline, base + when[third + 2], "right") - np.searchsorted(
            timeline, base + when[third]
        )
        regular = counts[third] + counts[third + 1] + counts[third + 2] >= _FAIR_SHARE * among
        normal[rows] = np.isin(kind, owner[third][regular])
        return normal

    def exemptions(self, odd: np.ndarray, besides: Collection[str]) -> dict[str, list]:
        """The values of other columns whose rows break a check as a habit, as goods that are sold by weight do."""
        found, rows = {}, np.flatnonzero(odd)
        for field in self.fields.values() if len(rows) >= _ARRIVALS else ():
            if field.is_measure or field.name in besides or not field.repeats:
                continue
            codes, last = field.codes[rows], self.batches.max() + 1
            counts = np.bincount(codes + 1, minlength=len(field.values) + 1)[1:]
            arrivals = np.unique((codes + 1) * last + self.batches[rows]) // last
            recurs = np.bincount(arrivals, minlength=len(counts) + 1)[1:] >= _ARRIVALS
            always = (counts >= _FEWEST_OF_A_KIND) & (counts >= _ALWAYS * field.cells.counts)
            if (habits := always | (recurs & (counts >= _FAIR_SHARE * field.cells.counts))).any():
                found[field.name] = field.values[habits].tolist()
        return found

    @property
    def _in_time(self) -> bool:
        return self.vetted and self.batches.max() > 0

    def _is_constant_in_each_batch(self, column: EncodedColumn) -> bool:
        """Like a month, or a file's name: it says nothing about a row."""
        known = column.codes >= 0
        codes, batches = column.codes[known], self.batches[known]
        within = batches[1:] == batches[:-1]
        return bool(within.mean() > 0.5 and not (codes[1:] != codes[:-1])[within].any())
