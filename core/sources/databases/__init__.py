"""PostgreSQL, DuckDB, SQLite and Delta as sources. Telling one from a file imports no driver."""

from .selection import Selection, is_server, selection_of

__all__ = ["Selection", "is_server", "selection_of"]
