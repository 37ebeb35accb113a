"""A contract and a batch's columns to the rules that can run on them."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, TypeVar

import duckdb

from ...contract import ColumnRules, Contract, TableRule, name_key
from ...engine.sql import Connection, cause_of, ident, literal, literals, scalar
from ...errors import ContractError
from ...formatting import listed
from ...model.rows import Rows
from ...profiling.names import named_as_code
from ...sources import ABSENT, MALFORMED, Column, has_error_cells, typed_sql
from . import values
from .aggregates import names_read
from .base import ColumnRule, Rule
from .binding import Condition, condition_names
from .expression import Expression
from .pattern import Pattern
from .sets import Allowed, Parents, References, Standard
from .sql_guard import columns_named
from .unique import Unique

AnyRule = TypeVar("AnyRule", bound=Rule)
_PLAIN: tuple[type[ColumnRule], ...] = (values.Min, values.GreaterThan, values.Max, values.LessThan, Pattern)


@dataclass(frozen=True)
class Rulebook:
    row_rules: tuple[Rule, ...]
    unique_rules: tuple[Unique, ...]
    missing: tuple[str, ...]  # columns that must be there and are not


class StatedKey(NamedTuple):
    """A uniqueness rule."""

    reads: tuple[str, ...]  # the key's columns, and its condition's
    names: tuple[str, ...]
    stated: ColumnRules | TableRule


def validate_rules(con: Connection, contract: Contract) -> None:
    """Refuses the patterns and SQL that could run on no data at all."""
    for name, stated in contract.rule_sets:
        if stated.pattern is None:
            continue
        probes = f"(SELECT unnest([{literals(stated.allowed or [''])}]) AS value)"
        try:
            misfit = scalar(con, f"FROM {probes} WHERE NOT regexp_full_match(value, {literal(stated.pattern)})")
        except duckdb.Error as error:
            raise ContractError(f"The pattern of {name} is not valid: {cause_of(error)}. Use RE2 syntax.") from None
        if stated.allowed and misfit is not None:
            raise ContractError(f"The pattern of {name} contradicts its allowed value '{misfit}'. Change one of them.")
    list(_named_in_sql(contract))
    for metric in (one for one in contract.metrics if one.equals):
        names_read(metric.name, metric.other_side)


def compile_rules(contract: Contract, rows: Rows, parents: Parents, known: Collection[str] = ()) -> Rulebook:
    """`known` are columns that the dataset has had: when SQL names one that is gone, the data is at fault."""
    present = set(map(name_key, rows.names))
    missing = {name_key(name): name for name in contract.named_columns if name_key(name) not in present}
    for subject, names, is_rule in _named_in_sql(contract):
        gone = {name_key(name): name for name in names if name_key(name) not in present}
        if unknown := gone.keys() - missing.keys() - set(map(name_key, known)):
            raise ContractError(
                f"{subject} names {gone[min(unknown)]}, which is not a column. "
                f"The columns are {listed(rows.names, 20)}."
            )
        missing = gone | missing if is_rule else missing
    rules: list[Rule] = [values.MalformedRow(())] if MALFORMED in rows.extras else []
    for column in rows.columns:
        rules += _column_rules(contract, column, rows, parents)
    for stated in contract.rules:
        if stated.sql and present.issuperset(map(name_key, columns_named(stated))):
            rules += _under(stated.where, rows, [Expression.of(stated, rows)])
    return Rulebook(tuple(rules), unique_rules(contract, rows), tuple(missing.values()))


def stated_keys(contract: Contract) -> list[StatedKey]:
    """Those that hold for every row come first."""
    keys: list[tuple[tuple[str, ...], ColumnRules | TableRule]] = [
        *(((name,), stated) for name, stated in contract.rule_sets if stated.unique),
        *((rule.unique, rule) for rule in contract.rules if rule.unique),
        *([(contract.key, TableRule(unique=contract.key))] if contract.key else []),
    ]
    keys.sort(key=lambda key: key[1].where is not None)
    return [StatedKey((*names, *condition_names(stated.where)), names, stated) for names, stated in keys]


def unique_rules(contract: Contract, rows: Rows) -> tuple[Unique, ...]:
    rules: dict[tuple[frozenset[str], str], Unique] = {}
    for _, names, stated in stated_keys(contract):
        if columns := rows.named(names):
            for rule in _under(stated.where, rows, [Unique(columns, stated.blocking, stated.why)]):
                rules.setdefault((frozenset(rule.names), rule.variant), rule)
    return tuple(rules.values())


def _named_in_sql(contract: Contract) -> Iterator[tuple[str, list[str], bool]]:
    """Each piece of SQL, the columns that it names, and whether a batch without them breaks the contract."""
    for where in contract.conditions:
        yield Condition.stated(where).subject, condition_names(where), True
    yield from ((rule.subject, columns_named(rule), True) for rule in contract.rules if rule.sql)
    for metric in contract.metrics:
        yield f"The metric '{metric.name}'", names_read(metric.name, metric), bool(metric.bounds or metric.equals)


def _under(where: str | None, rows: Rows, rules: Sequence[AnyRule]) -> Sequence[AnyRule]:
    """The rules, for just the rows that meet a condition; none if the rows lack one of its columns."""
    if where is None:
        return rules
    if not all(rows.named([name]) for name in condition_names(where)):
        return []
    condition = Condition.of(where, rows)
    return [replace(rule, condition=condition) for rule in rules]


def _column_rules(contract: Contract, column: Column, rows: Rows, parents: Parents) -> Iterator[Rule]:
    stated = contract.columns.get(column.name)
    if column.kind != "text" and not (rows.unread and typed_sql(column) == ident(column.source)):
        yield values.Type.of(column, stated) if column.declared else values.Type((column,), written=False)
    if has_error_cells(column):
        yield values.ErrorCell((column,), written=False)
    is_key = list(map(name_key, contract.key)) == [name_key(column.name)]
    if is_required := is_key or (stated and stated.required and not stated.where):
        yield from _required(column, stated, rows)
    if stated is None:
        return
    if stated.format:
        yield values.Format.of(column, stated)
    likely = is_key or stated.unique or stated.references is not None or named_as_code(column.name)
    identifier = stated.role == "identifier" if stated.role else likely
    for some in (stated, *stated.when):
        rules = _required(column, some, rows) if some.required and not is_required else []
        rules += [kind.of(column, some) for kind in _PLAIN if getattr(some, kind.name) is not None]
        for lookup in (Allowed, Standard):
            if getattr(some, lookup.name):
                rules.append(lookup((column,), some.blocking, some.why, stated=some, identifier=identifier))
        if some.references:
            rules.append(References((column,), some.blocking, some.why, stated=some, load=parents))
        yield from _under(some.where, rows, rules)


def _required(column: Column, stated: ColumnRules | None, rows: Rows) -> list[Rule]:
    kinds = (values.RequiredWherePresent, values.AbsentKey) if ABSENT in rows.extras else (values.Required,)
    return [kind.of(column, stated) for kind in kinds]
