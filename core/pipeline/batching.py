"""Which dataset a source belongs to, and which batches it makes."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo

from ..contract import Contract, as_contract, name_key
from ..engine.execution import collect, materialize, slices
from ..engine.sql import ROW, Connection
from ..errors import SourceError, WinnowError
from ..formatting import listed
from ..model.rows import read_rows, unstored, value_of
from ..sources import TIMES, Column, Source, read_columns
from ..store.batches import Role

LONGEST_NAME = 200
MOST_DAYS = 20_000
_DAY = "_winnow_day"
_NO_DAY = date.max.toordinal()
_DATE_IN_NAME = re.compile(
    r"(?<!\d)(?P<year>(?:19|20)\d\d)(?P<mark>-?)(?P<month>0[1-9]|1[0-2])(?P=mark)(?P<day>[0-3]\d)"
    r"(?:T(?P<hour>[0-2]\d)(?:[:-]?(?P<minute>[0-5]\d)(?:[:-]?(?P<second>[0-5]\d))?)?(?P<utc>Z)?)?(?!\d)"
)


@dataclass(frozen=True)
class Arrival:
    """Rows that are to become one batch."""

    time: datetime
    relation: str
    rows: int
    role: Role = "first"
    entire: bool = False  # it is the whole source
    extends: bool = False  # it is the rows that a stored day lacked
    resent: bool = False  # it is the previous batch over again, when a new one was due


def dataset_name(source: Any, named: str | None, contract: Contract | None) -> str:
    name = named if named is not None else contract and contract.dataset
    if name is None:
        if not isinstance(source, str | Path):
            raise WinnowError("A table in memory has no file name to take the dataset's from. Pass dataset='NAME'.")
        path = Path(source)
        stem = Path(re.sub(r"\.gz$", "", path.name, flags=re.IGNORECASE)).stem
        name = re.sub(r"([ _.-])[ _.-]+", r"\1", _DATE_IN_NAME.sub("", stem).replace("*", "")).strip(" _.-")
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
    found = _DATE_IN_NAME.search(Path(source).name) if isinstance(source, str | Path) else None
    if not found:
        return None
    written = "{year}-{month}-{day}T{hour}:{minute}:{second}".format_map(found.groupdict("00"))
    return parse_time(written + (found["utc"] or ""), zone)


def parse_time(at: datetime | date | str, zone: ZoneInfo) -> datetime:
    try:
        moment = datetime.fromisoformat(at.strip() if isinstance(at, str) else at.isoformat())
        return (moment if moment.tzinfo else moment.replace(tzinfo=zone)).astimezone(zone)
    except (ValueError, OverflowError):
        raise WinnowError(f"'{at}' is not an ISO 8601 time. Write one like 2025-03-04 or 2025-03-04T09:30.") from None


def split_by_day(
    con: Connection, source: Source, contract: Contract, name: str, remembered: Sequence[Column]
) -> tuple[list[Arrival], Column]:
    """One arrival for each day of a column, oldest first, then one for the rows with no usable day."""
    clock = _clock(con, source, contract, name, remembered)
    rows = read_rows(con, unstored(source.relation), [clock])
    day = f"{value_of(clock)}::DATE"
    ordinal = f"CASE WHEN year({day}) BETWEEN 1000 AND 9000 THEN {day} - DATE '0001-01-01' + 1 ELSE {_NO_DAY} END"
    dated = f"FROM {source.relation} JOIN (SELECT {ROW}, {ordinal} AS {_DAY} FROM {rows.relation}) USING ({ROW})"
    table = materialize(con, f"{dated} ORDER BY {_DAY}, {ROW}")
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
        arrivals.append(Arrival(time, relation, count, "undated" if one == _NO_DAY else "first"))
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
