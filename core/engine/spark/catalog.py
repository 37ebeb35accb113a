"""Remote relations as DuckDB knows them: stand-ins with the right columns, on which views are built as usual."""

from __future__ import annotations

import re
import weakref
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

from ..sql import RESERVED_PREFIX, Connection, fresh_name, ident, without_optimizer

if TYPE_CHECKING:
    from pyspark.sql import DataFrame

    from .session import Cluster

Columns = dict[str, str]  # each name's DuckDB type
SIDE = f"{RESERVED_PREFIX}side"
_NAME = re.compile(rf""""[^"]*"|'[^']*'|\b({RESERVED_PREFIX}\w+)""")
_REMOTE: dict[str, Pieces] = {}


@dataclass(eq=False)
class Pieces:
    """One or more relations in a DataFrame, which is made only if a job needs it.

    Column n of a relation is the frame's `{relation}_{n}`. Where there are several, SIDE has each row's relation.
    """

    cluster: Cluster
    relations: dict[str, Columns]
    build: Callable[[], DataFrame]
    size: int | None = None  # of a source or a fresh batch, whose rows have been counted

    @cached_property
    def frame(self) -> DataFrame:
        return self.build()

    def cells(self, relation: str) -> list[str]:
        return cell_names(relation, self.relations[relation])

    def cell(self, relation: str, column: str) -> str:
        return self.cells(relation)[list(self.relations[relation]).index(column)]


def cell_names(relation: str, columns: Columns) -> list[str]:
    return [f"{relation}_{place}" for place in range(len(columns))]


def remote_relation(
    con: Connection, cluster: Cluster, columns: Columns, frame: Callable[[], DataFrame], size: int | None = None
) -> str:
    """A name for a DataFrame that has these columns in this order."""
    name = fresh_name("remote")
    declare(con, Pieces(cluster, {name: columns}, lambda: frame().toDF(*cell_names(name, columns)), size))
    return name


def declare(con: Connection, pieces: Pieces) -> None:
    for name, columns in pieces.relations.items():
        cells = pieces.cells(name)
        shape = ", ".join(f"{cell} {sql_type}" for cell, sql_type in zip(cells, columns.values(), strict=True))
        # A pass that forgot the seam must not take the empty table for the rows.
        refusal = "error('these rows are on the cluster')"
        con.execute(f"""CREATE TABLE {name}_shape ({shape});
            CREATE VIEW {name} ({", ".join(map(ident, columns))}) AS FROM {name}_shape
            UNION ALL SELECT {", ".join(f"{refusal}::{one}" for one in columns.values())} WHERE {refusal}""")
        _REMOTE[name] = pieces
        weakref.finalize(con, _REMOTE.pop, name, None)


@dataclass
class Needs:
    """All that a query reads."""

    remote: dict[str, Pieces] = field(default_factory=dict)
    tables: list[str] = field(default_factory=list)  # here, and small enough to send along
    views: dict[str, str] = field(default_factory=dict)  # their definitions, each after those that it reads


def needs_of(con: Connection, query: str) -> Needs:
    known: dict[str, str | None] = dict(
        con.execute("""SELECT table_name, NULL FROM duckdb_tables() UNION ALL
            SELECT view_name, CASE WHEN sql NOT LIKE '%python_arrow_scan()%' THEN sql END FROM duckdb_views()
            WHERE NOT internal""").fetchall()
    )
    needs = Needs()

    def visit(sql: str) -> None:
        for name in _NAME.findall(sql):
            if name not in known:
                continue
            definition = known.pop(name)
            if name in _REMOTE:
                needs.remote[name] = _REMOTE[name]
            elif definition is None:
                needs.tables.append(name)
            else:
                visit(definition)
                needs.views[name] = definition

    visit(query)
    return needs


def is_remote(con: Connection, query: str) -> bool:
    return bool(_REMOTE) and bool(needs_of(con, query).remote)


def known_size(relation: str) -> int | None:
    return _REMOTE[relation].size if relation in _REMOTE else None


def cells_read(con: Connection, query: str, cells: Sequence[str]) -> list[str]:
    """Those of a frame's columns that DuckDB's plan uses, so that Spark reads no others."""
    with without_optimizer(con, "statistics_propagation"):  # it would see that the stand-ins are empty
        plan = con.execute(f"EXPLAIN (FORMAT json) {query}").fetchall()[0][1]
    used = set(re.findall(rf"{RESERVED_PREFIX}remote_\d+_\d+", plan))
    return [cell for cell in cells if cell in used] or [cells[0]]
