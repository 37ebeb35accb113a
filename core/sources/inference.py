"""Deciding how each column of a batch is read."""

from collections.abc import Sequence

from ..contract import Contract, name_key
from ..sql import Connection, ident, scalar
from .columns import Column, Kind
from .plain import ISO_DAY, decimal_type, kind_of, matches

_SHAPES: dict[Kind, str] = {
    "integer": r"-?(0|[1-9]\d{0,14})",
    "decimal": r"-?(0|[1-9]\d{0,14})(\.\d+)?",
    "date": ISO_DAY,
    "timestamp": ISO_DAY + r"[T ].*",
}
_TYPES = {"text": "VARCHAR", "integer": "BIGINT", "float": "DOUBLE"}


def read_columns(
    con: Connection, relation: str, raw: dict[str, str], contract: Contract, remembered: Sequence[Column] = ()
) -> tuple[Column, ...]:
    """One Column for each raw column, in source order."""
    named = {name_key(name): (name, kind) for name, kind in contract.named_columns.items()}
    earlier = {name_key(column.name): column.name for column in remembered}
    columns = []
    for source, source_type in raw.items():
        name, stated = named.get(name_key(source), (earlier.get(name_key(source), source), None))
        kind, cell = stated or kind_of(source_type), f"nullif({ident(source)}::VARCHAR, '')"
        if source_type == "VARCHAR" and not stated:
            tests = ", ".join(f"bool_and({matches(cell, shape)})" for shape in _SHAPES.values())
            fits = scalar(con, f"SELECT [{tests}] FROM {relation}")
            kind = next((one for one, fit in zip(_SHAPES, fits, strict=True) if fit), "text")
        sql_type = _TYPES.get(kind, kind.upper())
        if source_type != "VARCHAR" and kind == kind_of(source_type):
            sql_type = source_type
        elif kind == "decimal":
            scale = scalar(con, rf"SELECT max(length(regexp_extract({cell}, '\.(\d+)', 1))) FROM {relation}")
            sql_type = decimal_type(15, min(scale or 0, 20))
        columns.append(Column(name, source, source_type, kind, sql_type, stated is not None))
    return tuple(columns)


def describe_columns(columns: Sequence[Column]) -> list[str]:
    """A sentence on each convention that is not the plain one."""
    return []
