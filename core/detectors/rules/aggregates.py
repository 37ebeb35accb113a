"""Works out a metric for each group of rows, wherever the rows are."""

import re
from copy import deepcopy
from dataclasses import dataclass

import duckdb

from ...contract import name_key
from ...contract.metrics import Aggregate
from ...engine.execution import partial_aggregates
from ...engine.sql import fresh_name
from ...model.rows import Rows, joined, key_of, text_of
from ...sources import Column
from .binding import Cells, Condition, UnfitError, WrongResult, bound, condition_names, type_of
from .sql_guard import MetricSql, columns_named, is_aggregate, refused, tree_with
from .sql_tree import Node, arguments, nodes, parse, printed, replace_node

# How the results of pieces add up to the result of the whole.
_MERGED_BY = {
    "sum": "sum", "count": "sum", "count_star": "sum", "count_if": "sum", "countif": "sum", "min": "min", "max": "max",
    "bool_and": "bool_and", "bool_or": "bool_or",
}  # fmt: skip
_MEANS = ("avg", "mean")
_NUMERIC = re.compile(r"U?(TINY|SMALL|BIG|HUGE)?INT(EGER)?|DOUBLE|FLOAT|DECIMAL\(.*\)|.?NULL.?")


@dataclass(frozen=True)
class Figures:
    """Tables here, with `key`, `label`, `value` and `rows` for each group, and for all the rows as one group."""

    groups: str
    total: str
    columns: tuple[Column, ...]  # all that were read


def names_read(name: str, aggregate: Aggregate) -> list[str]:
    """The columns that a metric needs."""
    names = [*columns_named(_stated(name, aggregate)), *aggregate.by, *condition_names(aggregate.where)]
    return list({name_key(one): one for one in names}.values())


def is_additive(name: str, aggregate: Aggregate) -> bool:
    """Its groups add up to its total."""
    stated = _stated(name, aggregate)
    tree = tree_with(stated, tuple((name_key(one), "NULL") for one in columns_named(stated)))
    return is_aggregate(tree) and _MERGED_BY.get(tree["function_name"].lower()) == "sum" and not tree["distinct"]


def figures(name: str, aggregate: Aggregate, rows: Rows) -> Figures | None:
    """In one pass. None if the rows lack a column that it needs."""
    names = names_read(name, aggregate)
    if len(columns := rows.named(names)) < len(names):
        return None
    stated, by, table = _stated(name, aggregate), rows.named(aggregate.by), fresh_name("figures")
    tree = bound(stated, rows, lambda cells: _figure(stated, cells, rows))
    key = joined([f"coalesce({key_of(one)}, {text_of(one)})" for one in by]) if by else "''"
    label = ", ".join(f"coalesce({text_of(one)}, 'missing')" for one in by) or "''"
    where = Condition.of(aggregate.where, rows).sql if aggregate.where else "true"
    chosen = f"""(SELECT *, {key} AS _winnow_key, concat_ws(', ', {label}) AS _winnow_label
        FROM {rows.well_formed} WHERE {where})"""

    def of_each_piece() -> str:
        parts = ", ".join(f"{part} AS part_{n}" for n, part in enumerate(_split(stated, tree)))
        return f"""SELECT _winnow_key, min(_winnow_label) AS _winnow_label, count(*) AS counted, {parts}
            FROM {chosen} GROUP BY _winnow_key"""

    pieces = partial_aggregates(rows.con, chosen, of_each_piece)
    count = "coalesce(sum(counted), 0)::BIGINT" if pieces else "count(*)"
    try:
        rows.con.execute(f"""CREATE TEMP TABLE {table} AS
            SELECT _winnow_key AS key, min(_winnow_label) AS label, {printed(tree)} AS value, {count} AS rows
            FROM {pieces or chosen} GROUP BY ROLLUP (_winnow_key)""")
    except (duckdb.ConversionException, duckdb.OutOfRangeException):  # its message would quote the figure
        raise UnfitError(refused(stated, "its result does not fit its type", "Work it out as a DOUBLE.")) from None
    total = f"(SELECT * REPLACE ('' AS key, '' AS label) FROM {table} WHERE key IS NULL)"
    return Figures(f"(FROM {table} WHERE key IS NOT NULL)" if by else total, total, columns)


def _stated(name: str, aggregate: Aggregate) -> MetricSql:
    return MetricSql(str(aggregate.sql), f"The metric '{name}'")


def _figure(stated: MetricSql, cells: Cells, rows: Rows) -> Node:
    """The metric's tree, in which a row that cannot be computed counts as missing, and true as 1 in a mean."""
    tree = tree_with(stated, cells)
    for call in list(filter(is_aggregate, nodes(tree))):
        inputs = [*arguments(call), *(one["expression"] for one in call["order_bys"]["orders"]), call["filter"]]
        for node in inputs:
            if node and any(one["class"] == "COLUMN_REF" for one in nodes(node)):
                sql = f"TRY({printed(node)})"
                is_share = call["function_name"].lower() in _MEANS and node is not call["filter"]
                replace_node(node, parse(f"{sql}::INTEGER" if is_share and type_of(rows, sql) == "BOOLEAN" else sql))
    if not _NUMERIC.fullmatch(result := type_of(rows, printed(tree))):
        raise WrongResult(f"it gives a value of type {result}", "Write one that gives a number, such as sum(total).")
    return tree


def _split(stated: MetricSql, tree: Node) -> list[str]:
    """The aggregates for each piece to work out. The tree is left merging them, as part_0, part_1 and so on."""
    parts: list[str] = []

    def merged(call: Node, function: str) -> str:
        parts.append(printed(deepcopy(call) | {"function_name": function, "qualified_name": {"path": [function]}}))
        whole = f"{_MERGED_BY[function]}(part_{len(parts) - 1})"
        return f"coalesce({whole}, 0)" if function.startswith("count") else whole

    for call in list(filter(is_aggregate, nodes(tree))):
        function = call["function_name"].lower()
        if call["distinct"] or function not in (*_MERGED_BY, *_MEANS):
            what = f"{function}(DISTINCT ...)" if call["distinct"] else function
            raise refused(stated, f"{what} is not worked out on Spark", "Use sum, count, count_if, avg, min or max.")
        mean = function in _MEANS and f"{merged(call, 'sum')} / nullif({merged(call, 'count')}, 0)"
        replace_node(call, parse(mean or merged(call, function)))
    return parts
