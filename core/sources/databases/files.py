"""Databases on disk, opened read-only: DuckDB, SQLite and Delta."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import duckdb

from ...engine.sql import Connection, cause_of, connect, literal
from ...errors import SourceError, optional
from .base import PIECE_CELLS, Database, ForeignKey, Relation, SqlReader, TableName, Window

if TYPE_CHECKING:
    import sqlite3

    import pyarrow as pa

LOCK_WAIT = 10  # seconds
# DuckDB's types that Arrow or Parquet would change. They go as text, with what that text holds.
_AS_TEXT = {"interval": "duration", "hugeint": "number", "uhugeint": "number", "bignum": "number"}
_AS_PLAIN_TEXT = ("time with time zone", "enum", "uuid", "bit", "union", "variant")


def local_database(source: str | os.PathLike[str], label: str | None = None) -> Database | None:
    """Told by its content, since such files go by many suffixes."""
    path = Path(os.path.abspath(os.path.expanduser(source)))  # noqa: PTH100, PTH111 (Path's raises on ~$name)
    label = label or str(path)
    try:
        if not path.is_file():
            return DeltaTable(path, label) if (path / "_delta_log").is_dir() else None
        with path.open("rb") as file:
            start = file.read(16)
    except OSError:
        return None  # the reader of files explains it
    if start == b"SQLite format 3\0":
        return SqliteFile(path, label)
    return DuckdbFile(path, label) if start[8:12] == b"DUCK" and start.endswith(b"\0\0") else None


@dataclass
class LocalDatabase:
    path: Path
    label: str

    def origin(self, table: str | None) -> tuple[str, str]:
        return "file", f"{self.path}/{table}" if table else str(self.path)

    def failed(self, error: Exception) -> SourceError:
        cause = cause_of(error) if isinstance(error, duckdb.Error) else str(error)
        cause = cause.splitlines()[0].rstrip(".").replace(str(self.path), self.label)
        return SourceError(f"{self.label} cannot be read: {cause}. Correct that, and run it again.")


class DuckdbFile(LocalDatabase):
    @contextmanager
    def opened(self) -> Iterator[_DuckdbReader]:
        """A file can come from anyone, so its views may read nothing outside it."""
        settings: dict[str, Any] = {"autoinstall_known_extensions": False, "enable_external_access": False}
        try:
            with duckdb.connect(self.path, read_only=True, config=settings) as con:
                con.execute("SET enable_progress_bar = false; SET TimeZone = 'UTC'")
                yield _DuckdbReader(con)
        except (duckdb.Error, OSError) as error:  # the second is Arrow's word for a query that fails half way
            raise self.failed(error) from None


@dataclass(frozen=True)
class _DuckdbReader(SqlReader):
    con: Connection

    def tables(self, schema: str | None = None) -> list[TableName]:
        query = """SELECT table_schema, table_name, table_schema = 'main', table_type = 'VIEW'
            FROM information_schema.tables"""
        return [TableName(*row) for row in self.rows(query)]

    def primary_key(self, table: TableName) -> tuple[str, ...]:
        return next((tuple(columns) for columns, *_ in self._constraints(table, "PRIMARY KEY")), ())

    def foreign_keys(self, table: TableName) -> list[ForeignKey]:
        found = self._constraints(table, "FOREIGN KEY")
        return [ForeignKey(own[0], table.schema, parent, theirs[0]) for own, parent, theirs in found if len(own) == 1]

    def _constraints(self, table: TableName, kind: str) -> list[tuple]:
        return self.rows(f"""SELECT constraint_column_names, referenced_table, referenced_column_names
            FROM duckdb_constraints() WHERE constraint_type = '{kind}'
                AND schema_name = {literal(table.schema)} AND table_name = {literal(table.name)}""")

    def rows(self, sql: str) -> list[tuple]:
        return self.con.execute(sql).fetchall()

    def pieces(self, sql: str) -> Iterator[pa.Table]:
        from .spooling import PLAIN, piece_of

        result = self.con.sql(sql)
        kinds = [one.id for one in result.types]
        cells = (f"#{n}{'::VARCHAR' * (kind in (*_AS_TEXT, *_AS_PLAIN_TEXT))}" for n, kind in enumerate(kinds, 1))
        stream = self.con.sql(f"SELECT {', '.join(cells)} FROM ({sql})").to_arrow_reader(PIECE_CELLS // len(kinds))
        traits = [_AS_TEXT.get(kind, PLAIN) for kind in kinds]
        yield piece_of(result.columns, list(zip(stream.schema.empty_table().columns, traits, strict=True)))
        for batch in stream:
            yield piece_of(result.columns, list(zip(batch.columns, traits, strict=True)))


class DeltaTable(LocalDatabase):
    @contextmanager
    def opened(self) -> Iterator[_DuckdbReader]:
        """Its latest version, as a table named like its folder."""
        deltalake = optional("deltalake", "delta")
        try:
            with connect() as con:
                reader = _DeltaReader(con, _DeltaScan(deltalake.DeltaTable(self.path)))
                con.register(self.path.name, reader.scan)
                yield reader
        except (duckdb.Error, deltalake.exceptions.DeltaError, OSError) as error:
            raise self.failed(error) from None


@dataclass
class _DeltaScan:
    """A stream that can be read again. Only the library's own scan applies deletion vectors and column mapping."""

    table: Any
    predicate: str | None = None

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self.table.scan(predicate=self.predicate).__arrow_c_stream__()


