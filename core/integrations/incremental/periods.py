"""Which batches a pull makes, so that the monitors compare like with like.

A batch is `first` when it has one whole period of the schedule, and `late` otherwise: its size then says nothing.
Where a column dates the rows, a first read is cut into the batches that the schedule would have made, and a read
after an outage into those that it missed.
"""

from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import islice, pairwise

from ...engine.sql import ROW, Connection, literal, scalar
from ...store.batches import Role
from ..timetable import DAY, Timetable

DAILY_HISTORY, INTRADAY_HISTORY = 56, 168  # periods: eight weeks of days, or a week of hours
FEWEST_ROWS = 5  # in an average period: a thinner history would teach only noise
EVEN = 0.15  # of a period: a read that is this near to one period after the last has one period's rows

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
    """`rows` has CLOCK if there is a `history`. `latest` is the newest batch's time. Updates go in the last slot."""
    floor = latest or datetime.min.replace(tzinfo=UTC)
    whole = Cut(
        [(max(rhythm.tick, floor), "first" if latest is None or (rhythm.is_even and rhythm.tick > floor) else "late")]
    )
    if not rhythm.history:
        return whole
    timetable = rhythm.timetable
    is_update = f"{ROW} IN (FROM {updates})" if updates else "false"
    dated = f"(FROM (SELECT {CLOCK} AS time FROM {rows} WHERE NOT {is_update}) WHERE time <= {literal(rhythm.now)})"
    ((newest, timed),) = con.execute(
        f"SELECT epoch(max(time)), bool_or(time <> date_trunc('day', time)) FROM {dated}"
    ).fetchall()
    start, end = rhythm.last_period
    if newest is None:
        return Cut([(latest, "late")]) if latest and updates else whole
    if not timed and end - start < DAY * 0.9:  # days cannot be cut into hours
        return whole
    newest = datetime.fromtimestamp(newest, UTC)
    if rhythm.is_even and newest >= end and (time := timetable.batch_time(start, end)) >= floor:
        # It is always read this long after the period ends, so its rows make up one period all the same.
        return Cut([(time, "first"), (time, "late")], f"({is_update})::INTEGER")

    most = DAILY_HISTORY if end - start >= DAY * 0.9 else INTRADAY_HISTORY
    ticks = sorted(islice(timetable.until(min(timetable.after(newest), rhythm.now)), most + 1))
    periods = [
        (one, other) for one, other in pairwise(ticks) if timetable.batch_time(one, other) > floor and one >= floor
    ]
    edges = [one for one, _ in periods] + ticks[-1:]
    number = _place_among("time", edges)
    if latest is None:
        counts = f"SELECT count(*) AS rows FROM {dated} WHERE {number} BETWEEN 1 AND {len(periods)} GROUP BY {number}"
        if (scalar(con, f"SELECT avg(rows) FROM ({counts})") or 0) < FEWEST_ROWS:
            return whole
    slots: list[Slot] = [(timetable.batch_time(*period), "first") for period in periods]
    older = latest or min(timetable.batch_time(*sorted(islice(timetable.until(edges[0]), 2))), edges[0])
    # Rows of the period that is still open. If there are none, updates join the newest batch's time.
    last = timetable.batch_time(end, rhythm.now) if newest >= end else slots[-1][0] if slots else older
    return Cut(
        [(older, "late"), *slots, (max(last, floor), "late")],
        f"CASE WHEN {is_update} THEN {len(edges)} ELSE {_place_among(CLOCK, edges)} END",
    )


def _place_among(time: str, edges: list[datetime]) -> str:
    """How many of the edges are no later. An unknown time comes before them all."""
    earlier = " ".join(f"WHEN {time} >= {literal(edge)} THEN {n}" for n, edge in reversed([*enumerate(edges, 1)]))
    return f"CASE {earlier} ELSE 0 END"
