"""Database files for tests to fill."""

import sqlite3
from contextlib import closing

import duckdb
import pyarrow as pa


def in_sqlite(path, script):
    with closing(sqlite3.connect(path)) as con:
        con.executescript(script)


def in_duckdb(path, script):
    with duckdb.connect(path) as con:
        con.execute(script)


def from_sqlite(path, query):
    with closing(sqlite3.connect(path)) as con:
        return con.execute(query).fetchall()


def values(rows):
    return ", ".join(map(repr, map(tuple, rows))).replace("None", "NULL")


def gold_of(workspace, dataset, *columns):
    """Sorted tuples, with None for a missing value."""
    rows = pa.Table.from_pandas(workspace.rows(dataset), preserve_index=False)
    found = (rows.select(columns) if columns else rows).to_pylist()
    return sorted((tuple(row.values()) for row in found), key=lambda row: row[0])
