"""A table or a query, in any kind of database."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

from ...contract import name_key
from ...engine.spark.storage import is_uri
from ...engine.sql import ident
from ...errors import SourceError
from ...formatting import listed

if TYPE_CHECKING:
    import pyarrow as pa


class TableName(NamedTuple):
    schema: str
    name: str
    visible: bool  # it can be named without its schema

    def __str__(self) -> str:
        return self.name if self.visible else f"{self.schema}.{self.name}"


class Reader(Protocol):
    def tables(self) -> list[TableName]: ...

    def read(self, sql: str) -> pa.Table: ...


class Database(Protocol):
    @property
    def label(self) -> str:
        """Its name in messages and in the store. It holds no secret."""

    def origin(self, table: str | None) -> tuple[str, str]:
        """The table's namespace and name in OpenLineage."""

    def opened(self) -> AbstractContextManager[Reader]: ...


@dataclass(frozen=True)
class Selection:
    database: Database
    table: str | None
    query: str | None
    watermark: str | None = None
    overlap: str | None = None

    @property
    def label(self) -> str:
        return " ".join(filter(None, (self.database.label, "(a query)" if self.query else self.table)))

    @property
    def dataset(self) -> str | None:
        """What the dataset is called when nothing else names it."""
        if self.query:
            return None
        return self.table.rpartition(".")[2].strip('"') if self.table else Path(self.database.label).stem

    def read(self, where: str = "1 = 1") -> pa.Table:
        with self.database.opened() as reader:
            return reader.read(f"SELECT * FROM {self._relation(reader)} WHERE {where}")

    def values_of(self, column: str) -> pa.Table:
        with self.database.opened() as reader:
            relation = self._relation(reader)
            name = self.column(column, reader.read(f"SELECT * FROM {relation} LIMIT 0").column_names)
            return reader.read(f"SELECT DISTINCT {ident(name)} FROM {relation}")

    def column(self, wanted: str, names: Sequence[str]) -> str:
        """A column as the database spells it."""
        if found := [name for name in names if name_key(name) == name_key(wanted)]:
            return wanted if wanted in found else found[0]
        raise SourceError(f"{self.label} has no column {wanted}. Its columns are {listed(names, 20)}.")

    def _relation(self, reader: Reader) -> str:
        if self.query:
            return f"({self.query.strip().rstrip(';')}\n) AS given"  # the query may end in a comment
        tables = reader.tables()
        found = _named(self.table, tables) if self.table else tables
        if len(found) == 1:
            return f"{ident(found[0].schema)}.{ident(found[0].name)}"
        problem = f"has no table {self.table}" if self.table else "needs --table or --query"
        known = f"Its tables are {listed(sorted(map(str, tables)), 20)}." if tables else "It has no tables."
        raise SourceError(f"{self.database.label} {problem}. {known}")


def _named(wanted: str, tables: Sequence[TableName]) -> list[TableName]:
    """A name is only ever looked up, so it cannot become SQL."""
    spellings = [(spelling, one) for one in tables for spelling in {str(one), f"{one.schema}.{one.name}"}]
    exact = [one for spelling, one in spellings if spelling in (wanted, wanted.replace('"', ""))]
    return exact or [one for spelling, one in spellings if spelling.casefold() == wanted.casefold()]


def is_server(source: Any) -> bool:
    return isinstance(source, str) and re.match(r"\s*[A-Za-z][\w+:]+://", source) is not None


def selection_of(
    source: Any,
    table: str | None = None,
    query: str | None = None,
    watermark: str | None = None,
    overlap: str | int | None = None,
) -> Selection | None:
    """None when the source is no database."""
    if table is not None and query is not None:
        raise SourceError("--table reads a whole table and --query the result of a query. Choose one.")
    if overlap is not None and not watermark:
        raise SourceError("--overlap says how far before the watermark to read again. Add --watermark COLUMN.")
    database = _database(source)
    if database is None and (table, query, watermark) != (None, None, None):
        what = source if isinstance(source, str | os.PathLike) else "The source"
        raise SourceError(f"{what} is no database, which --table, --query and --watermark need. Check its path.")
    return Selection(database, table, query, watermark, None if overlap is None else str(overlap)) if database else None


def _database(source: Any) -> Database | None:
    if is_uri(source):
        return None
    if is_server(source):
        from .postgres import Postgres

        return Postgres(source)
    if not isinstance(source, str | os.PathLike):
        return None
    from .files import local_database

    return local_database(source)
