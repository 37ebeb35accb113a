"""Runs row rules in one pass, and gives each rule's failures."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from ...engine.execution import collect, worth_screening
from ...engine.sql import BATCH, ROW, Connection, fresh_name, scalar
from ...model.findings import Finding, anomaly_table
from ...model.rows import SCREEN, Rows
from ...sources import MALFORMED, Column
from .base import Rule
from .values import MalformedRow

if TYPE_CHECKING:
    import pyarrow as pa

MANY_ROWS = 2_000_000
MOST_SCREENED_APART = 40  # columns; each screen plans the whole table again


@dataclass(frozen=True)
class Failures:
    con: Connection
    rule: Rule
    count: int
    query: str  # batch, row, value, action, fix, detail, confidence

    @classmethod
    def of(cls, con: Connection, rule: Rule, query: str) -> Failures:
        table = fresh_name("failures")
        count = scalar(con, f"CREATE TEMP TABLE {table} AS {query}")
        return cls(con, rule, count, f"FROM {table}")

    def anomalies(self, batch: int) -> pa.Table:
        found = self.con.sql(f"FROM ({self.query}) WHERE batch = {batch} ORDER BY row").to_arrow_table()
        fields = {name: found[name] for name in ("value", "action", "fix", "detail", "confidence")}
        return self.rule.with_fixes(anomaly_table(found["row"], column=self.rule.cell, **fields))

    def finding(self, batch: int = 0) -> Finding:
        anomalies = self.anomalies(batch)
        finding = self.rule.finding(len(anomalies))
        finding.anomalies = anomalies
        return finding


def evaluate(rows: Rows, rules: Sequence[Rule]) -> list[Failures]:
    """The failures of each rule that has any. All the rules share one query."""
    if not rules:
        return []
    rules = [rule.prepared(rows) for rule in rules]
    guard = f"{MALFORMED} IS NULL AND " if MALFORMED in rows.extras else ""
    tests = [
        f"({'' if isinstance(rule, MalformedRow) else guard}{rule.where_it_applies(rule.failing())})" for rule in rules
    ]
    if rows.unread and worth_screening(rows.con, rows.relation):
        rows, screens = _screened(rows, [rule.for_screening(rows) for rule in rules])
        tests = [f"({SCREEN} = {screen} AND {test})" for screen, test in zip(screens, tests, strict=True)]
    flags = ", ".join(f"{test} AS _winnow_fails_{n}" for n, test in enumerate(tests))
    kept = ", ".join(
        f"_winnow_fails_{n} AS fails_{n}, CASE WHEN _winnow_fails_{n} THEN {rule.shown()} END AS value_{n}"
        for n, rule in enumerate(rules)
    )
    table = fresh_name("failing")
    failing = f"""SELECT {BATCH} AS batch, {ROW} AS row, {kept} FROM (SELECT *, {flags} FROM {rows.relation})
        WHERE {" OR ".join(f"_winnow_fails_{n}" for n in range(len(rules)))}"""
    if not scalar(rows.con, f"CREATE TEMP TABLE {table} AS FROM {collect(rows.con, failing)}"):
        return []
    totals = ", ".join(f"count_if(fails_{n})" for n in range(len(rules)))
    counts = rows.con.execute(f"SELECT {totals} FROM {table}").fetchall()[0]
    return [
        Failures(rows.con, rule, count, _of_rule(table, n, rule))
        for n, (rule, count) in enumerate(zip(rules, counts, strict=True))
        if count
    ]


def _screened(rows: Rows, rules: Sequence[Rule]) -> tuple[Rows, list[int]]:
    """The suspect rows, and each rule's screen. Many rows are quicker to screen a column at a time."""
    apart = rows.size > MANY_ROWS and len(rows.columns) <= MOST_SCREENED_APART
    numbers: dict[object, int] = {}
    screens = [numbers.setdefault(apart and (rule.names, rule.screened_alone), len(numbers)) for rule in rules]

    def screen(number: int) -> tuple[str, Collection[Column]]:
        ours = [rule for rule, own in zip(rules, screens, strict=True) if own == number]
        columns = {column.name: column for rule in ours for column in rule.reads}
        return " OR ".join(f"({rule.where_it_applies(rule.suspect())})" for rule in ours), columns.values()

    return rows.screened([screen(number) for number in numbers.values()]), screens


def _of_rule(table: str, n: int, rule: Rule) -> str:
    return f"""SELECT *, CASE WHEN fix NOTNULL THEN 'set' END AS action,
            CASE WHEN fix NOTNULL THEN 'it can be read in only one way' END AS detail,
            NULL::DOUBLE AS confidence
        FROM (
            SELECT batch, row, value_{n} AS value, ({rule.fix_sql(f"value_{n}")})::VARCHAR AS fix
            FROM {table} WHERE fails_{n}
        )"""
