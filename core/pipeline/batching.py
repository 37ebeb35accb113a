"""Which dataset a source belongs to, and which batches it makes."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime
from pathlib import Path
from typing import Any, NamedTuple
from zoneinfo import ZoneInfo

from ..contract import Contract, as_contract, name_key
from ..engine.execution import collect, count_rows, materialize, slices, totals
from ..engine.sql import ROW, Connection, scalar
from ..errors import SourceError, WinnowError
from ..formatting import listed
from ..model.rows import data_rows, read_rows, unstored, value_of
from ..sources import SET_ASIDE, TIMES, Column, Source, read_columns
from ..store.batches import Role
from .dated_names import STAMP, stamp_in

LONGEST_NAME = 200
MOST_DAYS = 20_000
_DAY = "_winnow_day"
_NO_DAY = date.max.toordinal()


@dataclass(frozen=True)
class Arrival:
    """Rows that are to become one batch."""

    time: datetime
    relation: str
    rows: int  # of data
    role: Role = "first"
    set_aside: int = 0  # the relation's other rows, such as totals
    entire: bool = False  # it is the whole source
    extends: bool = False  # it is the rows that a stored day lacked
    resent: bool = False  # it is the previous batch over again, when a new one was due
    dated: bool = True  # its time was stated, and is not just when it was scanned
    known_new: bool = False  # by the way that it was cut from its source, it repeats no other batch
    unwatched: tuple[str, ...] = ()  # see Batch


class Part(NamedTuple):
    """A run of a source's rows that is to be one batch, just as it is."""

    time: datetime
    rows: int
    role: Role = "first"
    unwatched: tuple[str, ...] = ()  # see Batch


def dataset_name(source: Any, named: str | None, contract: Contract | None) -> str:
    name = named if named is not None else contract and contract.dataset
    if name is None:
        if not isinstance(source, str | Path):
            raise WinnowError("A table in memory has no file name to take the dataset's from. Pass dataset='NAME'.")
        path = Path(source)
        stem = Path(re.sub(r"\.gz$", "", path.name, flags=re.IGNORECASE)).stem
        name = re.sub(r"([ _.-])[ _.-]+", r"\1", STAMP.sub("", stem).replace("*", "")).strip(" _.-")
        if not name:
            raise WinnowError(f"The file name {path.name} does not name a dataset. Give one with --dataset.")
    return checked_name(str(name))


def checked_name(name: str) -> str:
    name = unicodedata.normalize("NFC", name.strip())
    if not name or len(name) > LONGEST_NAME or not name.isprintable():
        raise WinnowError(f"A dataset's name must be one line of 1 to {LONGEST_NAME} characters. Choose another.")
    return name


def batch_time(source: Any, at: datetime | date | str | None, zone: ZoneInfo) -> datetime | None:
    """The given time, else one in the file's name, else None."""
    if at is not None:
        return parse_time(at, zone)
    stamp = stamp_in(Path(source).name) if isinstance(source, str | Path) else None
    return parse_time(stamp, zone) if stamp else None


def parse_time(at: datetime | date | str, zone: ZoneInfo) -> datetime:
    try:
        moment = datetime.fromisoformat(at.strip() if isinstance(at, str) else at.isoformat())
        return (moment if moment.tzinfo else moment.replace(tzinfo=zone)).astimezone(zone)
    except (ValueError, OverflowError):
        raise WinnowError(f"'{at}' is not an ISO 8601 time. Write one like 2025-03-04 or 2025-03-04T09:30.") from None


def whole_source(con: Connection, source: Source, time: datetime) -> Arrival:
    aside = _set_aside(con, source, source.relation)
    return Arrival(time, source.relation, count_rows(con, source.relation) - aside, set_aside=aside, entire=True)


