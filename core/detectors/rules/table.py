"""Rules about a batch as a whole: its columns, its size, its age and its metrics."""

from collections.abc import Collection, Sequence
from datetime import datetime, timedelta
from difflib import SequenceMatcher

from ...contract import Contract, name_key
from ...engine.execution import collect
from ...formatting import counted, duration
from ...model.findings import Finding
from ...model.rows import Rows, value_of
from ...sources import Column
from .metric_limits import limit_findings

LIKE_NAMES = 0.6
CLOCK_SKEW = timedelta(minutes=5)
SOON_AFTER = timedelta(days=2)  # as far as a load's delay or a wrong time zone can put rows after their batch's time


def column_findings(
    contract: Contract,
    present: Sequence[str],
    count: int,
    missing: Sequence[str],
    known: Collection[str] = (),
    usual: Sequence[str] = (),
) -> list[Finding]:
    """`known` are all the columns that earlier batches had, and `usual` those that the last one filled."""
    expected = {name_key(name) for name in [*known, *contract.named_columns]}
    new = [name for name in present if name_key(name) not in expected]
    accounted = {name_key(name) for name in [*present, *missing]}
    gone = [*missing, *(name for name in usual if name_key(name) not in accounted)]
    # A renamed column's new name is known by its second day.
    steady = {name_key(name) for name in [*usual, *contract.named_columns]}
    renames = _renames(gone, [name for name in present if name_key(name) not in steady], has_history=bool(usual))
    findings = [_missing_column(name, renames.get(name), count, written=name in missing) for name in gone]
    return findings + [_extra_column(name, count) for name in new if known and name not in renames.values()]


def _renames(gone: Sequence[str], new: Sequence[str], has_history: bool) -> dict[str, str]:
    if has_history and len(gone) == len(new) == 1:
        return {gone[0]: new[0]}
    pairs = [(old, name) for old in gone for name in new if _alike(name_key(old), name_key(name))]
    return {old: name for old, name in pairs if sum(old == one or name == other for one, other in pairs) == 1}


def _alike(old: str, new: str) -> bool:
    shorter, longer = sorted((old, new), key=len)
    return shorter in longer.split("_") or SequenceMatcher(None, old, new).ratio() >= LIKE_NAMES


def _missing_column(name: str, successor: str | None, count: int, written: bool) -> Finding:
    lack = "The contract lists" if written else "Earlier batches have"
    return Finding(
        tier=1,
        type="shape",
        rule="missing_column",
        columns=(name,),
        cause="schema_change",
        title=f"The column {name} seems to be renamed to {successor}" if successor else f"The column {name} is missing",
        reason=f"{lack} the column {name}, but this batch does not have it",
        severity="critical" if written else "high",
        fix=f"Read {successor} as {name}" if successor else f"Ask for the batch again with its {name} column",
        count=count,
        withdraws=written or successor is not None,
        renames={name: successor} if successor else {},
        written=written,
        variant=successor or "",
    )


def _extra_column(name: str, count: int) -> Finding:
    return Finding(
        tier=1,
        type="shape",
        rule="extra_column",
        columns=(name,),
        cause="schema_change",
        title=f"There is a new column, {name}",
        reason=f"No earlier batch has the column {name}. It passes through to gold",
        fix=f"If {name} is here to stay, give it rules in the contract",
        count=count,
    )


def batch_findings(contract: Contract, rows: Rows, count: int, time: datetime) -> list[Finding]:
    found = [one for one in (_too_few(contract, count), _too_old(contract, rows, count, time)) if one]
    return found + [finding for metric in contract.metrics for finding in limit_findings(metric, rows)]


def _too_few(contract: Contract, count: int) -> Finding | None:
    if count >= contract.min_rows:
        return None
    return Finding(
        tier=1,
        type="batch",
        rule="min_rows",
        columns=(),
        cause="partial_load",
        title=f"The batch has fewer than {counted(contract.min_rows, 'row')}" if count else "The batch is empty",
        reason=f"It has {counted(count, 'row')}, and the contract asks for at least {contract.min_rows:,}",
        severity="critical",
        fix="Ask for the whole batch again",
        count=count,
        written=True,
    )


def _newest(rows: Rows, column: Column, time: datetime) -> tuple[float | None, int]:
    """The newest time in seconds, and how many values were left out as strays in the future."""
    is_day = (time.hour, time.minute, time.second) == (0, 0, 0)
    now = (time + (timedelta(days=1) if is_day else CLOCK_SKEW)).timestamp()
    # A date stands for its whole day.
    end = f"max({value_of(column)})" + (" + 1" if column.kind == "date" else "")
    start = f"epoch({value_of(column)}::TIMESTAMPTZ)"
    period = f"CASE WHEN {start} < {now} THEN 0 WHEN {start} < {now + SOON_AFTER.total_seconds()} THEN 1 ELSE 2 END"
    pieces = f"""SELECT {period} AS _winnow_period, epoch(({end})::TIMESTAMPTZ) AS seconds, count(*) AS times
        FROM {rows.well_formed} WHERE {value_of(column)} IS NOT NULL GROUP BY 1"""
    merged = f"SELECT _winnow_period, max(seconds), sum(times) FROM {collect(rows.con, pieces)} GROUP BY 1"
    found = {period: (seconds, times) for period, seconds, times in rows.con.execute(merged).fetchall()}
    (newest, past), (_, soon), (_, later) = (found.get(period, (None, 0)) for period in range(3))
    # Several rows just after the batch's time, or most of its rows, say that the batch's time is early.
    return (now, 0) if soon > 1 or soon + later > past else (newest, soon + later)


def _too_old(contract: Contract, rows: Rows, count: int, time: datetime) -> Finding | None:
    stated = contract.freshness
    if not stated or not count or not (columns := rows.named([stated.column])):
        return None
    (column,) = columns
    seconds, strays = _newest(rows, column, time)
    age = None if seconds is None else timedelta(seconds=time.timestamp() - seconds)
    if age is not None and age <= stated.max_age:
        return None
    seen = f"{column.name} has no values" if age is None else f"The newest {column.name} is {duration(age)} old"
    aside = f". That leaves out {counted(strays, 'value')} in the future" if strays else ""
    return Finding(
        tier=1,
        type="batch",
        rule="freshness",
        columns=(column.name,),
        cause="stale_data",
        title=f"The data is more than {duration(stated.max_age)} old",
        reason=f"{seen} at the batch's time, and the contract allows {duration(stated.max_age)}{aside}",
        severity="critical",
        fix="Ask for a fresh batch",
        count=count,
        written=True,
        evidence={"why": stated.why} if stated.why else {},
    )
