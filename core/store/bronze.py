"""Bronze: one Parquet file for each batch, never changed once it is stored."""

import glob
import hashlib
import os
import shutil
import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from ..engine.execution import totals
from ..engine.sql import BATCH, ROW, Connection, literal, literals, scalar
from ..errors import StoreError
from ..model.rows import data_rows, raw_digest
from ..sources import parquet_relation
from .batches import Remote, StoredBatch
from .database import Store, folder_name

_STAGED = ".staged"
_FILE = "_winnow_file"


@dataclass(frozen=True)
class Staged:
    """A batch's rows on disk, before the store knows of them."""

    path: Path
    file: str  # where it will be, relative to the workspace
    numbered: bool
    checksum: str
    remote: Remote | None = None  # where all the rows are, if the file has only some

    @property
    def relation(self) -> str:
        return _relation(self.path, self.numbered)

    def publish(self) -> None:
        """Call it just before the commit that names the file."""
        self.path.replace(self.path.with_suffix(".parquet"))
        if os.name == "posix":  # the new name must outlast a power cut, as the commit will
            folder = os.open(self.path.parent, os.O_RDONLY)
            os.fsync(folder)
            os.close(folder)


def checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@contextmanager
def staged(store: Store, dataset: str, con: Connection, relation: str, copy_of: Path | None) -> Iterator[Staged]:
    with reserved(store, dataset) as path:
        yield write_staged(store, path, con, relation, copy_of)


@contextmanager
def reserved(store: Store, dataset: str) -> Iterator[Path]:
    """A new staged file's path. Call with the dataset's lock held: any other is then one that a killed scan left."""
    for leftover in leftovers(store, dataset):
        leftover.unlink()
        shutil.rmtree(leftover.with_suffix(""), ignore_errors=True)  # what Spark on this machine wrote for it
    path = store.folder / "bronze" / folder_name(dataset) / f"{uuid.uuid4().hex}{_STAGED}"
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        yield path
    except BaseException:
        if path.with_suffix(".parquet").exists():
            _remove_unless_stored(store, _published(store, path))
        raise
    finally:
        path.unlink(missing_ok=True)


def leftovers(store: Store, dataset: str) -> list[Path]:
    return list((store.folder / "bronze" / folder_name(dataset)).glob(f"*{_STAGED}"))


def write_staged(store: Store, path: Path, con: Connection, relation: str, copy_of: Path | None = None) -> Staged:
    if copy_of:
        shutil.copyfile(copy_of, path)
    else:
        con.execute(f"COPY (FROM {relation}) TO {literal(path)} (FORMAT parquet)")
    with path.open("rb+") as written:
        os.fsync(written.fileno())
    return Staged(path, _published(store, path), not copy_of, checksum(path))


def _published(store: Store, path: Path) -> str:
    return path.with_suffix(".parquet").relative_to(store.folder).as_posix()


def _remove_unless_stored(store: Store, file: str) -> None:
    """Only the store knows whether an interrupted commit went through. In doubt, the file stays."""
    with suppress(StoreError), store.session() as db:
        if not scalar(db, f"SELECT count(*) FROM batches WHERE file = {literal(file)}"):
            (store.folder / file).unlink()


def _relation(path: Path, numbered: bool) -> str:
    if not numbered:
        return parquet_relation(path)
    return f"read_parquet({literal(glob.escape(str(path)))}, hive_partitioning = false)"


def bronze_relation(con: Connection, folder: Path, batches: Sequence[StoredBatch]) -> str:
    """The raw rows, with BATCH and ROW, of batches that share a reading and are all here or all on a cluster."""
    if batches[0].remote:
        from .cluster_bronze import stored_relation

        return stored_relation(con, folder, batches)
    numbered = [one for one in batches if one.numbered] if len(batches) > 1 else []
    parts = [
        f"SELECT {one.id}::BIGINT AS {BATCH}, * FROM {_relation(folder / one.file, one.numbered)}"
        for one in batches
        if not (numbered and one.numbered)
    ]
    if numbered:
        paths = literals(glob.escape(str(folder / one.file)) for one in numbered)
        ids = ", ".join(f"({literal(Path(one.file).name)}, {one.id}::BIGINT)" for one in numbered)
        parts.append(f"""SELECT {BATCH}, raw.* EXCLUDE ({_FILE})
            FROM read_parquet([{paths}], filename = '{_FILE}', hive_partitioning = false) raw
            JOIN (VALUES {ids}) ids({_FILE}, {BATCH}) ON parse_filename(raw.{_FILE}) = ids.{_FILE}""")
    return f"({' UNION ALL BY NAME '.join(parts)})"


def stored_digests(con: Connection, folder: Path, batch: StoredBatch) -> str:
    """A relation with ROW and `content`, the digest of each of a batch's rows of data."""
    reading = batch.reading
    content = raw_digest({one.source: one.source_type for one in reading.columns}, reading.extras)
    return (
        f"(SELECT {ROW}, {content} AS content FROM {data_rows(bronze_relation(con, folder, [batch]), reading.extras)})"
    )


def digest_sum(con: Connection, digests: str) -> int:
    """One number for rows in any order. That of several batches is the sum of theirs."""
    return totals(con, ["sum((content >> 64)::HUGEINT)"], digests)[0]
