"""A batch's rows in memory: all of them, or a bounded sample that is the same each time."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ...engine.execution import head
from ...engine.sql import RESERVED_PREFIX, ROW, ident
from ...model.batch import Batch
from ...sources.columns import NUMBERS, TIMES, Column

MOST_ROWS = 20_000
MOST_CELLS = 1_000_000
MOST_HASHES = 50_000
_CONTENT, _STAMP = f"{RESERVED_PREFIX}content", f"{RESERVED_PREFIX}stamp"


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


@dataclass
class Sample:
    columns: dict[str, Cells]
    rows: int
    # Of every row, where the columns hold only some: the filled cells, then the least, greatest, mean and deviation.
    figures: dict[str, list[Any]]
    # Two hashes for each row. They are chosen by content, so that either every copy of a row is here or none.
    content: np.ndarray
    stamps: np.ndarray


def row_hash(names: Sequence[str]) -> str:
    return f"hash({', '.join(map(ident, sorted(names)))})" if names else "0::UBIGINT"


def read_sample(batch: Batch) -> Sample:
    cells = [as_number(c) if c.kind in NUMBERS + TIMES else f"{ident(c.name)}::VARCHAR" for c in batch.columns]
    most = min(MOST_ROWS, MOST_CELLS // max(1, len(cells)))
    opening = batch.con.sql(head(batch.con, ", ".join([ROW, *cells]), batch.arrived, most)).to_arrow_table()
    columns = _encoded(batch, opening.columns)
    # A file that is sent again is often stamped anew, so times and constants are no part of its content.
    varied = [name for name, one in columns.items() if one.column.kind not in TIMES and len(one.values) > 1]
    stamps = [name for name in columns if name not in varied]
    hashes = f"{row_hash(varied or stamps)} AS {_CONTENT}, {row_hash(stamps)} AS {_STAMP}"
    if batch.rows > most:
        return _read_large(batch, cells, hashes, most)
    hashed = batch.gather(f"SELECT {hashes} FROM {batch.arrived}")
    return Sample(columns, len(opening), {}, hashed[_CONTENT].to_numpy(), hashed[_STAMP].to_numpy())


def _read_large(batch: Batch, cells: list[str], hashes: str, most: int) -> Sample:
    """Decoding the rows is most of the cost, so one pass gives the sample, the hashes and the exact figures."""

    def chosen(values: list[str], by: str, count: int) -> str:
        fields = ", ".join(f"f{at} := {value}" for at, value in enumerate(values))
        return f"list(struct_pack({fields})) FILTER ({by} <= {min(2**64 - 1, count * 2**64 // batch.rows)}::UBIGINT)"

    parts = [chosen([ROW, *cells], f"hash({ROW})", most), chosen([_CONTENT, _STAMP], _CONTENT, MOST_HASHES)]
    parts += map(_figures_sql, batch.columns)
    pieces = batch.gather(f"SELECT {', '.join(parts)} FROM (SELECT *, {hashes} FROM {batch.arrived})")
    rows, (content, stamps) = (pieces.column(at).combine_chunks().flatten().flatten() for at in (0, 1))
    figures = {column.name: _merged(pieces.column(at).to_pylist()) for at, column in enumerate(batch.columns, 2)}
    return Sample(_encoded(batch, rows), len(rows[0]), figures, content.to_numpy(), stamps.to_numpy())


def _merged(pieces: list[list[Any]]) -> list[Any]:
    """The figures of a whole column, from those of its pieces."""
    filled = [piece for piece in pieces if piece[0]]
    if len(filled) < 2:
        return (filled or pieces)[0]
    counts, *others = np.array(filled, float).T
    count = counts.sum()
    merged = [count, *(extreme(values) for extreme, values in zip((np.min, np.max), others, strict=False))]
    if len(others) > 2:
        means, deviations = others[2], np.nan_to_num(others[3])
        mean = counts @ means / count
        merged += [mean, np.sqrt(((counts - 1) @ deviations**2 + counts @ (means - mean) ** 2) / (count - 1))]
    return [float(figure) if np.isfinite(figure) else None for figure in merged]


def _figures_sql(column: Column) -> str:
    parts = [f"count({ident(column.name)})"]
    if column.kind in NUMBERS:
        parts = [f"{function}({as_number(column)})" for function in ("count", "min", "max", "avg", "stddev_samp")]
    elif column.kind in TIMES:
        parts += [f"epoch({function}({ident(column.name)})::TIMESTAMP)" for function in ("min", "max")]
    return f"[{', '.join(parts)}]::DOUBLE[]"


def _encoded(batch: Batch, arrays: Sequence[Any]) -> dict[str, Cells]:
    """From the rows' numbers, followed by each column's cells."""
    import pyarrow.compute as pc

    order = np.argsort(arrays[0].to_numpy())
    columns = {}
    for column, array in zip(batch.columns, arrays[1:], strict=True):
        values = pc.unique(array).drop_null().sort()
        codes = pc.index_in(array, value_set=values).fill_null(-1).to_numpy()
        columns[column.name] = Cells(column, values.to_numpy(zero_copy_only=False), codes[order].astype(np.int64))
    return columns
