"""Scores every row against every check, in one pass of plain SQL."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from ...engine.execution import collect, materialize
from ...engine.sql import ROW, fresh_name, ident, without_optimizer
from ...model.batch import Batch
from .cells import comparable
from .checks import Check, Range


@dataclass
class Suspects:
    cells: pa.Table  # with ROW
    broken: np.ndarray  # a row for each suspect, and a column for each check


def find_suspects(batch: Batch, checks: list[Check], also: Iterable[str]) -> Suspects:
    """The rows that break a check, with the checks' columns and `also` some others."""
    wanted = {name for check in checks for name in (*check.columns, *check.exempt)}.union(also)
    cells = {column.name: comparable(column, "scored") for column in batch.columns if column.name in wanted}
    aliases = [fresh_name("lookup") for _ in checks]
    lookups = {alias: check for alias, check in zip(aliases, checks, strict=True) if check.keys}
    joins = []
    for alias, check in lookups.items():
        batch.con.register(alias, check.lookup)
        same = " AND ".join(f"{cells[key]} = {alias}.key{place}" for place, key in enumerate(check.keys))
        joins.append(f"LEFT JOIN {alias} ON {same}")
    tests = _deferring(checks, [check.sql(cells, alias) for check, alias in zip(checks, aliases, strict=True)])
    flags = [f"{ROW}_{place}" for place in range(len(checks))]
    shown = [f"{cell} AS {ident(name)}" for name, cell in cells.items()]
    shown += [f"coalesce({test}, false) AS {flag}" for test, flag in zip(tests, flags, strict=True)]
    scored = f"SELECT scored.{ROW}, {', '.join(shown)} FROM {batch.passing} AS scored {' '.join(joins)}"
    # Any order of these joins is as good, and on a small batch the search for one takes a third of the time.
    with without_optimizer(batch.con, "join_order"):
        suspects = collect(batch.con, f"FROM ({scored}) WHERE greatest({', '.join(flags)})")
        table = materialize(batch.con, f"FROM {suspects} ORDER BY {ROW}")  # fetched at once, it is planned twice
    found = batch.con.table(table).to_arrow_table()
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
