"""A Parquet file is read lazily, so damage inside it shows only while it is being examined."""

from collections.abc import Iterator
from contextlib import contextmanager

import duckdb

from ..engine.execution import is_remote
from ..engine.sql import Connection
from ..errors import SourceError
from .source import Source


@contextmanager
def damage_reported(con: Connection, source: Source) -> Iterator[None]:
    """When a query fails, finds out whether the source is to blame."""
    try:
        yield
    except duckdb.Error:
        if is_remote(con, source.relation):
            raise
        try:
            con.execute(f"SELECT max(hash(COLUMNS(*))) FROM {source.relation}").fetchall()
        except duckdb.Error:
            raise SourceError(f"{source.name} is damaged: some of its rows cannot be read. Get it again.") from None
        raise
