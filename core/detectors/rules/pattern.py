"""A pattern: the dearest rule to run, so it is spared all the work that it can be."""

from dataclasses import dataclass, replace
from typing import Any

from ...engine.sql import fresh_name, literal, scalar
from ...model.rows import Rows, is_plain_text, raw_of, raw_text_of, text_of, unreadable
from .base import ColumnRule, Rule

REMEMBERED_FROM = 2_000_000  # rows
FEWEST_REPEATS = 3  # of the average value, for a list of them to save work
MOST_REMEMBERED = 200_000  # values; a longer list is slower to look in than the pattern is to match


@dataclass(frozen=True)
class Pattern(ColumnRule):
    name = "pattern"

    passed: str | None = None  # a table of raw cells that are known to match

    def failing(self) -> str:
        return f"NOT {self._matches(text_of(self.column))} AND NOT {unreadable(self.column)}"

    def for_screening(self, rows: Rows) -> Rule:
        """Where values come again and again, those of the first rows are matched only once."""
        if rows.size < REMEMBERED_FROM or not is_plain_text(self.column):
            return self
        table, first = fresh_name("passed"), min(rows.size // 20, FEWEST_REPEATS * MOST_REMEMBERED)
        seen = f"SELECT DISTINCT {raw_of(self.column)} FROM (FROM {rows.relation} LIMIT {first})"
        if scalar(rows.con, f"CREATE TEMP TABLE {table} AS {seen}") * FEWEST_REPEATS > first:
            return self
        rows.con.execute(f"DELETE FROM {table} WHERE {self._matches(raw_text_of(self.column))} IS NOT TRUE")
        return replace(self, passed=table)

    def suspect(self) -> str:
        if not is_plain_text(self.column):
            return self.failing()
        cell, fails = raw_of(self.column), f"NOT {self._matches(raw_text_of(self.column))}"
        if self.passed:
            return f"CASE WHEN {cell} IN (FROM {self.passed}) THEN false ELSE {fails} END"
        if r"\Q" in self.setting:  # it would quote the closing bracket too
            return fails
        # ASCII with a letter or digit at each end needs no cleaning, and the pattern can check the ends for free.
        trim = literal(rf"\b(?:{self.setting})\b")
        passes = f"regexp_full_match({cell}, {trim}) AND strlen({cell}) = length({cell})"
        return f"CASE WHEN {passes} THEN false ELSE {fails} END"

    def title(self) -> str:
        return f"{self.column.name} does not always have the expected form"

    def reason(self) -> str:
        return f"{self.column.name} is {{value}}, which does not have the form that the contract asks for"

    def evidence(self) -> dict[str, Any]:
        return super().evidence() | {"pattern": self.setting}

    def _matches(self, text: str) -> str:
        return f"regexp_full_match({text}, {literal(self.setting)})"
