"""Which batches a pull makes, so that the monitors compare like with like.

A batch is `first` when it has one whole period of the schedule, and `late` otherwise: its size then says nothing.
Where a column dates the rows, a first read is cut into the batches that the schedule would have made, and a read
after an outage into those that it missed. Updates of old rows are unlike new rows, and make a batch of their own.
"""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from itertools import islice, pairwise

from ...engine.sql import ROW, Connection, literal, scalar
from ...store.batches import Role
from ..timetable import Timetable

DAILY_HISTORY, INTRADAY_HISTORY = 56, 168  # periods: eight weeks of days, or a week of hours
FEWEST_ROWS = 5  # in an average period: a thinner history would teach only noise
EVEN = 0.15  # of a period: a read that is this near to one period after the last has one period's rows

SHORTEST_DAY = timedelta(hours=23)  # when the clocks go forward
CLOCK = "_winnow_clock"

Slot = tuple[datetime, Role]


@dataclass(frozen=True)
class Rhythm:
    """A scheduled read."""

    timetable: Timetable
    now: datetime
    previous: datetime | None  # the last one that succeeded
    history: str | None  # the column that dates the rows

    @property
    def tick(self) -> datetime:
        return next(self.timetable.until(self.now))

    @property
    def last_period(self) -> tuple[datetime, datetime]:
        end, start = islice(self.timetable.until(self.now), 2)
        return start, end

    @property
    def is_even(self) -> bool:
        start, end = self.last_period
        return self.previous is not None and abs((self.now - self.previous) / (end - start) - 1) <= EVEN


@dataclass(frozen=True)
class Cut:
    slots: list[Slot]  # oldest first
    number: str = "0"  # SQL for a row's place among them


def cut(con: Connection, rows: str, updates: str | None, rhythm: Rhythm, latest: datetime | None) -> Cut:
    """`rows` has CLOCK if there is a `history`. `latest` is the newest batch's time. Deletions go in the last slot."""
    floor = latest or datetime.min.replace(tzinfo=UTC)
    is_one_period = latest is None or (rhythm.is_even and rhythm.tick > floor)
    whole = Cut([(max(rhythm.tick, floor), "first" if is_one_period else "late")])
    if not rhythm.history:
        return whole
    is_update = f"{ROW} IN (FROM {updates})" if updates else "false"
    dated = f"(FROM {rows} WHERE NOT {is_update} AND {CLOCK} <= {literal(rhythm.now)})"
    new = _of_new_rows(con, dated, rhythm, latest) or whole
    slots: list[Slot] = [*new.slots, (new.slots[-1][0], "updates")]
    return Cut(slots, f"CASE WHEN {is_update} THEN {len(new.slots)} ELSE {new.number} END")


def _of_new_rows(con: Connection, dated: str, rhythm: Rhythm, latest: datetime | None) -> Cut | None:
    """None where their times are of no use."""
    timetable, floor, (start, end) = rhythm.timetable, latest or datetime.min.replace(tzinfo=UTC), rhythm.last_period
    facts = f"SELECT epoch(max({CLOCK})), bool_or({CLOCK} <> date_trunc('day', {CLOCK})) FROM {dated}"
    ((seconds, has_hours),) = con.execute(facts).fetchall()
    if seconds is None:
        return Cut([(latest, "late")]) if latest else None
    is_daily = end - start >= SHORTEST_DAY
    if not (has_hours or is_daily):
        return None
    newest = datetime.fromtimestamp(seconds, UTC)
    if rhythm.is_even and newest >= end and (time := timetable.batch_time(start, end)) >= floor:
        # It is always read this long after the period ends, so its rows make up one period all the same.
        return Cut([(time, "first")])

    most = DAILY_HISTORY if is_daily else INTRADAY_HISTORY
    ticks = sorted(islice(timetable.until(min(timetable.after(newest), rhythm.now)), most + 1))
    periods = [one for one in pairwise(ticks) if timetable.batch_time(*one) > floor and one[0] >= floor]
    edges = [opening for opening, _ in periods] + ticks[-1:]
    number = _place_among(edges)
    sizes = f"SELECT count(*) AS rows FROM {dated} WHERE {number} BETWEEN 1 AND {len(periods)} GROUP BY {number}"
    if latest is None and (scalar(con, f"SELECT avg(rows) FROM ({sizes})") or 0) < FEWEST_ROWS:
        return None
    older = latest or timetable.batch_time(*sorted(islice(timetable.until(edges[0]), 2)))
    slots: list[Slot] = [(older, "late")]
    slots += [(timetable.batch_time(*period), "first") for period in periods]
    still_open = max(timetable.batch_time(end, rhythm.now), floor) if newest >= end else slots[-1][0]
    return Cut([*slots, (still_open, "late")], number)


def _place_among(edges: list[datetime]) -> str:
    """How many of the edges are no later than a row. A row with no time comes before them all."""
    passed = (f"WHEN {CLOCK} >= {literal(edge)} THEN {n}" for n, edge in reversed([*enumerate(edges, 1)]))
    return f"CASE {' '.join(passed)} ELSE 0 END"
