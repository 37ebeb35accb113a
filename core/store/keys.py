"""Finds the stored rows that hold given keys, through an index of sorted hashes that can always be rebuilt."""

from __future__ import annotations

import hashlib
import uuid
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import duckdb

from ..contract import Load, name_key
from ..rules import Unique, candidate_table
from ..sql import Connection
from .batches import StoredBatch
from .database import Store
from .state import state_sql
from .stored_rows import StoredRows

if TYPE_CHECKING:
    from datetime import datetime

    import numpy as np


def rivals(batches: Sequence[StoredBatch], load: Load, time: datetime) -> list[StoredBatch]:
    """The other batches in which a batch's keys must not occur."""
    if load == "upsert":
        return []
    live = [one for one in batches if one.standing == "live"]
    if load == "append":
        return live
    return [one for one in live if one.time == time or (one.time > time and one.reading.load != "snapshot")]


class KeyIndex:
    """One file for each batch and key. Its name covers all that the hashes depend on, so none goes stale."""

    def __init__(self, store: Store, dataset: str) -> None:
        self._store, self._dataset = store, dataset
        self._loaded: dict[tuple[int, tuple[str, ...]], np.ndarray] = {}
        self._fixes: list[tuple[int, str, int]] | None = None

    def forget_fixes(self) -> None:
        """Call it when decisions have been made since the index was last used."""
        self._loaded, self._fixes = {}, None

    def holders(
        self, con: Connection, rule: Unique, hashes: np.ndarray, batches: Sequence[StoredBatch], without: str
    ) -> tuple[str | None, np.ndarray]:
        """A `Unique.keyed` query for the batches' rows that may share these hashes, and the hashes shared.

        Rows whose marks meet `without` hold no key.
        """
        import numpy as np

        fixes = self._fix_digests(rule) if batches and len(hashes) else {}
        shared = {}
        for batch in batches if len(hashes) else ():
            common = _intersection(hashes, self._hashes(con, batch, rule, fixes.get(batch.id, 0)))
            if len(common):
                shared[batch.id] = common
        if not shared:
            return None, hashes[:0]
        everything = np.unique(np.concatenate(list(shared.values())))
        stored = StoredRows(self._store, con, self._dataset, [one for one in batches if one.id in shared])
        candidates = candidate_table(con, everything)
        queries = [
            Unique(rows.named(rule.names)).keyed(rows.without(stored.marked(without)), candidates)
            for _, rows in stored.groups()
        ]
        return " UNION ALL ".join(queries), everything

    def remember(self, batch: StoredBatch, rule: Unique, hashes: np.ndarray) -> None:
        self._save(self._path(batch, rule, 0), hashes)

    def _hashes(self, con: Connection, batch: StoredBatch, rule: Unique, fixes: int) -> np.ndarray:
        import numpy as np

        if (batch.id, rule.names) in self._loaded:
            return self._loaded[batch.id, rule.names]
        path = self._path(batch, rule, fixes)
        try:
            hashes = np.load(path)
        except (OSError, ValueError, EOFError):
            ((_, rows),) = StoredRows(self._store, con, self._dataset, [batch]).groups()
            columns = rows.named(rule.names)
            hashes = Unique(columns).hashes(rows) if columns else np.empty(0, np.uint64)
            self._save(path, hashes)
        if len(hashes) < 100_000:
            self._loaded[batch.id, rule.names] = hashes
        return hashes

    def _path(self, batch: StoredBatch, rule: Unique, fixes: int) -> Path:
        columns = [one for name in rule.names for one in batch.reading.columns if name_key(one.name) == name_key(name)]
        digest = hashlib.sha256(repr((duckdb.__version__, columns, fixes)).encode()).hexdigest()[:16]
        return self._store.folder / "keys" / f"{Path(batch.file).stem}-{digest}.npy"

    def _save(self, path: Path, hashes: np.ndarray) -> None:
        import numpy as np

        path.parent.mkdir(exist_ok=True)
        unfinished = path.with_name(f"{uuid.uuid4().hex}.npy")
        np.save(unfinished, hashes)
        unfinished.replace(path)

    def _fix_digests(self, rule: Unique) -> dict[int, int]:
        """For each batch whose key has been fixed, a number that changes when those fixes do."""
        if self._fixes is None:
            with self._store.session() as db:
                self._fixes = db.execute(f"""{state_sql(self._dataset)}
                    SELECT batch, "column", bit_xor(hash(decision, row, "column", value))
                    FROM live_outcomes WHERE effect = 'set' GROUP BY ALL""").fetchall()
        names = set(map(name_key, rule.names))
        digests: dict[int, int] = {}
        for batch, column, digest in self._fixes:
            if name_key(column) in names:
                digests[batch] = digests.get(batch, 0) ^ digest
        return digests


def _intersection(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Of two sorted arrays, in time that follows the smaller."""
    small, large = sorted((first, second), key=len)
    if not len(small):
        return small
    return small[large[large.searchsorted(small).clip(max=len(large) - 1)] == small]
