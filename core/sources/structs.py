"""A struct's fields as columns with dotted names, as nested JSON has them."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from ..contract import name_key
from ..engine.sql import ROW, Connection, ident, literal
from .columns import Traits
from .limits import check_width
from .source import Source, unique_names


def with_named_fields(con: Connection, source: Source, expected: Sequence[str]) -> Source:
    """Opens each struct of which the contract names a field. The others keep their type."""
    wanted = set(map(name_key, expected)) - set(map(name_key, source.columns))
    cells: list[tuple[str, str, str]] = []
    for name, sql_type in source.columns.items():
        is_struct = sql_type.startswith("STRUCT") and wanted
        fields = list(_fields(name, ident(name), con.sqltype(sql_type))) if is_struct else []
        is_named = any(name_key(field) in wanted for field, _, _ in fields)
        cells += fields if is_named else [(name, ident(name), sql_type)]
    if [name for name, _, _ in cells] == list(source.columns):
        return source
    check_width(source.name, len(cells))
    named = dict(zip(unique_names(name for name, _, _ in cells), cells, strict=True))
    selected = [ROW, *(f"{cell} AS {ident(name)}" for name, (_, cell, _) in named.items()), *source.extras]
    columns = {name: sql_type for name, (_, _, sql_type) in named.items()}
    strings = [name for name in columns if columns[name] == "VARCHAR" and name not in source.columns]
    relation = f"(SELECT {', '.join(selected)} FROM {source.relation})"
    texts: Traits = dict.fromkeys(strings, ("text",))
    return replace(source, relation=relation, columns=columns, parquet=None, traits=source.traits | texts)


def _fields(name: str, cell: str, sql_type: Any) -> Iterator[tuple[str, str, str]]:
    """Each innermost field's name, SQL and type."""
    if sql_type.id != "struct":
        yield name, cell, str(sql_type)
        return
    for field, inner in sql_type.children:
        yield from _fields(f"{name}.{field}", f"struct_extract({cell}, {literal(field)})", inner)