def split_in_parts(con: Connection, source: Source, parts: Sequence[Part], zone: ZoneInfo) -> list[Arrival]:
    entire, before, arrivals = len(parts) == 1, 0, []
    table = source.relation if entire or source.parquet else materialize(con, f"FROM {source.relation}")
    for time, rows, role, unwatched in parts:
        relation = table if entire else f"(FROM {table} WHERE {ROW} BETWEEN {before + 1} AND {before + rows})"
        before, aside = before + rows, _set_aside(con, source, relation)
        role = "deletions" if aside and aside == rows else role
        arrival = Arrival(time.astimezone(zone), relation, rows - aside, role, aside, entire, known_new=True)
        arrivals.append(replace(arrival, unwatched=unwatched))
    return arrivals


def _set_aside(con: Connection, source: Source, relation: str) -> int:
    return totals(con, [f"count({SET_ASIDE})"], relation)[0] if SET_ASIDE in source.extras else 0


def split_by_day(
    con: Connection, source: Source, contract: Contract, name: str, remembered: Sequence[Column]
) -> tuple[list[Arrival], Column]:
    """One arrival for each day of a column, oldest first, then one for the rows with no usable day.

    Rows that are set aside go with the last day.
    """
    clock = _clock(con, source.data_only(), contract, name, remembered)
    rows = read_rows(con, unstored(data_rows(source.relation, source.extras)), [clock])
    day = f"{value_of(clock)}::DATE"
    ordinal = f"CASE WHEN year({day}) BETWEEN 1000 AND 9000 THEN {day} - DATE '0001-01-01' + 1 ELSE {_NO_DAY} END"
    of_rows, last = f"(SELECT {ROW}, {ordinal} AS day FROM {rows.relation})", _NO_DAY
    if aside := _set_aside(con, source, source.relation):
        latest = collect(con, f"SELECT max(nullif(day, {_NO_DAY})) AS day FROM {of_rows}")
        last = scalar(con, f"SELECT coalesce(max(day), {_NO_DAY}) FROM {latest}")
    dated = f"SELECT raw.*, coalesce(own.day, {last}) AS {_DAY} FROM {source.relation} raw LEFT JOIN {of_rows} own"
    table = materialize(con, f"{dated} USING ({ROW}) ORDER BY {_DAY}, {ROW}")
    counts = collect(con, f"SELECT {_DAY}, count(*) AS n FROM {table} GROUP BY 1")
    days = dict(con.execute(f"SELECT {_DAY}, sum(n) FROM {counts} GROUP BY 1 ORDER BY 1").fetchall())
    if list(days) == [_NO_DAY]:
        raise SourceError(f"No row of {source.name} has a date in {clock.name}. Choose another column to batch by.")
    if len(days) > MOST_DAYS:
        raise SourceError(f"{clock.name} has {len(days):,} days, and a scan takes {MOST_DAYS:,}. Check the column.")
    arrivals: list[Arrival] = []
    for (one, count), chosen in zip(days.items(), slices(con, table, _DAY, list(days)), strict=True):
        relation = f"(SELECT * EXCLUDE ({_DAY}) FROM {chosen})"
        time = arrivals[-1].time if one == _NO_DAY else parse_time(date.fromordinal(one), contract.zone)
        role: Role = "undated" if one == _NO_DAY else "first"
        own = aside if one == last else 0
        arrivals.append(Arrival(time, relation, count - own, role, own, known_new=True))
    return arrivals, clock


def _clock(con: Connection, source: Source, contract: Contract, name: str, remembered: Sequence[Column]) -> Column:
    raw = {one: kind for one, kind in source.columns.items() if name_key(one) == name_key(name)}
    if not raw:
        columns = listed(list(source.columns), 20)
        raise SourceError(f"{source.name} has no column {name} to batch by. Its columns are {columns}.")
    clock, *_ = read_columns(con, source.relation, raw, contract, remembered)
    if clock.kind in TIMES:
        return clock
    as_time = as_contract({"columns": {clock.name: {"type": "timestamp"}}}).model_copy(update={"read": contract.read})
    return replace(read_columns(con, source.relation, raw, as_time, remembered)[0], declared=False)
