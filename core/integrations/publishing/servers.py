"""Targets on a server: PostgreSQL, and MariaDB or MySQL."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import count
from typing import TYPE_CHECKING, Any, ClassVar

from ...engine.sql import ident
from ...errors import WinnowError
from ...sources.databases.base import PIECE_CELLS
from .gold import Gold
from .targets import KEYS, OWN_PREFIX, Columns, TableTarget, mark_of

if TYPE_CHECKING:
    from ...sources.databases.dialects import DialectDatabase
    from ...sources.databases.postgres import Postgres

LONGEST_POSTGRES_NAME = 63  # bytes; it cuts a longer one short without a word
INDEXED_CHARACTERS = 100  # of a text key, in MySQL


class PostgresTarget(TableTarget):
    TYPES: ClassVar = {"decimal": "NUMERIC", "float": "DOUBLE PRECISION", "text": "TEXT"}

    @contextmanager
    def opened(self, database: "Postgres") -> Iterator["PostgresTarget"]:
        with database.connected() as (connection, self._cursor):
            self.schema = self.schema or self.scalar("SELECT current_schema()::text")
            self.execute("SELECT pg_advisory_xact_lock(hashtext(?))::text", f"{OWN_PREFIX}{self.schema}")
            yield self
            connection.commit()

    def execute(self, sql: str, *values: Any) -> list[tuple]:
        places = count(1)
        if values:  # a quoted name may hold a question mark
            sql = re.sub(r'"[^"]*"|\?', lambda found: f"${next(places)}" if found[0] == "?" else found[0], sql)
        self._cursor.execute(sql, values or None)
        return self._cursor.fetchall()

    def comment_on(self, name: str) -> str | None:
        query = """SELECT coalesce(obj_description(oid, 'pg_class'), '') FROM pg_class WHERE oid = to_regclass(?)"""
        return self.scalar(query, self.table(name))

    def quoted(self, name: str) -> str:
        if len(name.encode()) > LONGEST_POSTGRES_NAME:
            raise WinnowError(f"The name {name} is too long for PostgreSQL, which takes 63 bytes. Shorten it.")
        return ident(name)

    def rebuild(self, gold: Gold, columns: Columns, before: Columns | None) -> None:
        """The table itself stays, with its grants and the views that use it."""
        if not self.exists:
            super().rebuild(gold, columns, before)
            return
        query = (
            "SELECT attname::text FROM pg_attribute WHERE attrelid = to_regclass(?) AND attnum > 0 AND NOT attisdropped"
        )
        present = [name for (name,) in self.execute(query, self.table(self.name))]
        steps = [f"DROP {self.quoted(name)}" for name in present if name not in columns]
        for name, sql_type in columns.items():
            if name not in present:
                steps.append(f"ADD {self.quoted(name)} {sql_type}")
            elif sql_type != (before or {}).get(name):
                steps.append(f"ALTER {self.quoted(name)} TYPE {sql_type} USING NULL")
        self.execute(f"DELETE FROM {self.table(self.name)}")
        if steps:
            self.execute(f"ALTER TABLE {self.table(self.name)} {', '.join(steps)}")
        self.load(self.name, gold, gold.rows, columns)

    def load(self, name: str, gold: Gold, relation: str, columns: Columns) -> None:
        place = {"temporary": True} if name == KEYS else {"db_schema_name": self.schema}
        rows = gold.con.sql(f"FROM {relation}").to_arrow_reader(max(1, PIECE_CELLS // len(columns)))
        self._cursor.adbc_ingest(name, rows, mode="append", **place)


class MysqlTarget(TableTarget):
    """Its CREATE and DROP commit, so a table with new columns is filled under another name and then renamed."""

    TYPES: ClassVar = {"timestamp": "DATETIME(6)", "zoned": "DATETIME(6)", "text": "LONGTEXT"}
    NAME_TYPE = "VARCHAR(64) PRIMARY KEY"

    @contextmanager
    def opened(self, database: "DialectDatabase") -> Iterator["MysqlTarget"]:
        with database.connected() as self._connection:
            # Only these tell apart texts that differ in case, or by a space at the end.
            exact = "utf8mb4_nopad_bin" if self._connection.dialect.is_mariadb else "utf8mb4_0900_bin"
            self._options = f"ENGINE = InnoDB, CHARACTER SET utf8mb4, COLLATE {exact}"
            self.execute("SET SESSION sql_mode = 'STRICT_ALL_TABLES'")
            yield self
            self._connection.commit()

    def execute(self, sql: str, *values: Any) -> list[tuple]:
        result = self._connection.exec_driver_sql(_with_places(sql), values)
        return [tuple(row) for row in result] if result.returns_rows else []

    def quoted(self, name: str) -> str:
        return "`" + name.replace("`", "``") + "`"

    def comment_on(self, name: str) -> str | None:
        query = """SELECT table_comment FROM information_schema.tables
            WHERE table_schema = coalesce(?, database()) AND table_name = ?"""
        return self.scalar(query, self.schema, name)

    def create(self, name: str, columns: Columns, mark: str) -> None:
        self.execute(f"CREATE TABLE {self.table(name)} ({self.declared(columns)}) {self._options}, COMMENT '{mark}'")

    def create_keys(self, columns: Columns) -> None:
        self.execute(f"CREATE TEMPORARY TABLE {self.table(KEYS)} ({self.declared(columns)}) {self._options}")

    def rebuild(self, gold: Gold, columns: Columns, before: Columns | None) -> None:
        new, old = (f"{OWN_PREFIX}{age}_{self.owner}" for age in ("new", "old"))
        self.execute(f"DROP TABLE IF EXISTS {self.table(new)}, {self.table(old)}")
        self.create(new, columns, mark_of(self.owner))
        self.load(new, gold, gold.rows, columns)
        if gold.key:
            parts = (self.quoted(one) + f"({INDEXED_CHARACTERS})" * (gold.kind(one) == "text") for one in gold.key)
            self.execute(f"CREATE INDEX winnow_key ON {self.table(new)} ({', '.join(parts)})")
        moves = [(self.name, old)] * self.exists + [(new, self.name)]
        self.execute(f"RENAME TABLE {', '.join(f'{self.table(one)} TO {self.table(other)}' for one, other in moves)}")
        self.execute(f"DROP TABLE IF EXISTS {self.table(old)}")

    def delete_keys(self, key: Sequence[str]) -> None:
        joined = f"{self.table(self.name)} AS kept JOIN {self.table(KEYS)} USING ({', '.join(map(self.quoted, key))})"
        self.execute(f"DELETE kept FROM {joined}")

    def load(self, name: str, gold: Gold, relation: str, columns: Columns) -> None:
        cells = (f"timezone('UTC', {ident(one)})" if gold.kind(one) == "zoned" else ident(one) for one in columns)
        statement = _with_places(f"INSERT INTO {self.table(name)} VALUES ({', '.join('?' * len(columns))})")
        for rows in gold.pieces(list(cells), relation):
            self._connection.exec_driver_sql(statement, rows)


def _with_places(sql: str) -> str:
    """The driver's own way to mark a value."""
    return re.sub(r"`[^`]*`|\?", lambda found: "%s" if found[0] == "?" else found[0], sql.replace("%", "%%"))
