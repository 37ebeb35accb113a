"""The whole dialect: the Spark type that carries each DuckDB type. One that Spark cannot hold exactly goes as text."""

from typing import Any

import duckdb

from ..sql import ident
from .catalog import Columns

_SAME = {
    "boolean": "boolean", "tinyint": "tinyint", "smallint": "smallint", "integer": "int", "bigint": "bigint",
    "float": "float", "double": "double", "varchar": "string", "blob": "binary", "date": "date",
    "timestamp": "timestamp_ntz", "timestamp with time zone": "timestamp",
}  # fmt: skip


def _spark_type(duck: Any) -> str | None:
    """None where only text will do."""
    if duck.id == "decimal":
        return str(duck)
    if duck.id not in ("list", "map", "struct"):
        return _SAME.get(duck.id)
    parts = {name: _spark_type(child) for name, child in duck.children}
    if None in parts.values():
        return None
    if duck.id == "struct":
        return "struct<" + ", ".join(f"`{name.replace('`', '``')}`: {part}" for name, part in parts.items()) + ">"
    return f"{'array' if duck.id == 'list' else 'map'}<{', '.join(map(str, parts.values()))}>"


def carried(columns: Columns, query: str) -> tuple[str, str]:
    """The query as Spark can take it, with columns c0, c1 and so on, and their schema."""
    types = {name: _spark_type(duckdb.sqltype(sql_type)) for name, sql_type in columns.items()}
    cells = (f"{ident(name)}{'' if one else '::VARCHAR'} AS c{n}" for n, (name, one) in enumerate(types.items()))
    schema = (f"c{n} {one or 'string'}" for n, one in enumerate(types.values()))
    return f"SELECT {', '.join(cells)} FROM ({query})", ", ".join(schema)
