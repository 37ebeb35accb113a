"""Tier 1 alone, storing nothing."""

import re
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import date, datetime
from importlib import import_module
from typing import Any

from ..contract import Contract, name_key
from ..detectors.rules import (
    Failures,
    Required,
    Rulebook,
    Unique,
    Unreadable,
    batch_findings,
    candidate_table,
    column_findings,
    compile_rules,
    evaluate,
    repeats_sql,
    sharing,
    shuffled_clashes,
    stated_keys,
    validate_rules,
)
from ..detectors.rules.aggregates import figures
from ..engine.execution import copy_if_here, count_rows, materialize
from ..engine.spark.session import Cluster, preferred
from ..engine.sql import ROW, Connection, confine, connect, ident, number_table
from ..model.findings import Finding
from ..model.results import CheckReport, Failure
from ..model.rows import Rows, read_rows, unstored
from ..sources import MALFORMED, Column, Source, damage_reported, describe_columns, read_columns, rows_at
from ..sources.cluster import open_on
from ..store.database import Store
from ..store.keys import enforced_keys
from .batching import batch_time
from .foreign_keys import ParentKeys

ROWS_LISTED = 100


def check(
    store: Store, given: Any, contract: Contract, at: datetime | date | str | None, cluster: Cluster | None
) -> CheckReport:
    time = batch_time(given, at, contract.zone) or datetime.now(contract.zone)
    with preferred(cluster), connect(contract.timezone) as con, con.cursor() as second:
        validate_rules(con, contract)
        con.execute("SET parquet_metadata_cache = true")
        parents = ParentKeys(store, second, contract, contract.dataset)
        if cluster:
            parents.load_all()  # in the thread that knows the cluster
        with ThreadPoolExecutor(1) as aside:  # Python has nothing else to do while DuckDB loads a file
            loading = aside.submit(parents.load_all)
            if stated_keys(contract):
                aside.submit(import_module, "numpy")
            source = open_on(cluster, con, given, contract.read, list(contract.named_columns))
        loading.result()
        with damage_reported(con, source):
            return _report(con, source, contract, parents, time)


def _report(con: Connection, source: Source, contract: Contract, parents: ParentKeys, time: datetime) -> CheckReport:
    source = _confined(con, source) if contract.has_sql else source
    relation = source.relation
    count = count_rows(con, relation)
    # The other columns need not be understood, unless an error is to list them.
    only = None if contract.has_sql else set(map(name_key, contract.named_columns))

    def checked(columns: Sequence[Column]) -> tuple[Rows, Rulebook, list[Failures]]:
        rows = read_rows(con, unstored(relation), columns, source.extras, size=count)
        rulebook = compile_rules(contract, rows, parents)
        keys = enforced_keys(rulebook.unique_rules, contract.load, contract.key)
        rulebook = replace(rulebook, unique_rules=tuple(keys))
        return rows, rulebook, _failures(source, rows, rulebook, only is not None)

    # The rules' own pass shows whether the first rows spoke for the rest, which saves a pass when they did.
    trusting = only is not None and MALFORMED not in source.extras
    columns = read_columns(con, relation, source.columns, contract, only=only, trusting=trusting, traits=source.traits)
    rows, rulebook, failed = checked(columns)
    if trusting and any(isinstance(one.rule, Unreadable) for one in failed):
        first, columns = columns, read_columns(con, relation, source.columns, contract, only=only, traits=source.traits)
        rows, rulebook, failed = (rows, rulebook, failed) if columns == first else checked(columns)
    for metric in (one for one in contract.metrics if not one.bounds):
        figures(metric.name, metric, rows)  # to say now if it cannot be worked out
    whole = column_findings(contract, list(source.columns), count, rulebook.missing)
    failures = [_of_batch(finding) for finding in whole + batch_findings(contract, rows, count, time)]
    failures += [_of_rows(one) for one in failed if one.count and one.rule.written]
    unchecked = [f"Only a scan compares {one.name} with {one.equals.label}." for one in contract.metrics if one.equals]
    return CheckReport(count, not failures, failures, [*source.notes, *describe_columns(columns), *unchecked])


def _failures(source: Source, rows: Rows, rulebook: Rulebook, inferred_types: bool) -> list[Failures]:
    rules = [rule for rule in rulebook.row_rules if rule.written or inferred_types]
    # The pass that hashes a key also shows where it is missing, which saves reading its column again for that.
    required = {rule.names: rule for rule in rules if type(rule) is Required and not rule.condition}
    keys = []
    with ThreadPoolExecutor(1) as sorter:  # a sort keeps only one core busy
        for rule in rulebook.unique_rules:
            rider = None if rule.condition else required.get(rule.names)
            hashes = rule.row_hashes(rows, with_missing=bool(rider))
            keys.append((rule, rider, sorter.submit(sharing, *hashes)) if hashes else (rule, None, None))
            del hashes  # they are freed once they are sorted
        failed = evaluate(rows, [rule for rule in rules if all(rule is not rider for _, rider, _ in keys)])
    repeats = []
    for rule, rider, positions in keys:
        if positions:
            candidates = _candidates(source, rows.con, rule, positions.result())
            failed += evaluate(replace(candidates, unread=False), [rider] if rider else [])
            keyed = rule.keyed(candidates, compare=False)
        else:
            keyed = rule.keyed(rows, candidate_table(rows.con, shuffled_clashes(rule, [rows], [])[0]), compare=False)
        repeats.append(Failures.of(rows.con, rule, repeats_sql(keyed)))
    order = [(rule.name, rule.names, rule.variant) for rule in rules]
    return sorted(failed, key=lambda one: order.index((one.rule.name, one.rule.names, one.rule.variant))) + repeats


def _confined(con: Connection, source: Source) -> Source:
    if not source.parquet:
        source = replace(source, relation=copy_if_here(con, f"FROM {source.relation}") or source.relation)
    confine(con, files=[source.parquet] if source.parquet else [])
    return source


def _candidates(source: Source, con: Connection, rule: Unique, positions: Any) -> Rows:
    """The key's columns in the rows at these positions. Their values tell which of them do repeat."""
    cells = ", ".join([ROW, *source.extras, *(ident(column.source) for column in rule.reads)])
    table = materialize(con, f"SELECT {cells} FROM {rows_at(source, number_table(con, positions, 'BIGINT'))}")
    return read_rows(con, unstored(table), rule.reads, source.extras)


def _of_batch(finding: Finding) -> Failure:
    column = finding.columns[0] if len(finding.columns) == 1 else None
    hint = f". {finding.title}" if finding.renames else ""
    blocking = finding.severity == "critical"
    return Failure(finding.rule, column, finding.type, finding.count, [], finding.reason + hint, blocking)


def _of_rows(failed: Failures) -> Failure:
    query = f"SELECT row, value, detail FROM ({failed.query}) ORDER BY row LIMIT {ROWS_LISTED}"
    first = failed.con.execute(query).fetchall()
    cells = {"value": first[0][1] or "missing", "detail": first[0][2] or ""}
    rule = failed.rule
    reason = re.sub(r"\{(value|detail)\}", lambda slot: cells[slot[1]], rule.reason() + rule.scope)
    why = f" ({rule.why})" if rule.why else ""
    return Failure(
        rule.name, rule.cell, rule.type, failed.count, [row[0] for row in first], reason + why, rule.blocking
    )
