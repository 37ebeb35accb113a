"""What is kept of a batch: counts, distributions and common values, as plain JSON."""

from __future__ import annotations

from typing import Any

import numpy as np

from ...engine.execution import totals
from ...model.batch import Batch
from ...sources.columns import NUMBERS, TIMES
from .sample import Cells, Sample, as_number

Profile = dict[str, Any]

QUANTILES = (0.01, 0.05, 0.1, 0.2, 0.25, 0.3, 0.4, 0.5, 0.6, 0.7, 0.75, 0.8, 0.9, 0.95, 0.99)
TOP_VALUES = 12
FEW_VALUES = 60  # a column with no more than these has them all listed
LONGEST_TEXT = 80
MOST_TOTALS = 50
_DIGITS = {"min": 15, "max": 15, "mean": 10, "std": 8}  # sums in parallel differ in their last digits


def short(value: float, digits: int = 6) -> float:
    return float(f"{value:.{digits}g}")


def describe(batch: Batch, sample: Sample) -> Profile:
    """Rows, missing cells, means, extremes and totals are exact. The rest comes from the sample."""
    columns = {}
    for name, cells in sample.columns.items():
        figures = sample.figures.get(name) or _figures(cells)
        columns[name] = _describe_column(cells, figures, batch.rows, name in batch.contract.sensitive)
    measures = [column for column in batch.columns if column.kind in NUMBERS][:MOST_TOTALS]
    sums = ["count(*)", *(f"sum({as_number(column)})" for column in measures)]
    gold, *amounts = totals(batch.con, sums, batch.passing)
    for column, total in zip(measures, amounts, strict=True):
        columns[column.name]["total"] = short(total, 10)
    return {"rows": batch.rows, "gold": gold, "sampled": sample.rows, "columns": columns}


def _figures(cells: Cells) -> list[Any]:
    """How many cells are filled and, for numbers and times, their least, greatest, mean and deviation."""
    if not cells.present or cells.column.kind not in NUMBERS + TIMES:
        return [cells.present]
    numbers = cells.numbers[cells.codes >= 0]
    return [cells.present, numbers.min(), numbers.max(), numbers.mean(), numbers.std(ddof=int(len(numbers) > 1))]


def _describe_column(cells: Cells, figures: list[Any], rows: int, sensitive: bool) -> Profile:
    kind, present = cells.column.kind, int(figures[0])
    scale = present / max(1, cells.present)
    counts = cells.counts
    listed = FEW_VALUES if len(counts) <= min(FEW_VALUES, cells.present / 2) else TOP_VALUES
    top = cells.commonest[: 0 if sensitive else listed]
    found: Profile = {
        "kind": kind,
        "missing": rows - present,
        "present": present,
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
        found |= {
            key: short(value or 0, digits) for (key, digits), value in zip(_DIGITS.items(), figures[1:], strict=True)
        }
    elif kind in TIMES and None not in figures[1:3]:
        found["span"] = [float(seconds) for seconds in figures[1:3]]
    return found


def _distinct(cells: Cells, present: int) -> int:
    """Exact for a whole batch; for a sample, Haas and Stokes's first-order jackknife."""
    if not cells.present:
        return min(1, present)
    once = int((cells.counts == 1).sum())
    return round(len(cells.values) / (1 - (1 - cells.present / present) * once / cells.present))
