"""The functions of `core/engine/execution.py` as Spark jobs."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Iterator, Sequence
from functools import partial, reduce
from itertools import islice
from typing import TYPE_CHECKING, Any

import duckdb
import pyarrow as pa

from ..sql import (
    ROW,
    Connection,
    column_types,
    fresh_name,
    ident,
    in_timezone,
    literal,
    registered,
    scalar,
    timezone_of,
)
from . import executor
from .carriers import carried
from .catalog import SIDE, Needs, Pieces, cell_names, cells_read, declare, needs_of, remote_relation
from .executor import Task, packed, unpacked
from .failures import explained
from .session import Cluster, travels

if TYPE_CHECKING:
    from pyspark.sql import DataFrame

TASK_MEMORY = "2GB"  # beyond it, a task spills to its executor's disk
PARCELS_A_JOB = 32
NEAR_THE_START = 4  # times the number of rows wanted
_PARCELS = "parcel binary"
_GROUP = "_winnow_group"


def gather(con: Connection, query: str, streaming: bool = False) -> str:
    table = fresh_name("gathered")
    con.execute(f"CREATE TEMP TABLE {table} AS FROM ({query}) LIMIT 0")
    with explained():
        parcels = _run(con, query, lambda task: partial(executor.as_parcels, task, None), _PARCELS)
        for (parcel,) in parcels.localCheckpoint().toLocalIterator() if streaming else parcels.collect():
            with registered(con, unpacked(parcel)) as given:
                con.execute(f"INSERT INTO {table} FROM {given}")
    return table


def apply(con: Connection, query: str, function: Callable[[pa.Table], pa.Table]) -> pa.Table:
    empty = function(con.sql(f"FROM ({query}) LIMIT 0").to_arrow_table())
    with explained():
        travels(sys.modules[getattr(function, "func", function).__module__])
        parcels = _run(con, query, lambda task: partial(executor.as_parcels, task, function), _PARCELS).collect()
    return pa.concat_tables([empty, *(unpacked(parcel) for (parcel,) in parcels)])


def first_rows(con: Connection, query: str, count: int) -> str:
    """By the query's first column, which is ROW."""
    cluster, columns = cluster_of(con, query), column_types(con, query)

    def among_first(last_row: int | None) -> str:
        def frame() -> DataFrame:
            return mapped(con, f"{query} ORDER BY 1 LIMIT {count}", last_row).orderBy("c0").limit(count)

        return gather(con, f"FROM {remote_relation(con, cluster, columns, frame)}")

    # They are usually near the start, and then the rest need not leave Spark.
    if all((pieces.size or 0) > NEAR_THE_START * count for pieces in needs_of(con, query).remote.values()):
        found = among_first(NEAR_THE_START * count)
        if scalar(con, f"SELECT count(*) FROM {found}") == count:
            return found
    return among_first(None)


def keep(con: Connection, query: str) -> str:
    timezone = timezone_of(con)

    def frame() -> DataFrame:
        with in_timezone(con, timezone):
            return mapped(con, query).localCheckpoint()

    return remote_relation(con, cluster_of(con, query), column_types(con, query), frame)


def split(con: Connection, relation: str, column: str, values: Sequence[int]) -> list[str]:
    whole = needs_of(con, relation).remote[relation]

    def frame(value: int) -> DataFrame:
        return whole.frame.where(f"{whole.cell(relation, column)} = {value}")

    return [remote_relation(con, whole.cluster, whole.relations[relation], partial(frame, value)) for value in values]


def regroup(con: Connection, queries: Sequence[str], by: Sequence[str]) -> list[str]:
    cluster = cluster_of(con, " ".join(queries))
    relations = {fresh_name("remote"): column_types(con, query) for query in queries}

    def side(name: str, query: str) -> DataFrame:
        keyed = f"SELECT *, (hash({', '.join(by)}) >> 1)::BIGINT AS {_GROUP} FROM ({query})"
        named = on_cluster(con, keyed, cluster).toDF(*cell_names(name, relations[name]), _GROUP)
        return named.selectExpr("*", f"{literal(name)} AS {SIDE}")

    def frame() -> DataFrame:
        sides = map(side, relations, queries)
        return reduce(lambda one, other: one.unionByName(other, allowMissingColumns=True), sides).repartition(_GROUP)

    declare(con, Pieces(cluster, relations, frame))
    return list(relations)


def send(con: Connection, query: str, beside: str) -> str:
    """A query's rows, which are here, as a relation on the cluster that another query reads from."""
    cluster = cluster_of(con, beside)
    return remote_relation(con, cluster, column_types(con, query), lambda: on_cluster(con, query, cluster))


def cluster_of(con: Connection, query: str) -> Cluster:
    return next(iter(needs_of(con, query).remote.values())).cluster


def on_cluster(con: Connection, query: str, cluster: Cluster) -> DataFrame:
    """Any query's result, in the columns c0, c1 and so on."""
    if needs_of(con, query).remote:
        return mapped(con, query)
    portable, schema = carried(column_types(con, query), query)
    spark, parcels = cluster.session, map(packed, con.sql(portable).to_arrow_reader(executor.ROWS_A_BATCH))
    frame = spark.createDataFrame([], schema)
    travels(executor)
    while some := [(parcel,) for parcel in islice(parcels, PARCELS_A_JOB)]:
        frame = frame.union(spark.createDataFrame(some, _PARCELS).mapInArrow(executor.opened, schema).localCheckpoint())
    return frame


def mapped(con: Connection, query: str, last_row: int | None = None) -> DataFrame:
    portable, schema = carried(column_types(con, query), query)
    return _run(con, portable, lambda task: partial(executor.as_rows, task), schema, last_row)


def _run(
    con: Connection, query: str, worker: Callable[[Task], Any], schema: str, last_row: int | None = None
) -> DataFrame:
    """The query on every piece of each frame that it reads. Meanwhile the relations of other frames are empty."""
    needs = needs_of(con, query)
    tables = {name: packed(con.sql(f"FROM {name}").to_arrow_table()) for name in needs.tables}
    settings = {
        "TimeZone": timezone_of(con),
        "memory_limit": os.environ.get("WINNOW_MEMORY") or TASK_MEMORY,
    }
    results = []
    for pieces in dict.fromkeys(needs.remote.values()):
        read = cells_read(con, query, [cell for name in pieces.relations for cell in pieces.cells(name)])
        frame = pieces.frame
        if last_row:
            frame = frame.where(f"{pieces.cell(next(iter(pieces.relations)), ROW)} <= {last_row}")
        frame = frame.select(*read, *[SIDE] * (len(pieces.relations) > 1))
        task = Task(duckdb.__version__, settings, tables, [*_views(needs, pieces, read), *needs.views.values()], query)
        travels(executor)
        results.append(frame.mapInArrow(worker(task), schema))
    return reduce(lambda one, other: one.union(other), results)


def _views(needs: Needs, ours: Pieces, read: Sequence[str]) -> Iterator[str]:
    """Each remote relation, as a view on the piece."""
    for name, pieces in needs.remote.items():
        absent = "error('a column was not sent')" if pieces is ours else "NULL"
        cells = (
            f"{cell if cell in read else absent}::{sql_type} AS {ident(column)}"
            for cell, (column, sql_type) in zip(pieces.cells(name), pieces.relations[name].items(), strict=True)
        )
        own = f"{SIDE} = {literal(name)}" if len(pieces.relations) > 1 else "true"
        yield f"CREATE VIEW {name} AS SELECT {', '.join(cells)} FROM piece WHERE {own if pieces is ours else 'false'}"
