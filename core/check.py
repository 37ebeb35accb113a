"""Tier 1 alone, storing nothing."""

import re
from datetime import date, datetime
from typing import Any

from .arrivals import batch_time
from .contract import Contract
from .findings import Finding
from .model import CheckReport, Failure
from .references import ParentKeys
from .rows import Rows, read_rows, unstored
from .rules import (
    Failures,
    Unique,
    batch_findings,
    candidate_table,
    column_findings,
    compile_rules,
    evaluate,
    repeated,
    repeats_sql,
    validate_rules,
)
from .sources import Source, damage_reported, describe_columns, open_source, read_columns
from .sql import Connection, confine, connect, fresh_name, scalar
from .store.database import Store

ROWS_LISTED = 100


def check(store: Store, given: Any, contract: Contract, at: datetime | date | str | None = None) -> CheckReport:
    time = batch_time(given, at, contract.zone) or datetime.now(contract.zone)
    with connect(contract.timezone) as con:
        validate_rules(con, contract)
        source = open_source(con, given, contract.read, list(contract.named_columns))
        parents = ParentKeys(store, con, contract, contract.dataset)
        parents.load_all()
        with damage_reported(con, source):
            return _report(con, source, contract, parents, time)


def _report(con: Connection, source: Source, contract: Contract, parents: ParentKeys, time: datetime) -> CheckReport:
    relation = _confined(con, source) if any(rule.sql for rule in contract.rules) else source.relation
    count = scalar(con, f"SELECT count(*) FROM {relation}")
    columns = read_columns(con, relation, source.columns, contract)
    rows = read_rows(con, unstored(relation), columns, source.extras)
    rulebook = compile_rules(contract, rows, parents)
    whole = column_findings(contract, rows, count, rulebook.missing) + batch_findings(contract, rows, count, time)
    failed = evaluate(rows, [rule for rule in rulebook.row_rules if rule.written])
    failed += filter(None, (_repeats(rows, rule) for rule in rulebook.unique_rules))
    failures = [_of_batch(finding) for finding in whole] + [_of_rows(one) for one in failed if one.count]
    return CheckReport(count, not failures, failures, [*source.notes, *describe_columns(columns)])


def _confined(con: Connection, source: Source) -> str:
    relation = source.relation
    if not source.parquet:
        con.execute(f"CREATE TEMP TABLE {(relation := fresh_name('loaded'))} AS FROM {source.relation}")
    confine(con, files=[source.parquet] if source.parquet else [])
    return relation


def _repeats(rows: Rows, rule: Unique) -> Failures | None:
    twice = repeated(rule.hashes(rows))
    if not len(twice):
        return None
    return Failures.of(rows.con, rule, repeats_sql(rule.keyed(rows, candidate_table(rows.con, twice), compare=False)))


def _of_batch(finding: Finding) -> Failure:
    column = finding.columns[0] if finding.columns else None
    hint = f". {finding.title}" if finding.renames else ""
    return Failure(finding.rule, column, finding.type, finding.count, [], finding.reason + hint, blocking=True)


def _of_rows(failed: Failures) -> Failure:
    query = f"SELECT row, value, detail FROM ({failed.query}) ORDER BY row LIMIT {ROWS_LISTED}"
    first = failed.con.execute(query).fetchall()
    cells = {"value": first[0][1] or "missing", "detail": first[0][2] or ""}
    rule = failed.rule
    reason = re.sub(r"\{(value|detail)\}", lambda slot: cells[slot[1]], rule.reason())
    why = f" ({rule.why})" if rule.why else ""
    return Failure(
        rule.name, rule.cell, rule.type, failed.count, [row[0] for row in first], reason + why, rule.blocking
    )
