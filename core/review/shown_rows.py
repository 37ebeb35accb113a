"""A few stored rows as text, as they arrived."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from ..engine.execution import collect
from ..engine.sql import ROW, Connection, connect, ident, literal
from ..model.cards import RowId
from ..model.rows import data_rows
from ..sources import Column
from ..store.batches import StoredBatch
from ..store.bronze import bronze_relation
from ..store.card_rows import batch_before, batches_with_rows
from ..store.database import among

Cells = dict[str, str | None]
LONGEST_CELL = 500
MOST_ROWS_SEARCHED = 500_000  # for rows with given cells; a card must open at once


@dataclass
class CellReader:
    db: Connection
    folder: Path
    zone: str

    def __post_init__(self) -> None:
        self.before = cache(lambda batch: batch_before(self.db, batch))
        self._batches: dict[int, StoredBatch] = {}

    def cells(self, rows: Sequence[RowId], ask_cluster: bool = False) -> dict[RowId, Cells]:
        """A pruned batch's rows have none; nor have those that only a cluster holds, unless it is asked."""
        wanted = defaultdict(list)
        for place, row in rows:
            wanted[place].append(row)
        found: dict[RowId, Cells] = {}
        for batch in self._stored(list(wanted)):
            chosen = f"WHERE {among(ROW, wanted[batch.id])}"
            here = self._read(self.db, batch.excerpt, chosen)
            if ask_cluster and batch.excerpted and len(here) < len(wanted[batch.id]):  # a later check found them
                with connect() as con:
                    here = self._read(con, batch, chosen)
            found |= here
        return found

    def first_rows(self, batch: int | None, count: int, having: Mapping[str, str | None]) -> dict[RowId, Cells]:
        """Of those that have these cells."""
        for stored in self._stored([batch] if batch else []):
            texts = {one.name: self._as_text(one) for one in stored.reading.columns}
            if texts.keys() >= having.keys() and (not having or stored.rows <= MOST_ROWS_SEARCHED):
                same = (
                    f"{texts[name]} {'IS NULL' if text is None else f'= {literal(text)}'}"
                    for name, text in having.items()
                )
                return self._read(self.db, stored.excerpt, f"WHERE {' AND '.join(['true', *same])} LIMIT {count}")
        return {}

    def original_of(self, row: RowId, cells: Cells) -> RowId | None:
        """The first row, of its batch or the one before, with the very same cells."""
        first = next(iter(self.first_rows(row[0], 1, cells)), row) if cells else None
        return next(iter(self.first_rows(self.before(row[0]), 1, cells)), None) if first == row else first

    def _stored(self, ids: Sequence[int]) -> list[StoredBatch]:
        if unseen := [one for one in ids if one not in self._batches]:
            self._batches |= {one.id: one for one in batches_with_rows(self.db, unseen)}
        return [self._batches[one] for one in ids if one in self._batches]

    def _read(self, con: Connection, batch: StoredBatch, clause: str) -> dict[RowId, dict[str, Any]]:
        columns = batch.reading.columns
        bronze = data_rows(bronze_relation(con, self.folder, [batch]), batch.reading.extras)
        query = f"SELECT {', '.join([ROW, *map(self._as_text, columns)])} FROM {bronze} {clause}"
        found = con.execute(f"FROM {collect(con, query)}").fetchall()
        return {
            (batch.id, row): {one.name: text for one, text in zip(columns, texts, strict=True)} for row, *texts in found
        }

    def _as_text(self, column: Column) -> str:
        cell = ident(column.source)
        if column.source_type in ("TIMESTAMP WITH TIME ZONE", "TIMESTAMPTZ"):
            cell = f"timezone({literal(self.zone)}, {cell})"
        return f"left({cell}::VARCHAR, {LONGEST_CELL})"
