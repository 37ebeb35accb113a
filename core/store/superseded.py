"""The rows of which an upsert has a newer version. They may be most of bronze, so they stay where it is."""

import json
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from ..detectors.rules import Unique
from ..engine.execution import collect, materialize, repartition, union
from ..engine.sql import BATCH, ROW, scalar
from .batches import StoredBatch
from .database import digest
from .stored_rows import StoredRows


@dataclass
class Outdated:
    stored: StoredRows
    live: Sequence[StoredBatch]  # oldest first
    set_apart: str  # a table of the held and dropped rows, which replace no other
    cache: Path

    @cached_property
    def key(self) -> Sequence[str]:
        return next((one.reading.key for one in reversed(self.live) if one.reading.load == "upsert"), ())

    @cached_property
    def rows(self) -> str | None:
        """A relation with BATCH and ROW."""
        con = self.stored.con
        versions = [
            f"SELECT {BATCH}, {ROW}, {Unique(columns).key()} AS key FROM {rows.without(self.set_apart).relation}"
            for _, rows in (self.stored.groups(self.live) if self.key else ())
            if (columns := rows.named(self.key))
        ]
        if not versions:
            return None
        age = f"list_position({[one.id for one in self.live]}, {BATCH})"
        (keyed,) = repartition(con, [f"FROM {union(con, versions)} WHERE key IS NOT NULL"], by=["key"])
        newness = f"row_number() OVER (PARTITION BY key ORDER BY {age} DESC, {ROW} DESC)"
        return materialize(con, f"SELECT {BATCH}, {ROW} FROM {keyed} QUALIFY {newness} > 1")

    @cached_property
    def counts(self) -> dict[int, int]:
        """By batch. Pages ask at every click, and each answer takes all the keys, so the last one is saved."""
        if not self.key:
            return {}
        state = self._state()
        with suppress(OSError, ValueError, KeyError):
            return dict(json.loads(self.cache.read_bytes())[state])
        counts = self._counted()
        with suppress(OSError):
            self.cache.parent.mkdir(exist_ok=True)
            self.cache.write_text(json.dumps({state: counts}))
        return dict(counts)

    def _counted(self) -> list[tuple[int, int]]:
        if not self.rows:
            return []
        con = self.stored.con
        pieces = collect(con, f"SELECT {BATCH}, count(*) AS n FROM {self.rows} GROUP BY 1")
        return con.execute(f"SELECT {BATCH}, sum(n) FROM {pieces} GROUP BY 1").fetchall()

    def _state(self) -> str:
        """A digest of all that the counts depend on."""
        con = self.stored.con
        decided = [
            scalar(con, f"SELECT bit_xor(md5_number(line::VARCHAR)) FROM {table} line")
            for table in (self.set_apart, self.stored.edits)
        ]
        readings = {id(one.reading): one.reading for one in self.live}  # equal readings are one object
        digests = {known: digest(reading) for known, reading in readings.items()}
        return digest((decided, [(one.id, one.file, digests[id(one.reading)]) for one in self.live]))
