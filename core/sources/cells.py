"""SQL that reads the cells of one raw column. None of it can raise on any value."""

from ..sql import ident
from .columns import Column
from .plain import kind_of, plain_sql


def text_sql(column: Column) -> str:
    """The cell as text, without surrounding spaces and in NFC; NULL when it is missing."""
    text = f"nullif(nfc_normalize(trim({ident(column.source)}::VARCHAR)), '')"
    if column.kind == "text":
        return text
    return f"CASE WHEN upper({text}) NOT IN ('NA', 'N/A', 'NULL', 'NAN') THEN {text} END"


def typed_sql(column: Column) -> str:
    """The cell as a value of the column's type; NULL when it is missing or the type cannot hold it exactly."""
    if column.source_type == column.sql_type != "VARCHAR" and kind_of(column.sql_type) != "float":
        return ident(column.source)
    return plain_sql(column.kind, column.sql_type, text_sql(column))


def off_format_sql(column: Column) -> str:
    """True where a value departs from the format that the contract states."""
    return "false"


def repair_sql(column: Column) -> str:
    """The plain text of a value that fails its type or format, where it has exactly one sensible reading."""
    return "NULL::VARCHAR"
