"""Databases as sources. Telling one from a file imports no driver."""

from .selection import Selection, database_at, is_server, selection_of

__all__ = ["Selection", "database_at", "is_server", "selection_of"]
