"""A Parquet file, as a view."""

import os
from pathlib import Path

import duckdb

from ..engine.sql import ROW, Connection, column_types, fresh_name, ident
from ..errors import SourceError
from .files import path_sql
from .limits import check_width
from .source import Source, renaming_notes, unique_names

_POSITION = "file_row_number"


def _scan(path: Path | str) -> str:
    return f"read_parquet({path_sql(path)}, hive_partitioning = false)"


def _hides_position(path: Path) -> bool:
    """Whether a column of the file may have the name under which DuckDB gives a row's position."""
    try:
        with path.open("rb") as file:
            file.seek(-8, os.SEEK_END)
            size = int.from_bytes(file.read(4), "little")
            file.seek(-8 - size, os.SEEK_END)
            return _POSITION.encode() in file.read(size).lower()
    except OSError:
        return True  # counting is slower, and right for any file


def parquet_relation(path: Path | str) -> str:
    """A parenthesised query over a Parquet file, with ROW from each row's position."""
    position = "row_number() OVER ()" if _hides_position(Path(path)) else f"{_POSITION} + 1"
    return f"(SELECT {position} AS {ROW}, * FROM {_scan(path)})"


def rows_at(source: Source, positions: str) -> str:
    """A source's rows at the positions, counted from 0, that a table lists. Parquet can pass over the others."""
    if source.parquet and not _hides_position(source.parquet):
        chosen = f"{_scan(source.parquet)} WHERE {_POSITION} IN (FROM {positions})"
        return f"(SELECT {_POSITION} + 1 AS {ROW}, * FROM {chosen})"
    return f"(FROM {source.relation} WHERE {ROW} - 1 IN (FROM {positions}))"


def read_parquet(con: Connection, path: Path) -> Source:
    try:
        types = column_types(con, f"FROM {_scan(path)}")
    except duckdb.Error:
        raise SourceError(f"{path.name} is a truncated or damaged Parquet file. Fetch or make it again.") from None
    check_width(path.name, len(types))
    view, given = fresh_name("source"), list(types)
    names = unique_names(given)
    con.execute(f"CREATE TEMP VIEW {view} ({ROW}, {', '.join(map(ident, names))}) AS FROM {parquet_relation(path)}")
    columns = dict(zip(names, types.values(), strict=True))
    return Source(path.name, view, columns, tuple(renaming_notes(given, names)), path if names == given else None)
