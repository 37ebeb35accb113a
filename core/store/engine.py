"""Opens a DuckDB file for a moment. Attaching it to a running engine costs a tenth of starting one."""

import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path

import duckdb

from ..engine.sql import Connection, connect, literal

# Pinned, so that the file's layout changes only on purpose.
STORAGE_VERSION = "v1.4.0"


@cache
def _engine(process: int) -> Connection:
    """One for each process, since a forked child cannot use its parent's."""
    engine = connect()
    # Checkpoints wait for the detach: one that failed inside a commit would report a stored batch as lost.
    engine.execute("SET checkpoint_threshold = '1TB'")
    return engine


@contextmanager
def attached(file: Path | None, checkpoint: bool = True) -> Iterator[Connection]:
    """A connection whose default database is the file, or an empty one in memory.

    Without `checkpoint`, what was committed is left in the write-ahead log, which the next attach replays.
    """
    engine, name = _engine(os.getpid()), f"store_{uuid.uuid4().hex}"
    options = f"(STORAGE_VERSION '{STORAGE_VERSION}')" if file else ""
    db = engine.cursor()
    try:
        db.execute(f"SET enable_progress_bar = false; ATTACH {literal(file or ':memory:')} AS {name} {options}")
        db.execute(f"USE {name}")
        yield db
    finally:
        db.close()
        try:
            pragma = f"PRAGMA {'enable' if checkpoint else 'disable'}_checkpoint_on_shutdown"
            engine.cursor().execute(f"{pragma}; DETACH DATABASE IF EXISTS {name}")
        except duckdb.Error:
            # What was committed is safe in the write-ahead log, which the next attach replays.
            _engine.cache_clear()
            engine.close()


@contextmanager
def one_thread(con: Connection) -> Iterator[None]:
    """For small batches, which a second thread only makes dearer: in `con`, and meanwhile in this process's stores."""
    for database in (con, _engine(os.getpid()).cursor()):
        database.execute("SET threads = 1")
    try:
        yield
    finally:
        _engine(os.getpid()).cursor().execute("RESET threads")


def scratch(timezone: str) -> Connection:
    """A connection for temporary tables and views alone, at a twentieth of the cost of `connect`."""
    con = _engine(os.getpid()).cursor()
    con.execute(f"SET enable_progress_bar = false; SET TimeZone = {literal(timezone)}")
    return con
