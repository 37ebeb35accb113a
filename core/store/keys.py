"""Finds the stored rows that hold given keys, through an index of sorted hashes that can always be rebuilt."""

from __future__ import annotations

import hashlib
import uuid
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import duckdb

from ..contract import Load, name_key
from ..rows import Rows, key_of
from ..rules import Unique, candidate_table, repeated, shuffled_clashes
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


@dataclass
class Contenders:
    """Rows whose keys are to be checked."""

    rule: Unique
    parts: Sequence[Rows]

    @cached_property
    def hashes(self) -> np.ndarray | None:
        """Sorted. None on a cluster, which keeps no index."""
        import numpy as np

        if any(rows.is_remote for rows in self.parts):
            return None
        each = [Unique(rows.named(self.rule.names)).hashes(rows) for rows in self.parts]
        return each[0] if len(each) == 1 else np.sort(np.concatenate(each))


class Contest(NamedTuple):
    """`Unique.keyed` queries for the rows whose hashes match; None where there are none."""

    contenders: str | None
    shared: int  # how many of the hashes stored batches have
    holders: str | None = None


class KeyIndex:
    """One file for each batch and key. Its name covers all that the hashes depend on, so none goes stale."""

    def __init__(self, store: Store, dataset: str) -> None:
        self._store, self._dataset = store, dataset
        self._loaded: dict[tuple[int, tuple[str, ...]], np.ndarray] = {}
        self._fixes: list[tuple[int, str, int]] | None = None

    def forget_fixes(self) -> None:
        """Call it when decisions have been made since the index was last used."""
        self._loaded, self._fixes = {}, None

    def contest(self, contenders: Contenders, batches: Sequence[StoredBatch], without: str) -> Contest:
        """Which of the contenders' keys may repeat, among them or in the batches.

        Stored rows whose marks meet `without` hold no key.
        """
        import numpy as np

        con, names = contenders.parts[0].con, contenders.rule.names

        def stored(chosen: Sequence[StoredBatch]) -> list[Rows]:
            found = StoredRows(self._store, con, self._dataset, chosen)
            return [rows.without(found.marked(without)) for _, rows in found.groups() if rows.named(names)]

        hashes = contenders.hashes
        if hashes is None or (len(hashes) and any(batch.remote for batch in batches)):
            others = stored(batches) if batches else []
            twice, shared = shuffled_clashes(names, contenders.parts, others)
        else:
            sharing = self._shared(con, contenders.rule, hashes, batches) if len(hashes) and batches else {}
            others = stored([one for one in batches if one.id in sharing]) if sharing else []
            twice, shared = repeated(hashes), _distinct([hashes[:0], *sharing.values()])
        if not len(twice) and not len(shared):
            return Contest(None, 0)
        candidates = candidate_table(con, np.concatenate([twice, shared]))
        ours, theirs = (
            " UNION ALL ".join(Unique(rows.named(names)).keyed(rows, candidates) for rows in parts)
            for parts in (contenders.parts, others if len(shared) else ())
        )
        return Contest(ours, len(shared), theirs or None)

    def remember(self, batch: StoredBatch, contenders: Contenders) -> None:
        if contenders.hashes is not None:
            self._save(self._path(batch, contenders.rule, 0), contenders.hashes)

    def _shared(
        self, con: Connection, rule: Unique, hashes: np.ndarray, batches: Sequence[StoredBatch]
    ) -> dict[int, np.ndarray]:
        fixes = self._fix_digests(rule)
        common = {one.id: _intersection(hashes, self._hashes(con, one, rule, fixes.get(one.id, 0))) for one in batches}
        return {batch: found for batch, found in common.items() if len(found)}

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
        digest = hashlib.sha256(
            repr((duckdb.__version__, columns, [*map(key_of, columns)], fixes)).encode()
        ).hexdigest()[:16]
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


def _distinct(parts: Sequence[np.ndarray]) -> np.ndarray:
    import numpy as np

    ordered = np.sort(np.concatenate(parts))
    return np.concatenate([ordered[:1], ordered[1:][ordered[1:] != ordered[:-1]]])


def _intersection(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Of two sorted arrays, in time that follows the smaller."""
    small, large = sorted((first, second), key=len)
    if not len(small):
        return small
    return small[large[large.searchsorted(small).clip(max=len(large) - 1)] == small]
