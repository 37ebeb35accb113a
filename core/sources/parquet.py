"""A Parquet file, as a view."""

import base64
import json
import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import duckdb

from ..engine.sql import ROW, Connection, column_types, fresh_name, ident, scalar
from ..errors import SourceError
from .files import path_sql
from .limits import check_width
from .source import Source, renaming_notes, unique_names
from .sqltypes import MAX_DIGITS
from .strings import string_traits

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
    if source.has_gaps:
        return f"(FROM {source.relation} QUALIFY row_number() OVER (ORDER BY {ROW}) - 1 IN (FROM {positions}))"
    return f"(FROM {source.relation} WHERE {ROW} - 1 IN (FROM {positions}))"


def read_parquet(con: Connection, path: Path) -> Source:
    try:
        types = column_types(con, f"FROM {_scan(path)}")
        metadata = dict(con.execute(f"SELECT key, value FROM parquet_kv_metadata({path_sql(path)})").fetchall())
        is_misread = _is_misread(con, path, types, metadata)
    except duckdb.Error:
        raise SourceError(f"{path.name} is a truncated or damaged Parquet file. Fetch or make it again.") from None
    check_width(path.name, len(types))
    if is_misread:
        from .parquet_arrow import read_with_arrow

        return read_with_arrow(con, path)
    view, given = fresh_name("source"), list(types)
    names = unique_names(given)
    con.execute(f"CREATE TEMP VIEW {view} ({ROW}, {', '.join(map(ident, names))}) AS FROM {parquet_relation(path)}")
    columns = dict(zip(names, types.values(), strict=True))
    strings = {name: old for name, old in zip(names, given, strict=True) if columns[name] == "VARCHAR"}
    notes, traits = tuple(renaming_notes(given, names)), string_traits(strings, metadata)
    return Source(path.name, view, columns, notes, path if names == given else None, traits=traits)


def _is_misread(con: Connection, path: Path, types: dict[str, str], metadata: Mapping[bytes, bytes]) -> bool:
    """Whether the file has what DuckDB would round or pass over. Arrow then reads it, into memory."""
    if named_ranges(metadata) or re.search(rb'"numpy_type": ?"(?:period|interval)', metadata.get(b"pandas", b"")):
        return True
    inexact = f"type = 'INT96' OR precision > {MAX_DIGITS}"
    if scalar(con, f"SELECT count_if({inexact}) FROM parquet_schema({path_sql(path)})"):
        return True
    # Only Arrow's own schema tells a duration from an integer.
    if b"ARROW:schema" not in metadata or not any("BIGINT" in one for one in types.values()):
        return False
    import pyarrow as pa

    try:
        schema = pa.ipc.read_schema(pa.py_buffer(base64.b64decode(metadata[b"ARROW:schema"])))
    except (ValueError, OSError, pa.ArrowException):
        return False
    return any("duration[" in str(field.type) for field in schema)


def named_ranges(metadata: Mapping[bytes, bytes]) -> list[dict[str, Any]]:
    """pandas keeps an index of consecutive numbers in the file's metadata alone."""
    try:
        indexes = json.loads(metadata.get(b"pandas", b"{}")).get("index_columns", [])
        return [one for one in indexes if isinstance(one, dict) and one.get("name") is not None]
    except (ValueError, AttributeError, TypeError):
        return []
