"""A batch's rows in memory: all of them, or a bounded sample that is the same each time."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..batch import Batch
from ..sources.columns import NUMBERS, TIMES, Column
from ..sql import ROW, ident

MOST_ROWS = 20_000
MOST_CELLS = 1_000_000


@dataclass
class Cells:
    """One column. Times are seconds on the contract's wall clock."""

    column: Column
    values: np.ndarray  # the distinct ones, in order
    codes: np.ndarray  # each row's place in `values`; -1 where it is missing

    @cached_property
    def counts(self) -> np.ndarray:
        return np.bincount(self.codes[self.codes >= 0], minlength=len(self.values))

    @cached_property
    def present(self) -> int:
        return int(self.counts.sum())

    @cached_property
    def numbers(self) -> np.ndarray:
        """Each row's value, or NaN."""
        return np.append(self.values, np.nan)[self.codes]

    @cached_property
    def commonest(self) -> np.ndarray:
        return np.argsort(-self.counts, kind="stable")

    def text(self, code: int) -> str:
        value = self.values[code]
        if self.column.kind in TIMES:
            moment = str(np.datetime64(int(value), "s"))
            return moment.split("T")[0] if self.column.kind == "date" else moment.replace("T", " ")
        return f"{value:.15g}" if self.column.kind in NUMBERS else str(value)


def as_number(column: Column) -> str:
    """SQL for a number or time as a double, with NaN and infinity as missing."""
    cell = f"epoch({ident(column.name)}::TIMESTAMP)" if column.kind in TIMES else f"{ident(column.name)}::DOUBLE"
    # The bound keeps sums of squares finite.
    return f"CASE WHEN abs({cell}) < 1e100 THEN {cell} END" if column.kind == "float" else cell


def read_sample(batch: Batch) -> dict[str, Cells]:
    import pyarrow.compute as pc

    share = min(MOST_ROWS, MOST_CELLS / max(1, len(batch.columns))) / max(1, batch.rows)
    chosen = "true" if share >= 1 else f"hash({ROW}) < {int(share * 2**64)}::UBIGINT"
    cells = [
        as_number(column) if column.kind in NUMBERS + TIMES else f"{ident(column.name)}::VARCHAR"
        for column in batch.columns
    ]
    query = f"SELECT {', '.join([ROW, *cells])} FROM {batch.arrived} WHERE {chosen}"
    table = batch.con.sql(query).to_arrow_table()
    order = np.argsort(table.column(0).to_numpy())
    sample = {}
    for column, array in zip(batch.columns, table.columns[1:], strict=True):
        values = pc.unique(array).drop_null().sort()
        codes = pc.index_in(array, value_set=values).fill_null(-1).to_numpy()
        sample[column.name] = Cells(column, values.to_numpy(zero_copy_only=False), codes[order].astype(np.int64))
    return sample
