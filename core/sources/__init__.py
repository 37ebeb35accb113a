"""Files, DataFrames and databases to one typed relation."""

from .cells import SHEET_ERRORS, exact_sql, has_error_cells, off_format_sql, repair_sql, text_sql, typed_sql
from .columns import NUMBERS, TIMES, Column, Kind
from .damage import damage_reported
from .describing import describe_columns
from .doubts import Doubt, DoubtError, column_doubts
from .inference import read_columns
from .opening import open_source
from .parquet import parquet_relation, rows_at
from .plain import plain_sql
from .source import ABSENT, MALFORMED, SET_ASIDE, Source
from .sqltypes import common_type

__all__ = [
    "ABSENT",
    "MALFORMED",
    "NUMBERS",
    "SET_ASIDE",
    "SHEET_ERRORS",
    "TIMES",
    "Column",
    "Doubt",
    "DoubtError",
    "Kind",
    "Source",
    "column_doubts",
    "common_type",
    "damage_reported",
    "describe_columns",
    "exact_sql",
    "has_error_cells",
    "off_format_sql",
    "open_source",
    "parquet_relation",
    "plain_sql",
    "read_columns",
    "repair_sql",
    "rows_at",
    "text_sql",
    "typed_sql",
]
