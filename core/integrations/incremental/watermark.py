"""Only the rows that are new since the last scan.

A transaction that commits late leaves rows behind the watermark, so each pull starts an overlap before it. Rows that
bronze already holds are then left out. That also makes a crash harmless: an old mark only means more to leave out.
"""

import hashlib
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from decimal import Decimal, InvalidOperation

import pyarrow as pa

from ...contract import ReadSettings, parse_duration
from ...engine.sql import Connection, connect, ident, literal, scalar
from ...errors import SourceError, WinnowError
from ...sources import open_source
from ...sources.databases.selection import Selection
from ...sources.sqltypes import ZONED, kind_of, short_name
from ...store.batches import load_batches
from ...store.database import Store, insert, records
from .unseen import unseen_rows

TIME_OVERLAP, NUMBER_OVERLAP = "1h", "10000"


@dataclass(frozen=True)
class Mark:
    name: str  # the column, as the database spells it
    kind: str  # number, date, timestamp, zoned or text
    value: str
    highest: float  # of all that was ever read, times in the future too

    def condition(self, overlap: str | None) -> str:
        column, floor = ident(self.name), self.floor(overlap)
        unordered = f" OR CAST({column} AS TEXT) NOT LIKE '____-__-__%'" if self.kind == "text" else ""
        return f"{column} >= {floor} OR {column} IS NULL{unordered}"

    def floor(self, overlap: str | None) -> str:
        try:
            if self.kind == "number":
                return f"{Decimal(self.value) - abs(Decimal(overlap or NUMBER_OVERLAP)):f}"
            start = datetime.fromisoformat(self.value) - parse_duration(overlap or TIME_OVERLAP)
            # Text sorts by its local day, which may be the one before.
            day = (start - timedelta(days=self.kind == "text")).date()
        except (ValueError, InvalidOperation, OverflowError):
            example = "a number, such as 10000" if self.kind == "number" else "a length of time, such as 15m or 2d"
            raise WinnowError(f"'{overlap}' is no overlap for {self.name}. Give {example}.") from None
        return literal({"zoned": start.replace(tzinfo=UTC), "timestamp": start}.get(self.kind, day))


class Pull:
    """Read `rows`, store them, then call `finish`."""

    def __init__(self, store: Store, dataset: str, selection: Selection) -> None:
        column, overlap = str(selection.watermark), selection.overlap
        self._store, self._dataset = store, dataset
        origin = (selection.database.label, selection.table, selection.query, column)
        self._key = {"dataset": dataset, "origin": hashlib.sha256(repr(origin).encode()).hexdigest()}
        self._ours = "FROM watermarks WHERE dataset = $dataset AND origin = $origin"
        with store.session() as db:
            found = records(
                db, f"SELECT name, kind, value, highest {self._ours} ORDER BY rowid DESC LIMIT 1", self._key
            )
        self.previous = self._mark = Mark(**found[0]) if found else None
        self.rows = selection.read(self.previous.condition(overlap)) if self.previous else selection.read()
        name = selection.column(column, self.rows.column_names)
        if len(self.rows):
            with connect() as con:
                self._take_new(con, name)
        if self._mark:
            self._mark.floor(overlap)  # a wrong overlap is refused now, not on the next run

    def finish(self) -> None:
        if self._mark and self._mark != self.previous:
            with self._store.transaction() as db:
                newest = scalar(db, "SELECT coalesce(max(id), 0) FROM batches")
                insert(db, "watermarks", [self._key | vars(self._mark) | {"batch": newest}])

    def _take_new(self, con: Connection, name: str) -> None:
        source = open_source(con, self.rows, ReadSettings())
        column, sql_type = list(source.columns.items())[self.rows.column_names.index(name)]
        kind = _kind(sql_type)
        value = ident(column) if kind == "number" else f"try_cast({ident(column)}::VARCHAR AS TIMESTAMP)"
        if kind == "zoned":
            value = f"{ident(column)}::TIMESTAMP"
        place = f"({value})::DOUBLE" if kind == "number" else f"epoch({value})"
        # One mistyped year must not move the mark past every row to come.
        usable = "true" if kind == "number" else f"{value} <= {literal(datetime.now(UTC).replace(tzinfo=None))}"
        ((latest, lowest, highest, filled, placed),) = con.execute(f"""
            SELECT (max({value}) FILTER (isfinite({place}) AND {usable}))::VARCHAR, min({place}),
                max({place}) FILTER (isfinite({place})), count({ident(column)}), count(*) FILTER (isfinite({place}))
            FROM {source.relation}""").fetchall()
        if filled and not placed and not self.previous:
            raise SourceError(
                f"{name} holds neither numbers nor ISO 8601 times, so it is no watermark. Choose another."
            )
        if self.previous and highest is not None:
            highest = max(highest, self.previous.highest)
            latest = _later(kind, latest, self.previous.value)
        if latest is not None:
            self._mark = Mark(name, kind, latest, highest)
        with self._store.session() as db:
            # Batches that were stored before the mark reached these rows cannot hold any of them.
            below = f"highest < {lowest!r}" if placed == len(self.rows) else "false"
            settled = scalar(db, f"SELECT coalesce(max(batch), 0) {self._ours} AND {below}", self._key)
            recent = [one for one in load_batches(db, self._dataset) if one.id > settled and one.rows]
        if recent:
            self.rows = self.rows.take(
                pa.array(unseen_rows(con, source, self._store.folder, recent, column), pa.int64())
            )


def _kind(sql_type: str) -> str:
    kind = kind_of(sql_type)
    if kind in ("integer", "decimal", "float"):
        return "number"
    return "zoned" if short_name(sql_type).startswith(ZONED) else kind if kind in ("date", "timestamp") else "text"


def _later(kind: str, value: str | None, earlier: str) -> str:
    return max(value or earlier, earlier, key=Decimal) if kind == "number" else max(value or earlier, earlier)
