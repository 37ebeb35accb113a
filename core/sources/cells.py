"""SQL that reads the cells of one raw column. None of it can raise on any value."""

from ..engine.sql import RESERVED_PREFIX, ident, literal, literals
from .columns import NUMBERS, TIMES, Column, traits_of
from .date_formats import parse_format
from .dates import date_repair_sql, date_sql
from .numbers import number_repair_sql, number_sql
from .patterns import matches, naming, replaced, trimmed
from .plain import usual_shape
from .sqltypes import as_text, kind_of, short_name

CELL = f"{RESERVED_PREFIX}cell"  # stands for each cell of a list, where several columns share one expression
_TIME = "_moment"
NO_VALUE = ("na", "n/a", "null", "nan")  # missing, in any letter case, in a column that is not text
NO_RESULT = "#NO_RESULT!"  # stands for a workbook's formula that was saved without its result
SHEET_ERRORS = ("#DIV/0!", "#N/A", "#NAME?", "#NULL!", "#NUM!", "#REF!", "#VALUE!", "#SPILL!", "#CALC!", NO_RESULT)
TRUTHS = {True: ("true", "t", "yes", "y", "1", "1.0"), False: ("false", "f", "no", "n", "0", "0.0")}


def _listed(column: Column) -> list[str]:
    """The texts that `read.missing` names."""
    listed = column.convention.get("missing")
    return listed if isinstance(listed, list) else []


def _raw_text(column: Column) -> str:
    cell = ident(column.source)
    if column.source_type == "VARCHAR":
        return cell
    if kind_of(column.source_type) == "float":
        # pandas keeps whole numbers as floats as soon as one is missing.
        text = f"{cell}::VARCHAR" if column.kind == "float" else replaced(f"{cell}::VARCHAR", r"\.0$", "")
        return f"CASE WHEN NOT isnan({cell}) THEN {text} END"
    return as_text(cell, column.source_type)


def _unless_listed(column: Column, text: str, value: str) -> str:
    if not (listed := _listed(column)):
        return value
    if kind_of(column.source_type) in NUMBERS:  # -999 is also -999.0
        numbers = ", ".join(f"try_cast({literals([one])} AS DOUBLE)" for one in listed)
        return f"CASE WHEN {ident(column.source)}::DOUBLE IN ({numbers}) THEN NULL ELSE {value} END"
    return f"CASE WHEN {text} IN ({literals(listed)}) THEN NULL ELSE {value} END"


def _clean_text(column: Column) -> str:
    cell = _raw_text(column)
    if column.source_type != "VARCHAR" or column.convention.get("tidy"):
        return cell
    if column.convention.get("exact_key"):
        return f"CASE WHEN {cell} >= '!' OR {trimmed(cell)} <> '' THEN {cell} END"
    is_clean = f"{cell} >= '!' AND strlen({cell}) = length({cell}) AND {cell}[-1] >= '!'"
    return f"CASE WHEN {is_clean} THEN {cell} ELSE nullif(nfc_normalize({trimmed(cell)}), '') END"


def text_sql(column: Column) -> str:
    """The cell as text, without surrounding spaces and in NFC; NULL when it is missing."""
    value = text = _clean_text(column)
    if column.kind != "text" and column.source_type == "VARCHAR" and not column.convention.get("tidy"):
        cell = ident(column.source)
        is_word = f"({cell} < '-' OR {cell} >= 'N') AND lower({trimmed(cell)}) IN ({literals(NO_VALUE)})"
        value = f"CASE WHEN {is_word} THEN NULL ELSE {text} END"
    return _unless_listed(column, text, value)


def _is_as_typed(column: Column) -> bool:
    """Whether the source's own type is the column's, so that nothing is read from text."""
    return column.source_type != "VARCHAR" and short_name(column.source_type) == column.sql_type


