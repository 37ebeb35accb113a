"""Parses a contract's SQL, and lets through only one expression: over one row's values, or a metric's over many."""

import json
from functools import cache
from typing import NamedTuple, Protocol

from ...contract import name_key
from ...errors import ContractError
from .sql_limits import multiplies_when_parsed, oversized
from .sql_tree import Node, children, functions, nodes, parse, parse_statements, printed, replace_node

_ROW_CLASSES = {
    "BETWEEN", "CASE", "CAST", "COLLATE", "COLUMN_REF", "COMPARISON", "CONJUNCTION", "CONSTANT", "FUNCTION",
    "OPERATOR", "TYPE",
}  # fmt: skip
_CLOCK_WORDS = {"current_date", "current_time", "current_timestamp", "localtime", "localtimestamp"}
_NOT_ABOUT_A_ROW = ("version", "json_serialize_", "json_deserialize_")
# Each gives one small value, whatever the order of the rows.
_AGGREGATES = {
    "avg", "bool_and", "bool_or", "corr", "count", "count_if", "count_star", "countif", "covar_pop", "covar_samp",
    "mad", "max", "mean", "median", "min", "quantile", "quantile_cont", "quantile_disc", "stddev", "stddev_pop",
    "stddev_samp", "sum", "var_pop", "var_samp", "variance",
}  # fmt: skip


class Stated(Protocol):
    """A piece of SQL in a contract."""

    @property
    def sql(self) -> str | None: ...

    @property
    def subject(self) -> str:
        """How a message about it starts."""


class RowSql(NamedTuple):
    sql: str
    subject: str


class MetricSql(RowSql):
    """It may have aggregates, and must."""


def refused(stated: Stated, cause: str, step: str | None = None) -> ContractError:
    usual = "one aggregate, such as sum(total)" if isinstance(stated, MetricSql) else "one expression over one row"
    return ContractError(f"{stated.subject} cannot run: {cause}. {step or f'Write {usual}.'}")


def columns_named(stated: Stated) -> list[str]:
    names = (".".join(node["column_names"]) for node in _references(_tree(stated)))
    return list({name_key(name): name for name in names}.values())


def tree_with(stated: Stated, cells: tuple[tuple[str, str], ...]) -> Node:
    """`cells` pairs each column's `name_key` with the SQL that replaces it."""
    tree, replacements = _tree(stated), dict(cells)
    for node in _references(tree):
        replace_node(node, parse(replacements[name_key(".".join(node["column_names"]))]))
    return tree


def written_with(stated: Stated, cells: tuple[tuple[str, str], ...]) -> str:
    """The same, as DuckDB prints it."""
    return printed(tree_with(stated, cells))


def is_aggregate(node: Node) -> bool:
    return node["class"] == "FUNCTION" and node["function_name"].lower() in _AGGREGATES


def _tree(stated: Stated) -> Node:
    outcome = _checked(str(stated.sql), isinstance(stated, MetricSql))
    if isinstance(outcome, tuple):
        raise refused(stated, *outcome)
    return json.loads(outcome)


@cache
def _checked(sql: str, is_metric: bool) -> str | tuple[str, str | None]:
    """The syntax tree as JSON; or why there is none, and what to do."""
    try:
        if multiplies_when_parsed(sql):
            return "it has a CASE inside the value that a CASE tests", "Write CASE WHEN value = ... THEN."
        parsed = parse_statements(sql)
        if parsed["error"]:
            return parsed["error_message"].splitlines()[0], None
        statements = parsed["statements"]
        alone = _clauses(statements) == _clauses(parse_statements("1")["statements"])
        if not alone or len(statements[0]["node"]["select_list"]) != 1:
            return "it is more than an expression", None
        tree = statements[0]["node"]["select_list"][0] | {"alias": ""}
        for node in nodes(tree):
            if not (is_metric and is_aggregate(node)) and (objection := _objection(node, is_metric)):
                return objection, None
        if is_metric and (objection := _not_one_figure(tree)):
            return objection, None
        return oversized(tree, sql) or json.dumps(tree)
    except RecursionError:
        return "it is nested too deeply", "Split it into several rules."


def _clauses(statements: list[Node]) -> list[Node]:
    return [{key: part for key, part in one["node"].items() if key != "select_list"} for one in statements]


def _references(tree: Node) -> list[Node]:
    return [node for node in nodes(tree) if node["class"] == "COLUMN_REF"]


def _not_one_figure(tree: Node) -> str | None:
    def loose(node: Node) -> list[Node]:
        if node["class"] == "COLUMN_REF":
            return [node]
        return [] if is_aggregate(node) else [one for child in children(node) for one in loose(child)]

    if outside := loose(tree):
        return f"{outside[0]['column_names'][-1]} is outside any aggregate"
    calls = list(filter(is_aggregate, nodes(tree)))
    if any(sum(map(is_aggregate, nodes(call))) > 1 for call in calls):
        return "it has an aggregate inside another"
    return None if calls else "it has no aggregate"


def _objection(node: Node, is_metric: bool = False) -> str | None:
    """Why a piece of an expression may not be in a rule, if it may not."""
    if node["class"] not in _ROW_CLASSES:
        return f"it has a {node['class'].lower()}"
    if node["class"] == "COLUMN_REF" and node["column_names"][-1].lower() in _CLOCK_WORDS:
        return f"{node['column_names'][-1]} reads the clock"
    if node["class"] != "FUNCTION":
        return None
    name = node["function_name"].lower()
    if name == "age" and len(node["arguments"]) == 1:
        return "age of one time reads the clock"
    if name not in functions():
        return f"there is no function {name}"
    overloads = [one for one in functions()[name] if one.kind in ("scalar", "macro")]
    if not overloads:
        return f"{name} is not an aggregate that a metric may use" if is_metric else f"{name} works on many rows"
    fitting = [one for one in overloads if len(one.parameters) == len(node["arguments"])] or overloads
    # `+` and `year` also have forms that depend on the time zone, which the contract fixes.
    pure = any(
        one.stability == "CONSISTENT" or (one.kind == "macro" and _macro_is_pure(name, one.definition))
        for one in fitting
    )
    return None if pure and not name.startswith(_NOT_ABOUT_A_ROW) else f"{name} depends on more than the row"


@cache
def _macro_is_pure(name: str, definition: str) -> bool:
    found = list(nodes(parse_statements(definition)))
    return bool(found) and not any(node.get("function_name") == name or _objection(node) for node in found)
