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

from ..errors import StoreError
from ..sources import parquet_relation
from ..sql import BATCH, Connection, literal, literals, scalar
from .batches import StoredBatch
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
    """Call with the dataset's lock held: any other staged file is then one that a killed scan left."""
    file = f"bronze/{folder_name(dataset)}/{uuid.uuid4().hex}.parquet"
    path = (store.folder / file).with_suffix(_STAGED)
    path.parent.mkdir(parents=True, exist_ok=True)
    for leftover in path.parent.glob(f"*{_STAGED}"):
        leftover.unlink()
    try:
        if copy_of:
            shutil.copyfile(copy_of, path)
        else:
            con.execute(f"COPY (FROM {relation}) TO {literal(path)} (FORMAT parquet)")
        with path.open("rb+") as written:
            os.fsync(written.fileno())
        yield Staged(path, file, not copy_of, checksum(path))
    except BaseException:
        if (store.folder / file).exists():
            _remove_unless_stored(store, file)
        raise
    finally:
        path.unlink(missing_ok=True)


def _remove_unless_stored(store: Store, file: str) -> None:
    """Only the store knows whether an interrupted commit went through. In doubt, the file stays."""
    with suppress(StoreError), store.session() as db:
        if not scalar(db, f"SELECT count(*) FROM batches WHERE file = {literal(file)}"):
            (store.folder / file).unlink()


def _relation(path: Path, numbered: bool) -> str:
    if not numbered:
        return parquet_relation(path)
    return f"read_parquet({literal(glob.escape(str(path)))}, hive_partitioning = false)"


def bronze_relation(folder: Path, batches: Sequence[StoredBatch]) -> str:
    """The raw rows of batches that share a reading, with BATCH and ROW."""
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
