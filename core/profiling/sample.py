"""The rows that detectors learn from. Samples are chosen by a hash, so a smaller one lies within a larger one."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from ..engine.sql import BATCH, HELD, ROW, ident, sampled
from ..model.batch import Batch
from ..sources import NUMBERS, TIMES, Column
from .encoding import EncodedColumn

BATCH_ROWS = 20_000  # of the batch in hand
PAST_ROWS = 50_000  # of earlier batches together; no sample is larger
MOST_CELLS = 1_000_000  # a wide table gets fewer rows
FEWEST_ROWS = 500  # however wide it is
LARGEST = 1e100  # a number beyond this counts as missing, which keeps sums of squares finite


@dataclass(frozen=True)
class Sample:
    """Rows in the order in which they came."""

    columns: dict[str, EncodedColumn]
    rows: np.ndarray  # each one's number in its source
    batches: np.ndarray  # its batch, counted from 0 for the oldest
    flagged: np.ndarray  # it waits on a learned check's card, so it is not known to be normal

    def __len__(self) -> int:
        return len(self.rows)

    def unflagged_counts(self, column: EncodedColumn) -> np.ndarray:
        """For each value of a column, its rows that are on no open card."""
        return np.bincount(column.codes[~self.flagged] + 1, minlength=len(column.distinct) + 1)[1:]


def sample_size(most_rows: int, width: int) -> int:
    return min(most_rows, max(FEWEST_ROWS, MOST_CELLS // max(1, width)))


def sample_condition(batch: Batch) -> str:
    return sampled(sample_size(BATCH_ROWS, len(batch.columns)) / max(1, batch.rows))


def typed_view(column: Column) -> str:
    """SQL for a cell as an `EncodedColumn` holds it."""
    cell = ident(column.name)
    if column.kind in TIMES:
        return f"epoch({cell}::TIMESTAMP)"
    if column.kind == "float":
        return f"CASE WHEN abs({cell}) < {LARGEST} THEN {cell}::DOUBLE + 0 END"
    return f"{cell}::{'DOUBLE' if column.kind in NUMBERS else 'VARCHAR'}"


def read_sample(batch: Batch, where: str, as_text: bool = False) -> Sample:
    """The batch's rows that meet a condition: typed, or as the text that came."""
    cells = [ident(column.name) if as_text else typed_view(column) for column in batch.columns]
    named = ", ".join([ROW, *(f"{cell} AS c{place}" for place, cell in enumerate(cells))])
    table = batch.gather(f"SELECT {named} FROM {batch.text if as_text else batch.arrived} WHERE {where}")
    rows = table[0].to_numpy()
    if (rows[1:] < rows[:-1]).any():
        table, rows = table.take(order := np.argsort(rows)), rows[order]
    columns = {one.name: EncodedColumn.of(one, table[place]) for place, one in enumerate(batch.columns, 1)}
    return Sample(columns, rows, np.zeros(len(rows), int), np.zeros(len(rows), bool))


def sample_of(rows: pa.Table, columns: Sequence[Column]) -> Sample:
    """Rows as `History.rows` gives them. A column that they lack, or that was of another kind, is left out."""
    if not len(rows):
        return Sample({}, np.zeros(0, int), np.zeros(0, int), np.zeros(0, bool))
    names = set(rows.column_names)
    cells = ((column, _typed_cells(rows[column.name], column)) for column in columns if column.name in names)
    encoded = {column.name: EncodedColumn.of(column, found) for column, found in cells if found is not None}
    batches = rows[BATCH].combine_chunks().dictionary_encode().indices.to_numpy().astype(int)
    return Sample(encoded, rows[ROW].to_numpy(), batches, rows[HELD].to_numpy())


def _typed_cells(cells: pa.ChunkedArray, column: Column) -> pa.Array | pa.ChunkedArray | None:
    if column.kind in NUMBERS and pa.types.is_floating(cells.type):
        numbers = cells.to_numpy()
        return pa.array(numbers + 0, mask=~(np.abs(numbers) < LARGEST))
    if column.kind in TIMES and pa.types.is_timestamp(cells.type):
        moments = cells.to_numpy().astype("datetime64[us]")
        return pa.array(moments.astype(np.int64) / 1e6, mask=np.isnat(moments))
    has_texts = cells.type in (pa.string(), pa.large_string()) and cells.null_count < len(cells)
    has_truths = pa.types.is_boolean(cells.type)
    return cells if (column.kind == "text" and has_texts) or (column.kind == "boolean" and has_truths) else None


def stacked(tables: Sequence[pa.Table]) -> pa.Table:
    """One table's rows after another's. A column whose values changed their type is emptied."""
    if all(table.schema == tables[0].schema for table in tables):
        return pa.concat_tables(tables) if tables else pa.table({})
    columns = [dict(zip(table.column_names, table.columns, strict=True)) for table in tables]
    types: dict[str, set[pa.DataType]] = defaultdict(set)
    for name, cells in (column for some in columns for column in some.items()):
        types[name] |= {cells.type} if cells.null_count < len(cells) else set()
    alike = (
        {name: cells if types[name] == {cells.type} else pa.nulls(len(cells)) for name, cells in some.items()}
        for some in columns
    )
    return pa.concat_tables(map(pa.table, alike), promote_options="default")
