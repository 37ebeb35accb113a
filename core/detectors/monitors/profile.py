"""The description of a batch that is stored and shown: counts, distributions and common values, as plain JSON."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import lru_cache
from typing import Any

import numpy as np

from ...engine.execution import totals
from ...engine.sql import RESERVED_PREFIX, ident
from ...model.batch import Batch
from ...profiling.encoding import EncodedColumn
from ...profiling.sample import Sample, typed_view
from ...sources.columns import NUMBERS, TIMES, Column

Profile = dict[str, Any]

QUANTILES = (0.01, 0.05, 0.1, 0.2, 0.25, 0.3, 0.4, 0.5, 0.6, 0.7, 0.75, 0.8, 0.9, 0.95, 0.99)
_SHARES, _NAMES = np.array(QUANTILES), list(map(str, QUANTILES))
TOP_VALUES = 12
FEW_VALUES = 60  # a column with no more than these has them all listed
LONGEST_TEXT = 80
MOST_TOTALS = 50
MOST_HASHES = 50_000
_DIGITS = {"min": 15, "max": 15, "mean": 10, "std": 8}  # sums in parallel differ in their last digits
_CONTENT, _STAMP = f"{RESERVED_PREFIX}content", f"{RESERVED_PREFIX}stamp"
_CLOCK_FORMATS = "%Y %y %m %d %H %j %V %U %W %u %w %A %a %B %b %Y%m %Y-%m %Y%m%d %Y-%m-%d %G-W%V"
SERIAL = 0.7  # the correlation of neighbouring rows' ranks
ONE_VALUE = 0.8  # of a column's rows name the batch's time, for it to follow the clock


@dataclass(frozen=True)
class Census:
    """What is read of every row, and not just of the sample."""

    figures: dict[str, list[Any]]  # the filled cells, then the least, greatest, mean and deviation
    # Two hashes for each row. They are chosen by content, so that either every copy of a row is here or none.
    content: np.ndarray
    stamps: np.ndarray


def row_hash(names: Sequence[str]) -> str:
    return f"hash({', '.join(map(ident, sorted(names)))})" if names else "0::UBIGINT"


def take_census(batch: Batch, sample: Sample) -> Census:
    # A file that is sent again is often stamped anew, so times and constants are no part of its content.
    varied = {name for name, one in sample.columns.items() if one.column.kind not in TIMES and len(one.counts) > 1}
    stamps = [name for name in sample.columns if name not in varied]
    hashes = f"{row_hash([*varied] or stamps)} AS {_CONTENT}, {row_hash(stamps)} AS {_STAMP}"
    if len(sample) >= batch.rows:
        hashed = batch.gather(f"SELECT {hashes} FROM {batch.arrived}")
        return Census({}, hashed[_CONTENT].to_numpy(), hashed[_STAMP].to_numpy())
    # Decoding the rows is most of the cost, so one pass gives the hashes and the exact figures.
    limit = min(2**64 - 1, MOST_HASHES * 2**64 // batch.rows)
    parts = [f"list(struct_pack(a := {_CONTENT}, b := {_STAMP})) FILTER ({_CONTENT} <= {limit}::UBIGINT)"]
    parts += map(_figures_sql, batch.columns)
    pieces = batch.gather(f"SELECT {', '.join(parts)} FROM (SELECT *, {hashes} FROM {batch.arrived})")
    content, stamped = pieces.column(0).combine_chunks().flatten().flatten()
    figures = {column.name: _merged(pieces.column(at).to_pylist()) for at, column in enumerate(batch.columns, 1)}
    return Census(figures, content.to_numpy(), stamped.to_numpy())


def _merged(pieces: list[list[Any]]) -> list[Any]:
    """The figures of a whole column, from those of its pieces."""
    filled = [piece for piece in pieces if piece[0]]
    if len(filled) < 2:
        return (filled or pieces)[0]
    counts, *others = np.array(filled, float).T
    count = counts.sum()
    merged = [count, *(extreme(values) for extreme, values in zip((np.min, np.max), others, strict=False))]
    if len(others) > 2:
        means, deviations = others[2], np.nan_to_num(others[3])
        mean = counts @ means / count
        merged += [mean, np.sqrt(((counts - 1) @ deviations**2 + counts @ (means - mean) ** 2) / (count - 1))]
    return [float(figure) if np.isfinite(figure) else None for figure in merged]


def _figures_sql(column: Column) -> str:
    parts = [f"count({ident(column.name)})"]
    if column.kind in NUMBERS:
        parts = [f"{function}({typed_view(column)})" for function in ("count", "min", "max", "avg", "stddev_samp")]
    elif column.kind in TIMES:
        parts += [f"epoch({function}({ident(column.name)})::TIMESTAMP)" for function in ("min", "max")]
    return f"[{', '.join(parts)}]::DOUBLE[]"


def short(value: float, digits: int = 6) -> float:
    return float(f"{value:.{digits}g}")


def describe(batch: Batch, sample: Sample, census: Census | None = None) -> Profile:
    """Rows, missing cells, means, extremes and totals are exact. The rest comes from the sample."""
    exact = (census or take_census(batch, sample)).figures
    columns = {
        name: _describe_column(column, exact.get(name) or _figures(column), batch)
        for name, column in sample.columns.items()
    }
    measures = [column for column in batch.columns if column.kind in NUMBERS][:MOST_TOTALS]
    if batch.passing == batch.arrived and not exact:
        gold, amounts = len(sample), [np.nansum(sample.columns[column.name].numbers) for column in measures]
    else:
        gold, *amounts = totals(batch.con, ["count(*)", *(f"sum({typed_view(c)})" for c in measures)], batch.passing)
    for column, total in zip(measures, amounts, strict=True):
        columns[column.name]["total"] = short(total, 10)
    return {"rows": batch.rows, "gold": gold, "sampled": len(sample), "columns": columns}


def _figures(column: EncodedColumn) -> list[Any]:
    if not column.present or not column.is_numeric:
        return [column.present]
    values, counts = column.values, column.counts
    mean = counts @ values / column.present
    deviation = np.sqrt(counts @ (values - mean) ** 2 / max(1, column.present - 1))
    return [column.present, values[0], values[-1], mean, deviation]


def _describe_column(column: EncodedColumn, figures: list[Any], batch: Batch) -> Profile:
    kind, present, counts = column.column.kind, int(figures[0]), column.counts
    scale = present / max(1, column.present)
    listed = FEW_VALUES if len(counts) <= min(FEW_VALUES, column.present / 2) else TOP_VALUES
    top = column.commonest[: 0 if column.name in batch.contract.sensitive else listed]
    found: Profile = {
        "kind": kind,
        "missing": batch.rows - present,
        "present": present,
        "distinct": _distinct(column, present),
        # A value met once in a sample is most likely there once.
        "top": [
            [column.text(code)[:LONGEST_TEXT], round(count * scale) if count > 1 else 1]
            for code, count in zip(top.tolist(), counts[top].tolist(), strict=True)
        ],
    }
    if kind in NUMBERS:
        found |= dict.fromkeys(_DIGITS) | {"quantiles": {}}
    if not column.present:
        return found
    if kind in NUMBERS:
        ordered = column.values.repeat(counts)
        quantiles = np.interp(_SHARES * (len(ordered) - 1), np.arange(len(ordered)), ordered).tolist()
        found["quantiles"] = {q: float(f"{value:.10g}") for q, value in zip(_NAMES, quantiles, strict=True)}
        found["step"] = column.step
        found |= {key: short(value or 0, n) for (key, n), value in zip(_DIGITS.items(), figures[1:], strict=True)}
    elif kind in TIMES and None not in figures[1:3]:
        found["span"] = [float(seconds) for seconds in figures[1:3]]
    commonest = column.commonest[0]
    if counts[commonest] >= ONE_VALUE * column.present and column.text(commonest).casefold() in _clock_parts(
        batch.time
    ):
        found["clock"] = True
    return found


def is_serial(column: EncodedColumn) -> bool:
    """Each value is near the one before, as a sensor's are, and yet the column is not just sorted."""
    ranks = column.codes[column.codes >= 0].astype(float)
    steps = ranks[1:] - ranks[:-1]
    return bool(steps @ steps < 2 * (1 - SERIAL) * len(steps) * ranks.var() and steps.min() < 0 < steps.max())


def _distinct(column: EncodedColumn, present: int) -> int:
    """Exact for a whole batch; for a sample, Haas and Stokes's first-order jackknife."""
    if not column.present:
        return min(1, present)
    once = np.count_nonzero(column.counts == 1)
    return round(len(column.counts) / (1 - (1 - column.present / present) * once / column.present))


@lru_cache(maxsize=4)
def _clock_parts(time: datetime) -> frozenset[str]:
    """How a column might name the batch's time, or the hour or day that it reports on."""
    parts = set()
    for moment in (time, time - timedelta(hours=1), time - timedelta(days=1)):
        quarter = (moment.month + 2) // 3
        parts |= {*moment.strftime(_CLOCK_FORMATS).casefold().split(), str(quarter), f"q{quarter}"}
        parts.add(str(moment.weekday()))
    return frozenset(parts | {part.lstrip("0") or "0" for part in parts})