@dataclass(frozen=True)
class _DeltaReader(_DuckdbReader):
    """It tells the scan what is wanted, so that older files can be passed over."""

    scan: _DeltaScan

    def tables(self, schema: str | None = None) -> list[TableName]:
        return [one._replace(is_view=False) for one in super().tables()]

    def read(
        self, relation: Relation, columns: Sequence[str] = (), window: Window | None = None, limit: int | None = None
    ) -> Iterator[pa.Table]:
        self.scan.predicate = window.sql if window and isinstance(relation, TableName) else None
        return super().read(relation, columns, window, limit)

    def count(self, relation: Relation) -> int:
        if not isinstance(relation, TableName):
            return super().count(relation)
        return sum(batch.num_rows for batch in self.scan.table.scan([self.scan.table.schema().fields[0].name]))


class SqliteFile(LocalDatabase):
    @contextmanager
    def opened(self) -> Iterator[_SqliteReader]:
        import sqlite3

        from .spooling import as_text

        try:
            with closing(sqlite3.connect(f"{self.path.as_uri()}?mode=ro", timeout=LOCK_WAIT, uri=True)) as con:
                con.text_factory = as_text
                con.execute("BEGIN")
                yield _SqliteReader(con)
        except sqlite3.Error as error:
            raise self.failed(error) from None


@dataclass(frozen=True)
class _SqliteReader(SqlReader):
    con: sqlite3.Connection

    def tables(self, schema: str | None = None) -> list[TableName]:
        query = "SELECT name, type FROM sqlite_master WHERE type IN ('table', 'view') AND name NOT GLOB 'sqlite_*'"
        return [TableName("main", name, True, kind == "view") for name, kind in self.rows(query)]

    def primary_key(self, table: TableName) -> tuple[str, ...]:
        query = f"SELECT name FROM pragma_table_info({literal(table.name)}) WHERE pk ORDER BY pk"
        return tuple(name for (name,) in self.rows(query))

    def foreign_keys(self, table: TableName) -> list[ForeignKey]:
        query = f"""SELECT "from", 'main', "table", "to"
            FROM pragma_foreign_key_list({literal(table.name)}) GROUP BY id HAVING count(*) = 1"""
        return [ForeignKey(*row) for row in self.rows(query)]

    def rows(self, sql: str) -> list[tuple]:
        return self.con.execute(sql).fetchall()

    def pieces(self, sql: str) -> Iterator[pa.Table]:
        """SQLite has no type for dates, and lets a column mix types."""
        from .spooling import pieces_of_cursor

        cursor = self.con.execute(sql)
        return pieces_of_cursor([column[0] for column in cursor.description], cursor, text="text_or_time")
