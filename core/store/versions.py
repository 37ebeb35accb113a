"""Which version of each key is current. In a dataset that is no upsert, every row is."""

import json
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from ..engine.execution import collect
from ..engine.sql import BATCH, scalar
from ..model.rows import data_rows
from .batches import StoredBatch, batches_digest
from .compaction import Compaction, is_compactable
from .database import Store, among, digest, folder_name
from .stored_rows import StoredRows
from .superseded import RawGroups, outdated_rows, upsert_key


@dataclass
class Versions:
    store: Store
    dataset: str
    stored: StoredRows
    live: Sequence[StoredBatch]  # oldest first
    set_apart: str  # a table of the held and dropped rows, which replace no other

    def of(self, batches: Sequence[StoredBatch]) -> tuple[RawGroups, str | None]:
        """Some live batches' raw rows that may be current, and a relation of those among them that are not."""
        if not batches or not upsert_key(self.live):
            return list(self.stored.raw_groups(batches)), None
        (every, outdated), wanted, groups = self._candidates, {one.id for one in batches}, []
        for group, raw in every:
            if some := [one for one in group if one.id in wanted]:
                groups.append((some, f"(FROM {raw} WHERE {among(BATCH, [one.id for one in some])})"))
        return groups, outdated

    @cached_property
    def all_outdated(self) -> str | None:
        """A relation with BATCH and ROW. It costs by every version that is stored."""
        return outdated_rows(self.stored, list(self.stored.raw_groups(self.live)), self.set_apart)

    @cached_property
    def outdated_counts(self) -> dict[int, int]:
        """By batch. Pages ask at every click, and each answer takes all the live keys, so the last one is saved."""
        if not upsert_key(self.live):
            return {}
        cache, state = self._cache("outdated.json"), self._state()
        with suppress(OSError, ValueError, KeyError):
            return dict(json.loads(cache.read_bytes())[state])
        counts = self._counted()
        with suppress(OSError):
            cache.parent.mkdir(exist_ok=True)
            cache.write_text(json.dumps({state: counts}))
        return dict(counts)

    @cached_property
    def _candidates(self) -> tuple[RawGroups, str | None]:
        groups = Compaction(self.stored, self.live, self.set_apart, self._cache("current")).groups()
        return groups, outdated_rows(self.stored, groups, self.set_apart)

    def _counted(self) -> list[tuple[int, int]]:
        con, (groups, outdated) = self.stored.con, self._candidates
        gone: Counter[int] = Counter()
        if outdated:
            pieces = collect(con, f"SELECT {BATCH}, count(*) AS n FROM {outdated} GROUP BY 1")
            gone.update(dict(con.execute(f"SELECT {BATCH}, sum(n) FROM {pieces} GROUP BY 1").fetchall()))
        for group, raw in groups if is_compactable(self.live) else ():
            query = f"SELECT {BATCH}, count(*) FROM {data_rows(raw, group[0].reading.extras)} GROUP BY 1"
            left = dict(con.execute(query).fetchall())
            gone.update({one.id: one.data_rows - left.get(one.id, 0) for one in group})
        return list((+gone).items())

    def _state(self) -> str:
        """A digest of all that the counts depend on."""
        con, tables = self.stored.con, (self.set_apart, self.stored.edits)
        decided = [scalar(con, f"SELECT bit_xor(md5_number(line::VARCHAR)) FROM {table} line") for table in tables]
        return digest((decided, batches_digest(self.live)))

    def _cache(self, name: str) -> Path:
        return self.store.folder / "keys" / f"{folder_name(self.dataset)}-{name}"
