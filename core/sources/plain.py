"""Plain text (ISO dates, a decimal point, true and false) to typed values, exactly."""

from .columns import Kind
from .patterns import extracted, matches, naming, trimmed
from .sqltypes import digits_of, kind_of, short_name

ISO_DAY = r"(?:[1-9]\d{3}|0001)-\d\d?-\d\d?"  # 0001 is a common stand-in for "never"; 0025 is a slip
OFFSET = r"(?:Z|[+-](?:0\d|1[0-4])(?::?[0-5]\d)?)"
_NUMBER = r"[+-]?(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d{1,3})?"
_TEXT = "_text"


def usual_shape(sql_type: str, padded: bool = True) -> str:
    """How most values of a type are written. DuckDB's own cast is exact for a text of this shape."""
    whole = r"-?\d{1,15}" if padded else r"-?(?:0|[1-9]\d{0,14})"
    if digits := digits_of(sql_type):
        return whole + (rf"(?:\.\d{{1,{digits[1]}}})?" if digits[1] else "")
    kind = kind_of(sql_type)
    if kind == "timestamp":
        offset = f"{OFFSET}?" if "TZ" in short_name(sql_type) else ""
        places = 9 if sql_type.endswith("_NS") else 6
        return rf"{ISO_DAY}(?:[T ]\d\d?:\d\d(?::\d\d(?:\.\d{{1,{places}}}0*)?)?{offset})?"
    return {"float": whole + r"(?:\.\d+)?", "boolean": "(?i)true|false", "date": ISO_DAY}[kind]


def number_from_plain(sql_type: str, text: str) -> str:
    """DuckDB's cast rounds, so it is used only where no digit would be lost. `text` is used several times."""
    cast = f"try_cast({text} AS {sql_type})"
    if digits := digits_of(sql_type):
        fraction = extracted(text, r"\.(\d*[1-9])", 1)
        exponent = f"coalesce(try_cast({extracted(text, '[eE](.+)', 1)} AS INTEGER), 0)"
        exact = f"length({fraction}) - {exponent} <= {digits[1]}"
        # The cast to a narrow decimal counts a mantissa's digits before it shifts them.
        widest = "HUGEINT" if kind_of(sql_type) == "integer" else f"DECIMAL(38,{digits[1]})"
        cast = f"try_cast(try_cast({text} AS {widest}) AS {sql_type})"
        exact += f" AND ({cast} <> 0 OR try_cast({text} AS DOUBLE) = 0)"
    else:
        long_integer = matches(text, r"[+-]?\d{16,}")
        survives = f"try_cast({cast} AS HUGEINT) = try_cast({text} AS HUGEINT)"
        zero = matches(text, "[^1-9eE]*(?:[eE].*)?")
        exact = f"isfinite({cast}) AND ({cast} <> 0 OR {zero}) AND (NOT {long_integer} OR {survives})"
    return f"CASE WHEN {matches(text, _NUMBER)} AND {exact} THEN {cast} END"


def plain_sql(kind: Kind, sql_type: str, text_expression: str) -> str:
    """The text as a value of the type; NULL where the type cannot hold it exactly."""
    text = f"({text_expression})::VARCHAR"
    if kind == "text" or sql_type == "VARCHAR":
        return f"try_cast({text} AS {sql_type})"
    if digits_of(sql_type) or kind_of(sql_type) == "float":
        return naming(_TEXT, trimmed(text), number_from_plain(sql_type, _TEXT))
    cast, shape = f"try_cast({_TEXT} AS {sql_type})", usual_shape(sql_type)
    if kind == "timestamp" and "TZ" not in short_name(sql_type):
        # A wall clock holds a time with an offset as that moment in the connection's zone.
        zoned = f"WHEN {matches(_TEXT, usual_shape('TIMESTAMPTZ'))} THEN try_cast({_TEXT} AS TIMESTAMPTZ)"
        body = f"CASE WHEN {matches(_TEXT, shape)} THEN {cast} ELSE try_cast(CASE {zoned} END AS {sql_type}) END"
    else:
        midnight = r"(?:[T ]00:00(?::00(?:\.0+)?)?)?" if kind == "date" else ""
        body = f"CASE WHEN {matches(_TEXT, shape + midnight)} THEN {cast} END"
    return naming(_TEXT, trimmed(text), body)
