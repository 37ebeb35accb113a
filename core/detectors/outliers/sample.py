"""The rows that checks are learned from, and the part that each column can play."""

from __future__ import annotations

import re
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from ...contract import name_key
from ...engine.sql import BATCH, HELD
from ...model.batch import Batch
from ...sources import NUMBERS, TIMES, Column

_CODE_WORDS = {"id", "key", "code", "zip", "zipcode", "postcode", "phone", "sku", "ean", "isbn", "ref", "index", "year"}
_LAST_CODE_WORDS = {"no", "nr", "num", "number"}
_FOLDS = 4
_PLANTED = 4000
FEWEST_ROWS = 30


def family(column: Column) -> str:
    """Kinds whose values can be compared with one another."""
    return "number" if column.kind in NUMBERS else column.kind


@dataclass
class Field:
    """One column of the sample."""

    name: str
    codes: np.ndarray  # positions in `values`; -1 for a missing cell
    values: np.ndarray
    numbers: np.ndarray | None  # only for a measure; NaN where missing
    judged: bool  # checks may be learned for it

    @property
    def repeats(self) -> bool:
        return bool(2 <= len(self.values) <= np.count_nonzero(self.codes >= 0) / 2)

    @property
    def is_label(self) -> bool:
        """A few whole numbers may be either amounts or names, as of districts, and are tried as both."""
        return self.repeats and (self.numbers is None or (len(self.values) <= 30 and self.step == 1))

    @cached_property
    def step(self) -> float:
        """The last decimal place that a measure's values use; 0 when they are not rounded."""
        assert self.numbers is not None
        some = self.numbers[self.codes >= 0][-2000:]
        some = some[np.abs(some) < 1e15]
        for places in range(7):
            if not len(some) or np.isclose(some, some.round(places), rtol=1e-12, atol=0).mean() >= 0.97:
                return 10.0**-places
        return 0.0


class Sample:
    """Rows, oldest first. They are `vetted` when Tier 2 has seen them all before, and has marked the suspects."""

    def __init__(self, frame: pd.DataFrame, batch: Batch, vetted: bool) -> None:
        self.size, self.vetted, self.batch_rows = len(frame), vetted, batch.rows
        self.batches = pd.factorize(frame[BATCH])[0]
        self.held = frame[HELD].to_numpy(bool)
        named = {name_key(name) for rule in batch.contract.outliers for name in rule.measures}
        fields = [
            self._field(frame[column.name], column, batch, name_key(column.name) not in named)
            for column in batch.columns
            if column.kind not in TIMES and column.name in frame
        ]
        self.fields = {field.name: field for field in fields if field and not self._follows_clock(field)}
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
        groups = groups[self.tried] + 1
        pairs = combined([groups, field.codes[self.tried]]) + 1
        repeats = np.bincount(pairs)[pairs]
        habits = (repeats > 1) & (repeats > 0.1 * np.bincount(groups)[groups])
        return (self.held[self.tried] | (not self.vetted)) & ~habits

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
        regular = counts[third] + counts[third + 1] + counts[third + 2] >= 0.2 * among
        normal[rows] = np.isin(kind, owner[third][regular])
        return normal

    @property
    def _in_time(self) -> bool:
        return self.vetted and self.batches.max() > 0

    def _field(self, cells: pd.Series, column: Column, batch: Batch, judged: bool) -> Field | None:
        """None for a column that has too few values, or that used to be of another kind."""
        expected = {"number": ("floating", "integer"), "text": ("string",), "boolean": ("boolean",)}[family(column)]
        if pd.api.types.infer_dtype(cells) not in expected:
            return None
        numbers = None
        if column.kind in NUMBERS:
            numbers = cells.to_numpy(float, na_value=np.nan)
            numbers = np.where(np.abs(numbers) < 1e100, numbers, np.nan)
        codes, values = pd.factorize(cells if numbers is None else numbers)
        if np.count_nonzero(codes >= 0) < FEWEST_ROWS:
            return None
        if numbers is not None and _is_code(column, numbers[codes >= 0], len(values), batch):
            numbers = None
        return Field(column.name, codes, np.asarray(values), numbers, judged)

    def _follows_clock(self, field: Field) -> bool:
        """True of a column that is the same throughout each batch, like a month, or that counts up, like a serial."""
        known = field.codes >= 0
        codes, batches = field.codes[known], self.batches[known]
        within = batches[1:] == batches[:-1]
        if within.mean() > 0.5 and not (codes[1:] != codes[:-1])[within].any():
            return True
        if field.numbers is None or not self._in_time or batches[-1] - batches[0] < 3:
            return False
        parts = [part for part in np.split(field.numbers[known], np.flatnonzero(~within) + 1) if len(part)][-20:]
        return bool(np.mean(np.diff([np.median(part) for part in parts]) > 0) > 0.9 and len(parts) >= 10)


def combined(codes: list[np.ndarray]) -> np.ndarray:
    """One code for each combination of codes; -1 where any is."""
    joint = codes[0]
    for more in codes[1:]:
        known = (joint >= 0) & (more >= 0)
        pairs = joint[known] * (more.max() + 1) + more[known]
        joint = np.full(len(more), -1)
        joint[known] = pd.factorize(pairs)[0]
    return joint


def stable_order(codes: np.ndarray) -> np.ndarray:
    """NumPy sorts 16-bit integers by radix, several times as fast."""
    return np.argsort(codes.astype(np.int16) if codes.max(initial=0) < 2**15 else codes, kind="stable")


def _is_code(column: Column, numbers: np.ndarray, distinct: int, batch: Batch) -> bool:
    """True of numbers that name something, and whose size means nothing."""
    rules = batch.contract.columns.get(column.name)
    if name_key(column.name) in map(name_key, batch.contract.key):
        return True
    if rules and (rules.unique or rules.references or rules.allowed):
        return True
    if (numbers != numbers.round()).any():
        return False
    words = [word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", column.name)] or [""]
    if words[-1] in _CODE_WORDS | _LAST_CODE_WORDS or words[0] == "id":
        return True
    low, high = np.quantile(numbers, [0.01, 0.99])
    serial = distinct > 0.98 * len(numbers) and np.mean(np.diff(numbers) > 0) > 0.95
    return bool(serial or (low >= 1e8 and len(f"{low:.0f}") == len(f"{high:.0f}")))
