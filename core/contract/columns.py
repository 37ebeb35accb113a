"""The `columns:` and `rules:` sections: the written rules of Tier 1."""

import re
from decimal import Decimal
from typing import Literal, Self

from pydantic import Field, field_validator, model_validator

from .base import OneOrMany, Section, clean_text
from .limits import PASSES, Limits, is_day, parse_bound
from .sources import Address

ColumnType = Literal["text", "integer", "decimal", "float", "boolean", "date", "timestamp"]
ColumnRole = Literal["identifier", "category", "measure", "counter", "time_of_day", "time", "text"]
_NUMBERS = ("integer", "decimal", "float")
_NUMBER_OR_TRUTH = re.compile(r"-?(0|[1-9]\d*)(\.\d+)?|true|false", re.IGNORECASE)
_OF_WHOLE_COLUMN = ("type", "role", "format", "sensitive", "when")


class OtherTable(Section):
    source: Address | None = None
    dataset: str | None = None
    table: str | None = None  # when the source is a database

    @property
    def label(self) -> str:
        """Its name on a card. A database address may hold a user's name; its table says enough."""
        return self.dataset or self.table or str(self.source)

    @model_validator(mode="after")
    def _one_table(self) -> Self:
        if (self.source is None) == (self.dataset is None):
            raise ValueError("give either source (a file or database) or dataset (a name)")
        if self.source and "://" in self.source and not self.table:
            raise ValueError("name the database's table, such as table: accounts")
        return self


class _Column(Section):
    column: str  # first in a dump, by which the stored copies of a server's values are named


class Reference(OtherTable, _Column):
    also: OneOrMany[str] = ()  # values that pass though the other table lacks them


class ColumnRules(Limits):
    type: ColumnType | None = None
    role: ColumnRole | None = None
    format: str | None = None
    required: bool = False
    unique: bool = False
    allowed: OneOrMany[str] | None = None
    standard: Literal["iso4217", "iso3166"] | None = None
    pattern: str | None = None
    references: Reference | None = None
    where: str | None = Field(None, min_length=1)
    when: tuple["ColumnRules", ...] = ()  # further rules, each under a `where` of its own
    blocking: bool = False
    sensitive: bool = False
    why: str | None = None

    @property
    def kind(self) -> ColumnType | None:
        """The stated type, else the one that the rules imply. Rules for some rows say nothing of the others."""
        return None if self.where and not (self.type or self.format) else self._own_kind

    @property
    def may_have_times(self) -> bool:
        """Only dates as limits make it a date, and they suit a column of timestamps as well."""
        return self.kind == "date" and not (self.type or self.format)

    @property
    def _own_kind(self) -> ColumnType | None:
        if self.type:
            return self.type
        if self.format:
            return "timestamp" if "h" in self.format.lower() else "date"
        if limits := list(self.bounds.values()):
            if isinstance(parse_bound(limits[0]), Decimal):
                return "decimal"
            return "date" if all(map(is_day, limits)) else "timestamp"
        has_words = any(not _NUMBER_OR_TRUTH.fullmatch(value) for value in self.allowed or ())
        return "text" if self.pattern is not None or self.standard or has_words else None

    @field_validator("allowed")
    @classmethod
    def _has_values(cls, values: tuple[str, ...]) -> tuple[str, ...]:
        if not values:
            raise ValueError("list at least one value")
        return tuple(dict.fromkeys(map(clean_text, values)))

    @field_validator("when")
    @classmethod
    def _each_has_a_condition(cls, when: tuple["ColumnRules", ...]) -> tuple["ColumnRules", ...]:
        for rules in when:
            if not rules.where:
                raise ValueError("each item needs a where, which says the rows that its rules are for")
            if whole := [key for key in _OF_WHOLE_COLUMN if key in rules.model_fields_set]:
                raise ValueError(f"{whole[0]} is about the whole column; move it out of when")
        return when

    @model_validator(mode="after")
    def _rules_agree(self) -> Self:
        kind = self._own_kind
        if self.format and kind not in ("date", "timestamp"):
            raise ValueError(f"format describes a date or timestamp, but the type is {kind}; use pattern instead")
        if self.standard and kind != "text":
            raise ValueError(f"standard codes are text, but the other rules make this column {kind}")
        for key, limit in self.bounds.items():
            fitting = _NUMBERS if isinstance(parse_bound(limit), Decimal) else ("date", "timestamp")
            if kind not in fitting:
                raise ValueError(f"{key}: {limit} contradicts the column's type, {kind}")
        self._range_has_room()
        if kind in _NUMBERS:
            self._allowed_numbers_fit(kind)
        conditions = [self.where, *(one.where for one in self.when)]
        if twice := [where for where in conditions if conditions.count(where) > 1]:
            raise ValueError(f"the condition '{twice[0]}' is given twice; merge its rules")
        return self

    def _allowed_numbers_fit(self, kind: str | None) -> None:
        for value in self.allowed or ():
            if not re.fullmatch(r"[+-]?\d+" if kind == "integer" else r"[+-]?\d*\.?\d+", value):
                raise ValueError(f"the allowed value '{value}' contradicts the column's type, {kind}")
            for key, limit in self.bounds.items():
                if not PASSES[key](Decimal(value), Decimal(limit)):
                    raise ValueError(f"the allowed value {value} contradicts {key}: {limit}")


class TableRule(Section):
    """A rule over several columns of a row."""

    name: str | None = None
    unique: OneOrMany[str] = ()
    sql: str | None = None
    where: str | None = Field(None, min_length=1)
    blocking: bool = False
    why: str | None = None

    @property
    def label(self) -> str:
        """What tells a SQL rule from the others."""
        return self.name or " where ".join(filter(None, (self.sql, self.where)))

    @property
    def subject(self) -> str:
        return f"The SQL rule '{self.label}'"

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        if bool(self.unique) == bool(self.sql):
            raise ValueError("give either unique (a list of columns) or sql (an expression)")
        return self
