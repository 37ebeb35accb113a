"""Cells as Tier 2 compares and shows them."""

from collections.abc import Iterable, Mapping, Sequence
from decimal import Decimal
from typing import Any

from ...engine.sql import ident, literal
from ...model.segments import Segment
from ...sources import NUMBERS, Column


def comparable(column: Column, table: str = "") -> str:
    """SQL for a cell as the samples hold it: every number is a double."""
    cell = f"{table}.{ident(column.name)}" if table else ident(column.name)
    return f"CAST({cell} AS DOUBLE)" if column.kind in NUMBERS else cell


def plain(value: Any) -> str:
    """A value as plain text: no exponent, and no `.0` on a whole number."""
    if isinstance(value, float):
        return f"{Decimal(f'{value + 0.0:.15g}'):f}"
    return str(value).lower() if isinstance(value, bool) else str(value)


def segment_of(names: Sequence[str], row: Mapping[str, Any]) -> Segment:
    return Segment.of(names, [plain(row[name]) for name in names])


def segment_sql(columns: Iterable[Column]) -> str:
    parts = [f"{literal(one.name + '=')} || coalesce(CAST({ident(one.name)} AS VARCHAR), '')" for one in columns]
    return " || ', ' || ".join(parts) or "CAST(NULL AS VARCHAR)"
