"""A contract's own SQL, run so that no row can fail the scan."""

from collections.abc import Mapping
from dataclasses import dataclass

import duckdb

from ...contract import TableRule
from ...engine.execution import totals
from ...engine.sql import cause_of, literal
from ...model.rows import Rows, text_of, unreadable, value_of
from ...sources import Column
from .base import Rule
from .sql_guard import refused, written_with


@dataclass(frozen=True)
class Expression(Rule):
    name = "sql"

    label: str = ""
    sql: str = ""

    @classmethod
    def of(cls, stated: TableRule, rows: Rows, columns: Mapping[str, Column]) -> "Expression":
        """`columns` are those that the rule names, by `name_key`."""
        try:
            sql = _bound(stated, rows, {key: value_of(column) for key, column in columns.items()})
        except duckdb.Error:
            try:  # bad cells, or a day with no values, can leave a column that has no stated type as text
                sql = _bound(stated, rows, {key: _most_likely(rows, column) for key, column in columns.items()})
            except duckdb.Error as error:
                raise refused(stated, cause_of(error), "Correct it, or give its columns a type.") from None
        return cls(tuple(columns.values()), stated.blocking, stated.why, label=stated.name or str(stated.sql), sql=sql)

    def failing(self) -> str:
        bad_cell = " OR ".join(["false", *(unreadable(column) for column in self.columns)])
        missing = " OR ".join(["false", *(f"{text_of(column)} IS NULL" for column in self.columns)])
        # TRY gives NULL where the row cannot be computed; a NULL that a missing value explains passes.
        return f"NOT ({bad_cell}) AND TRY(coalesce(({self.sql}), {missing})) IS NOT TRUE"

    def shown(self) -> str:
        cells = (f"{literal(one.name + ' is ')} || coalesce({text_of(one)}, 'missing')" for one in self.columns)
        return f"concat_ws(', ', {', '.join(['NULL', *cells])})"

    @property
    def variant(self) -> str:
        return self.label

    @property
    def cell(self) -> None:
        return None

    def title(self) -> str:
        return f"Some rows break the rule '{self.label}'"

    def reason(self) -> str:
        return f"The rule '{self.label}' does not hold where {{value}}"


def _bound(stated: TableRule, rows: Rows, cells: dict[str, str]) -> str:
    sql = written_with(stated, tuple(cells.items()))
    result = rows.con.execute(f"DESCRIBE SELECT TRY({sql}) FROM {rows.relation}").fetchall()[0][1]
    if result != "BOOLEAN":
        raise refused(stated, f"it gives a value of type {result}", "Write a condition, such as amount > 0.")
    return sql


def _most_likely(rows: Rows, column: Column) -> str:
    cell = value_of(column)
    if column.declared or column.kind != "text":
        return cell
    types = ("DOUBLE", "TIMESTAMP")
    counts = [f"count(try_cast({text_of(column)} AS {kind}))" for kind in types]
    present, *fitting = totals(rows.con, [f"count({cell})", *counts], rows.relation)
    if not present:
        return "NULL"
    return next((f"{cell}::{kind}" for kind, fit in zip(types, fitting, strict=True) if fit * 2 >= present), cell)
