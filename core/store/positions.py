"""How far each source has been read: watermarks, Kafka's offsets, and files."""

from collections.abc import Collection, Mapping
from dataclasses import asdict, dataclass
from typing import Any, NamedTuple

from ..engine.sql import Connection, scalar
from .database import insert

_OF_TABLE = "WHERE dataset = $dataset AND origin = $origin"
_OF_TOPIC = "WHERE dataset = $dataset AND cluster = $cluster AND topic = $topic"


@dataclass(frozen=True)
class TableKey:
    dataset: str
    origin: str  # a digest of the address, the table or query, and the watermark's column


@dataclass(frozen=True)
class TopicKey:
    dataset: str
    cluster: str
    topic: str


class TableRead(NamedTuple):
    rows: int  # in the source
    digest: str
    batch: int  # the dataset's newest, once the read was stored


def watermarks_of(db: Connection, key: TableKey) -> list[tuple]:
    """Each one's name, kind, value, highest and batch, oldest first."""
    query = f"SELECT name, kind, value, highest, batch FROM watermarks {_OF_TABLE} ORDER BY rowid"
    return db.execute(query, asdict(key)).fetchall()


def last_table_read(db: Connection, key: TableKey) -> TableRead | None:
    found = db.execute(f"SELECT rows, digest, batch FROM table_reads {_OF_TABLE}", asdict(key)).fetchall()
    return TableRead(*found[0]) if found else None


def save_table_read(db: Connection, key: TableKey, rows: int, digest: str, mark: Mapping[str, Any] | None) -> None:
    newest = scalar(db, "SELECT coalesce(max(id), 0) FROM batches WHERE dataset = ?", [key.dataset])
    db.execute(f"DELETE FROM table_reads {_OF_TABLE}", asdict(key))
    insert(db, "table_reads", [asdict(key) | TableRead(rows, digest, newest)._asdict()])
    if mark:
        insert(db, "watermarks", [{**asdict(key), **mark, "batch": newest}])


def batch_sources(db: Connection, dataset: str) -> dict[int, str]:
    return dict(db.execute("SELECT id, source FROM batches WHERE dataset = ?", [dataset]).fetchall())


def offsets_of(db: Connection, key: TopicKey) -> dict[int, tuple[int, str | None]]:
    """For each partition, the next offset and a digest of the message before it."""
    found = db.execute(f"SELECT partition, next, last_message FROM offsets {_OF_TOPIC}", asdict(key)).fetchall()
    return {partition: (offset, last) for partition, offset, last in found}


def save_offsets(db: Connection, key: TopicKey, offsets: Mapping[int, tuple[int, str | None]]) -> None:
    db.execute(f"DELETE FROM offsets {_OF_TOPIC}", asdict(key))
    lines = ({"partition": one, "next": offset, "last_message": last} for one, (offset, last) in offsets.items())
    insert(db, "offsets", [asdict(key) | line for line in lines])


def source_files(db: Connection, dataset: str) -> dict[str, str]:
    """Each file's version, by its path."""
    return dict(db.execute("SELECT path, version FROM source_files WHERE dataset = ?", [dataset]).fetchall())


def save_source_files(db: Connection, dataset: str, versions: Mapping[str, str], gone: Collection[str]) -> None:
    db.execute("DELETE FROM source_files WHERE dataset = ? AND path IN ?", [dataset, [*gone, *versions]])
    insert(db, "source_files", [{"dataset": dataset, "path": path, "version": one} for path, one in versions.items()])


def flow_files(db: Connection) -> list[tuple[str, int, int]]:
    """The path, size and time of each file that the Prefect flow has scanned."""
    return db.execute("SELECT path, size, modified FROM scanned_files").fetchall()


def save_flow_file(db: Connection, path: str, size: int, modified: int) -> None:
    insert(db, "scanned_files", [{"path": path, "size": size, "modified": modified}])
