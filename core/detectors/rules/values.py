"""Rules about one cell that need nothing but the cell."""

from dataclasses import replace
from datetime import datetime
from typing import ClassVar

from ...contract.limits import is_day, parse_bound
from ...engine.sql import literal, literals
from ...model.rows import is_plain_text, off_format, raw_of, text_of, unreadable, value_of
from ...sources import ABSENT, MALFORMED, NUMBERS, SHEET_ERRORS, TIMES, repair_sql
from .base import ColumnRule, Rule

KIND_WORDS = {
    "text": "a text",
    "integer": "a whole number",
    "decimal": "a number",
    "float": "a number",
    "boolean": "true or false",
    "date": "a date",
    "timestamp": "a date and time",
}


class MalformedRow(Rule):
    name = "malformed_row"
    type = "shape"
    cause = "schema_change"

    def failing(self) -> str:
        return f"{MALFORMED} IS NOT NULL"

    def shown(self) -> str:
        return MALFORMED

    def title(self) -> str:
        return "Some rows do not fit the table's columns"

    def reason(self) -> str:
        return "The row cannot be split into the table's columns: {value}"


class AbsentKey(ColumnRule):
    name = "missing_column"
    type = "shape"
    cause = "schema_change"

    def failing(self) -> str:
        return f"{text_of(self.column)} IS NULL AND list_contains({ABSENT}, {literal(self.column.source)})"

    def title(self) -> str:
        return f"Some records lack the required field {self.column.name}"

    def reason(self) -> str:
        return f"The record has no {self.column.name} field"


class Required(ColumnRule):
    name = "required"
    cause = "missing_values"

    def failing(self) -> str:
        return f"{text_of(self.column)} IS NULL"

    def suspect(self) -> str:
        if is_plain_text(self.column):  # a text that starts with a visible ASCII character is not blank
            return f"({raw_of(self.column)} BETWEEN '!' AND '~') IS NOT TRUE"
        return f"{value_of(self.column)} IS NULL"

    def title(self) -> str:
        return f"{self.column.name} is missing in some rows"

    def reason(self) -> str:
        return f"{self.column.name} is required, but it is missing"


class RequiredWherePresent(Required):
    """For JSON, where a record that lacks the key altogether is a `missing_column` instead."""

    def failing(self) -> str:
        return f"{super().failing()} AND list_contains({ABSENT}, {literal(self.column.source)}) IS NOT TRUE"


class Unreadable(ColumnRule):
    """A value that is written in another way than its column's may still have one clear meaning."""

    def fix_sql(self, value: str) -> str:
        return repair_sql(replace(self.column, source=value)) if self.column.source_type == "VARCHAR" else "NULL"


class Type(Unreadable):
    name = "type"

    def failing(self) -> str:
        return f"{unreadable(self.column)} AND {off_format(self.column)} IS NOT TRUE"

    def suspect(self) -> str:
        return f"{value_of(self.column)} IS NULL AND {raw_of(self.column)} IS NOT NULL"

    def title(self) -> str:
        return f"{self.column.name} is not always {KIND_WORDS[self.column.kind]}"

    def reason(self) -> str:
        unlike = "" if self.written else " like the rest of the column"
        zone = f" in {clock}" if (clock := self.column.convention.get("clock")) else ""  # its clocks skip an hour
        return f"{self.column.name} is {{value}}, which is not {KIND_WORDS[self.column.kind]}{zone}{unlike}"


class ErrorCell(ColumnRule):
    """In a column of numbers or dates, it fails `Type`."""

    name = "type"

    def failing(self) -> str:
        return f"{text_of(self.column)} IN ({literals(SHEET_ERRORS)})"

    def title(self) -> str:
        return f"{self.column.name} has spreadsheet errors"

    def reason(self) -> str:
        return f"{self.column.name} is {{value}}, which is a spreadsheet's error and not a value"


class Format(Unreadable):
    name = "format"
    type = "shape"

    def failing(self) -> str:
        return off_format(self.column)

    def title(self) -> str:
        return f"{self.column.name} is not always written as {self.setting}"

    def reason(self) -> str:
        return f"{self.column.name} is {{value}}, which is not written as {self.setting}"


class Bound(ColumnRule):
    fails_when: ClassVar[str]
    words: ClassVar[str]

    def failing(self) -> str:
        column, limit = self.column, parse_bound(self.setting)
        kinds: tuple[str, ...]
        if not isinstance(limit, datetime):
            kinds, sql_type, constant = NUMBERS, "DOUBLE", f"({limit:f})"
        else:
            sql_type = "DATE" if is_day(self.setting) else "TIMESTAMPTZ" if limit.tzinfo else "TIMESTAMP"
            kinds, constant = TIMES, f"{literal(limit.isoformat())}::{sql_type}"
        if column.kind not in kinds:  # under a condition: the other rows may hold anything
            value = f"try_cast({text_of(column)} AS {sql_type})"
            return f"coalesce({value} {self.fails_when} {constant}, {text_of(column)} IS NOT NULL)"
        # A date stands for its whole day, in the contract's zone.
        return f"{value_of(column)}{'::DATE' if sql_type == 'DATE' else ''} {self.fails_when} {constant}"

    def title(self) -> str:
        return f"{self.column.name} is {self.words} {self.setting}"

    def reason(self) -> str:
        return f"{self.column.name} is {{value}}, which is {self.words} {self.setting}"


class Min(Bound):
    name, fails_when, words = "min", "<", "below the minimum of"


class Max(Bound):
    name, fails_when, words = "max", ">", "above the maximum of"


class GreaterThan(Bound):
    name, fails_when, words = "greater_than", "<=", "not greater than"


class LessThan(Bound):
    name, fails_when, words = "less_than", ">=", "not less than"
