"""Fits a contract's SQL to the columns of a batch."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self, TypeVar

import duckdb

from ...contract import name_key
from ...engine.execution import totals
from ...engine.sql import cause_of
from ...errors import ContractError
from ...model.rows import Rows, text_of, value_of
from ...sources import Column
from .sql_guard import RowSql, Stated, columns_named, refused, written_with

Cells = tuple[tuple[str, str], ...]  # each column's `name_key`, with the SQL for its value
Bound = TypeVar("Bound")


class UnfitError(ContractError):
    """The SQL cannot run on these rows, though it might on others."""


class WrongResult(Exception):
    """Its arguments are what the SQL gives, and what to write instead."""


@dataclass(frozen=True)
class Condition:
    """A `where`. A row for which it is unknown, or cannot be computed, does not meet it."""

    text: str
    sql: str
    columns: tuple[Column, ...]

    @property
    def names(self) -> list[str]:
        return condition_names(self.text)

    @staticmethod
    def stated(text: str) -> RowSql:
        return RowSql(text, f"The condition '{text}'")

    @classmethod
    def of(cls, text: str, rows: Rows) -> Self:
        stated = cls.stated(text)
        return cls(text, f"TRY({bound_condition(stated, rows)}) IS TRUE", columns_read(stated, rows))


def condition_names(where: str | None) -> list[str]:
    return columns_named(Condition.stated(where)) if where else []


def columns_read(stated: Stated, rows: Rows) -> tuple[Column, ...]:
    return tuple(column for name in columns_named(stated) for column in rows.named([name]))


def bound_condition(stated: Stated, rows: Rows) -> str:
    def attempt(cells: Cells) -> str:
        sql = written_with(stated, cells)
        if (result := type_of(rows, f"TRY({sql})")) != "BOOLEAN":
            raise WrongResult(f"it gives a value of type {result}", "Write a condition, such as amount > 0.")
        return sql

    return bound(stated, rows, attempt)


def bound(stated: Stated, rows: Rows, attempt: Callable[[Cells], Bound]) -> Bound:
    """What `attempt` makes of the columns that the SQL names. One that the rows lack is missing in each of them."""
    columns = {name_key(name): rows.named([name]) for name in columns_named(stated)}

    def cells(read: Callable[[Column], str]) -> Cells:
        return tuple((key, read(*found) if found else "NULL") for key, found in columns.items())

    try:
        return attempt(cells(value_of))
    except (duckdb.Error, WrongResult):
        try:  # bad cells, or a day with no values, can leave a column that has no stated type as text
            return attempt(cells(lambda column: _most_likely(rows, column)))
        except duckdb.Error as error:
            raise UnfitError(refused(stated, cause_of(error), "Correct it, or give its columns a type.")) from None
        except WrongResult as wrong:
            raise UnfitError(refused(stated, *wrong.args)) from None


def type_of(rows: Rows, sql: str) -> str:
    return rows.con.execute(f"DESCRIBE SELECT {sql} FROM {rows.relation}").fetchall()[0][1]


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
