"""DuckDB's types: the kind of each, and the one that holds several."""

import re
from collections.abc import Iterable

from .columns import NUMBERS, TIMES, Kind

MAX_DIGITS = 38
DOUBLE_DIGITS = 15  # every decimal this long survives a trip through a double
FAST_DIGITS = 18  # DuckDB keeps a decimal this wide in 64 bits
ZONED = "TIMESTAMPTZ"
WALL_CLOCKS = ("TIMESTAMP", "TIMESTAMP_NS")
_INTEGER_DIGITS = {"TINYINT": 3, "SMALLINT": 5, "INTEGER": 10, "BIGINT": 19, "HUGEINT": 39}
_INTEGER_DIGITS |= {"UTINYINT": 3, "USMALLINT": 5, "UINTEGER": 10, "UBIGINT": 20}
_KINDS: dict[str, Kind] = {"FLOAT": "float", "DOUBLE": "float", "DATE": "date", "BOOLEAN": "boolean"}


def short_name(sql_type: str) -> str:
    return ZONED if sql_type == "TIMESTAMP WITH TIME ZONE" else sql_type


def decimal_type(whole: int, scale: int) -> str:
    """A decimal with room for these digits, in the narrowest of the widths that matter."""
    width = next((one for one in (DOUBLE_DIGITS, FAST_DIGITS) if whole + scale <= one), MAX_DIGITS)
    return f"DECIMAL({width},{scale})"


def digits_of(sql_type: str) -> tuple[int, int] | None:
    """The digits that an exact number type holds before and after the point."""
    if match := re.fullmatch(r"DECIMAL\((\d+), ?(\d+)\)", sql_type):
        return int(match[1]) - int(match[2]), int(match[2])
    return (_INTEGER_DIGITS[sql_type], 0) if sql_type in _INTEGER_DIGITS else None


def kind_of(sql_type: str) -> Kind:
    if digits_of(sql_type):
        return "integer" if sql_type in _INTEGER_DIGITS else "decimal"
    if re.fullmatch(r"TIMESTAMP(TZ)?(_[MN]?S)?", short_name(sql_type)):
        return "timestamp"
    return _KINDS.get(sql_type, "text")


def common_type(sql_types: Iterable[str]) -> str:
    """The type that holds every value of all these types without loss; VARCHAR when no other does."""
    types = set(map(short_name, sql_types))
    if len(types) == 1:
        return types.pop()
    kinds = set(map(kind_of, types))
    if kinds and kinds <= set(TIMES):
        zone = "TZ" if any("TZ" in one for one in types) else ""
        return "TIMESTAMP" + zone + ("_NS" if any(one.endswith("_NS") for one in types) else "")
    if not kinds or not kinds <= set(NUMBERS):
        return "VARCHAR"
    exact = [digits for one in types if (digits := digits_of(one))]
    if "float" in kinds:
        return "DOUBLE" if all(sum(digits) <= DOUBLE_DIGITS for digits in exact) else "VARCHAR"
    whole, scale = map(max, zip(*exact, strict=True))
    if kinds == {"integer"}:
        return "BIGINT" if whole <= _INTEGER_DIGITS["BIGINT"] else "HUGEINT"
    return decimal_type(whole, scale) if whole + scale <= MAX_DIGITS else "VARCHAR"


def as_text(cell: str, sql_type: str) -> str:
    """Any value as text from which it can be read back: JSON for lists and structs."""
    nested = sql_type.endswith("]") or sql_type.startswith(("STRUCT", "MAP"))
    return f"to_json({cell})::VARCHAR" if nested else f"{cell}::VARCHAR"


def duration_text(count: int, places: int) -> str:
    """So many 10**-places of a second, as DuckDB writes an INTERVAL."""
    seconds, fraction = divmod(abs(count), 10**places)
    clock = f"{seconds // 3600:02}:{seconds // 60 % 60:02}:{seconds % 60:02}"
    return "-" * (count < 0) + clock + f".{fraction:0{places}}".rstrip("0").rstrip(".")
