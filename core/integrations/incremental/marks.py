"""How far a table has been read. A mark that is too low only costs a longer read, so every doubt lowers it."""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from decimal import Decimal, InvalidOperation
from itertools import pairwise

from ...contract import parse_duration
from ...engine.sql import ROW, Connection, ident, literal, scalar
from ...errors import SourceError, WinnowError
from ...sources import NUMBERS, TIMES
from ...sources.databases.base import Window
from ...sources.sqltypes import ZONED, kind_of, short_name

TIME_OVERLAP, NUMBER_OVERLAP = "1h", 10_000
EPOCH_SECONDS = (10**9, 4 * 10**9)  # 2001 to 2096: a number in this range, in some unit, is taken for a time
MOST_STRAYS = 20  # more than these beyond a gap are the table's new range
STRAY_GAP = 10  # times the range of all the values below it


@dataclass(frozen=True)
class Mark:
    name: str  # the column, as the database spells it
    kind: str  # number, date, timestamp, zoned or text
    value: str
    highest: float  # of all that was ever read, strays and times in the future too

    def window(self, overlap: str | None) -> Window:
        try:
            if self.kind == "number":
                return Window(self.name, Decimal(self.value) - self._span(overlap))
            start = datetime.fromisoformat(self.value) - parse_duration(overlap or TIME_OVERLAP)
            # Text sorts by its local day, which may be the one before.
            day = (start - timedelta(days=self.kind == "text")).date()
        except (ValueError, InvalidOperation, OverflowError):
            example = "a number, such as 10000" if self.kind == "number" else "a length of time, such as 15m or 2d"
            raise WinnowError(f"'{overlap}' is no overlap for {self.name}. Give {example}.") from None
        floor = {"zoned": start.replace(tzinfo=UTC), "timestamp": start}.get(self.kind, day)
        return Window(self.name, floor, is_text=self.kind == "text")

    def _span(self, overlap: str | None) -> Decimal:
        unit = _units_a_second(Decimal(self.value))
        if unit and (overlap is None or overlap[-1:].isalpha()):
            span = Decimal(parse_duration(overlap or TIME_OVERLAP).total_seconds()) * unit
            return span if overlap else max(span, Decimal(NUMBER_OVERLAP))  # it may be an id after all
        return abs(Decimal(overlap or NUMBER_OVERLAP))


def _units_a_second(value: Decimal) -> int | None:
    low, high = EPOCH_SECONDS
    return next((unit for unit in (1, 10**3, 10**6, 10**9) if low * unit <= value < high * unit), None)


@dataclass(frozen=True)
class MarkColumn:
    """The watermark's column in some rows that were read."""

    con: Connection
    relation: str
    name: str
    sql_type: str

    @property
    def kind(self) -> str:
        kind = kind_of(self.sql_type)
        if kind in NUMBERS:
            return "number"
        if short_name(self.sql_type).startswith(ZONED):
            return "zoned"
        return kind if kind in TIMES else "text"

    @property
    def value(self) -> str:
        """SQL that orders the rows. A time is in UTC."""
        if self.kind == "number":
            return ident(self.name)
        if self.kind == "text":
            return f"try_cast({ident(self.name)}::VARCHAR AS TIMESTAMPTZ)::TIMESTAMP"
        return f"try_cast({ident(self.name)} AS TIMESTAMP)"

    @property
    def _place(self) -> str:
        return f"({self.value})::DOUBLE" if self.kind == "number" else f"epoch({self.value})"

    def lowest(self) -> float | None:
        """None unless every row has a place."""
        every = f"bool_and(coalesce(isfinite({self._place}), false))"
        return scalar(self.con, f"SELECT CASE WHEN {every} THEN min({self._place}) END FROM {self.relation}")

    def moved(self, previous: Mark | None, new: str | None, missed: bool) -> Mark | None:
        """`new` is a table of the unseen rows, or None for all. `missed` says that some lay behind the mark."""
        placed = f"(FROM {self.relation} WHERE isfinite({self._place}))"
        highest = scalar(self.con, f"SELECT max({self._place}) FROM {placed}")
        if highest is None:
            if not previous and scalar(self.con, f"SELECT count({ident(self.name)}) FROM {self.relation}"):
                raise SourceError(
                    f"{self.name} holds neither numbers nor ISO 8601 times, so it is no watermark. Choose another."
                )
            return previous
        if self.kind == "number":
            latest = self._top(placed, new if previous else None)
        else:  # one mistyped year must not move the mark past every row to come
            now = literal(datetime.now(UTC).replace(tzinfo=None))
            latest = scalar(self.con, f"SELECT max({self.value})::VARCHAR FROM {placed} WHERE {self.value} <= {now}")
        if not previous:
            return Mark(self.name, self.kind, latest, highest) if latest else None
        if (self.kind == "number") != (previous.kind == "number"):
            return previous  # a cell of another type has made this read's column text
        if latest is None or not (missed and self.kind == "number"):
            latest = max(latest or previous.value, previous.value, key=Decimal if self.kind == "number" else str)
        return Mark(self.name, self.kind, latest, max(highest, previous.highest))

    def _top(self, placed: str, new: str | None) -> str | None:
        """The greatest number that is new, but for a few that lie far above the rest."""
        below = (
            f"{self.value} <= (SELECT max({self.value}) FROM {placed} SEMI JOIN {new} USING ({ROW}))" if new else "true"
        )
        ((top, lowest),) = self.con.execute(f"""SELECT max({self.value}, {MOST_STRAYS + 1})::VARCHAR[],
            min({self.value})::VARCHAR FROM {placed} WHERE {below}""").fetchall()
        if not top:
            return None
        values: list[Decimal] = sorted(map(Decimal, top))
        for lower, higher in pairwise(values):
            if higher - lower > max(Decimal(NUMBER_OVERLAP), STRAY_GAP * (lower - Decimal(lowest))):
                return f"{lower:f}"
        return f"{values[-1]:f}"
