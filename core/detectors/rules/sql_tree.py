"""DuckDB's own syntax tree of an expression, and its list of functions."""

import json
from collections.abc import Iterator
from functools import cache, lru_cache
from typing import Any, NamedTuple

from ...engine.sql import Connection, connect, literal

Node = dict[str, Any]


class Overload(NamedTuple):
    kind: str
    stability: str | None
    definition: str
    parameters: list[str]
    result: str | None


def parse_statements(expression: str) -> Node:
    """What DuckDB makes of the text after SELECT. It may be an error, or more than an expression."""
    return json.loads(_asked("json_serialize_sql", f"SELECT {expression}"))


def parse(expression: str) -> Node:
    return parse_statements(expression)["statements"][0]["node"]["select_list"][0]


def printed(tree: Node) -> str:
    query = parse_statements("1")
    query["statements"][0]["node"]["select_list"] = [tree]
    return _asked("json_deserialize_sql", json.dumps(query)).removeprefix("SELECT ")


def children(tree: Any) -> Iterator[Node]:
    """The nodes right below a node."""
    for part in tree.values() if isinstance(tree, dict) else tree:
        if isinstance(part, dict) and "class" in part:
            yield part
        elif isinstance(part, dict | list):
            yield from children(part)


def nodes(tree: Node) -> Iterator[Node]:
    if "class" in tree:
        yield tree
    for child in children(tree):
        yield from nodes(child)


def arguments(call: Node) -> list[Node]:
    return [one["expression"] for one in call["arguments"]]


def replace_node(node: Node, new: Node) -> None:
    node.clear()
    node.update(new)


@cache
def functions() -> dict[str, list[Overload]]:
    overloads: dict[str, list[Overload]] = {}
    listing = "function_name, function_type, stability, macro_definition, parameters, return_type"
    with _parser().cursor() as con:
        for name, *overload in con.execute(f"SELECT {listing} FROM duckdb_functions()").fetchall():
            overloads.setdefault(name.lower(), []).append(Overload(*overload))
    return overloads


@lru_cache(maxsize=1024)
def _asked(function: str, text: str) -> str:
    with _parser().cursor() as con:
        return con.execute(f"SELECT {function}({literal(text)})").fetchall()[0][0]


@cache
def _parser() -> Connection:
    return connect()
