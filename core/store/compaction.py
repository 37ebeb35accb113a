"""A copy of an upsert's current rows, so that reading gold does not cost by every version ever stored.

The copy covers the oldest live batches. Besides each key's newest row it has every row that was held, dropped or
fixed when it was made, so a later decision on those leaves it true. It is made again when it is missing or outdated.
"""

import json
import shutil
import uuid
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import duckdb

from ..engine.execution import count_rows, materialize
from ..engine.sql import BATCH, ROW, literal, scalar, timezone_of
from ..sources.files import path_sql
from .batches import StoredBatch, batches_digest
from .database import digest
from .stored_rows import StoredRows
from .superseded import RawGroups, outdated_rows, upsert_key

# Either costs about a tenth of a second to read. Below them a copy saves less than it takes to write.
ROWS_TO_COMPACT = 200_000
BATCHES_TO_COMPACT = 100
_UNUSABLE = (OSError, ValueError, KeyError, duckdb.IOException, duckdb.InvalidInputException)


def is_compactable(live: Sequence[StoredBatch]) -> bool:
    """The copy is in the workspace, where a cluster's rows do not belong."""
    return not any(one.remote for one in live)


@dataclass
class Compaction:
    stored: StoredRows
    live: Sequence[StoredBatch]  # oldest first
    set_apart: str  # a table of the held and dropped rows
    folder: Path

    def groups(self) -> RawGroups:
        """The live batches' raw rows, less some that a newer version has replaced."""
        if not is_compactable(self.live):
            return list(self.stored.raw_groups(self.live))
        copies = self._load()
        fresh = self.live[self._manifest["batches"] :] if copies else self.live
        later = {id(group[0].reading): raw for group, raw in self.stored.raw_groups(fresh)}
        groups = []
        for group in self.stored.alike(self.live):
            parts = filter(None, (copies.get(group[0].id), later.get(id(group[0].reading))))
            groups.append((group, f"({' UNION ALL BY NAME '.join(f'FROM {part}' for part in parts)})"))
        kept = sum(count_rows(self.stored.con, table) for table in copies.values())
        due = len(fresh) >= BATCHES_TO_COMPACT or sum(one.rows for one in fresh) >= max(ROWS_TO_COMPACT, kept)
        # An earlier revision must not undo the copy of a later one.
        is_latest = self._manifest.get("newest", 0) <= max(one.id for one in self.live)
        return self._compacted(groups) if due and is_latest and len(self.live) > 1 else groups

    @cached_property
    def _manifest(self) -> dict[str, Any]:
        with suppress(*_UNUSABLE):
            return json.loads((self.folder / "manifest.json").read_bytes())
        return {}

    @property
    def _exceptions(self) -> str:
        return f"(SELECT {BATCH}, {ROW} FROM {self.set_apart} UNION SELECT {BATCH}, {ROW} FROM {self.stored.edits})"

    def _state(self, count: int) -> str:
        return digest((upsert_key(self.live), timezone_of(self.stored.con), batches_digest(self.live[:count])))

    def _load(self) -> dict[int, str]:
        """A table for each group, by its first batch; none if the copy is not true of the batches that it covers."""
        con, manifest = self.stored.con, self._manifest
        with suppress(*_UNUSABLE):
            files = self.folder / manifest["files"]
            if manifest["state"] != self._state(manifest["batches"]):
                return {}
            known = f"read_parquet({path_sql(files / 'exceptions')})"
            others = [one.id for one in self.live[manifest["batches"] :]]
            new = f"FROM {self._exceptions} ANTI JOIN {known} USING ({BATCH}, {ROW})"
            if scalar(con, f"SELECT 1 FROM ({new}) WHERE {BATCH} NOT IN (SELECT unnest({others}::BIGINT[])) LIMIT 1"):
                return {}
            # Read at once, since another process may replace the files.
            return {
                first: materialize(con, f"FROM read_parquet({path_sql(files / str(first))}, hive_partitioning = false)")
                for first in manifest["groups"]
            }
        return {}

    def _compacted(self, groups: RawGroups) -> RawGroups:
        con, files = self.stored.con, self.folder / uuid.uuid4().hex
        if not (outdated := outdated_rows(self.stored, groups, self._exceptions)):
            return groups
        groups = [
            (group, materialize(con, f"FROM {raw} ANTI JOIN {outdated} USING ({BATCH}, {ROW})"))
            for group, raw in groups
        ]
        manifest = {
            "files": files.name,
            "batches": len(self.live),
            "newest": max(one.id for one in self.live),
            "state": self._state(len(self.live)),
            "groups": [group[0].id for group, _ in groups],
        }
        with suppress(*_UNUSABLE):
            shutil.rmtree(self.folder, ignore_errors=True)
            files.mkdir(parents=True)
            for name, rows in [("exceptions", self._exceptions), *((group[0].id, table) for group, table in groups)]:
                con.execute(f"COPY (FROM {rows}) TO {literal(files / str(name))} (FORMAT parquet)")
            (self.folder / "manifest.json").write_text(json.dumps(manifest))
        return groups
