"""Scores every row against every check, in one pass of plain SQL."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from ...engine.sql import ROW, fresh_name, ident, without_optimizer
from ...model.batch import Batch
from .cells import comparable
from .checks import Check, Range


@dataclass
class Suspects:
    cells: pa.Table  # with ROW
    broken: np.ndarray  # a row for each suspect, and a column for each check


def find_suspects(batch: Batch, checks: list[Check]) -> Suspects:
    """The rows that break a check, with the checks' columns."""
    wanted = {name for check in checks for name in check.columns}
    cells = {column.name: comparable(column, "scored") for column in batch.columns if column.name in wanted}
    lookups: dict[str, pa.Table] = {}
    joins = []

    def join(matched: dict[str, list[Any]], fetched: dict[str, list[Any]]) -> str:
        name, keys = fresh_name("lookup"), {f"key{place}": values for place, values in enumerate(matched.values())}
        lookups[name] = pa.table(keys | fetched)
        same = " AND ".join(f"{cells[column]} = {name}.{key}" for column, key in zip(matched, keys, strict=True))
        joins.append(f"LEFT JOIN {name} ON {same}")
        return name

    tests = _deferring(checks, [check.sql(cells, join) for check in checks])
    flags = [f"{ROW}_{place}" for place in range(len(checks))]
    shown = [f"{cell} AS {ident(name)}" for name, cell in cells.items()]
    shown += [f"coalesce({test}, false) AS {flag}" for test, flag in zip(tests, flags, strict=True)]
    for name, lookup in lookups.items():
        batch.con.register(name, lookup)
    scored = f"SELECT scored.{ROW}, {', '.join(shown)} FROM {batch.passing} AS scored {' '.join(joins)}"
    # Any order of these joins is as good, and on a small batch the search for one takes a third of the time.
    with without_optimizer(batch.con, "join_order"):
        found = batch.gather(f"SELECT * FROM ({scored}) WHERE greatest({', '.join(flags)})", order=ROW)
    for name in lookups:
        batch.con.unregister(name)
    picked = [found[flag].to_numpy() for flag in flags]
    broken = [rows & check.confirms(found) if rows.any() else rows for rows, check in zip(picked, checks, strict=True)]
    return Suspects(found.drop_columns(flags), np.column_stack(broken))


def _deferring(checks: list[Check], tests: list[str]) -> list[str]:
    """A value that is ordinary for its segment is ordinary, so an overall range speaks only where no segment does."""
    segmented: dict[str, list[str]] = {}
    for check, test in zip(checks, tests, strict=True):
        if isinstance(check, Range) and check.keys:
            segmented.setdefault(check.target, []).append(f"{test} IS NULL")
    return [
        test if check.inputs else " AND ".join([test, *segmented.get(check.target, [])])
        for check, test in zip(checks, tests, strict=True)
    ]
