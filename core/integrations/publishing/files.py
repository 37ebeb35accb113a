"""Targets on disk: a table in SQLite or DuckDB, and a Parquet file."""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, ClassVar

import duckdb
import pyarrow.parquet as pq

from ...engine.sql import Connection, cause_of, ident, literal, registered
from ...errors import OutageError
from ...sources.databases.files import LOCK_WAIT, LocalDatabase
from ...writers.table import put_in_place
from .gold import Gold
from .targets import OWN_PREFIX, Columns, TableTarget, not_ours


def _failed(label: str, cause: object) -> OutageError:
    return OutageError(f"Cannot write to {label}: {str(cause).rstrip('.')}. Correct that, and run it again.")


class SqliteTarget(TableTarget):
    TYPES: ClassVar = {"integer": "INTEGER", "float": "REAL", "boolean": "INTEGER", "text": "TEXT"}
    con: sqlite3.Connection

    @contextmanager
    def opened(self, database: LocalDatabase) -> Iterator["SqliteTarget"]:
        try:
            with closing(sqlite3.connect(database.path, timeout=LOCK_WAIT, isolation_level=None)) as self.con:
                self.con.execute("BEGIN IMMEDIATE")
                yield self
                self.con.execute("COMMIT")
        except sqlite3.Error as error:
            raise _failed(self.label, error) from None

    def execute(self, sql: str, *values: Any) -> list[tuple]:
        return self.con.execute(sql, values).fetchall()

    def comment_on(self, name: str) -> str | None:
        """SQLite keeps the statement that made a table, with its comments."""
        return self.scalar("SELECT coalesce(sql, '') FROM sqlite_master WHERE name = ? COLLATE NOCASE", name)

    def create(self, name: str, columns: Columns, mark: str) -> None:
        self.execute(f"CREATE TABLE {self.table(name)} (/* {mark} */ {self.declared(columns)})")

    def index(self, key: Sequence[str]) -> None:
        name = ident(f"{OWN_PREFIX}key_{self.name}")
        self.execute(f"CREATE INDEX {name} ON {self.table(self.name)} ({', '.join(map(ident, key))})")

    def type_of(self, gold: Gold, name: str) -> str:
        """It has no decimals, and no times."""
        if gold.kind(name) == "decimal" and gold.fits(name, "DOUBLE"):
            return "REAL"
        return self.TYPES.get(gold.kind(name), "TEXT")

    def load(self, name: str, gold: Gold, relation: str, columns: Columns) -> None:
        def cell(column: str, sql_type: str) -> str:
            if gold.kind(column) == "zoned":  # SQLite's functions need an offset's minutes
                return f"timezone('UTC', {ident(column)})::VARCHAR || '+00:00'"
            return f"{ident(column)}::{ {'TEXT': 'VARCHAR', 'REAL': 'DOUBLE', 'INTEGER': 'BIGINT'}[sql_type] }"

        for rows in gold.pieces([cell(*one) for one in columns.items()], relation):
            self.con.executemany(f"INSERT INTO {self.table(name)} VALUES ({', '.join('?' * len(columns))})", rows)


class DuckdbTarget(TableTarget):
    TYPES: ClassVar = {"text": "VARCHAR"}
    con: Connection

    @contextmanager
    def opened(self, database: LocalDatabase) -> Iterator["DuckdbTarget"]:
        settings: dict[str, Any] = {"autoinstall_known_extensions": False, "storage_compatibility_version": "v1.0.0"}
        try:
            with duckdb.connect(database.path, config=settings) as self.con:
                self.con.execute("SET enable_progress_bar = false; BEGIN")
                yield self
                self.con.execute("COMMIT")
        except duckdb.Error as error:
            raise _failed(self.label, cause_of(error)) from None

    def execute(self, sql: str, *values: Any) -> list[tuple]:
        return self.con.execute(sql, values).fetchall()

    def comment_on(self, name: str) -> str | None:
        query = """SELECT coalesce(table_comment, '') FROM information_schema.tables
            WHERE lower(table_schema) = lower(?) AND lower(table_name) = lower(?)"""
        return self.scalar(query, self.schema or "main", name)

    def index(self, key: Sequence[str]) -> None:
        """It finds keys quickly without one."""

    def load(self, name: str, gold: Gold, relation: str, columns: Columns) -> None:
        with registered(self.con, gold.con.sql(f"FROM {relation}").to_arrow_reader()) as rows:
            self.con.execute(f"INSERT INTO {self.table(name)} FROM {rows}")


class ParquetTarget:
    """The file is written whole beside its place, and then takes its name."""

    def __init__(self, label: str, path: Path, owner: str) -> None:
        self._label, self._path, self._owner = label, path, owner

    def state(self) -> str | None:
        if not self._path.exists():
            return None
        try:
            facts = pq.read_metadata(self._path).metadata or {}
        except (OSError, ValueError):
            facts = {}
        if facts.get(b"winnow_owner") != self._owner.encode():
            raise not_ours(self._label)
        return facts[b"winnow_state"].decode()

    def write(self, gold: Gold, since: int | None, state: str) -> None:
        target = self._path.resolve()
        draft = target.with_name(f".{OWN_PREFIX}{self._owner}")
        facts = f"{{winnow_owner: {literal(self._owner)}, winnow_state: {literal(state)}}}"
        try:
            gold.con.execute(f"COPY {gold.rows} TO {literal(draft)} (FORMAT parquet, KV_METADATA {facts})")
            put_in_place(draft, target)
        except (duckdb.IOException, OSError) as error:
            raise _failed(self._label, getattr(error, "strerror", None) or "its folder cannot be written") from None
        finally:
            draft.unlink(missing_ok=True)
