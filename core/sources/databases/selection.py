"""A table or a query, in any kind of database."""

from __future__ import annotations

import os
import re
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ...contract import name_key
from ...engine.spark.storage import is_uri
from ...errors import SourceError
from ...formatting import listed
from .base import Database, Reader, Relation, TableName

if TYPE_CHECKING:
    import pyarrow as pa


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

    @contextmanager
    def spooled(self, columns: Sequence[str] = ()) -> Iterator[Path]:
        """The rows, or some of their columns, in a temporary Parquet file. They are never all in memory."""
        from .spooling import spool

        with tempfile.TemporaryDirectory(prefix="winnow-") as folder:
            with self.database.opened() as reader:
                relation = self.relation(reader)
                names = reader.column_names(relation) if columns else []
                path = spool(reader.read(relation, [self.column(one, names) for one in columns]), Path(folder))
            yield path

    def read(self, columns: Sequence[str] = ()) -> pa.Table:
        import pyarrow.parquet as pq

        with self.spooled(columns) as path:
            return pq.read_table(path)

    def values_of(self, column: str) -> pa.Table:
        import pyarrow as pa

        table = self.read([column])
        return pa.table([table[0].unique()], table.schema)

    def primary_key(self, reader: Reader) -> tuple[str, ...]:
        relation = self.relation(reader)
        return () if isinstance(relation, str) else reader.primary_key(relation)

    def column(self, wanted: str, names: Sequence[str]) -> str:
        """A column as the database spells it."""
        if found := [name for name in names if name_key(name) == name_key(wanted)]:
            return wanted if wanted in found else found[0]
        raise SourceError(f"{self.label} has no column {wanted}. Its columns are {listed(names, 20)}.")

    def relation(self, reader: Reader) -> Relation:
        if self.query:
            return self.query.strip().rstrip(";") + "\n"  # it may end in a comment
        tables = reader.tables(self.table.partition(".")[0].strip('"') if self.table and "." in self.table else None)
        found = _named(self.table, tables) if self.table else tables
        if len(found) == 1:
            return found[0]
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


def as_path(source: Any) -> Any:
    """SQLAlchemy's address for a database file, as that file's path. Its own driver would create a missing one."""
    return re.sub(r"^(sqlite|duckdb)(\+\w+)?:///", "", source) if isinstance(source, str) else source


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
    database = database_at(source)
    if database is None and (table, query, watermark) != (None, None, None):
        what = source if isinstance(source, str | os.PathLike) else "The source"
        raise SourceError(f"{what} is no database, which --table, --query and --watermark need. Check its path.")
    return Selection(database, table, query, watermark, None if overlap is None else str(overlap)) if database else None


def database_at(source: Any, label: str | None = None) -> Database | None:
    """With `label`, messages call it that, and say nothing of where it is."""
    if is_uri(source) or not isinstance(source, str | os.PathLike):
        return None
    if not is_server(path := as_path(source)):
        from .files import local_database

        return local_database(path, label)
    if re.match(r"\s*(https?|s?ftp):", str(source)):
        raise SourceError("Winnow does not fetch files from the web. Download the file, and give its path.")
    if re.match(r"\s*postgres(ql)?(\+\w+)?:", str(source)):
        from .postgres import Postgres

        return Postgres(str(source), label)
    from .dialects import DialectDatabase

    return DialectDatabase(str(source), label)
