"""A query's rows to a Parquet, CSV or Excel file."""

from pathlib import Path

from .sql import Connection, literal, scalar


def write_table(con: Connection, query: str, path: Path | str, raw: bool = False) -> int:
    """Writes the rows in the format that the suffix names, and returns their count."""
    return scalar(con, f"COPY ({query}) TO {literal(path)}")
