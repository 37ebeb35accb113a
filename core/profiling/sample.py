"""The rows that detectors learn from. Samples are chosen by a hash, so a smaller one lies within a larger one."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa

from ..engine.sql import BATCH, HELD, ROW, ident, sampled
from ..model.batch import Batch
from ..sources import NUMBERS, TIMES, Column
from .encoding import EncodedColumn

if TYPE_CHECKING:
    import pandas as pd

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


def sample_of(frame: pd.DataFrame, columns: Sequence[Column]) -> Sample:
    """Rows as `History.rows` gives them. A column that they lack, or that was of another kind, is left out."""
    if not len(frame):
        return Sample({}, np.zeros(0, int), np.zeros(0, int), np.zeros(0, bool))
    cells = ((column, _typed_cells(frame[column.name], column)) for column in columns if column.name in frame)
    encoded = {column.name: EncodedColumn.of(column, found) for column, found in cells if found is not None}
    return Sample(encoded, frame[ROW].to_numpy(), frame[BATCH].factorize()[0], frame[HELD].to_numpy(bool))


def _typed_cells(cells: pd.Series, column: Column) -> pa.Array | None:
    from pandas.api.types import infer_dtype

    held = infer_dtype(cells)
    if column.kind in NUMBERS and held in ("floating", "integer"):
        numbers = cells.to_numpy(float, na_value=np.nan)
        return pa.array(numbers + 0, mask=~(np.abs(numbers) < LARGEST))
    if column.kind in TIMES and cells.dtype.kind == "M":
        moments = cells.dt.tz_localize(None).to_numpy("datetime64[us]")
        return pa.array(moments.astype(np.int64) / 1e6, mask=np.isnat(moments))
    if (column.kind, held) in (("text", "string"), ("boolean", "boolean")):
        return pa.array(cells.astype("str" if held == "string" else "boolean").array)
    return None
