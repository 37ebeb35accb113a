"""Choosing the reader for a source."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import duckdb

from ..contract import ReadSettings
from ..errors import SourceError
from ..sql import ROW, Connection, fresh_name, literal
from .source import Source


def parquet_relation(path: Path | str) -> str:
    """A parenthesised query over a Parquet file, with ROW from each row's position."""
    return f"(SELECT file_row_number + 1 AS {ROW}, * FROM read_parquet({literal(path)}, hive_partitioning = false))"


def open_source(con: Connection, source: Any, read: ReadSettings, expected: Sequence[str] = ()) -> Source:
    """A file, folder, glob, DataFrame or Arrow table as one relation."""
    relation, name, parquet = fresh_name("source"), "the DataFrame", None
    if isinstance(source, str | Path):
        name = Path(source).name
        parquet = Path(source) if name.endswith(".parquet") else None
        rows = f"read_csv({literal(source)}, all_varchar = true, header = true)"
        if ".json" in name:
            rows = f"read_json({literal(source)})"
    else:
        con.register(rows := fresh_name("frame"), source)
    try:
        if parquet:
            con.execute(f"CREATE TEMP VIEW {relation} AS FROM {parquet_relation(parquet)}")
        else:
            con.execute(f"CREATE TEMP TABLE {relation} AS SELECT row_number() OVER () AS {ROW}, * FROM {rows}")
    except duckdb.Error as error:
        raise SourceError(f"{name} cannot be read: {error}") from None
    columns = {row[0]: row[1] for row in con.execute(f"DESCRIBE {relation}").fetchall()[1:]}
    return Source(name, relation, columns, parquet=parquet)
