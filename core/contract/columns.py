"""The `columns:` and `rules:` sections: the written rules of Tier 1."""

import operator
import re
from datetime import datetime
from decimal import Decimal, InvalidOperation
from typing import Literal, Self
from urllib.parse import unquote

from pydantic import field_validator, model_validator

from .base import OneOrMany, Section, clean_text

ColumnType = Literal["text", "integer", "decimal", "float", "boolean", "date", "timestamp"]
ColumnRole = Literal["identifier", "category", "measure", "counter", "time_of_day", "time", "text"]
_PASSES = {"min": operator.ge, "greater_than": operator.gt, "max": operator.le, "less_than": operator.lt}
BOUNDS = tuple(_PASSES)
_NUMBERS = ("integer", "decimal", "float")
_SECRET = re.compile(r"://[^@]*:.*@|(password|secret)\s*=", re.IGNORECASE)
_NUMBER_OR_TRUTH = re.compile(r"-?(0|[1-9]\d*)(\.\d+)?|true|false", re.IGNORECASE)


def parse_bound(text: str) -> Decimal | datetime:
    try:
        if (value := Decimal(text)).is_finite():
            return value
    except InvalidOperation:
        pass
    try:
        return datetime.fromisoformat(text)
    except ValueError:
        raise ValueError(f"'{text}' is neither a number like 1250.5 nor a date like 2025-03-04") from None


class Reference(Section):
    column: str
    source: str | None = None
    dataset: str | None = None
    table: str | None = None  # when the source is a database

    @model_validator(mode="after")
    def _one_parent(self) -> Self:
        if (self.source is None) == (self.dataset is None):
            raise ValueError("give either source (a file or database) or dataset (a name)")
        if self.source and "://" in self.source:
            if _SECRET.search(unquote(self.source)):
                raise ValueError("contracts are stored, so take the password out of the address and set PGPASSWORD")
            if not self.table:
                raise ValueError("name the database's table, such as table: accounts")
        return self


class ColumnRules(Section):
    type: ColumnType | None = None
    role: ColumnRole | None = None
    format: str | None = None
    required: bool = False
    unique: bool = False
    min: str | None = None
    greater_than: str | None = None
    max: str | None = None
    less_than: str | None = None
    allowed: OneOrMany[str] | None = None
    standard: Literal["iso4217", "iso3166"] | None = None
    pattern: str | None = None
    references: Reference | None = None
    blocking: bool = False
    sensitive: bool = False
    why: str | None = None

    @property
    def bounds(self) -> dict[str, str]:
        return {key: limit for key in BOUNDS if (limit := getattr(self, key)) is not None}

    @property
    def kind(self) -> ColumnType | None:
        """The stated type, else the one that the rules imply."""
        if self.type:
            return self.type
        if self.format:
            return "timestamp" if "h" in self.format.lower() else "date"
        if limits := list(self.bounds.values()):
            if isinstance(parse_bound(limits[0]), Decimal):
                return "decimal"
            return "timestamp" if any(":" in limit for limit in limits) else "date"
        has_words = any(not _NUMBER_OR_TRUTH.fullmatch(value) for value in self.allowed or ())
        return "text" if self.pattern is not None or self.standard or has_words else None

    @field_validator(*BOUNDS)
    @classmethod
    def _is_bound(cls, limit: str) -> str:
        parse_bound(limit)
        return limit.strip()

    @field_validator("allowed")
    @classmethod
    def _has_values(cls, values: tuple[str, ...]) -> tuple[str, ...]:
        if not values:
            raise ValueError("list at least one value")
        return tuple(dict.fromkeys(map(clean_text, values)))

    @model_validator(mode="after")
    def _rules_agree(self) -> Self:
        if self.format and self.kind not in ("date", "timestamp"):
            raise ValueError(f"format describes a date or timestamp, but the type is {self.kind}; use pattern instead")
        if self.standard and self.kind != "text":
            raise ValueError(f"standard codes are text, but the other rules make this column {self.kind}")
        for key, limit in self.bounds.items():
            fitting = _NUMBERS if isinstance(parse_bound(limit), Decimal) else ("date", "timestamp")
            if self.kind not in fitting:
                raise ValueError(f"{key}: {limit} contradicts the column's type, {self.kind}")
        self._range_has_room()
        if self.kind in _NUMBERS:
            self._allowed_numbers_fit()
        return self

    def _allowed_numbers_fit(self) -> None:
        for value in self.allowed or ():
            if not re.fullmatch(r"[+-]?\d+" if self.kind == "integer" else r"[+-]?\d*\.?\d+", value):
                raise ValueError(f"the allowed value '{value}' contradicts the column's type, {self.kind}")
            for key, limit in self.bounds.items():
                if not _PASSES[key](Decimal(value), Decimal(limit)):
                    raise ValueError(f"the allowed value {value} contradicts {key}: {limit}")

    def _range_has_room(self) -> None:
        limits = {key: _comparable(limit) for key, limit in self.bounds.items()}
        for lower in limits.keys() & BOUNDS[:2]:
            for upper in limits.keys() & BOUNDS[2:]:
                inclusive = (lower, upper) == ("min", "max")
                if limits[lower] > limits[upper] or (limits[lower] == limits[upper] and not inclusive):
                    stated = f"{lower}: {self.bounds[lower]} contradicts {upper}: {self.bounds[upper]}"
                    raise ValueError(f"{stated}; no value can pass both")


def _comparable(limit: str) -> Decimal:
    value = parse_bound(limit)
    if isinstance(value, Decimal):
        return value
    return Decimal((value - datetime(1970, 1, 1, tzinfo=value.tzinfo)).total_seconds())


class TableRule(Section):
    """A rule over several columns of a row."""

    name: str | None = None
    unique: OneOrMany[str] = ()
    sql: str | None = None
    blocking: bool = False
    why: str | None = None

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        if bool(self.unique) == bool(self.sql):
            raise ValueError("give either unique (a list of columns) or sql (an expression)")
        return self