def typed_sql(column: Column) -> str:
    """The cell as a value of the column's type; NULL when it is missing or the type cannot hold it exactly."""
    cell = ident(column.source)
    if _is_as_typed(column):
        value = f"CASE WHEN isfinite({cell}) THEN {cell} END" if kind_of(column.sql_type) == "float" else cell
    elif column.kind == "text":
        return text_sql(column) if column.sql_type == "VARCHAR" else f"try_cast({cell} AS {column.sql_type})"
    else:
        value = _from_text(column, _raw_text(column))
    if zone := column.convention.get("clock"):
        value = naming(_TIME, value, f"CASE WHEN {_happened(_TIME, str(zone))} THEN {_TIME} END")
    return _unless_listed(column, _clean_text(column), value)


def exact_sql(column: Column) -> str:
    """The cell as gold has it. A typed source's string keeps the spaces and the composition that checks ignore."""
    if column.kind == "text" and column.convention.get("exact_text"):
        return _unless_listed(column, _clean_text(column), ident(column.source))
    return typed_sql(column)


def has_error_cells(column: Column) -> bool:
    """Whether a text column holds some of a workbook's SHEET_ERRORS. In any other column they fail its type."""
    return column.kind == "text" and "error_cells" in traits_of(column)


def _happened(time: str, zone: str) -> str:
    """False in the hour that the clocks skip, which is always at night. Midnight may stand for its day."""
    moment = f"timezone({literal(zone)}, {time})"
    return f"hour({time}) BETWEEN 5 AND 21 OR {time} = {time}::DATE OR timezone({literal(zone)}, {moment}) = {time}"


def _truth(text: str) -> str:
    cases = (f"WHEN lower({text}) IN ({literals(words)}) THEN {truth}" for truth, words in TRUTHS.items())
    return f"CASE {' '.join(cases)} END"


def _usual(column: Column, cell: str) -> str | None:
    """True where DuckDB's own cast reads the cell; None in a column of which it reads nothing."""
    how = column.convention
    styles = how.get("dates", ["iso"])
    is_iso = (
        isinstance(styles, list) and "iso" in styles and not str(how.get("format", "")).upper().startswith("YYYY-D")
    )
    if how.get("decimal") == "," or not is_iso:
        return None
    usual = matches(cell, usual_shape(column.sql_type, padded=not how.get("unpadded")))
    if "unseen" in how and column.kind != "integer":
        usual += f" AND NOT {matches(cell, str(how['unseen']))}"
    return usual


def _from_text(column: Column, cell: str) -> str:
    usual, text = _usual(column, cell), trimmed(cell)
    quick = f"WHEN {usual} THEN try_cast({cell} AS {column.sql_type})"
    if column.convention.get("tidy"):
        return f"CASE {quick} END"
    if column.kind == "boolean":
        slow = _truth(text)
    else:
        slow = date_sql(column, text) if column.kind in TIMES else number_sql(column, text)
    return f"CASE {quick} ELSE {slow} END" if usual else slow


def untidy_sql(column: Column) -> str:
    """True where a VARCHAR cell needs trimming, or more than a cast."""
    cell = ident(column.source)
    if column.kind == "text":
        return f"NOT {matches(cell, '[!-~](?:[ -~]*[!-~])?')}"
    return (
        f"{cell} NOTNULL AND NOT ({_usual(column, cell) or 'false'} AND try_cast({cell} AS {column.sql_type}) NOTNULL)"
    )


def has_format(column: Column) -> bool:
    return bool(column.convention.get("format")) and kind_of(column.source_type) not in TIMES


def off_format_sql(column: Column) -> str:
    """True where a value departs from the format that the contract states."""
    if not has_format(column):
        return "false"
    return f"coalesce(NOT {matches(text_sql(column), parse_format(str(column.convention['format'])).pattern)}, false)"


def repair_sql(column: Column) -> str:
    """The plain text of a value that fails its type or format, where it has exactly one sensible reading."""
    if column.source_type != "VARCHAR" or column.kind in ("text", "boolean"):
        return "NULL::VARCHAR"
    text = trimmed(ident(column.source))
    if column.kind not in TIMES:
        return number_repair_sql(column, text)
    repair = date_repair_sql(column, text)
    if zone := column.convention.get("clock"):
        happened = _happened(f"try_cast({_TIME} AS TIMESTAMP)", str(zone))
        return naming(_TIME, repair, f"CASE WHEN {happened} THEN {_TIME} END")
    return repair
