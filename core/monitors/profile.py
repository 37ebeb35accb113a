"""What is kept of a batch: counts, distributions and common values, as plain JSON."""

from __future__ import annotations

from collections import Counter
from typing import Any

import numpy as np

from ..batch import Batch
from ..sources.columns import NUMBERS, TIMES
from ..sql import ident, scalar
from .sample import Cells, as_number

Profile = dict[str, Any]

QUANTILES = (0.01, 0.05, 0.1, 0.2, 0.25, 0.3, 0.4, 0.5, 0.6, 0.7, 0.75, 0.8, 0.9, 0.95, 0.99)
TOP_VALUES = 20
LONGEST_TEXT = 80


def short(value: float, digits: int = 6) -> float:
    return float(f"{value:.{digits}g}")


def describe(batch: Batch, sample: dict[str, Cells]) -> Profile:
    """Rows, missing cells, means and extremes are exact. The rest comes from the sample."""
    sampled = len(next(iter(sample.values())).codes) if sample else batch.rows
    exact = _exact_figures(batch) if sampled < batch.rows else {}
    columns = {}
    for name, cells in sample.items():
        figures = exact.get(name) or _figures(cells)
        columns[name] = _describe_column(cells, figures, batch.rows, name in batch.contract.sensitive)
    gold = scalar(batch.con, f"SELECT count(*) FROM {batch.passing}")
    return {"rows": batch.rows, "gold": gold, "sampled": sampled, "columns": columns}


def _figures(cells: Cells) -> list[Any]:
    """How many cells are filled and, for numbers and times, their least, greatest, mean and deviation."""
    if not cells.present or cells.column.kind not in NUMBERS + TIMES:
        return [cells.present]
    numbers = cells.numbers[cells.codes >= 0]
    return [cells.present, numbers.min(), numbers.max(), numbers.mean(), numbers.std(ddof=int(len(numbers) > 1))]


def _exact_figures(batch: Batch) -> dict[str, list[Any]]:
    """The same figures over every row, in one pass."""
    lists = []
    for column in batch.columns:
        if column.kind in NUMBERS:
            parts = [f"{function}({as_number(column)})" for function in ("count", "min", "max", "avg", "stddev_pop")]
        else:
            parts = [f"count({ident(column.name)})"]
            if column.kind in TIMES:
                parts += [f"epoch({function}({ident(column.name)})::TIMESTAMP)" for function in ("min", "max")]
        lists.append(f"[{', '.join(parts)}]::DOUBLE[]")
    (found,) = batch.con.execute(f"SELECT {', '.join(lists)} FROM {batch.arrived}").fetchall()
    return {column.name: figures for column, figures in zip(batch.columns, found, strict=True)}


def _describe_column(cells: Cells, figures: list[Any], rows: int, sensitive: bool) -> Profile:
    kind, present = cells.column.kind, int(figures[0])
    scale = present / max(1, cells.present)
    counts = cells.counts
    top = cells.commonest[: 0 if sensitive else TOP_VALUES]
    found: Profile = {
        "kind": kind,
        "missing": rows - present,
        "distinct": _distinct(cells, present),
        # A value met once in a sample is most likely there once.
        "top": [[cells.text(c)[:LONGEST_TEXT], round(counts[c] * scale) if counts[c] > 1 else 1] for c in top],
    }
    if kind in NUMBERS:
        found |= dict.fromkeys(("min", "max", "mean", "std")) | {"quantiles": {}}
    if not cells.present:
        return found
    if kind in NUMBERS:
        quantiles = np.quantile(cells.numbers[cells.codes >= 0], QUANTILES)
        found["quantiles"] = {str(q): short(value, 10) for q, value in zip(QUANTILES, quantiles, strict=True)}
        found |= {key: short(value, 15) for key, value in zip(("min", "max", "mean", "std"), figures[1:], strict=True)}
    elif kind in TIMES and None not in figures[1:3]:
        found["span"] = [float(seconds) for seconds in figures[1:3]]
    elif kind == "text":
        lengths: Counter[int] = Counter()
        for value, count in zip(cells.values, counts.tolist(), strict=True):
            lengths[len(value)] += count
        found["lengths"] = {str(size): short(count / cells.present, 3) for size, count in lengths.most_common(40)}
    return found


def _distinct(cells: Cells, present: int) -> int:
    """Exact for a whole batch; for a sample, Haas and Stokes's first-order jackknife."""
    if not cells.present:
        return min(1, present)
    once = int((cells.counts == 1).sum())
    return round(len(cells.values) / (1 - (1 - cells.present / present) * once / cells.present))
