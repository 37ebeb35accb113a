"""What is new in a table since it was last read.

A transaction that commits late leaves rows behind the watermark, so each pull starts an overlap before it. Rows that
bronze already holds are then left out. That also makes a crash harmless: an old mark only means more to leave out.
When the source's count of rows is not what the new rows explain, the whole table is compared.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from ...contract import Contract, ReadSettings, name_key
from ...engine.execution import materialize
from ...engine.sql import ROW, Connection, literal, scalar
from ...errors import SourceError
from ...formatting import counted
from ...sources import Source, open_source
from ...sources.databases.base import Reader, Window
from ...sources.databases.selection import Selection
from ...sources.databases.spooling import spool
from .marks import Mark, MarkColumn
from .reads import LastRead, content_digest
from .unseen import KEY, BronzeRows, key_sql

READ_WHOLE = 10_000  # rows: a keyed table this small is always compared whole, which needs no trust in its watermark
FEWEST_LOST = 10  # rows: below this, losing most of a table is ordinary


@dataclass
class Changes:
    """Rows in a file, and which of them to store."""

    file: Path
    source: Source
    new: str | None = None  # a table of the ROWs to store; None for all
    updates: str | None = None  # of the ROWs whose key is stored already
    deleted: str | None = None  # of KEYs
    order: str | None = None  # SQL that puts a key's versions oldest first
    notes: list[str] = field(default_factory=list)


@dataclass
class Pull:
    """Call `changes`, store them, then save `total`, `digest` and `mark`."""

    con: Connection
    reader: Reader
    selection: Selection
    contract: Contract
    last: LastRead
    folder: Path  # for temporary files
    force: bool = False

    def changes(self) -> Changes | None:
        self._relation = self.selection.relation(self.reader)
        self._key = self.contract.key if self.contract.load == "upsert" else ()
        primary = {name_key(name) for name in self.selection.primary_key(self.reader)}
        self._mirrors = bool(primary) and primary == {name_key(name) for name in self._key}
        self.mark: Mark | None = self.last.mark
        self.total = self.reader.count(self._relation) if self.mark else 0
        window = self._window()
        changes = self._read(window)
        if window is None:
            self.total = self._count(changes.source.relation)
        self.digest = content_digest(self.con, changes.source, self.contract)
        if self.last.found(self.total, self.digest):
            return None
        added = self._compare(changes)
        missed = False
        if window and not (self.last.is_current and self.total - self.last.rows in added):
            changes, missed = self._caught_up(changes, added[-1])
        elif window is None and self._mirrors:
            changes.deleted = self._deleted(changes.source)
        if column := self._mark_column(changes.source):
            self.mark = column.moved(self.last.mark, changes.new, missed)
            if self.mark and self.mark.kind == column.kind and (coming := self._window()):
                # What the next pull will find if nothing changes, so that it can stop at once.
                self.digest = content_digest(self.con, changes.source, self.contract, coming.sql)
        return changes

    def _window(self) -> Window | None:
        """A wrong overlap is refused as soon as there is a mark."""
        window = self.mark.window(self.selection.overlap) if self.mark else None
        return None if self._mirrors and self.total <= READ_WHOLE else window

    def _read(self, window: Window | None, columns: Sequence[str] = ()) -> Changes:
        name = "keys" if columns else "window" if window else "rows"
        file = spool(self.reader.read(self._relation, columns, window), self.folder, name)
        return Changes(file, open_source(self.con, file, ReadSettings()))

    def _compare(self, changes: Changes) -> tuple[int, ...]:
        """Fills in what is new. Returns the numbers of rows by which that can have grown the source."""
        source, column = changes.source, self._mark_column(changes.source)
        key = self._key_sql(source) if self._key else None
        if key and not self._mirrors and column:
            changes.order = f"{column.value} NULLS FIRST"
        if not self.last.batches:
            return (self._count(source.relation),)
        keyed = f"(SELECT {ROW}, {key} AS {KEY} FROM {source.relation})"
        if key and (self._mirrors or not scalar(self.con, f"SELECT count(*) > count(DISTINCT {KEY}) FROM {keyed}")):
            versions = self._stored().latest_versions(self._key, f"SELECT {KEY} FROM {keyed}")
            changes.new = self._stored().unseen(source, versions=versions)
            changes.updates = materialize(self.con, f"SELECT {ROW} FROM {keyed} SEMI JOIN {versions} USING ({KEY})")
            inserts = self._count(source.relation) - self._count(changes.updates)
            return (inserts,) if self._mirrors else (self._count(changes.new), inserts)
        recent = self.last.batches_since(column.lowest() if column else None)
        changes.new = BronzeRows(self.con, self.last.store.folder, recent).unseen(
            source, column.name if column else None
        )
        if column and not key and (pruned := self.last.pruned_until):
            older = f"SELECT {ROW} FROM {source.relation} WHERE {column.value} <= {literal(pruned.value)}"
            changes.new = materialize(self.con, f"FROM {changes.new} EXCEPT {older}")
        added = self._count(changes.new)
        if key:  # an old version that comes late must not win, so the newest is stored again after it
            newest = (
                f"row_number() OVER (PARTITION BY {key} ORDER BY {changes.order or 'NULL'}, {ROW}) = count(*) OVER same"
            )
            changes.new = materialize(
                self.con,
                f"""SELECT {ROW} FROM (SELECT *, {ROW} IN (FROM {changes.new}) AS {KEY}_new FROM {source.relation})
                WINDOW same AS (PARTITION BY {key}) QUALIFY {KEY}_new OR ({newest} AND bool_or({KEY}_new) OVER same)""",
            )
        return (added,)

    def _caught_up(self, changes: Changes, added: int) -> tuple[Changes, bool]:
        """Rows were deleted, or came behind the mark. Also says whether any had been missed."""
        if self._mirrors:
            keys = self._read(None, self.selection.primary_key(self.reader)).source
            changes.deleted = self._deleted(keys)
            if self._known - self._count(changes.deleted) + added == self.total:
                return changes, False
        elif any(one.pruned for one in self.last.batches):  # a whole read would bring pruned rows back
            if self.last.is_current and (missing := self.total - self.last.rows - added) > 0:
                changes.notes.append(
                    f"{self.selection.label} has {counted(missing, 'row')} behind its watermark that cannot be told "
                    "from pruned ones, and were not read. Scan those with --query."
                )
            return changes, False
        whole = self._read(None)
        whole.deleted = changes.deleted
        self._compare(whole)
        missed = self._count(whole.new or whole.source.relation) - self._count(changes.new or changes.source.relation)
        if missed > 0:
            whole.notes.append(f"Found {counted(missed, 'row')} behind the watermark, by comparing counts.")
        return whole, missed > 0

    def _deleted(self, present: Source) -> str | None:
        """A table that is emptied to be loaded again must not empty gold."""
        self._known = 0
        if not self._stored().batches:
            return None
        live = self._stored().latest_versions(self._key)
        there = f"(SELECT {self._key_sql(present)} AS {KEY} FROM {present.relation})"
        gone = materialize(self.con, f"SELECT {KEY} FROM {live} ANTI JOIN {there} USING ({KEY})")
        self._known, lost = self._count(live), self._count(gone)
        if self.total * 2 < self._known and lost >= FEWEST_LOST and not self.force:
            raise SourceError(
                f"{self.selection.label} has {counted(self.total, 'row')}, and had {self._known:,}. Gold is left as "
                "it was. If those rows were meant to go, run it again with --force."
            )
        return gone

    def _stored(self) -> BronzeRows:
        """Several tables may feed one dataset, and none of them speaks for another's keys."""
        return BronzeRows(
            self.con, self.last.store.folder, self.last.own_batches if self._mirrors else self.last.batches
        )

    def _key_sql(self, source: Source) -> str | None:
        """None if a column of the key is missing, which the scan then reports."""
        spelt = {name_key(name): name for name in source.columns}
        names = [spelt.get(name_key(name), "") for name in self._key]
        return key_sql({name: source.columns[name] for name in names}) if all(names) else None

    def _mark_column(self, source: Source) -> MarkColumn | None:
        if not self.selection.watermark:
            return None
        name = self.selection.column(self.selection.watermark, list(source.columns))
        return MarkColumn(self.con, source.relation, name, source.columns[name])

    def _count(self, relation: str | None) -> int:
        return scalar(self.con, f"SELECT count(*) FROM {relation}") if relation else 0
