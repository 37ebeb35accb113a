"""Files, DataFrames and databases to one typed relation."""

from .cells import off_format_sql, repair_sql, text_sql, typed_sql
from .columns import NUMBERS, TIMES, Column, Kind
from .inference import describe_columns, read_columns
from .opening import open_source, parquet_relation
from .plain import common_type, plain_sql
from .source import ABSENT, MALFORMED, Source

__all__ = [
    "ABSENT",
    "MALFORMED",
    "NUMBERS",
    "TIMES",
    "Column",
    "Kind",
    "Source",
    "common_type",
    "describe_columns",
    "off_format_sql",
    "open_source",
    "parquet_relation",
    "plain_sql",
    "read_columns",
    "repair_sql",
    "text_sql",
    "typed_sql",
]
