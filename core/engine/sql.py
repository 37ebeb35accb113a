"""Quoting, and the in-memory DuckDB in which rows are examined."""

import glob
import json
import os
import re
import tempfile
from collections.abc import Container, Iterable, Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import Any

import duckdb

from ..errors import WinnowError

Connection = duckdb.DuckDBPyConnection

# Winnow's own columns, beside a dataset's. A source may not use this prefix.
RESERVED_PREFIX = "_winnow_"
ROW = "_winnow_row"  # the source's data rows, counted from 1
BATCH = "_winnow_batch"
HELD = "_winnow_held"

_MOST_AS_TEXT = 200_000
_WRAPPED_ERROR = re.compile(r'"exception_message":("(?:[^"\\]|\\.)*")')
_serial = count()


def ident(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def literal(value: object) -> str:
    """A text constant. Cast it where another type is meant."""
    return "'" + str(value).replace("'", "''").replace("\0", "' || chr(0) || '") + "'"


def literals(values: Iterable[object]) -> str:
    return ", ".join(map(literal, values))


def sampled(share: float) -> str:
    """SQL for a share of a batch's rows. A smaller share's rows are among a larger one's, which excerpts rely on."""
    return "true" if share >= 1 else f"hash({ROW}) < {int(share * 2**64)}::UBIGINT"


def fresh_name(stem: str) -> str:
    """A name for a temporary table or view that nothing else in this process uses."""
    return f"{RESERVED_PREFIX}{stem}_{next(_serial)}"


def connect(timezone: str = "UTC") -> Connection:
    """An in-memory database whose clock is the contract's, never the machine's."""
    settings: dict[str, Any] = {
        "autoinstall_known_extensions": False,
        "python_enable_replacements": False,
        # Made only if a query spills. By default DuckDB would spill rows into the working directory.
        "temp_directory": str(Path(tempfile.gettempdir()) / f"winnow-{os.urandom(8).hex()}"),
    }
    con = duckdb.connect(config=settings)
    if limit := os.environ.get("WINNOW_MEMORY"):
        try:
            con.execute(f"SET memory_limit = {literal(limit)}")
        except duckdb.Error:
            raise WinnowError(f"WINNOW_MEMORY is '{limit}', which is not a size. Write one like 2GB.") from None
    con.execute(f"SET enable_progress_bar = false; SET GLOBAL TimeZone = {literal(timezone)}")
    return con


def timezone_of(con: Connection) -> str:
    return scalar(con, "SELECT current_setting('TimeZone')")


@contextmanager
def in_timezone(con: Connection, timezone: str) -> Iterator[None]:
    """For as long as the block runs, times with no offset are in this zone."""
    usual = timezone_of(con)
    con.execute(f"SET TimeZone = {literal(timezone)}")
    try:
        yield
    finally:
        con.execute(f"SET TimeZone = {literal(usual)}")


@contextmanager
def without_optimizer(con: Connection, name: str) -> Iterator[None]:
    con.execute(f"SET disabled_optimizers = {literal(name)}")
    try:
        yield
    finally:
        con.execute("RESET disabled_optimizers")


def confine(con: Connection, folders: Iterable[Path] = (), files: Iterable[Path] = ()) -> None:
    """From here on the connection reaches only these paths: the second guard round a contract's SQL."""

    def both_ways(paths: Iterable[Path]) -> str:
        return literals(spelling for path in paths for spelling in (path, glob.escape(str(path))))

    con.execute(f"""SET allowed_directories = [{both_ways(folders)}]; SET allowed_paths = [{both_ways(files)}];
        SET enable_external_access = false""")


def scalar(con: Connection, query: str, parameters: Any = None) -> Any:
    """The first value of the first row, or None when there is no row."""
    rows = con.execute(query, parameters).fetchall()
    return rows[0][0] if rows else None


def column_types(con: Connection, query: str) -> dict[str, str]:
    return {name: sql_type for name, sql_type, *_ in con.execute(f"DESCRIBE FROM ({query})").fetchall()}


def free_name(name: str, taken: Container[str]) -> str:
    """For a column that Winnow adds. A dataset may have one of that name, as when an export is scanned again."""
    return free_name(f"{name}_", taken) if name in taken else name


def number_table(con: Connection, numbers: Any, sql_type: str) -> str:
    """A NumPy array of integers as a table. A few go as text, since pyarrow takes longer to import."""
    table = fresh_name("numbers")
    if len(numbers) <= _MOST_AS_TEXT:
        con.execute(f"CREATE TEMP TABLE {table} AS SELECT unnest('{numbers.tolist()}'::{sql_type}[]) AS number")
    else:
        import pyarrow as pa

        con.register(table, pa.table({"number": numbers}))
    return table


def cause_of(error: duckdb.Error) -> str:
    """DuckDB's complaint, without its kind, its advice or the query."""
    text = str(error).splitlines()[0].split(": ", 1)[-1]
    while wrapped := _WRAPPED_ERROR.search(text):  # a failed write quotes the first error, as JSON
        text = json.loads(wrapped[1])
    return text.split(" - ")[0].split(". ")[0].rstrip(".")


@contextmanager
def registered(db: Connection, table: Any) -> Iterator[str]:
    """An Arrow table under a name, for as long as the block runs."""
    name = fresh_name("given")
    db.register(name, table)
    yield name
    db.unregister(name)
