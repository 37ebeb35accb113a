"""A Parquet file as Arrow and pandas mean it, where DuckDB would read it otherwise."""

from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from ..engine.sql import Connection
from ..errors import SourceError
from .frames import read_frame, series_array
from .parquet import named_ranges
from .source import Source

_DAY = 86_400 * 10**6  # microseconds
_NANOSECOND_DAYS = 106_751  # on each side of 1970, the days that 64 bits of nanoseconds reach


def read_with_arrow(con: Connection, path: Path) -> Source:
    import pandas.core.arrays.arrow.extension_types  # noqa: F401 (makes periods and intervals known to Arrow)

    try:
        with pq.ParquetFile(path, coerce_int96_timestamp_unit="us") as file:
            table = file.read()
            int96 = [column.path for column in file.schema if column.physical_type == "INT96"]
        table = _with_nanoseconds(table, path, int96)
        for place, field in enumerate(table.schema):
            if getattr(field.type, "extension_name", "").startswith("pandas."):
                table = table.set_column(place, field.name, series_array(table.column(place).to_pandas()))
        for index in named_ranges(table.schema.metadata or {}):
            numbers = range(index["start"], index["stop"], index["step"])
            # A program that took some of the rows may have left the metadata as it was.
            if len(numbers) == len(table) and str(index["name"]) not in table.column_names:
                table = table.add_column(0, str(index["name"]), pa.array(numbers, pa.int64()))
    except (pa.ArrowException, OSError, KeyError, TypeError):
        raise SourceError(f"{path.name} is a truncated or damaged Parquet file. Fetch or make it again.") from None
    return read_frame(con, table, path.name)


def _with_nanoseconds(table: pa.Table, path: Path, int96: list[str]) -> pa.Table:
    """INT96 holds both the year 9999 and nanoseconds. No other type does, so each column gets the one it needs."""
    import pyarrow.compute as pc

    with pq.ParquetFile(path) as file:
        for name in (name for name in int96 if table.column_names.count(name) == 1):
            coarse, fine = table[name].cast(pa.int64()), file.read([name])[name]
            rest = pc.subtract(fine.cast(pa.int64()), pc.multiply(coarse, 1000))  # both wrap round alike
            if not pc.any(pc.not_equal(rest, 0)).as_py():
                continue
            if pc.max(pc.abs(coarse)).as_py() > _NANOSECOND_DAYS * _DAY:
                raise SourceError(
                    f"{name} in {path.name} has both nanoseconds and years outside 1678 to 2261, "
                    "which no type holds together. Save it as text or in microseconds."
                )
            table = table.set_column(table.column_names.index(name), name, fine)
    return table
