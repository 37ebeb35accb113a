"""What every kind of database offers."""

from __future__ import annotations

import os
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from typing import TYPE_CHECKING, NamedTuple, Protocol

from ...contract import parse_duration
from ...engine.sql import ident, literal
from ...errors import OutageError, SourceError, WinnowError

if TYPE_CHECKING:
    import pyarrow as pa

PIECE_CELLS = 500_000  # fetched at a time, which bounds the memory that a read takes


class UnreachableError(OutageError):
    """The server took no connection, so none of its tables can be read."""


def query_failed(label: str, cause: str, is_outage: bool) -> WinnowError:
    if is_outage:
        step = "If it was only slow, raise WINNOW_QUERY_TIMEOUT."
        return OutageError(f"{label} did not finish the query: {cause}. {step}")
    return SourceError(f"{label} refused the query: {cause}. Correct that.")


class TableName(NamedTuple):
    schema: str
    name: str
    visible: bool  # it can be named without its schema
    is_view: bool = False

    def __str__(self) -> str:
        return self.name if self.visible else f"{self.schema}.{self.name}"


class ForeignKey(NamedTuple):
    """Of one column. A key of several has no rule to become."""

    column: str
    schema: str
    table: str
    parent_column: str | None  # None for the parent's primary key


Relation = TableName | str  # a table, or the text of a query


@dataclass(frozen=True)
class Window:
    """The rows from some value of a column on, and those that the column does not place."""

    column: str
    floor: Decimal | date
    is_text: bool = False

    @property
    def sql(self) -> str:
        column = ident(self.column)
        floor = f"{self.floor:f}" if isinstance(self.floor, Decimal) else literal(self.floor)
        unordered = f" OR CAST({column} AS TEXT) NOT LIKE '____-__-__%'" if self.is_text else ""
        return f"{column} >= {floor} OR {column} IS NULL{unordered}"


class Reader(ABC):
    """One read-only transaction, so that a count and a read see the same rows."""

    @abstractmethod
    def tables(self, schema: str | None = None) -> list[TableName]:
        """Those of the default schema and of this one, at the least."""

    @abstractmethod
    def primary_key(self, table: TableName) -> tuple[str, ...]: ...

    @abstractmethod
    def foreign_keys(self, table: TableName) -> list[ForeignKey]: ...

    @abstractmethod
    def read(
        self, relation: Relation, columns: Sequence[str] = (), window: Window | None = None, limit: int | None = None
    ) -> Iterator[pa.Table]:
        """The rows in pieces, of which there is at least one. Their types may differ: `spool` unites them."""

    @abstractmethod
    def count(self, relation: Relation) -> int: ...

    def column_names(self, relation: Relation) -> list[str]:
        return [*self.read(relation, limit=0)][0].column_names  # noqa: RUF015 (the result must be read to its end)


class SqlReader(Reader):
    """For the databases that take standard SQL."""

    @abstractmethod
    def pieces(self, sql: str) -> Iterator[pa.Table]: ...

    def read(
        self, relation: Relation, columns: Sequence[str] = (), window: Window | None = None, limit: int | None = None
    ) -> Iterator[pa.Table]:
        ending = (f" WHERE {window.sql}" if window else "") + ("" if limit is None else f" LIMIT {limit}")
        return self.pieces(f"SELECT {', '.join(map(ident, columns)) or '*'} FROM {_named(relation)}{ending}")

    def count(self, relation: Relation) -> int:
        return self.rows(f"SELECT count(*) FROM {_named(relation)}")[0][0]

    def rows(self, sql: str) -> list[tuple]:
        return [row for piece in self.pieces(sql) for row in zip(*(c.to_pylist() for c in piece.columns), strict=True)]


def _named(relation: Relation) -> str:
    if isinstance(relation, str):
        return f"({relation}) AS given"
    return f"{ident(relation.schema)}.{ident(relation.name)}"


class Database(Protocol):
    label: str  # its name in messages and in the store; it holds no secret

    def origin(self, table: str | None) -> tuple[str, str]:
        """The table's namespace and name in OpenLineage."""

    def opened(self) -> AbstractContextManager[Reader]: ...


def query_timeout() -> float:
    """In seconds."""
    try:
        return parse_duration(os.environ.get("WINNOW_QUERY_TIMEOUT") or "30m").total_seconds()
    except ValueError as error:
        raise SourceError(f"WINNOW_QUERY_TIMEOUT: {error}.") from None
