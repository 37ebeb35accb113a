"""A contract and a batch's columns to the rules that can run on them."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace

import duckdb

from ...contract import ColumnRules, Contract, name_key
from ...engine.sql import Connection, cause_of, ident, literal, literals, scalar
from ...errors import ContractError
from ...formatting import listed
from ...model.rows import Rows
from ...sources import ABSENT, MALFORMED, Column, typed_sql
from . import values
from .base import ColumnRule, Rule
from .expression import Expression
from .pattern import Pattern
from .sets import Allowed, Parents, References, Standard
from .sql_guard import columns_named
from .unique import Unique

_PLAIN: tuple[type[ColumnRule], ...] = (
    values.Format, values.Min, values.GreaterThan, values.Max, values.LessThan, Pattern,
)  # fmt: skip


@dataclass(frozen=True)
class Rulebook:
    row_rules: tuple[Rule, ...]
    unique_rules: tuple[Unique, ...]
    missing: tuple[str, ...]  # columns that must be there and are not


def validate_rules(con: Connection, contract: Contract) -> None:
    """Refuses the patterns and SQL that could run on no data at all."""
    for name, stated in contract.columns.items():
        if stated.pattern is None:
            continue
        probes = f"(SELECT unnest([{literals(stated.allowed or [''])}]) AS value)"
        try:
            misfit = scalar(con, f"FROM {probes} WHERE NOT regexp_full_match(value, {literal(stated.pattern)})")
        except duckdb.Error as error:
            raise ContractError(f"The pattern of {name} is not valid: {cause_of(error)}. Use RE2 syntax.") from None
        if stated.allowed and misfit is not None:
            raise ContractError(f"The pattern of {name} contradicts its allowed value '{misfit}'. Change one of them.")
    for rule in contract.rules:
        if rule.sql:
            columns_named(rule)


def compile_rules(contract: Contract, rows: Rows, parents: Parents, known: Collection[str] = ()) -> Rulebook:
    """`known` are columns that the dataset has had: when a SQL rule's is gone, the data is at fault, not the rule."""
    present = {name_key(column.name): column for column in rows.columns}
    missing = {name_key(name): name for name in contract.named_columns if name_key(name) not in present}
    rules: list[Rule] = [values.MalformedRow(())] if MALFORMED in rows.extras else []
    for column in rows.columns:
        rules += _column_rules(contract, column, rows, parents)
    for stated in (rule for rule in contract.rules if rule.sql):
        names = {name_key(name): name for name in columns_named(stated)}
        gone = {key: name for key, name in names.items() if key not in present}
        if unknown := gone.keys() - missing.keys() - set(map(name_key, known)):
            raise ContractError(
                f"The SQL rule '{stated.name or stated.sql}' names {gone[min(unknown)]}, which is not a column. "
                f"The columns are {listed([column.name for column in rows.columns], 20)}."
            )
        missing = gone | missing
        if not gone:
            rules.append(Expression.of(stated, rows, {key: present[key] for key in names}))
    return Rulebook(tuple(rules), unique_rules(contract, rows), tuple(missing.values()))


def stated_keys(contract: Contract) -> list[tuple[tuple[str, ...], bool, str | None]]:
    """The columns of each uniqueness rule, whether it blocks, and why it is there."""
    return [
        *(((name,), one.blocking, one.why) for name, one in contract.columns.items() if one.unique),
        *((rule.unique, rule.blocking, rule.why) for rule in contract.rules if rule.unique),
        *([(contract.key, False, None)] if contract.key else []),
    ]


def unique_rules(contract: Contract, rows: Rows) -> tuple[Unique, ...]:
    rules: dict[frozenset[str], Unique] = {}
    for names, blocking, why in stated_keys(contract):
        if columns := rows.named(names):
            rules.setdefault(frozenset(column.name for column in columns), Unique(columns, blocking, why))
    return tuple(rules.values())


def _column_rules(contract: Contract, column: Column, rows: Rows, parents: Parents) -> Iterator[Rule]:
    stated, has_absent = contract.columns.get(column.name), ABSENT in rows.extras
    if column.kind != "text" and not (rows.unread and typed_sql(column) == ident(column.source)):
        yield values.Type.of(column, stated) if column.declared else values.Type((column,), written=False)
    is_key = list(map(name_key, contract.key)) == [name_key(column.name)]
    if is_key or (stated and stated.required):
        yield (values.RequiredWherePresent if has_absent else values.Required).of(column, stated)
        if has_absent:
            yield replace(values.AbsentKey.of(column, stated), blocking=True)
    if stated:
        yield from (kind.of(column, stated) for kind in _PLAIN if getattr(stated, kind.name) is not None)
        yield from _lookups(column, stated, is_key, parents)


def _lookups(column: Column, stated: ColumnRules, is_key: bool, parents: Parents) -> Iterator[Rule]:
    identifier = is_key or stated.unique or stated.references is not None or _named_like_identifier(column.name)
    for kind in (Allowed, Standard):
        if getattr(stated, kind.name):
            yield kind((column,), stated.blocking, stated.why, stated=stated, identifier=identifier)
    if stated.references:
        yield References((column,), stated.blocking, stated.why, stated=stated, load=parents)


def _named_like_identifier(name: str) -> bool:
    return name_key(name).rsplit("_", 1)[-1] in ("id", "key", "number", "no", "iban", "sku", "account")
