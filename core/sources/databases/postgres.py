"""PostgreSQL through ADBC, in a read-only transaction."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any
from urllib.parse import unquote

import pyarrow as pa
import pyarrow.compute as pc

from ...contract import parse_duration
from ...errors import OutageError, SourceError, optional
from ..sqltypes import FAST_DIGITS, MAX_DIGITS
from .selection import TableName

_ADDRESS = re.compile(
    r"postgres(?:ql)?(?:\+\w+)?://(?P<login>[^@/:]*(?::(?P<password>[^@/]*))?@)?"
    r"(?P<place>[^@/?]*(?:/[^@?]*)?)(?:\?(?P<options>[^@]*))?"
)
# Seconds. The last four end a wait on a server that has gone away in the middle of a query.
_TIMEOUTS = "connect_timeout=10&keepalives=1&keepalives_idle=30&keepalives_interval=10&keepalives_count=3"
_AS_IS = {"bool", "int2", "int4", "int8", "float4", "float8", "text", "varchar", "time"}
_TIMES = {"date": pa.date32(), "timestamp": pa.timestamp("us"), "timestamptz": pa.timestamp("us", "UTC")}
_UNAVAILABLE = ("08", "53", "57")  # classes of SQLSTATE: connection lost, out of resources, shut down or timed out


class Postgres:
    def __init__(self, address: str) -> None:
        if not (parts := _ADDRESS.fullmatch(address.strip())):
            raise SourceError(
                "That address is not one like postgresql://user@host:5432/database. Put any password in PGPASSWORD. "
                "For a file, or a DuckDB, SQLite or Delta database, give its path."
            )
        options = parts["options"] or ""
        self.label = f"postgresql://{parts['place']}"
        self._uri = f"postgresql://{parts['login'] or ''}{parts['place']}?{_TIMEOUTS}&{options}".rstrip("&")
        secrets = [parts["password"], *re.findall(r"(?:password|secret)=([^&]*)", options)]
        self._secrets = [form for secret in secrets if secret for form in (secret, unquote(secret))]

    def origin(self, table: str | None) -> tuple[str, str]:
        host, _, database = self.label.removeprefix("postgresql://").partition("/")
        named = [] if table is None else [table] if "." in table else ["public", table]
        return f"postgres://{host}{'' if ':' in host else ':5432'}", ".".join([database, *named])

    @contextmanager
    def opened(self) -> Iterator["_Reader"]:
        adbc = optional("adbc_driver_postgresql.dbapi", "postgres")
        patience = _query_timeout()
        try:
            connection = adbc.connect(self._uri)
        except adbc.Error as error:
            step = "Check the address and PGPASSWORD, and that the server is up."
            raise OutageError(f"Cannot connect to {self.label}: {self._cause(error)}. {step}") from None
        try:
            with connection, connection.cursor() as cursor:
                for setting in (
                    "TRANSACTION READ ONLY",
                    "LOCAL DateStyle = ISO",
                    f"LOCAL statement_timeout = {patience}",
                ):
                    cursor.execute(f"SET {setting}")
                yield _Reader(cursor)
        except (adbc.Error, OSError, pa.ArrowException) as error:
            state = getattr(error, "sqlstate", None)
            if state and not state.startswith(_UNAVAILABLE):
                raise SourceError(f"{self.label} refused the query: {self._cause(error)}. Correct that.") from None
            step = "If it was only slow, raise WINNOW_QUERY_TIMEOUT."
            raise OutageError(f"{self.label} did not finish the query: {self._cause(error)}. {step}") from None

    def _cause(self, error: Exception) -> str:
        cause = str(error)
        for secret in self._secrets:
            cause = cause.replace(secret, "***")
        return re.sub(r".*(?:Failed to connect|ERROR|FATAL): +", "", cause.splitlines()[0]).rstrip(".")


def _query_timeout() -> int:
    """In milliseconds."""
    try:
        return max(1, int(parse_duration(os.environ.get("WINNOW_QUERY_TIMEOUT") or "30m").total_seconds() * 1000))
    except ValueError as error:
        raise SourceError(f"WINNOW_QUERY_TIMEOUT: {error}.") from None


@dataclass(frozen=True)
class _Reader:
    cursor: Any

    def tables(self) -> list[TableName]:
        found = self._fetch("""SELECT nspname::text, relname::text, pg_table_is_visible(pg_class.oid)
            FROM pg_class JOIN pg_namespace ON pg_namespace.oid = relnamespace
            WHERE relkind IN ('r', 'p', 'v', 'm', 'f') AND nspname NOT IN ('pg_catalog', 'information_schema')""")
        return [TableName(*row.values()) for row in found.to_pylist()]

    def read(self, sql: str) -> pa.Table:
        """The server writes most types as text: in binary, money comes as cents and an infinite time as a wrong one."""
        schema = self._fetch(f"SELECT * FROM ({sql}) AS wanted LIMIT 0").schema
        types = [field.metadata[b"POSTGRESQL:type"].decode() for field in schema]
        names = [f"c{place}" for place in range(len(types))]
        cells = ", ".join(_sent(name, kind) for name, kind in zip(names, types, strict=True))
        table = self._fetch(f"SELECT {cells} FROM ({sql}) AS wanted({', '.join(names)})")
        return pa.table(list(map(_typed, table.columns, types)), names=schema.names)

    def _fetch(self, sql: str) -> pa.Table:
        self.cursor.execute(sql)
        return self.cursor.fetch_arrow_table()


def _sent(name: str, kind: str) -> str:
    if kind in _AS_IS:
        return name
    if kind.startswith("_"):  # an array
        return f"to_json({name})::text"
    return f"{name}::numeric::text" if kind == "money" else f"{name}::text"


def _typed(column: pa.ChunkedArray, kind: str) -> pa.ChunkedArray:
    """A column stays text if its type cannot hold one of its values exactly. That cell is then a finding."""
    try:
        if kind in ("numeric", "money"):
            whole = pc.max(pc.utf8_length(pc.replace_substring_regex(column, r"^-|\..*", ""))).as_py() or 1
            scale = pc.max(pc.utf8_length(pc.replace_substring_regex(column, r"^[^.]*\.?", "", max_replacements=1)))
            digits = whole + (scale := scale.as_py() or 0)
            width = FAST_DIGITS if digits <= FAST_DIGITS else MAX_DIGITS
            return column.cast(pa.decimal128(width, scale)) if digits <= MAX_DIGITS else column
        return column.cast(_TIMES[kind]) if kind in _TIMES else column
    except pa.ArrowInvalid:
        return column
