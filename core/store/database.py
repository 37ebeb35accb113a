"""The workspace's DuckDB file, opened briefly under a file lock so that many processes can share it."""

import hashlib
import shutil
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import duckdb

from ..engine.sql import Connection, cause_of, ident, literal, registered, scalar
from ..errors import StoreError
from .engine import attached
from .formats import create_tables, ensure_current, new_file


class Store:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.file = folder / "store.duckdb"
        self._thread = threading.local()

    @contextmanager
    def session(self) -> Iterator[Connection]:
        """A connection for reading. Sessions nest, and a workspace that does not exist yet reads as empty."""
        if (db := getattr(self._thread, "db", None)) is not None:
            yield db
        elif self.file.exists() or any(self.folder.glob("bronze/*/*.parquet")):
            with self._locked() as db:
                yield db
        else:
            with attached(None) as db:
                create_tables(db)
                yield db

    def ensure_exists(self) -> None:
        """For a question whose all-clear answer would hide a mistyped path."""
        with self.session():
            if not self.file.exists():
                raise StoreError(f"There is no workspace at {self.folder}. Check the path, or scan a file to make one.")

    @contextmanager
    def transaction(self, checkpoint: bool = True) -> Iterator[Connection]:
        """All or nothing. Each transaction is one revision of the workspace.

        Where another follows at once, going without a `checkpoint` saves time, and is just as durable.
        """
        with self._locked(checkpoint) as db:
            db.execute("BEGIN; UPDATE meta SET revision = revision + 1")
            # Merging a table's newest rows with the rest rewrites them all, so an older store does it less often.
            waits = (now := revision(db)) % (1 + now // 100)
            db.execute("SET max_vacuum_tasks = 0" if waits else "RESET max_vacuum_tasks")
            try:
                yield db
            except BaseException:
                with suppress(duckdb.Error):  # DuckDB may have rolled it back already
                    db.execute("ROLLBACK")
                raise
            db.execute("COMMIT")

    @contextmanager
    def dataset_lock(self, dataset: str) -> Iterator[None]:
        """Held throughout a scan. Take it before a session, never inside one."""
        with self.explained(), self._lock(folder_name(dataset)):
            yield

    @contextmanager
    def files_lock(self) -> Iterator[None]:
        """Keeps pruning from removing a file that a backup is about to copy. Take it before any other."""
        with self._lock("files"):
            yield

    @contextmanager
    def muted(self) -> Iterator[None]:
        """While it is held, no process sends this workspace's alerts or lineage."""
        with self._lock("muted"):
            yield

    @property
    def is_muted(self) -> bool:
        from filelock import FileLock, Timeout

        lock = self.folder / "locks" / "muted.lock"
        try:
            with FileLock(lock).acquire(blocking=False) if lock.exists() else nullcontext():
                return False
        except Timeout:
            return True

    @contextmanager
    def explained(self) -> Iterator[None]:
        try:
            yield
        except (OSError, duckdb.IOException, duckdb.TransactionException, duckdb.FatalException) as error:
            cause = cause_of(error) if isinstance(error, duckdb.Error) else error.strerror
            raise StoreError(
                f"Cannot use the workspace {self.folder}: {cause}. Check its free space and its permissions."
            ) from error

    @contextmanager
    def _locked(self, checkpoint: bool = True) -> Iterator[Connection]:
        if (db := getattr(self._thread, "db", None)) is not None:
            yield db
            return
        with self.explained(), self._lock("store"), self._open(checkpoint) as db:
            self._thread.db = db
            try:
                yield db
            finally:
                self._thread.db = None

    @contextmanager
    def _lock(self, name: str) -> Iterator[None]:
        from filelock import FileLock  # `check` takes no lock, and starts sooner without it

        with FileLock(self.folder / "locks" / f"{name}.lock").acquire(poll_interval=0.005):
            yield

    @contextmanager
    def _open(self, checkpoint: bool) -> Iterator[Connection]:
        if not self.file.exists():
            if any(self.folder.glob("bronze/*/*.parquet")):
                raise StoreError(f"{self.file} is missing, but its workspace has batches. Restore it from a backup.")
            with new_file(self.file) as db:
                create_tables(db)
        with attached(self.file, checkpoint) as db:
            ensure_current(db, self.file)
            yield db


def folder_name(dataset: str) -> str:
    """A dataset's name may hold slashes or `..`, so its files go under a digest of it."""
    return hashlib.sha256(dataset.encode()).hexdigest()[:16]


def forget_caches(store: Store, dataset: str) -> None:
    """Removes what was derived from all of a dataset's batches together. It is made again when it is needed."""
    for path in (store.folder / "keys").glob(f"{folder_name(dataset)}-*"):
        shutil.rmtree(path, ignore_errors=True) if path.is_dir() else path.unlink(missing_ok=True)


def digest(parts: object) -> str:
    """For a cache's name: it changes with any of the plain values that the cache depends on."""
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]


def revision(db: Connection) -> int:
    return scalar(db, "SELECT revision FROM meta")


def next_id(db: Connection, table: str) -> int:
    used = f"SELECT max(id) AS id FROM {table} UNION ALL SELECT id FROM retired_ids WHERE name = {literal(table)}"
    return scalar(db, f"SELECT coalesce(max(id), 0) + 1 FROM ({used})")


def stored_time(moment: datetime | None = None) -> datetime:
    """A moment, by default now, as the store keeps it."""
    return (moment or datetime.now(UTC)).astimezone(UTC).replace(tzinfo=None)


def records(db: Connection, query: str) -> list[dict[str, Any]]:
    rows = db.execute(query).fetchall()
    names = [column[0] for column in db.description]
    return [dict(zip(names, row, strict=True)) for row in rows]


def insert(db: Connection, table: str, rows: Sequence[Mapping[str, Any]]) -> None:
    if len(rows) == 1 and not any(isinstance(value, bytes) for value in rows[0].values()):
        # As text it takes a third of the time, and spares a command the import of Arrow.
        names, values = ", ".join(map(ident, rows[0])), ", ".join(map(_constant, rows[0].values()))
        db.execute(f"INSERT INTO {table} ({names}) VALUES ({values})")
    elif rows:
        import pyarrow as pa

        with registered(db, pa.Table.from_pylist(list(rows))) as given:
            db.execute(f"INSERT INTO {table} BY NAME FROM {given}")


def _constant(value: object) -> str:
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(_constant, value))}]"
    if isinstance(value, datetime) and value.tzinfo:
        value = stored_time(value)
    return "NULL" if value is None else literal(value)


def among(column: str, ids: Any) -> str:
    """SQL for membership in some integer ids, or for anything when `ids` is None."""
    if ids is None:
        return "true"
    ids = sorted(map(int, ids))
    if len(ids) > 20:
        return f"({column} BETWEEN {ids[0]} AND {ids[-1]} AND {column} IN (SELECT unnest('{ids}'::BIGINT[])))"
    return f"{column} IN ({', '.join(map(str, ids))})" if ids else "false"


def equal(column: str, value: object) -> str:
    """SQL for a filter that None turns off."""
    return "true" if value is None else f"{column} = {literal(value)}"
