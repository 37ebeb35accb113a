"""Any other database that SQLAlchemy has a dialect for."""

import math
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from typing import Any

import pyarrow as pa

from ...errors import SourceError, WinnowError, optional
from .addresses import without_address, without_secrets
from .base import ForeignKey, Reader, Relation, TableName, UnreachableError, Window, query_failed, query_timeout
from .spooling import pieces_of_cursor

sa = optional("sqlalchemy", "sql")

MYSQL = ("mysql", "mariadb")
CONNECT_TIMEOUT = 10  # seconds


class DialectDatabase:
    def __init__(self, address: str, label: str | None = None) -> None:
        self._address, self._hidden = address.strip(), without_address if label else without_secrets
        try:
            self.url = sa.make_url(self._address)
        except (sa.exc.ArgumentError, ValueError):
            raise _no_address() from None
        if "@" in f"{self.url.host}{self.url.database}":  # the rest of a password that was not escaped
            raise _no_address()
        self.kind = self.url.get_backend_name()
        port = f":{self.url.port}" if self.url.port else ""
        self._server = f"{self.kind}://{self.url.host or ''}{port}"
        self.label = label or f"{self._server}/{self.url.database or ''}"

    def origin(self, table: str | None) -> tuple[str, str]:
        return self._server, ".".join(filter(None, (self.url.database, table)))

    @contextmanager
    def opened(self) -> Iterator["_Reader"]:
        """The transaction is never committed."""
        with self.connected() as connection:
            if self.kind in MYSQL:
                connection.exec_driver_sql("START TRANSACTION READ ONLY")
            yield _Reader(connection)

    @contextmanager
    def connected(self) -> Iterator[Any]:
        try:
            connection = self._engine().connect()
        except sa.exc.SQLAlchemyError as error:
            step = "Check the address and the password, and that the server is up."
            raise UnreachableError(f"Cannot connect to {self.label}: {self._cause(error)}. {step}") from None
        try:
            with connection:
                yield connection
        except sa.exc.SQLAlchemyError as error:
            raise query_failed(
                self.label, self._cause(error), getattr(error, "connection_invalidated", False)
            ) from None

    def _engine(self) -> Any:
        url, settings = self.url, {}
        if url.drivername in (*MYSQL, "mysql+pymysql", "mariadb+pymysql"):
            optional("pymysql", "mysql")
            url = url.set(f"{self.kind}+pymysql", password=url.password or os.environ.get("MYSQL_PWD"))
            settings = {"connect_timeout": CONNECT_TIMEOUT, "read_timeout": query_timeout()}
        try:
            return sa.create_engine(url, poolclass=sa.NullPool, connect_args=settings, hide_parameters=True)
        except (sa.exc.NoSuchModuleError, ImportError) as error:
            missing = f"its driver, {error.name}" if isinstance(error, ImportError) else "a SQLAlchemy dialect for it"
            raise SourceError(
                f"{url.drivername}:// addresses cannot be read yet. Install {missing}, or check the address."
            ) from None

    def _cause(self, error: Any) -> str:
        parts = getattr(getattr(error, "orig", None), "args", None) or error.args
        cause = next((part for part in reversed(parts) if isinstance(part, str) and part), type(error).__name__)
        return self._hidden(cause, self._address).splitlines()[0].rstrip(".")


def _no_address() -> WinnowError:
    return SourceError(
        "That address is not one like mysql://user@host:3306/database. In a password, write @ as %40 and / as %2F."
    )


@dataclass(frozen=True)
class _Reader(Reader):
    connection: Any

    @cached_property
    def _inspector(self) -> Any:
        return sa.inspect(self.connection)

    def tables(self, schema: str | None = None) -> list[TableName]:
        """A warehouse can have thousands of schemas, so only the one that is asked for is listed."""
        inspector, usual = self._inspector, self._inspector.default_schema_name
        others = inspector.get_schema_names() if schema else []
        return [
            TableName(one or usual or "", name, one is None, is_view)
            for one in [None, *(one for one in others if one != usual and one.casefold() == str(schema).casefold())]
            for is_view, names in ((False, inspector.get_table_names(one)), (True, inspector.get_view_names(one)))
            for name in names
        ]

    def primary_key(self, table: TableName) -> tuple[str, ...]:
        if table.is_view:
            return ()
        return tuple(self._inspector.get_pk_constraint(table.name, _schema(table))["constrained_columns"] or ())

    def foreign_keys(self, table: TableName) -> list[ForeignKey]:
        return [
            ForeignKey(
                own[0], one["referred_schema"] or table.schema, one["referred_table"], one["referred_columns"][0]
            )
            for one in ([] if table.is_view else self._inspector.get_foreign_keys(table.name, _schema(table)))
            if len(own := one["constrained_columns"]) == 1
        ]

    def read(
        self, relation: Relation, columns: Sequence[str] = (), window: Window | None = None, limit: int | None = None
    ) -> Iterator[pa.Table]:
        cells = [sa.column(name) for name in columns] or [sa.literal_column("*")]
        query = sa.select(*cells).select_from(_selectable(relation))
        if window:
            query = query.where(_condition(window))
        if limit is not None:
            query = query.limit(limit) if limit else query.where(sa.false())  # not every database takes a limit of 0
        with self.connection.execute(query, execution_options={"stream_results": True}) as result:
            yield from pieces_of_cursor(list(result.keys()), result)

    def count(self, relation: Relation) -> int:
        return self.connection.scalar(sa.select(sa.func.count()).select_from(_selectable(relation)))


def _schema(table: TableName) -> str | None:
    return None if table.visible else table.schema


def _selectable(relation: Relation) -> Any:
    if isinstance(relation, str):
        return sa.text(relation.replace(":", r"\:")).columns().subquery("given")
    return sa.table(relation.name, schema=_schema(relation))


def _condition(window: Window) -> Any:
    column, floor = sa.column(window.column), window.floor
    if window.is_text:
        return sa.or_(column >= str(floor), column.is_(None), column.not_like("____-__-__%"))
    return sa.or_(column >= (math.floor(floor) if isinstance(floor, Decimal) else floor), column.is_(None))
