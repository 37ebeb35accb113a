"""A pandas DataFrame or Arrow data, with its own types."""

from typing import Any

import duckdb
import pyarrow as pa

from ..engine.sql import Connection, column_types, fresh_name, ident
from ..errors import SourceError
from .limits import check_width
from .source import Source, numbered, renaming_notes, unique_names
from .sqltypes import MAX_DIGITS


def read_frame(con: Connection, data: Any) -> Source:
    is_pandas = hasattr(data, "iloc") and hasattr(data, "columns")
    name = "the DataFrame" if is_pandas else "the table"
    if not is_pandas and not hasattr(data, "__arrow_c_stream__"):
        raise SourceError(f"A {type(data).__name__} is not a source. Give a path, a DataFrame or an Arrow table.")
    try:
        reader = pa.RecordBatchReader.from_stream(_from_pandas(data) if is_pandas else data)
        given = reader.schema.names
        if not given:
            raise SourceError(f"There are no columns in {name}. Check the step that makes it.")
        check_width(name, len(given))
        table = _load(con, reader)
    except (pa.ArrowException, duckdb.Error) as error:
        raise SourceError(f"Could not read {name}: {str(error).splitlines()[0]}") from None
    names = unique_names(given)
    view = numbered(con, table, [f"c{place} AS {ident(column)}" for place, column in enumerate(names)])
    columns = dict(zip(names, column_types(con, f"FROM {table}").values(), strict=True))
    return Source(name, view, columns, tuple(renaming_notes(given, names)))


def _from_pandas(frame: Any) -> pa.Table:
    """An index with a name is a column; one without is only a position."""
    index = frame.index
    named = [(name, index.get_level_values(place)) for place, name in enumerate(index.names) if name is not None]
    columns = [(name, values) for name, values in named if name not in frame.columns] + list(frame.items())
    names = [".".join(filter(None, map(str, name))) if isinstance(name, tuple) else str(name) for name, _ in columns]
    return pa.table([_array(values) for _, values in columns], names=names)


def _array(values: Any) -> Any:
    """Mixed objects become text, so that each is judged alone and none is coerced to its neighbours' type."""
    from pandas.api.types import infer_dtype

    try:
        kinds = {type(value) for value in values.dropna()} if values.dtype == object else set()
        if len(kinds) <= 1 or infer_dtype(values) in ("string", "integer", "floating", "boolean"):
            array = pa.array(values, from_pandas=True)
            if not isinstance(array.type, pa.ExtensionType):  # periods and intervals
                return array
    except (pa.ArrowException, OverflowError, TypeError):
        pass
    return pa.array(
        [None if gone else str(value) for value, gone in zip(values, values.isna(), strict=True)], pa.string()
    )


def _storable(arrow_type: pa.DataType) -> pa.DataType:
    if pa.types.is_dictionary(arrow_type):
        return _storable(arrow_type.value_type)
    if pa.types.is_decimal256(arrow_type):
        fits = arrow_type.precision <= MAX_DIGITS
        return pa.decimal128(arrow_type.precision, arrow_type.scale) if fits else pa.string()
    if pa.types.is_float16(arrow_type):
        return pa.float32()
    return pa.string() if pa.types.is_null(arrow_type) else arrow_type


def _load(con: Connection, reader: pa.RecordBatchReader) -> str:
    schema = pa.schema((f"c{place}", _storable(field.type)) for place, field in enumerate(reader.schema))
    batches = (batch.rename_columns(schema.names).cast(schema) for batch in reader)
    stream, table = fresh_name("stream"), fresh_name("frame")
    con.register(stream, pa.RecordBatchReader.from_batches(schema, batches))
    try:
        con.execute(f"CREATE TEMP TABLE {table} AS FROM {stream}")
    finally:
        con.unregister(stream)
    return table
