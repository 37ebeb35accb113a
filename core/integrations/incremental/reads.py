"""What the store remembers of the last read of a table."""

import hashlib
from collections.abc import Sequence
from functools import cached_property

from ...contract import Contract
from ...engine.sql import Connection, ident
from ...sources import Source
from ...sources.databases.selection import Selection
from ...store.batches import StoredBatch, load_batches
from ...store.database import Store, digest
from ...store.positions import TableKey, TableRead, batch_sources, last_table_read, save_table_read, watermarks_of
from .marks import Mark


class LastRead:
    def __init__(self, store: Store, dataset: str, selection: Selection) -> None:
        self.store, self._dataset, self._label = store, dataset, selection.label
        origin = (selection.database.label, selection.table, selection.query, str(selection.watermark))
        self._key = TableKey(dataset, hashlib.sha256(repr(origin).encode()).hexdigest())
        with store.session() as db:
            marks, read = watermarks_of(db, self._key), last_table_read(db, self._key)
            self.sources = batch_sources(db, dataset)
        self._marks = [(Mark(*facts), batch) for *facts, batch in marks]
        self.mark = self._marks[-1][0] if marks else None
        self.rows, self._digest, batch = read or TableRead(0, "", -1)
        self.is_first = not (marks or read)
        self.is_current = batch == max(self.sources, default=0)  # no crash or other scan has come since

    @cached_property
    def batches(self) -> Sequence[StoredBatch]:
        """Those whose rows count as read, oldest first. What a card holds or has withdrawn is not fetched again."""
        with self.store.session() as db:
            stored = load_batches(db, self._dataset) if self.sources else []
        return [one for one in stored if one.rows and not one.void and one.standing != "superseded"]

    @property
    def own_batches(self) -> list[StoredBatch]:
        return [one for one in self.batches if self.sources.get(one.id) == self._label]

    def batches_since(self, lowest: float | None) -> list[StoredBatch]:
        """Batches that were stored before the mark reached this value cannot hold a row from there on."""
        settled = max((batch for mark, batch in self._marks if lowest is not None and mark.highest < lowest), default=0)
        return [one for one in self.batches if one.id > settled]

    @property
    def pruned_until(self) -> Mark | None:
        """Where the mark stood after the newest batch that is pruned. Rows up to there cannot be compared."""
        newest = max((one.id for one in self.batches if one.pruned), default=None)
        return (
            None if newest is None else next((mark for mark, batch in reversed(self._marks) if batch <= newest), None)
        )

    def found(self, rows: int, content: str) -> bool:
        """Whether that read found just the same."""
        return self.is_current and (rows, content) == (self.rows, self._digest)

    def follow(self, db: Connection, rows: int, content: str, mark: Mark | None) -> None:
        """Records the next read, once its rows are stored."""
        save_table_read(db, self._key, rows, content, vars(mark) if mark and mark != self.mark else None)


def content_digest(con: Connection, source: Source, contract: Contract, where: str = "true") -> str:
    """Of some rows in any order, and of the settings that say what to make of them."""
    cells = ", ".join(map(ident, source.columns))
    totals = f"SELECT count(*), sum(hash(hash({cells})::VARCHAR)) FROM {source.relation} WHERE {where}"
    rows = con.execute(totals).fetchall()
    return digest((rows, source.columns, contract.load, contract.key))
