"""Rules that look a cell up in a set of values."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import TYPE_CHECKING

from ...contract import Reference, clean_text
from ...engine.execution import not_listed
from ...engine.sql import literal, literals
from ...formatting import listed
from ...model.rows import Rows, is_plain_text, key_of, raw_of, text_of, unreadable, value_of
from ...sources import Column, plain_sql
from .base import ColumnRule, Rule
from .nearest import with_nearest

if TYPE_CHECKING:
    import pyarrow as pa

MOST_LISTED = 8  # allowed values, in a sentence
# Gives a relation of a reference's values, in a column `key` with no NULL.
Parents = Callable[[Reference], str]


def _unlisted(column: Column, values: Sequence[str]) -> str:
    unlisted = f"{text_of(column)} NOT IN ({literals(values)})"
    if column.kind == "text":
        return unlisted
    typed = ", ".join(plain_sql(column.kind, column.sql_type, literal(value)) for value in values)
    return f"{unlisted} AND ({value_of(column)} IN ({typed})) IS NOT TRUE AND NOT {unreadable(column)}"


@dataclass(frozen=True)
class Allowed(ColumnRule):
    name = "allowed"
    screened_alone = True

    identifier: bool = False  # a near spelling of an identifier is another identifier

    @property
    def values(self) -> Sequence[str]:
        assert self.stated and self.stated.allowed
        return self.stated.allowed

    @property
    def synonyms(self) -> Mapping[str, str]:
        return {}

    def failing(self) -> str:
        return _unlisted(self.column, self.values)

    def suspect(self) -> str:
        return (
            f"{raw_of(self.column)} NOT IN ({literals(self.values)})" if is_plain_text(self.column) else self.failing()
        )

    def with_fixes(self, anomalies: pa.Table) -> pa.Table:
        return with_nearest(anomalies, self.values, self.synonyms, spelling=not self.identifier)

    def title(self) -> str:
        return f"{self.column.name} has values that are not allowed"

    def reason(self) -> str:
        many = len(self.values) > MOST_LISTED
        allowed = f"one of the {len(self.values):,} allowed values" if many else listed(self.values, MOST_LISTED, "or")
        return f"{self.column.name} is {{value}}, which is not {allowed}"


class Standard(Allowed):
    name = "standard"

    @property
    def values(self) -> Sequence[str]:
        return _standard(self.setting)[0]

    @property
    def synonyms(self) -> Mapping[str, str]:
        return _standard(self.setting)[1]

    @property
    def _noun(self) -> str:
        return "ISO 4217 currency code" if self.setting == "iso4217" else "ISO 3166 country code"

    def title(self) -> str:
        return f"{self.column.name} is not always an {self._noun}"

    def reason(self) -> str:
        return f"{self.column.name} is {{value}}, which is not an {self._noun}"


@cache
def _standard(name: str) -> tuple[list[str], dict[str, str]]:
    """A standard's codes, and the names that stand for one."""
    import pycountry

    if name == "iso4217":
        return [one.alpha_3 for one in pycountry.currencies], {one.name: one.alpha_3 for one in pycountry.currencies}
    codes = [code for one in pycountry.countries for code in (one.alpha_2, one.alpha_3)]
    return codes, {one.name: one.alpha_2 for one in pycountry.countries}


@dataclass(frozen=True)
class References(ColumnRule):
    name = "references"
    cause = "broken_relation"

    load: Parents | None = None
    unlisted: str = ""  # follows a cell, in a condition that no parent has it

    @property
    def _reference(self) -> Reference:
        assert self.stated and self.stated.references
        return self.stated.references

    @property
    def _spellings(self) -> list[str]:
        return list(dict.fromkeys((key_of(self.column), text_of(self.column))))

    @property
    def _raw(self) -> str:
        return raw_of(self.column) if is_plain_text(self.column) else key_of(self.column)

    def prepared(self, rows: Rows) -> Rule:
        """The parents are loaded only now, so that a decision on another column does not need them."""
        assert self.load
        cells = [*self._spellings, self._raw] if rows.unread else self._spellings
        used = f"SELECT DISTINCT unnest([{', '.join(cells)}]) AS key FROM {rows.relation}"
        return replace(self, unlisted=not_listed(rows.con, used, self.load(self._reference)))

    def failing(self) -> str:
        tests = [f"{value_of(self.column)} IS NOT NULL", *(f"{one} {self.unlisted}" for one in self._spellings)]
        also = [clean_text(value) for value in self._reference.also]
        return " AND ".join([*tests, _unlisted(self.column, also)] if also else tests)

    def suspect(self) -> str:
        return f"{self._raw} {self.unlisted}"

    def title(self) -> str:
        return f"{self.column.name} has values that {self._reference.label} does not list"

    def reason(self) -> str:
        return f"{self.column.name} is {{value}}, which {self._reference.label} does not list"
