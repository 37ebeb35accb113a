"""Cells as Tier 2 compares and shows them."""

from collections.abc import Iterable
from decimal import Decimal
from typing import Any

from ...engine.sql import ident, literal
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


def segment_text(names: Iterable[str], values: Iterable[Any]) -> str | None:
    """`origin=JFK, dest=LAX`; None for the whole column."""
    return ", ".join(f"{name}={plain(value)}" for name, value in zip(names, values, strict=True)) or None


def segment_sql(columns: Iterable[Column]) -> str:
    parts = [f"{literal(one.name + '=')} || coalesce(CAST({ident(one.name)} AS VARCHAR), '')" for one in columns]
    return " || ', ' || ".join(parts) or "CAST(NULL AS VARCHAR)"
