"""Parses a contract's SQL, and lets through only one expression over one row's values."""

import json
from collections.abc import Iterator
from functools import cache
from typing import Any, NamedTuple

from ...contract import TableRule, name_key
from ...engine.sql import connect, literal, scalar
from ...errors import ContractError

Node = dict[str, Any]

_ROW_CLASSES = {
    "BETWEEN", "CASE", "CAST", "COLLATE", "COLUMN_REF", "COMPARISON", "CONJUNCTION", "CONSTANT", "FUNCTION",
    "OPERATOR", "TYPE",
}  # fmt: skip
_CLOCK_WORDS = {"current_date", "current_time", "current_timestamp", "localtime", "localtimestamp"}
_NOT_ABOUT_A_ROW = ("version", "json_serialize_", "json_deserialize_")


class Overload(NamedTuple):
    kind: str
    stability: str | None
    definition: str
    arguments: int


def refused(stated: TableRule, cause: str, step: str = "Write one expression over one row.") -> ContractError:
    return ContractError(f"The SQL rule '{stated.name or stated.sql}' cannot run: {cause}. {step}")


def columns_named(stated: TableRule) -> list[str]:
    names = (".".join(node["column_names"]) for node in _references(json.loads(_checked(stated))))
    return list({name_key(name): name for name in names}.values())


@cache
def written_with(stated: TableRule, cells: tuple[tuple[str, str], ...]) -> str:
    """The expression as DuckDB prints it. `cells` pairs each column's `name_key` with the SQL that replaces it."""
    tree, replacements = json.loads(_checked(stated)), dict(cells)
    for node in _references(tree):
        cell = _parse(replacements[name_key(".".join(node["column_names"]))])
        node.clear()
        node.update(cell["statements"][0]["node"]["select_list"][0])
    return scalar(connect(), f"SELECT json_deserialize_sql({literal(json.dumps(tree))})").removeprefix("SELECT ")


@cache
def _checked(stated: TableRule) -> str:
    """The rule's syntax tree, as JSON."""
    tree = _parse(str(stated.sql))
    if tree["error"]:
        raise refused(stated, tree["error_message"].splitlines()[0])
    statements = tree["statements"]
    if _clauses(statements) != _clauses(_parse("1")["statements"]) or len(statements[0]["node"]["select_list"]) != 1:
        raise refused(stated, "it is more than an expression")
    statements[0]["node"]["select_list"][0]["alias"] = ""
    for node in _nodes(tree):
        if objection := _objection(node):
            raise refused(stated, objection)
    return json.dumps(tree)


def _parse(expression: str) -> Node:
    return json.loads(scalar(connect(), f"SELECT json_serialize_sql({literal(f'SELECT {expression}')})"))


def _clauses(statements: list[Node]) -> list[Node]:
    return [{key: part for key, part in one["node"].items() if key != "select_list"} for one in statements]


def _nodes(tree: Any) -> Iterator[Node]:
    if isinstance(tree, dict) and "class" in tree:
        yield tree
    if isinstance(tree, dict | list):
        for child in tree.values() if isinstance(tree, dict) else tree:
            yield from _nodes(child)


def _references(tree: Node) -> list[Node]:
    return [node for node in _nodes(tree) if node["class"] == "COLUMN_REF"]


@cache
def _functions() -> dict[str, list[Overload]]:
    overloads: dict[str, list[Overload]] = {}
    listing = "function_name, function_type, stability, macro_definition, len(parameters)"
    for name, *overload in connect().execute(f"SELECT {listing} FROM duckdb_functions()").fetchall():
        overloads.setdefault(name.lower(), []).append(Overload(*overload))
    return overloads


def _objection(node: Node) -> str | None:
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
    if name not in _functions():
        return f"there is no function {name}"
    overloads = [one for one in _functions()[name] if one.kind in ("scalar", "macro")]
    if not overloads:
        return f"{name} works on many rows"
    fitting = [one for one in overloads if one.arguments == len(node["arguments"])] or overloads
    # `+` and `year` also have forms that depend on the time zone, which the contract fixes.
    pure = any(
        one.stability == "CONSISTENT" or (one.kind == "macro" and _macro_is_pure(name, one.definition))
        for one in fitting
    )
    return None if pure and not name.startswith(_NOT_ABOUT_A_ROW) else f"{name} depends on more than the row"


@cache
def _macro_is_pure(name: str, definition: str) -> bool:
    nodes = list(_nodes(_parse(definition)))
    return bool(nodes) and not any(node.get("function_name") == name or _objection(node) for node in nodes)
