"""A column as numbered values, so that each distinct value is examined once."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..sources import NUMBERS, TIMES, Column

MISSING = -1  # the code of a missing cell; as an index, it picks the extra last entry of a table made for codes
ON_STEP = 0.97  # of the values must end at a decimal place for it to be the column's; the rest may be mistakes


@dataclass(eq=False)
class EncodedColumn:
    """Row n holds `values[codes[n]]`. In a typed view, numbers are floats, and times are wall-clock seconds."""

    column: Column
    distinct: pa.Array  # in rising order, so that codes do not depend on the order of the rows
    codes: np.ndarray

    @classmethod
    def of(cls, column: Column, cells: pa.Array | pa.ChunkedArray) -> Self:
        return cls(column, *encode(cells))

    @property
    def name(self) -> str:
        return self.column.name

    @property
    def is_numeric(self) -> bool:
        return pa.types.is_floating(self.distinct.type)

    @cached_property
    def values(self) -> np.ndarray:
        return self.distinct.to_numpy(zero_copy_only=False)

    @cached_property
    def counts(self) -> np.ndarray:
        return np.bincount(self.codes + 1, minlength=len(self.distinct) + 1)[1:]

    @cached_property
    def present(self) -> int:
        return int(self.counts.sum())

    @cached_property
    def commonest(self) -> np.ndarray:
        """The codes, from the most frequent down."""
        return np.argsort(-self.counts, kind="stable")

    @cached_property
    def numbers(self) -> np.ndarray:
        """Each row's value, or NaN."""
        return np.append(self.values, np.nan)[self.codes]

    @cached_property
    def step(self) -> float:
        """The last decimal place in use, such as 0.01; 0 when the numbers are not rounded."""
        every = slice(None, None, 1 + len(self.values) // 1000)
        values, weights = np.clip(self.values[every], -1e15, 1e15), self.counts[every]
        for places in range(7):
            if weights @ (np.abs(values - values.round(places)) <= 1e-12 * np.abs(values)) >= ON_STEP * weights.sum():
                return 10.0**-places
        return 0.0

    def text(self, code: int) -> str:
        value = self.values[code]
        if self.is_numeric and self.column.kind in TIMES:
            moment = str(np.datetime64(int(value), "s"))
            return moment.split("T")[0] if self.column.kind == "date" else moment.replace("T", " ")
        return f"{value:.15g}" if self.is_numeric and self.column.kind in NUMBERS else str(value)


def encode(cells: pa.Array | pa.ChunkedArray) -> tuple[pa.Array, np.ndarray]:
    """The distinct values in rising order, and each cell's place among them."""
    if is_text := not pa.types.is_floating(cells.type):
        cells = cells.cast(pa.large_string())
    coded = (cells.combine_chunks() if isinstance(cells, pa.ChunkedArray) else cells).dictionary_encode()
    order = pc.array_sort_indices(coded.dictionary).to_numpy() if is_text else coded.dictionary.to_numpy().argsort()
    places = np.full(len(order) + 1, MISSING)
    places[order] = np.arange(len(order))
    indices = coded.indices.fill_null(MISSING) if coded.null_count else coded.indices
    return coded.dictionary.take(order), places[indices.to_numpy()]


def combined(codes: Sequence[np.ndarray]) -> np.ndarray:
    """One code for each combination of codes; MISSING where any is."""
    joint = codes[0]
    for more in codes[1:]:
        known = (joint >= 0) & (more >= 0)
        pairs = (joint.astype(np.int64) * (more.max(initial=0) + 1) + more)[known]
        joint = np.full(len(more), MISSING)
        joint[known] = pa.array(pairs).dictionary_encode().indices.to_numpy()
    return joint


def stable_order(codes: np.ndarray) -> np.ndarray:
    """NumPy sorts 16-bit integers by radix, several times as fast."""
    return np.argsort(codes.astype(np.int16) if codes.max(initial=0) < 2**15 else codes, kind="stable")
