"""What became of each of a batch's rules, as OpenLineage's assertions. They hold names, and no row value."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from ..contract import Contract, name_key
from ..detectors.rules.aggregates import names_read
from ..detectors.rules.binding import condition_names
from ..detectors.rules.sql_guard import columns_named
from ..store.lineage_events import Fired

_NOT_RULES = {"blocking", "role", "sensitive", "when", "where", "why"}


class _StatedRule(NamedTuple):
    name: str
    columns: Sequence[str] = ()
    reads: Sequence[str] = ()  # other columns, without which it cannot run


def assertions(contract: Contract, fired: Sequence[Fired], late: bool) -> list[dict[str, Any]]:
    """A failure for all that fired, and a success for each other written rule that ran.

    The rules about a whole batch do not run on `late` rows.
    """
    holds: dict[tuple[str, str], bool] = {}
    for one in fired:
        key = _name(one, contract), "" if one.rule in ("sql", "metric") else ", ".join(one.columns)
        holds[key] = holds.get(key, False) or one.holds
    failed = {(name, name_key(columns)) for name, columns in holds}
    missing = {name_key(column) for one in fired if one.rule == "missing_column" for column in one.columns}
    passed = dict.fromkeys(
        (rule.name, ", ".join(rule.columns))
        for rule in _written(contract, late)
        if (rule.name, name_key(", ".join(rule.columns))) not in failed
        and missing.isdisjoint(map(name_key, (*rule.columns, *rule.reads)))
    )
    return [
        {"assertion": name, "success": success}
        | ({"column": columns} if columns else {})
        | ({} if success else {"severity": "error" if holds[name, columns] else "warn"})
        for rules, success in ((holds, False), (passed, True))
        for name, columns in rules
    ]


def _name(fired: Fired, contract: Contract) -> str:
    """A learned check's variant may hold a value, so only those that the contract wrote are used."""
    if fired.rule == "sql":
        return fired.variant
    if fired.rule == "metric" and (name := fired.variant.rpartition(": ")[0]) in (one.name for one in contract.metrics):
        return f"metric {name}"
    return _under(fired.rule, fired.variant if fired.variant in contract.conditions else None)


def _under(rule: str, where: str | None) -> str:
    return f"{rule} where {where}" if where else rule


def _written(contract: Contract, late: bool) -> Iterator[_StatedRule]:
    if not late:
        yield _StatedRule("min_rows")
        if contract.freshness:
            yield _StatedRule("freshness", [contract.freshness.column])
        limited = (metric for metric in contract.metrics if metric.bounds)
        yield from (_StatedRule(f"metric {one.name}", reads=names_read(one.name, one)) for one in limited)
    for column, stated in contract.rule_sets:
        for key in stated.model_dump(exclude_defaults=True, exclude=_NOT_RULES):
            where = None if key in ("type", "format") else stated.where
            yield _StatedRule(_under(key, where), [column], condition_names(where))
    for rule in contract.rules:
        if rule.sql:
            yield _StatedRule(rule.label, reads=columns_named(rule) + condition_names(rule.where))
        else:
            yield _StatedRule(_under("unique", rule.where), rule.unique, condition_names(rule.where))
    if contract.key:
        yield _StatedRule("unique", contract.key)
