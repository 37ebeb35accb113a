"""Databases on disk, opened read-only: DuckDB, SQLite and Delta."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import duckdb

from ...engine.sql import Connection, cause_of, connect
from ...errors import SourceError, optional
from .selection import Database, TableName

if TYPE_CHECKING:
    import sqlite3

    import pyarrow as pa

LOCK_WAIT = 10  # seconds


def local_database(source: str | os.PathLike[str]) -> Database | None:
    """Told by its content, since such files go by many suffixes."""
    path = Path(os.path.abspath(os.path.expanduser(source)))  # noqa: PTH100, PTH111 (Path's raises on ~$name)
    try:
        if not path.is_file():
            return DeltaTable(path) if (path / "_delta_log").is_dir() else None
        with path.open("rb") as file:
            start = file.read(16)
    except OSError:
        return None  # the reader of files explains it
    if start == b"SQLite format 3\0":
        return SqliteFile(path)
    return DuckdbFile(path) if start[8:12] == b"DUCK" and start.endswith(b"\0\0") else None


@dataclass(frozen=True)
class LocalDatabase:
    path: Path

    @property
    def label(self) -> str:
        return str(self.path)

    def origin(self, table: str | None) -> tuple[str, str]:
        return "file", f"{self.path}/{table}" if table else str(self.path)

    def failed(self, cause: object) -> SourceError:
        return SourceError(f"{self.path} cannot be read: {cause}. Correct that, and run it again.")


class DuckdbFile(LocalDatabase):
    @contextmanager
    def opened(self) -> Iterator[_DuckdbReader]:
        """A file can come from anyone, so its views may read nothing outside it."""
        settings: dict[str, Any] = {"autoinstall_known_extensions": False, "enable_external_access": False}
        try:
            with duckdb.connect(self.path, read_only=True, config=settings) as con:
                con.execute("SET enable_progress_bar = false; SET TimeZone = 'UTC'")
                yield _DuckdbReader(con)
        except duckdb.Error as error:
            raise self.failed(cause_of(error)) from None


class DeltaTable(LocalDatabase):
    @contextmanager
    def opened(self) -> Iterator[_DuckdbReader]:
        """Its latest version, as a table named like its folder."""
        deltalake = optional("deltalake", "delta")
        try:
            with connect() as con:
                con.register(self.path.name, deltalake.DeltaTable(self.path).to_pyarrow_dataset())
                yield _DuckdbReader(con)
        except duckdb.Error as error:
            raise self.failed(cause_of(error)) from None
        except (deltalake.exceptions.DeltaError, OSError) as error:
            raise self.failed(str(error).splitlines()[0].rstrip(".")) from None


@dataclass(frozen=True)
class _DuckdbReader:
    con: Connection

    def tables(self) -> list[TableName]:
        query = "SELECT table_schema, table_name, table_schema = 'main' FROM information_schema.tables"
        return [TableName(*row) for row in self.con.execute(query).fetchall()]

    def read(self, sql: str) -> pa.Table:
        return self.con.sql(sql).to_arrow_table()


class SqliteFile(LocalDatabase):
    @contextmanager
    def opened(self) -> Iterator[_SqliteReader]:
        import sqlite3

        try:
            with closing(sqlite3.connect(f"{self.path.as_uri()}?mode=ro", timeout=LOCK_WAIT, uri=True)) as con:
                con.text_factory = _as_text
                yield _SqliteReader(con)
        except sqlite3.Error as error:
            raise self.failed(str(error).rstrip(".")) from None


@dataclass(frozen=True)
class _SqliteReader:
    con: sqlite3.Connection

    def tables(self) -> list[TableName]:
        query = "SELECT name FROM sqlite_master WHERE type IN ('table', 'view') AND name NOT GLOB 'sqlite_*'"
        return [TableName("main", name, True) for (name,) in self.con.execute(query)]

    def read(self, sql: str) -> pa.Table:
        import pyarrow as pa

        cursor = self.con.execute(sql)
        names, rows = [column[0] for column in cursor.description], cursor.fetchall()
        return pa.table([_column([row[place] for row in rows]) for place in range(len(names))], names=names)


def _column(values: Sequence[Any]) -> pa.Array:
    """SQLite lets a column mix types. Such a column becomes text, so that each cell is judged alone."""
    import pyarrow as pa

    kinds = set(map(type, values)) - {type(None)}
    exact = kinds == {int, float} and all(abs(value) <= 2**53 for value in values if type(value) is int)
    if len(kinds) == 1 or exact:
        return pa.array(values)
    return pa.array([None if value is None else _as_text(value) for value in values], pa.string())


def _as_text(value: Any) -> str:
    return value.decode(errors="backslashreplace") if isinstance(value, bytes) else str(value)
