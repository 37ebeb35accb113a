"""Passes over rows, wherever they are: the one seam between DuckDB here and a Spark cluster.

On a cluster each piece of a relation meets the very same SQL, in a DuckDB on an executor. A query that is given to
these functions must therefore be right for any piece: row by row, a join to small tables, or a partial aggregate.
Here the whole relation is one piece, and they cost nothing. Any other reading of remote rows raises an error.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from .spark.catalog import is_remote, known_size
from .sql import ROW, Connection, fresh_name

if TYPE_CHECKING:
    import numpy as np
    import pyarrow as pa

FEW_ROWS = 50_000


def collect(con: Connection, query: str) -> str:
    """A relation here with every piece's result, in no order. It should be small: findings, a sample, aggregates."""
    if not is_remote(con, query):
        return f"({query})"
    from .spark import jobs

    return jobs.gather(con, query)


def fetch(con: Connection, query: str, order: str = "") -> pa.Table:
    """The same in Arrow. DuckDB plans each level of nesting again, so a query that runs here gets no further one."""
    rows = f"FROM {collect(con, query)}" if order or is_remote(con, query) else query
    return con.sql(f"{rows} ORDER BY {order}" if order else rows).to_arrow_table()


def stream(con: Connection, query: str) -> str:
    """The same at any size, piece by piece, for a user who has asked for the rows on this machine."""
    if not is_remote(con, query):
        return f"({query})"
    from .spark import jobs

    return jobs.gather(con, query, streaming=True)


def applied(con: Connection, query: str, function: Callable[[pa.Table], pa.Table]) -> pa.Table:
    """A function's results on each piece. On a cluster, it can use nothing of Winnow's outside its own module."""
    if not is_remote(con, query):
        return function(con.sql(query).to_arrow_table())
    from .spark import jobs

    return jobs.apply(con, query, function)


def arrays(con: Connection, query: str) -> dict[str, np.ndarray] | None:
    """A result with a value for every row, in the rows' order. None where one machine cannot be asked to hold that."""
    return None if is_remote(con, query) else con.execute(query).fetchnumpy()


def partial_aggregates(con: Connection, relation: str, query: Callable[[], str]) -> str | None:
    """A relation here with what the query makes of each piece. None for one piece, which any aggregate can take."""
    return stream(con, query()) if is_remote(con, relation) else None


def not_listed(con: Connection, values: str, listed: str) -> str:
    """The end of a condition, to follow any of a query's values, that is true where a relation does not list it.

    Both have one column, `key`. On a cluster either may be too large to send to every task, so they meet in a shuffle.
    """
    if not is_remote(con, f"{values} {listed}"):
        return f"NOT IN (SELECT key FROM {listed})"
    ours, theirs = repartition(con, [values, f"FROM {listed}"], by=["key"])
    lacking = f"SELECT DISTINCT key FROM {ours} ANTI JOIN {theirs} USING (key) WHERE key NOTNULL"
    return f"IN (FROM {collect(con, lacking)})"


def head(con: Connection, cells: str, relation: str, count: int) -> str:
    """A query for some cells of the first rows of a relation that has ROW."""
    if not is_remote(con, relation):
        return f"SELECT {cells} FROM {relation} LIMIT {count}"
    from .spark import jobs

    first = jobs.first_rows(con, f"SELECT {ROW} AS _winnow_order, {cells} FROM {relation}", count)
    return f"SELECT * EXCLUDE (_winnow_order) FROM {first} ORDER BY _winnow_order"


def repartition(con: Connection, queries: Sequence[str], by: Sequence[str]) -> list[str]:
    """A relation for each query. All their rows that agree in the `by` columns are in one piece."""
    if not any(is_remote(con, query) for query in queries):
        return [f"({query})" for query in queries]
    from .spark import jobs

    return jobs.regroup(con, queries, by)


def union(con: Connection, queries: Sequence[str]) -> str:
    """The rows of all the queries as one relation, though some may be here and some on a cluster."""
    remote = [query for query in queries if is_remote(con, query)]
    if remote and len(remote) < len(queries):
        from .spark import jobs

        queries = [*remote, *(f"FROM {jobs.send(con, one, remote[0])}" for one in queries if one not in remote)]
    return f"({' UNION ALL '.join(f'({query})' for query in queries)})"


def materialize(con: Connection, query: str) -> str:
    """A query's result, computed once and left where its rows are."""
    if is_remote(con, query):
        from .spark import jobs

        return jobs.keep(con, query)
    table = fresh_name("kept")
    con.execute(f"CREATE TEMP TABLE {table} AS {query}")
    return table


def copy_if_here(con: Connection, query: str) -> str | None:
    """A query's result as a table, where that saves work. A cluster recomputes it sooner than it keeps it."""
    return None if is_remote(con, query) else materialize(con, query)


def shared_table(con: Connection, query: str) -> str:
    """Like `materialize`, but every cursor of the connection can read it."""
    if is_remote(con, query):
        return materialize(con, query)
    con.execute(f"CREATE TABLE {(table := fresh_name('shared'))} AS {query}")
    return table


def worth_loading(con: Connection, relation: str, rows: int) -> bool:
    """Whether to copy rows to a table here, which costs less than planning their casts again for each query."""
    return rows <= FEW_ROWS and not is_remote(con, relation)


def worth_screening(con: Connection, relation: str) -> bool:
    """Whether a cheap pass that sets the suspect rows apart saves work. It does not where each pass is a job."""
    return not is_remote(con, relation)


def materialize_beside(con: Connection, query: str, relation: str) -> str:
    """A query's result, computed once and put where another relation's rows are."""
    return materialize(con, query if is_remote(con, relation) else f"FROM {collect(con, query)}")


def slices(con: Connection, relation: str, column: str, values: Sequence[int]) -> list[str]:
    """For each value, the rows of a `materialize` relation that have it in an integer column."""
    if not is_remote(con, relation):
        return [f"(FROM {relation} WHERE {column} = {value})" for value in values]
    from .spark import jobs

    return jobs.split(con, relation, column, values)


def totals(con: Connection, sums: Sequence[str], relation: str) -> list[Any]:
    """Counts and sums over a relation; 0 where there is nothing to add."""
    if not sums:
        return []
    pieces = collect(con, f"SELECT {', '.join(f'{one} AS s{n}' for n, one in enumerate(sums))} FROM {relation}")
    return [one or 0 for one in con.execute(f"SELECT sum(COLUMNS(*)) FROM {pieces}").fetchall()[0]]


def count_rows(con: Connection, relation: str) -> int:
    size = known_size(relation)
    return totals(con, ["count(*)"], relation)[0] if size is None else size
