"""Plain text (ISO dates, a decimal point, true and false) to typed values, and the type that holds several."""

import re
from collections.abc import Iterable

from ..sql import literal
from .columns import Kind

MAX_DIGITS = 38
_FAST_DIGITS = 18  # DuckDB keeps a decimal this wide in 64 bits
_INTEGER_DIGITS = {"TINYINT": 3, "SMALLINT": 5, "INTEGER": 10, "BIGINT": 19, "HUGEINT": 38}
_INTEGER_DIGITS |= {"UTINYINT": 3, "USMALLINT": 5, "UINTEGER": 10, "UBIGINT": 20}
_FLOATS = {"FLOAT", "DOUBLE"}
ZONED = "TIMESTAMPTZ"
ZONED_NAMES = {ZONED, "TIMESTAMP WITH TIME ZONE"}
_WALL_CLOCKS = {"TIMESTAMP", "TIMESTAMP_S", "TIMESTAMP_MS", "TIMESTAMP_NS"}

NUMBER = r"[+-]?(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d{1,3})?"
ISO_DAY = r"\d{4}-\d\d-\d\d"


def matches(text: str, pattern: str) -> str:
    return f"regexp_full_match({text}, {literal(pattern)})"


def decimal_type(whole_digits: int, scale: int) -> str:
    return f"DECIMAL({_FAST_DIGITS if whole_digits + scale <= _FAST_DIGITS else MAX_DIGITS},{scale})"


def digits_of(sql_type: str) -> tuple[int, int] | None:
    """The digits that an exact number type holds before and after the point."""
    if match := re.fullmatch(r"DECIMAL\((\d+), ?(\d+)\)", sql_type):
        return int(match[1]) - int(match[2]), int(match[2])
    return (_INTEGER_DIGITS[sql_type], 0) if sql_type in _INTEGER_DIGITS else None


def kind_of(sql_type: str) -> Kind:
    if sql_type in _INTEGER_DIGITS:
        return "integer"
    if digits_of(sql_type):
        return "decimal"
    if sql_type in _FLOATS:
        return "float"
    if sql_type in _WALL_CLOCKS | ZONED_NAMES:
        return "timestamp"
    return "date" if sql_type == "DATE" else "boolean" if sql_type == "BOOLEAN" else "text"


def plain_sql(kind: Kind, sql_type: str, text_expression: str) -> str:
    """The text as a value of the type; NULL where the type cannot hold it exactly."""
    text = f"({text_expression})"
    cast = f"try_cast({text} AS {sql_type})"
    if kind == "text":
        return cast
    if digits := digits_of(sql_type):
        shape = rf"[+-]?\d+(?:\.\d{{0,{digits[1]}}}0*)?"
    elif sql_type in _FLOATS:
        shape = NUMBER
    elif kind == "boolean":
        shape = "(?i)true|false"
    else:
        shape = ISO_DAY + ("" if kind == "date" else ".*")
    return f"CASE WHEN {matches(text, shape)} THEN {cast} END"


def common_type(sql_types: Iterable[str]) -> str:
    """The type that holds every value of all these types without loss; VARCHAR when no other does."""
    types = {ZONED if one in ZONED_NAMES else one for one in sql_types}
    if len(types) == 1:
        return types.pop()
    kinds = set(map(kind_of, types))
    if kinds and kinds <= {"date", "timestamp"}:
        if "TIMESTAMP_NS" in types:
            return "VARCHAR" if ZONED in types else "TIMESTAMP_NS"
        return ZONED if ZONED in types else "TIMESTAMP"
    if not kinds or not kinds <= {"integer", "decimal", "float"}:
        return "VARCHAR"
    if "float" in kinds:
        return "DOUBLE"
    whole, scale = map(max, zip(*filter(None, map(digits_of, types)), strict=True))
    if kinds == {"integer"} and whole <= _INTEGER_DIGITS["BIGINT"]:
        return "BIGINT"
    return decimal_type(whole, scale) if whole + scale <= MAX_DIGITS else "VARCHAR"
