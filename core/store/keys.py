"""Finds the stored rows that hold given keys, through the index or, on a cluster, a shuffle."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from ..contract import Load, name_key
from ..detectors.rules import Unique, candidate_table, repeated, shuffled_clashes
from ..engine.sql import BATCH, ROW, Connection, literal
from ..model.rows import Rows
from .batches import StoredBatch
from .key_index import KeyIndex
from .stored_rows import StoredRows, pull

if TYPE_CHECKING:
    from datetime import datetime

    import numpy as np


def comparison_batches(batches: Sequence[StoredBatch], load: Load, time: datetime) -> list[StoredBatch]:
    """The other batches in which a batch's keys must not occur."""
    if load == "upsert":
        return []
    live = [one for one in batches if one.standing == "live"]
    if load == "append":
        return live
    return [one for one in live if one.time == time or (one.time > time and one.reading.load != "snapshot")]


def enforced_keys(rules: Sequence[Unique], load: Load | None, key: Sequence[str]) -> list[Unique]:
    """The rules that a repeat breaks. An upsert's key may come again, even in one batch: its last row wins."""
    versioned = set(map(name_key, key)) if load == "upsert" else set()
    return [rule for rule in rules if set(map(name_key, rule.names)) != versioned]


def known_repeats(db: Connection, con: Connection, dataset: str) -> str:
    """A table of the rows that a card has shown to repeat a key. Under `hold: none` they are in gold."""
    repeats = f"SELECT id FROM findings WHERE dataset = {literal(dataset)} AND rule = 'unique' AND holds = 'nothing'"
    return pull(db, con, f"SELECT batch AS {BATCH}, row AS {ROW} FROM anomalies WHERE finding IN ({repeats})")


@dataclass
class CandidateKeys:
    """Rows whose keys are to be checked."""

    rule: Unique
    parts: Sequence[Rows]

    @cached_property
    def hashes(self) -> np.ndarray | None:
        """Sorted. None where the rows are too many to index."""
        import numpy as np

        each = [found for rows in self.parts if (found := self.rule.on(rows).hashes(rows)) is not None]
        if len(each) < len(self.parts):
            return None
        return each[0] if len(each) == 1 else np.sort(np.concatenate(each))


class DuplicateKeys(NamedTuple):
    """`Unique.keyed` queries for the rows whose hashes match; None where there are none."""

    candidates: str | None
    shared: int  # how many of the hashes stored batches have
    holders: str | None = None


def find_duplicate_keys(
    index: KeyIndex, candidates: CandidateKeys, batches: Sequence[StoredBatch], without: str
) -> DuplicateKeys:
    """Which of the candidates' keys may repeat, among them or in the batches.

    Stored rows whose marks meet `without` hold no key.
    """
    import numpy as np

    con, names = candidates.parts[0].con, candidates.rule.names

    def stored(chosen: Sequence[StoredBatch]) -> list[Rows]:
        if not chosen:
            return []
        found = StoredRows(index.store, con, index.dataset, chosen)
        return [rows.without(found.marked(without)) for _, rows in found.groups() if rows.named(names)]

    hashes = candidates.hashes
    if hashes is None or (len(hashes) and any(batch.excerpted for batch in batches)):
        others = stored(batches)
        twice, shared = shuffled_clashes(candidates.rule, candidates.parts, others)
    else:
        owners, shared = (
            index.shared(con, candidates.rule, hashes, batches) if len(hashes) and batches else (set(), hashes[:0])
        )
        others, twice = stored([one for one in batches if one.id in owners]), repeated(hashes)
    if not len(twice) and not len(shared):
        return DuplicateKeys(None, 0)
    wanted = candidate_table(con, np.concatenate([twice, shared]))
    ours, theirs = (
        " UNION ALL ".join(candidates.rule.on(rows).keyed(rows, wanted) for rows in parts)
        for parts in (candidates.parts, others if len(shared) else ())
    )
    return DuplicateKeys(ours, len(shared), theirs or None)
