"""The checks that the other tools share, in a contract's terms."""

import re
from collections.abc import Sequence
from decimal import Decimal
from typing import Any

import duckdb

from ...contract.columns import parse_bound
from ...engine.sql import connect, ident, literal, scalar
from .draft import Draft, NoEquivalentError

_TYPES = {
    "integer": r"u?(tiny|small|big|byte)?int(eger)?\d*|(big|small)?serial|long|short",
    "float": r"float\d*|double( precision)?|real",
    "decimal": r"(big)?(decimal|numeric)|number|money",
    "boolean": r"bool(ean)?_?",
    "date": r"date",
    "timestamp": r"timestamp.*|datetime.*",
    "text": r"str(ing)?_?|text|n?(var)?char2?|character( varying)?|uuid",
}
_UNLIKE = {r"\Z": r"\z", r"\w": r"[\pL\pN_]", r"\W": r"[^\pL\pN_]"}  # RE2's \w is ASCII only


def of_type(draft: Draft, column: str, *names: str) -> None:
    bare = [re.sub(r"type$| *[(\[].+[)\]]$", "", name.strip().lower()) for name in names]
    kinds = {next((kind for kind, shape in _TYPES.items() if re.fullmatch(shape, name)), "") for name in bare}
    if len(kinds) > 1 and kinds <= {"integer", "float", "decimal"}:
        kinds = {"float" if "float" in kinds else "decimal"}
    if len(kinds) != 1 or "" in kinds:
        raise NoEquivalentError(f"Winnow has no type like {' or '.join(names)}")
    draft.column(column, type=kinds.pop())


def unique(draft: Draft, columns: Sequence[str]) -> None:
    if len(columns) == 1:
        draft.column(columns[0], unique=True)
    else:
        draft.rule(unique=list(columns))
    draft.differences.append("unique lets a value's first row through, and holds only the rows that repeat it.")


def bounded(draft: Draft, column: str, **limits: str | None) -> None:
    """Of two limits of one kind, the stricter stands."""
    for key, limit in limits.items():
        if limit is None:
            continue
        try:
            value: Any = parse_bound(limit)
        except ValueError as error:
            raise NoEquivalentError(str(error)) from None
        if not draft.has(column, key):
            draft.column(column, **{key: limit})
        elif draft.stated(column, key) != limit:
            sign = {"min": ">=", "greater_than": ">", "max": "<=", "less_than": "<"}[key]
            draft.rule(sql=f"{ident(column)} {sign} {f'{value:f}' if isinstance(value, Decimal) else literal(limit)}")


def one_of(draft: Draft, column: str, values: Sequence[Any]) -> None:
    if draft.has(column, "allowed"):
        draft.rule(sql=_among(column, values))
    else:
        draft.column(column, allowed=_texts(values))


def none_of(draft: Draft, column: str, values: Sequence[Any]) -> None:
    if _texts(values):
        draft.rule(sql=f"NOT ({_among(column, values)})")


def _among(column: str, values: Sequence[Any]) -> str:
    """A listed 5 also stands for 5.00."""
    numbers = [text for text in _texts(values) if re.fullmatch(r"-?(0|[1-9]\d{0,14})(\.\d+)?", text)]
    words = [literal(text) for text in _texts(values) if text not in numbers]
    number = (
        f"coalesce(try_cast({ident(column)} AS DOUBLE) IN ({', '.join(numbers)}), {ident(column)} <> {ident(column)})"
    )
    tests = [f"{as_text(column)} IN ({', '.join(words)})"] if words else []
    return " OR ".join(tests + ([number] if numbers else []))


def _texts(values: Sequence[Any]) -> list[str]:
    """Missing values fail only `required`, so they need no place in a list."""
    if not isinstance(values, list) or any(isinstance(value, dict | list) for value in values):
        raise NoEquivalentError("its values are not a plain list")
    return [str(value).lower() if isinstance(value, bool) else value for value in values if value not in (None, "")]


def as_text(column: str) -> str:
    return f"{ident(column)}::VARCHAR"


def length(draft: Draft, column: str, least: str | None, most: str | None) -> None:
    size = f"length({as_text(column)})"
    tests = [f"{size} {sign} {int(Decimal(limit))}" for sign, limit in ((">=", least), ("<=", most)) if limit]
    if tests:
        draft.rule(sql=" AND ".join(tests))


def contains(draft: Draft, column: str, regex: str) -> None:
    """The other tools search for a pattern. A contract's must match the whole value."""
    searched = in_re2(regex)
    if draft.has(column, "pattern") or draft.has(column, "allowed"):
        draft.rule(sql=f"regexp_matches({as_text(column)}, {literal(searched)})")
    elif re.fullmatch(r"\^[^|]*[^\\|]\$", searched) and searched[1] not in "?*":
        draft.column(column, pattern=searched[1:-1])
    else:
        draft.column(column, pattern=f"(?s:.*)(?:{searched})(?s:.*)")


def lacks(draft: Draft, column: str, regex: str) -> None:
    draft.rule(sql=f"NOT regexp_matches({as_text(column)}, {literal(in_re2(regex))})")


def in_re2(regex: str) -> str:
    def respelt(part: re.Match[str]) -> str:
        if part[0].startswith("["):
            return re.sub(r"\\.", lambda sign: r"\pL\pN_" if sign[0] == r"\w" else sign[0], part[0])
        return _UNLIKE.get(part[0], part[0])

    translated = re.sub(r"\\.|\[\^?\]?(?:\\.|[^\]\\])*\]", respelt, regex)
    try:
        with connect() as con:
            scalar(con, f"SELECT regexp_matches('', {literal(translated)})")
    except duckdb.Error:
        raise NoEquivalentError("its pattern is not RE2, which has no lookarounds or backreferences") from None
    return translated


def at_least_rows(draft: Draft, least: int | None, has_most: bool) -> None:
    if least is None:
        raise NoEquivalentError("a contract has no largest number of rows; the volume monitor learns it")
    draft.set(min_rows=str(least))
    if has_most:
        draft.left_out.append("the largest number of rows: the volume monitor learns it.")
