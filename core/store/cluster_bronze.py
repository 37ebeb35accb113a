"""Bronze on Spark: a folder for each batch in the cluster's storage, and an excerpt of it in the workspace."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from ..engine.execution import collect
from ..engine.spark.catalog import Columns
from ..engine.spark.session import Cluster, remembered
from ..engine.spark.storage import Place, empty_folder, is_uri, read_folders, write_folder
from ..engine.sql import BATCH, ROW, Connection, column_types, literal, number_table, sampled, scalar
from ..errors import ClusterError, WinnowError
from ..sources import ABSENT, MALFORMED, SET_ASIDE
from .batches import Remote, StoredBatch
from .bronze import Staged, leftovers, reserved, staged, write_staged
from .database import Store, folder_name

if TYPE_CHECKING:
    import numpy as np

_EXTRAS = {MALFORMED: "VARCHAR", ABSENT: "VARCHAR[]", SET_ASIDE: "VARCHAR"}


def storage_for(db: Connection, dataset: str, cluster: Cluster, named: str | None) -> str:
    """The folder that is to have a dataset's batches: the one named, else the last one used, else the workspace's."""
    if named is not None:
        root = named if is_uri(named) else f"file://{Path(named).expanduser().absolute().as_posix()}"
        if urlsplit(root).password:
            raise WinnowError("The storage's address is stored, so take the secret out of it and give that to Spark.")
        return f"{root.rstrip('/')}/{folder_name(dataset)}"
    used = scalar(db, f"SELECT arg_max(storage, id) FROM batches WHERE dataset = {literal(dataset)}")
    if is_uri(used):
        return used.rpartition("/")[0]
    if cluster.is_local:
        return f"bronze/{folder_name(dataset)}"
    raise WinnowError(
        f"{cluster.storable} needs a place for the rows. Name a folder that all its machines share with --storage, "
        "such as s3a://bucket/winnow. It is kept for later scans."
    )


def place_of(folder: Path, storage: str) -> Place:
    return storage if is_uri(storage) else folder / storage


@dataclass(frozen=True)
class StagedRows:
    """A batch's rows in the cluster's storage, before the store knows of them."""

    store: Store
    path: Path  # of the excerpt
    cluster: Cluster
    remote: Remote
    columns: Columns
    rows: int

    def relation(self, con: Connection) -> str:
        places = {0: place_of(self.store.folder, self.remote.storage)}
        return f"(SELECT * EXCLUDE ({BATCH}) FROM {read_folders(con, self.cluster, places, self.columns, self.rows)})"

    def excerpt(self, con: Connection, listed: np.ndarray) -> Staged:
        """Stages a sample and the listed rows: all that cards and most decisions need."""
        from ..profiling.sample import PAST_ROWS, sample_size

        # As many as any detector learns from, and chosen as they choose, so that history never needs the cluster.
        share = sample_size(PAST_ROWS, len(self.columns.keys() - {ROW, *_EXTRAS})) / max(1, self.rows)
        on_cards = number_table(con, listed, "BIGINT")
        chosen = f"FROM {self.relation(con)} WHERE {sampled(share)} OR {ROW} IN (FROM {on_cards})"
        file = write_staged(self.store, self.path, con, f"(FROM {collect(con, chosen)} ORDER BY {ROW})")
        return replace(file, remote=self.remote)


@contextmanager
def written(
    store: Store, dataset: str, con: Connection, relation: str, rows: int, cluster: Cluster, storage: str
) -> Iterator[StagedRows]:
    """Call with the dataset's lock held. Rows that no commit came to name are removed again."""

    def abandon(excerpt: Path) -> None:
        with suppress(ClusterError):
            empty_folder(cluster, place_of(store.folder, f"{storage}/{excerpt.stem}"))

    for leftover in leftovers(store, dataset):
        abandon(leftover)
    path = None
    try:
        with reserved(store, dataset) as path:
            path.touch()  # should this scan be killed, it tells the next one what to remove
            remote = Remote(f"{storage}/{path.stem}", cluster.storable)
            found = write_folder(con, cluster, f"FROM {relation}", place_of(store.folder, remote.storage))
            if found != rows:
                raise ClusterError(
                    f"Of {rows:,} rows written to {remote.storage}, {found:,} can be read back. Check that the source "
                    "is not changing, and that all of the cluster's machines share that folder."
                )
            yield StagedRows(store, path, cluster, remote, column_types(con, f"FROM {relation}"), rows)
    except BaseException:
        if path and not path.with_suffix(".parquet").exists():
            abandon(path)
        raise


@contextmanager
def rewritten(store: Store, dataset: str, con: Connection, batch: StoredBatch, relation: str) -> Iterator[Staged]:
    """Other rows for a batch, kept where its own are."""
    if not batch.remote:
        with staged(store, dataset, con, relation, copy_of=None) as file:
            yield file
        return
    import numpy as np

    cluster, storage = remembered(batch.remote.engine), batch.remote.storage.rpartition("/")[0]
    with written(store, dataset, con, relation, batch.rows, cluster, storage) as rows:
        yield rows.excerpt(con, np.empty(0, int))


def stored_relation(con: Connection, folder: Path, batches: Sequence[StoredBatch]) -> str:
    """Remote batches that share a reading."""
    reading, remotes = batches[0].reading, {one.id: one.remote for one in batches if one.remote}
    columns = {ROW: "BIGINT"} | {one.source: one.source_type for one in reading.columns}
    columns |= {extra: _EXTRAS[extra] for extra in reading.extras}
    places = {batch: place_of(folder, remote.storage) for batch, remote in remotes.items()}
    return read_folders(con, remembered(remotes[max(remotes)].engine), places, columns)


def remove_rows(store: Store, batch: StoredBatch) -> None:
    """A batch's file, the index of its keys and its folder on a cluster. Call it once the store names none of them."""
    (store.folder / batch.file).unlink(missing_ok=True)
    for index in (store.folder / "keys").glob(f"{Path(batch.file).stem}-*"):
        index.unlink(missing_ok=True)
    if batch.remote:
        empty_folder(remembered(batch.remote.engine), place_of(store.folder, batch.remote.storage))
