"""A contract's own SQL, run so that no row can fail the scan."""

from dataclasses import dataclass

from ...contract import TableRule
from ...engine.sql import literal
from ...model.rows import Rows, text_of, unreadable
from .base import Rule
from .binding import bound_condition, columns_read


@dataclass(frozen=True)
class Expression(Rule):
    name = "sql"

    label: str = ""
    sql: str = ""

    @classmethod
    def of(cls, stated: TableRule, rows: Rows) -> "Expression":
        sql = bound_condition(stated, rows)
        return cls(columns_read(stated, rows), stated.blocking, stated.why, label=stated.label, sql=sql)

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
    def scope(self) -> str:
        return ""  # its label says it

    @property
    def cell(self) -> None:
        return None

    def title(self) -> str:
        return f"Some rows break the rule '{self.label}'"

    def reason(self) -> str:
        return f"The rule '{self.label}' does not hold where {{value}}"
