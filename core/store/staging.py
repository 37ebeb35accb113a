"""Writes a batch's rows to bronze, here or on a cluster. They count once a commit names them."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from ..engine.spark.session import Cluster
from ..engine.sql import Connection
from .bronze import Staged, staged
from .cluster_bronze import storage_for, written
from .database import Store

if TYPE_CHECKING:
    import numpy as np


class NewBronze(NamedTuple):
    relation: Callable[[Connection], str]  # the rows, for a connection
    file: Callable[[Connection, Callable[[], np.ndarray]], Staged]  # for the workspace, given the rows on cards


@dataclass
class BronzeWriter:
    store: Store
    dataset: str
    cluster: Cluster | None
    storage: str | None  # as the user named it

    def __post_init__(self) -> None:
        if self.cluster:
            with self.store.session() as db:
                self.storage = storage_for(db, self.dataset, self.cluster, self.storage)

    @contextmanager
    def write(self, con: Connection, relation: str, rows: int, copy_of: Path | None) -> Iterator[NewBronze]:
        """Call with the dataset's lock held. Unless the file is published inside the block, nothing is left of it."""
        if self.cluster and self.storage:
            with written(self.store, self.dataset, con, relation, rows, self.cluster, self.storage) as remote:
                yield NewBronze(remote.relation, lambda reader, on_cards: remote.excerpt(reader, on_cards()))
        else:
            with staged(self.store, self.dataset, con, relation, copy_of) as file:
                yield NewBronze(lambda reader: file.relation, lambda reader, on_cards: file)
