"""The checks that the other tools share, in a contract's terms."""

import math
import re
from collections.abc import Sequence
from decimal import Decimal
from typing import Any

from ...contract.limits import is_day, parse_bound
from ...engine.sql import literal
from .draft import ContractDraft
from .given import Expression, Given, NoEquivalentError, sql_of

COPIED_SQL = "SQL is copied as it is, and runs as DuckDB's: 1 / 2 is 0.5, and double quotes mean a column."
SIGNS = {"min": ">=", "greater_than": ">", "max": "<=", "less_than": "<"}
_TYPES = {
    "integer": r"u?(tiny|small|big|byte)?int(eger)?\d*|(big|small)?serial|long|short",
    "float": r"float\d*|double( precision)?|real",
    "decimal": r"(big)?(decimal|numeric)|number|money",
    "boolean": r"bool(ean)?_?",
    "date": r"date",
    "timestamp": r"timestamp.*|datetime.*",
    "text": r"str(ing)?_?|text|n?(var)?char2?|character( varying)?|uuid",
}


def of_type(draft: ContractDraft, column: str, *types: str) -> None:
    bare = [re.sub(r"type$| *[(\[].+[)\]]$", "", name.strip().lower()) for name in types]
    kinds = {next((kind for kind, shape in _TYPES.items() if re.fullmatch(shape, name)), "") for name in bare}
    if len(kinds) > 1 and kinds <= {"integer", "float", "decimal"}:
        kinds = {"float" if "float" in kinds else "decimal"}
    if len(kinds) != 1 or "" in kinds:
        raise NoEquivalentError(f"Winnow has no type like {' or '.join(types)}")
    of_whole_column(draft, column, type=kinds.pop())


def of_whole_column(draft: ContractDraft, column: str, **rule: str) -> None:
    if draft.where:
        raise NoEquivalentError(f"a column has one {next(iter(rule))}, for all its rows")
    draft.column(column, **rule)


def required(draft: ContractDraft, column: str) -> None:
    if draft.takes(column):
        draft.column(column, required=True)
    else:
        draft.rule(sql=f"{sql_of(column)} IS NOT NULL")


def references(draft: ContractDraft, column: str, dataset: str, field: str) -> None:
    draft.column(column, references={"dataset": dataset, "column": names([field])[0]})
    draft.differences.append(f"{column} is looked up in the dataset {dataset}, so scan that first.")


def names(columns: Sequence[str]) -> list[str]:
    """For a rule that takes nothing but columns."""
    if expression := next((one for one in columns if isinstance(one, Expression)), None):
        raise NoEquivalentError(f"{expression} is an expression, and this rule needs a column")
    return list(columns)


def unique(draft: ContractDraft, columns: Sequence[str], ignore_row_if: str = "never") -> None:
    """In a contract's key of several columns, missing equals missing."""
    if len(names(columns)) == 1:
        draft.column(columns[0], unique=True)
    else:
        if ignore_row_if != "never":
            joiner = {"all_values_are_missing": " OR ", "any_value_is_missing": " AND "}[ignore_row_if]
            draft.only_where(joiner.join(f"{sql_of(column)} IS NOT NULL" for column in columns))
        draft.rule(unique=list(columns))
    draft.differences.append("unique lets a value's first row through, and holds only the rows that repeat it.")


def bounded(draft: ContractDraft, column: str, **limits: str | None) -> None:
    """Of two limits of one kind, both hold."""
    for key, limit in limits.items():
        if limit is None:
            continue
        test = f"{sql_of(column)} {SIGNS[key]} {constant(limit)}"
        if not draft.takes(column, key, same_as=limit):
            draft.rule(sql=test)
            continue
        draft.column(column, **{key: limit})
        is_date = draft.content.get("columns", {}).get(column, {}).get("type") == "date"
        if key in ("max", "greater_than") and is_day(limit) and not is_date:
            draft.differences.append(f"If {column} has times, {key}: {limit} means the end of that day, not its start.")


def constant(limit: str) -> str:
    """A limit, in SQL."""
    try:
        value = parse_bound(limit)
    except ValueError as error:
        raise NoEquivalentError(str(error)) from None
    return f"{value:f}" if isinstance(value, Decimal) else f"TIMESTAMP{'TZ' * bool(value.tzinfo)} {literal(limit)}"


def one_of(draft: ContractDraft, column: str, values: Sequence[Any]) -> None:
    if draft.takes(column, "allowed", "pattern"):
        draft.column(column, allowed=texts(values))
    else:
        draft.rule(sql=among(column, values))


def none_of(draft: ContractDraft, column: str, values: Sequence[Any]) -> None:
    if texts(values):
        draft.rule(sql=f"NOT ({among(column, values)})")


def among(column: str, values: Sequence[Any]) -> str:
    """A listed 5 also stands for 5.00."""
    numbers = [text for text in texts(values) if re.fullmatch(r"-?(0|[1-9]\d{0,14})(\.\d+)?", text)]
    words = [literal(text) for text in texts(values) if text not in numbers]
    cell = sql_of(column)
    number = f"coalesce(try_cast({cell} AS DOUBLE) IN ({', '.join(numbers)}), {cell} <> {cell})"
    tests = [f"{as_text(column)} IN ({', '.join(words)})"] if words else []
    return " OR ".join(tests + ([number] if numbers else []))


def texts(values: Sequence[Any]) -> list[str]:
    """Missing values fail only `required`, so they need no place in a list."""
    if not isinstance(values, list) or any(isinstance(value, dict | list) for value in values):
        raise NoEquivalentError("its values are not a plain list")
    return [str(value).lower() if isinstance(value, bool) else value for value in values if value not in (None, "")]


def as_text(column: str) -> str:
    return f"{sql_of(column)}::VARCHAR"


def length(draft: ContractDraft, column: str, least: int | str | None, most: int | str | None) -> None:
    size = f"length({as_text(column)})"
    limits = {">=": least, "<=": most}
    tests = [f"{size} {sign} {int(Decimal(limit))}" for sign, limit in limits.items() if limit is not None]
    if tests:
        draft.rule(sql=" AND ".join(tests))


def row_count(draft: ContractDraft, least: int | None, most: int | None, by: Sequence[str] = ()) -> None:
    if least is not None and not (draft.where or by):
        draft.set(min_rows=str(least))
        draft.differences.append("min_rows counts each batch, not the whole table, and blocks one that has fewer.")
        least = None
        if most is None:
            return
    draft.metric("rows", "count(*)", by, min=least, max=most)


def whole_limits(limits: Given) -> tuple[int | None, int | None]:
    """The least and the greatest whole number that are within a contract's limits."""
    lows, highs = [], []
    for key, limit in limits.items():
        below, above = math.floor(Decimal(limit)), math.ceil(Decimal(limit))
        if key in ("min", "greater_than"):
            lows.append(above if key == "min" else below + 1)
        else:
            highs.append(below if key == "max" else above - 1)
    return max(lows, default=None), min(highs, default=None)
