"""What every row rule offers: SQL that is true where a row fails, and the words for it."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, ClassVar

from ...contract import ColumnRules
from ...model.findings import AnomalyType, Cause, Finding
from ...model.rows import Rows, text_of
from ...sources import Column
from .binding import Condition

if TYPE_CHECKING:
    import pyarrow as pa


@dataclass(frozen=True)
class Rule:
    name: ClassVar[str]
    type: ClassVar[AnomalyType] = "record"
    cause: ClassVar[Cause] = "invalid_value"
    screened_alone: ClassVar[bool] = False  # beside another condition, its `suspect` would cost more than a read

    columns: tuple[Column, ...]
    blocking: bool = False
    why: str | None = None
    written: bool = True
    condition: Condition | None = None  # it holds for just the rows that meet this

    def failing(self) -> str:
        """SQL over a `Rows` relation. NULL counts as passing."""
        raise NotImplementedError

    def prepared(self, rows: Rows) -> Rule:
        """The rule with whatever it must look up before it runs on these rows."""
        return self

    def for_screening(self, rows: Rows) -> Rule:
        """The same for `suspect`, on rows that are about to be screened."""
        return self

    def suspect(self) -> str:
        """Cheaper SQL that is true for every failing row, and for few others. It may use raw cells."""
        return self.failing()

    def title(self) -> str:
        raise NotImplementedError

    def reason(self) -> str:
        """A template, in which {value} and {detail} stand for a row's own."""
        raise NotImplementedError

    def shown(self) -> str:
        """SQL for the text that an anomaly keeps of its row."""
        if len(self.columns) == 1:
            return text_of(self.columns[0])
        return "concat_ws(', ', " + ", ".join(f"coalesce({text_of(one)}, 'missing')" for one in self.columns) + ")"

    def fix_sql(self, value: str) -> str:
        """SQL for what the cell should be, NULL where that is not known. `value` is the column that has its text."""
        return "NULL"

    def with_fixes(self, anomalies: pa.Table) -> pa.Table:
        """For fixes that SQL cannot work out."""
        return anomalies

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(column.name for column in self.columns)

    @property
    def reads(self) -> tuple[Column, ...]:
        """Its own columns, and its condition's."""
        others = self.condition.columns if self.condition else ()
        return (*self.columns, *(column for column in others if column not in self.columns))

    @property
    def names_read(self) -> tuple[str, ...]:
        """The same by name, even where these rows lack one that other rows have."""
        return (*self.names, *(self.condition.names if self.condition else ()))

    @property
    def variant(self) -> str:
        return self.condition.text if self.condition else ""

    @property
    def scope(self) -> str:
        """The end of a sentence about it."""
        return f" (where {self.condition.text})" if self.condition else ""

    def where_it_applies(self, sql: str) -> str:
        return f"({sql}) AND {self.condition.sql}" if self.condition else sql

    def evidence(self) -> dict[str, Any]:
        mentions = [column.name for column in self.reads[len(self.columns) :]]
        return ({"why": self.why} if self.why else {}) | ({"mentions": mentions} if mentions else {})

    @property
    def cell(self) -> str | None:
        """The column to blame, for a rule about one cell."""
        return self.columns[0].name if len(self.columns) == 1 else None

    def finding(self, count: int) -> Finding:
        return Finding(
            tier=1,
            type=self.type,
            rule=self.name,
            columns=self.names,
            cause=self.cause,
            title=self.title() + self.scope,
            reason=self.reason() + self.scope,
            severity="critical" if self.blocking else "low",
            count=count,
            written=self.written,
            variant=self.variant,
            evidence=self.evidence(),
        )


@dataclass(frozen=True)
class ColumnRule(Rule):
    """A rule that one key of a column's section states."""

    stated: ColumnRules | None = None

    @property
    def column(self) -> Column:
        return self.columns[0]

    @property
    def setting(self) -> str:
        return str(getattr(self.stated, self.name))

    @classmethod
    def of(cls, column: Column, stated: ColumnRules | None) -> ColumnRule:
        rule = cls((column,), stated=stated)
        return replace(rule, blocking=stated.blocking, why=stated.why) if stated else rule
