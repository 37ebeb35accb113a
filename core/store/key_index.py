"""Sorted hashes of each batch's keys, in files that can always be rebuilt.

A file's name covers all that its hashes depend on, so none goes stale. Older batches are also merged into runs, so that
a lookup opens a dozen files, and not one for each batch.
"""

from __future__ import annotations

import uuid
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

import duckdb

from ..contract import name_key
from ..detectors.rules import Unique
from ..engine.sql import Connection, timezone_of
from ..model.rows import key_of
from .batches import StoredBatch
from .database import Store, digest, folder_name
from .state import state_sql
from .stored_rows import StoredRows

if TYPE_CHECKING:
    import numpy as np

RUN_LENGTHS = (512, 64, 8)  # batches
MOST_IN_A_RUN = 16_000_000  # rows; merging takes 26 bytes for each
_UNUSABLE = (OSError, ValueError, EOFError)


class KeyIndex:
    def __init__(self, store: Store, dataset: str) -> None:
        self.store, self.dataset, self._folder = store, dataset, store.folder / "keys"
        self._fixes: list[tuple[int, str, int]] | None = None

    def forget_fixes(self) -> None:
        """Call it when decisions have been made since the index was last used."""
        self._fixes = None

    def remember(self, batch: StoredBatch, rule: Unique, hashes: np.ndarray) -> None:
        _save(self._folder / _file_names(rule, [batch], {}, batch.reading.timezone)[batch.id], hashes)

    def shared(
        self, con: Connection, rule: Unique, hashes: np.ndarray, batches: Sequence[StoredBatch]
    ) -> tuple[set[int], np.ndarray]:
        """The batches that have any of these sorted hashes, and the hashes that they have."""
        import numpy as np

        names = _file_names(rule, batches, self._fix_digests(rule, batches), timezone_of(con))
        folder = self._folder / f"{folder_name(self.dataset)}-{digest((rule.names, rule.variant))}"
        runs = {digest([names[one.id] for one in run]): run for run in _runs(batches)}
        hashes, owners = _distinct(hashes), set[int]()
        is_shared = np.zeros(len(hashes), bool)

        def of_batch(batch: StoredBatch) -> np.ndarray:
            return self._of_batch(con, rule, batch, self._folder / names[batch.id])

        for stem, run in runs.items():
            if len(run) == 1:
                theirs, places = of_batch(run[0]), None
            else:
                try:
                    theirs, places = (np.load(path, mmap_mode="r") for path in _run_files(folder, stem))
                except _UNUSABLE:
                    theirs, places = _merge(folder, stem, [of_batch(batch) for batch in run], keeping=list(runs))
            ours, found = _matches(hashes, theirs)
            is_shared[ours] = True
            if len(found):
                owners |= {run[0].id} if places is None else {run[place].id for place in set(places[found].tolist())}
        return owners, hashes[is_shared]

    def _of_batch(self, con: Connection, rule: Unique, batch: StoredBatch, path: Path) -> np.ndarray:
        import numpy as np

        with suppress(*_UNUSABLE):
            return np.load(path)
        ((_, rows),) = StoredRows(self.store, con, self.dataset, [batch]).groups()
        hashes = rule.on(rows).hashes(rows) if rows.named(rule.names) else np.empty(0, np.uint64)
        assert hashes is not None  # an excerpted batch is never indexed
        _save(path, hashes)
        return hashes

    def _fix_digests(self, rule: Unique, batches: Sequence[StoredBatch]) -> dict[int, int]:
        """For each batch whose key has been fixed, a number that changes when those fixes do."""
        if self._fixes is None:
            with self.store.session() as db:
                self._fixes = db.execute(f"""{state_sql(self.dataset)}
                    SELECT batch, "column", bit_xor(hash(decision, row, "column", value))
                    FROM live_outcomes WHERE effect = 'set' GROUP BY ALL""").fetchall()
        names = set(map(name_key, rule.names_read))
        readings = {id(one.reading): one.reading for one in batches}.values()
        names |= {name_key(one.source) for each in readings for one in each.columns if name_key(one.name) in names}
        digests: dict[int, int] = {}
        for batch, column, fixes in self._fixes:
            if name_key(column) in names:
                digests[batch] = digests.get(batch, 0) ^ fixes
        return digests


def _file_names(rule: Unique, batches: Sequence[StoredBatch], fixes: dict[int, int], timezone: str) -> dict[int, str]:
    digests: dict[tuple[int, int], str] = {}
    names = {}
    for batch in batches:
        if (how := (id(batch.reading), fixes.get(batch.id, 0))) not in digests:
            columns = [
                one for name in rule.names_read for one in batch.reading.columns if name_key(one.name) == name_key(name)
            ]
            zone = (rule.variant or any("TZ" in one.sql_type for one in columns)) and timezone
            digests[how] = digest((duckdb.__version__, columns, [*map(key_of, columns)], how[1], zone, rule.variant))
        names[batch.id] = f"{batch.file.rpartition('/')[2].removesuffix('.parquet')}-{digests[how]}.npy"
    return names


def _runs(batches: Sequence[StoredBatch]) -> Iterator[list[StoredBatch]]:
    """In the order of arrival, so that a new batch leaves the earlier runs as they are."""
    arrived, start = sorted(batches, key=lambda one: one.id), 0
    while start < len(arrived):
        whole = (
            arrived[start : start + length]
            for length in RUN_LENGTHS
            if not start % length and start + length <= len(arrived)
        )
        run = next((run for run in whole if sum(one.rows for one in run) <= MOST_IN_A_RUN), [arrived[start]])
        yield run
        start += len(run)


def _run_files(folder: Path, stem: str) -> tuple[Path, Path]:
    return folder / f"{stem}.hashes.npy", folder / f"{stem}.places.npy"


def _merge(folder: Path, stem: str, parts: Sequence[np.ndarray], keeping: Sequence[str]) -> tuple[np.ndarray, ...]:
    """Stores a run: its hashes, and the place in the run of each one's batch. Runs that it outdates are removed."""
    import numpy as np

    hashes = np.concatenate(parts)
    order = hashes.argsort(kind="stable")
    merged = hashes[order], np.arange(len(parts), dtype=np.uint16).repeat([len(part) for part in parts])[order]
    for path, array in zip(_run_files(folder, stem), merged, strict=True):
        _save(path, array)
    for path in folder.glob("*.*.npy"):
        if path.name.partition(".")[0] not in keeping:
            with suppress(OSError):
                path.unlink()
    return merged


def _matches(distinct: np.ndarray, others: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The positions in each sorted array of what both have, in time that follows the shorter."""
    import numpy as np

    if len(others) < len(distinct):
        places = distinct.searchsorted(others).clip(max=len(distinct) - 1)
        found = np.flatnonzero(distinct[places] == others)
        return places[found], found
    starts = others.searchsorted(distinct)
    ours = np.flatnonzero(others[starts.clip(max=len(others) - 1)] == distinct)
    lengths = others.searchsorted(distinct[ours], "right") - starts[ours]
    return ours, np.arange(lengths.sum()) + np.repeat(starts[ours] - lengths.cumsum() + lengths, lengths)


def _distinct(ordered: np.ndarray) -> np.ndarray:
    import numpy as np

    return np.concatenate([ordered[:1], ordered[1:][ordered[1:] != ordered[:-1]]])


def _save(path: Path, array: np.ndarray) -> None:
    import numpy as np

    path.parent.mkdir(parents=True, exist_ok=True)
    unfinished = path.with_name(f"{uuid.uuid4().hex}.npy")
    np.save(unfinished, array)
    unfinished.replace(path)
