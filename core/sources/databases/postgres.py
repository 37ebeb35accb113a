"""PostgreSQL through ADBC."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain
from typing import Any

import pyarrow as pa

from ...engine.sql import ident, literal
from ...errors import SourceError, optional
from .addresses import without_address, without_secrets
from .base import ForeignKey, SqlReader, TableName, UnreachableError, query_failed, query_timeout
from .spooling import MIXED, PLAIN, Typed, decimals, piece_of

_ADDRESS = re.compile(
    r"postgres(?:ql)?(?:\+\w+)?://(?P<login>[^@/:]*(?::[^@/]*)?@)?"
    r"(?P<place>[^@/?]*(?:/[^@?]*)?)(?:\?(?P<options>[^@]*))?"
)
# Seconds. The last four end a wait on a server that has gone away in the middle of a query.
_TIMEOUTS = "connect_timeout=10&keepalives=1&keepalives_idle=30&keepalives_interval=10&keepalives_count=3"
_AS_IS = {"bool", "int2", "int4", "int8", "float4", "float8", "text", "varchar", "time", "bytea"}
_TIMES = {"date": pa.date32(), "timestamp": pa.timestamp("us"), "timestamptz": pa.timestamp("us", "UTC")}
_UNAVAILABLE = ("08", "53", "57")  # classes of SQLSTATE: connection lost, out of resources, shut down or timed out


class Postgres:
    def __init__(self, address: str, label: str | None = None) -> None:
        if not (parts := _ADDRESS.fullmatch(address.strip())):
            raise SourceError(
                "That address is not one like postgresql://user@host:5432/database. Put any password in PGPASSWORD. "
                "For a file, or a DuckDB, SQLite or Delta database, give its path."
            )
        self._place, self._hidden = parts["place"], without_address if label else without_secrets
        self.label = label or f"postgresql://{self._place}"
        self._uri = f"postgresql://{parts['login'] or ''}{self._place}?{_TIMEOUTS}&{parts['options'] or ''}".rstrip("&")

    def origin(self, table: str | None) -> tuple[str, str]:
        host, _, database = self._place.partition("/")
        named = [] if table is None else [table] if "." in table else ["public", table]
        return f"postgres://{host}{'' if ':' in host else ':5432'}", ".".join([database, *named])

    @contextmanager
    def opened(self) -> Iterator["_Reader"]:
        with self.connected() as (_, cursor):
            cursor.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")
            yield _Reader(cursor)

    @contextmanager
    def connected(self) -> Iterator[tuple[Any, Any]]:
        """A connection and its cursor, in a transaction that is rolled back unless it is committed."""
        adbc = optional("adbc_driver_postgresql.dbapi", "postgres")
        patience = max(1, int(query_timeout() * 1000))
        try:
            connection = adbc.connect(self._uri)
        except adbc.Error as error:
            step = "Check the address and its password or PGPASSWORD, and that the server is up."
            raise UnreachableError(f"Cannot connect to {self.label}: {self._cause(error)}. {step}") from None
        try:
            with connection, connection.cursor() as cursor:
                for setting in ("DateStyle = ISO", "client_min_messages = error", f"statement_timeout = {patience}"):
                    cursor.execute(f"SET LOCAL {setting}")
                yield connection, cursor
        except (adbc.Error, OSError, pa.ArrowException) as error:
            state = getattr(error, "sqlstate", None)
            raise query_failed(self.label, self._cause(error), not state or state.startswith(_UNAVAILABLE)) from None

    def _cause(self, error: Exception) -> str:
        cause = self._hidden(str(error), self._uri)
        return re.sub(
            r".*(?:Failed to connect|connection to server .* failed|ERROR|FATAL): +", "", cause.splitlines()[0]
        ).rstrip(".")


@dataclass(frozen=True)
class _Reader(SqlReader):
    cursor: Any

    def tables(self, schema: str | None = None) -> list[TableName]:
        """A partition counts as a view: its rows are its parent's."""
        found = self.rows("""SELECT nspname::text, relname::text, pg_table_is_visible(pg_class.oid),
                relkind NOT IN ('r', 'p') OR relispartition
            FROM pg_class JOIN pg_namespace ON pg_namespace.oid = relnamespace
            WHERE relkind IN ('r', 'p', 'v', 'm', 'f') AND nspname NOT IN ('pg_catalog', 'information_schema')""")
        return [TableName(*row) for row in found]

    def primary_key(self, table: TableName) -> tuple[str, ...]:
        found = self.rows(f"""SELECT attname::text FROM pg_constraint
            JOIN pg_attribute ON attrelid = conrelid AND attnum = ANY(conkey)
            WHERE contype = 'p' AND conrelid = {_oid(table)} ORDER BY array_position(conkey, attnum)""")
        return tuple(name for (name,) in found)

    def foreign_keys(self, table: TableName) -> list[ForeignKey]:
        found = self.rows(f"""SELECT own.attname::text, nspname::text, relname::text, theirs.attname::text
            FROM pg_constraint JOIN pg_class ON pg_class.oid = confrelid
            JOIN pg_namespace ON pg_namespace.oid = relnamespace
            JOIN pg_attribute own ON own.attrelid = conrelid AND own.attnum = conkey[1]
            JOIN pg_attribute theirs ON theirs.attrelid = confrelid AND theirs.attnum = confkey[1]
            WHERE contype = 'f' AND conrelid = {_oid(table)} AND cardinality(conkey) = 1 AND NOT relispartition""")
        return [ForeignKey(*row) for row in found]

    def rows(self, sql: str) -> list[tuple]:
        self.cursor.execute(sql)
        return self.cursor.fetchall()

    def pieces(self, sql: str) -> Iterator[pa.Table]:
        """The server writes most types as text: in binary, money comes as cents and an infinite time as a wrong one."""
        self.cursor.execute(f"SELECT * FROM ({sql}) AS wanted LIMIT 0")
        schema = self.cursor.fetch_arrow_table().schema
        types = [field.metadata[b"POSTGRESQL:type"].decode() for field in schema]
        names = [f"c{place}" for place in range(len(types))]
        cells = ", ".join(_sent(name, kind) for name, kind in zip(names, types, strict=True))
        self.cursor.execute(f"SELECT {cells} FROM ({sql}) AS wanted({', '.join(names)})")
        stream = self.cursor.fetch_record_batch()
        for batch in chain([next(stream, None) or stream.schema.empty_table()], stream):
            yield piece_of(schema.names, list(map(_typed, batch.columns, types)))


def _oid(table: TableName) -> str:
    return f"{literal(f'{ident(table.schema)}.{ident(table.name)}')}::regclass"


def _sent(name: str, kind: str) -> str:
    if kind in _AS_IS:
        return name
    if kind.startswith("_"):  # an array
        return f"to_json({name})::text"
    return f"{name}::numeric::text" if kind == "money" else f"{name}::text"


def _typed(column: pa.Array, kind: str) -> Typed:
    """A column stays text if its type cannot hold one of its values exactly. That cell is then a finding."""
    if kind in ("numeric", "money"):
        return decimals(column)
    try:
        return column.cast(_TIMES[kind]) if kind in _TIMES else column, "duration" if kind == "interval" else PLAIN
    except pa.ArrowInvalid:
        return column, MIXED
