"""A pandas DataFrame or Arrow data, with its own types."""

import json
from collections.abc import Sequence
from datetime import datetime, time
from typing import Any

import duckdb
import pyarrow as pa

from ..engine.sql import Connection, column_types, fresh_name, ident
from ..errors import SourceError
from .columns import Traits
from .limits import check_width
from .source import Source, numbered, renaming_notes, unique_names
from .sqltypes import MAX_DIGITS, duration_text
from .strings import STATED_TRAITS, string_traits

_PLACES = {"s": 0, "ms": 3, "us": 6, "ns": 9}


def read_frame(con: Connection, data: Any, name: str | None = None) -> Source:
    is_pandas = hasattr(data, "iloc") and hasattr(data, "columns")
    name = name or ("the DataFrame" if is_pandas else "the table")
    if not is_pandas and not hasattr(data, "__arrow_c_stream__"):
        raise SourceError(f"A {type(data).__name__} is not a source. Give a path, a DataFrame or an Arrow table.")
    try:
        reader = pa.RecordBatchReader.from_stream(_from_pandas(data) if is_pandas else data)
        given = reader.schema.names
        if not given:
            raise SourceError(f"There are no columns in {name}. Check the step that makes it.")
        check_width(name, len(given))
        _refuse_nested_losses(reader.schema, name)
        table = _load(con, reader)
    except (pa.ArrowException, duckdb.Error) as error:
        raise SourceError(f"Could not read {name}: {str(error).splitlines()[0]}") from None
    names = unique_names(given)
    view = numbered(con, table, [f"c{place} AS {ident(column)}" for place, column in enumerate(names)])
    columns = dict(zip(names, column_types(con, f"FROM {table}").values(), strict=True))
    traits = _traits(con, view, reader.schema, columns)
    return Source(name, view, columns, tuple(renaming_notes(given, names)), traits=traits)


def _from_pandas(frame: Any) -> pa.Table:
    """An index with a name is a column; one without is only a position."""
    index = frame.index
    named = [(name, index.get_level_values(place)) for place, name in enumerate(index.names) if name is not None]
    columns = [(name, values) for name, values in named if name not in frame.columns] + list(frame.items())
    names = [".".join(filter(None, map(str, name))) if isinstance(name, tuple) else str(name) for name, _ in columns]
    untyped = [name for name, (_, values) in zip(names, columns, strict=True) if _is_untyped(values)]
    metadata = {STATED_TRAITS: json.dumps(dict.fromkeys(untyped))}
    return pa.table([series_array(values) for _, values in columns], names=names, metadata=metadata)


def _is_untyped(values: Any) -> bool:
    """Whether it holds objects other than strings, or nothing. If they become text, each is judged alone."""
    from pandas.api.types import infer_dtype

    return values.dtype == object and (infer_dtype(values) not in ("string", "time") or values.isna().all())


def series_array(values: Any) -> Any:
    """Mixed objects become text, so that none is coerced to its neighbours' type."""
    from pandas.api.types import infer_dtype

    try:
        objects = values.dropna() if values.dtype == object else ()
        is_alike = len(set(map(type, objects))) <= 1 or infer_dtype(values) in (
            "string",
            "integer",
            "floating",
            "boolean",
        )
        if is_alike and _keeps_offsets(list(objects)):
            array = pa.array(values, from_pandas=True)
            if not isinstance(array.type, pa.ExtensionType):  # periods and intervals
                return array
    except (pa.ArrowException, OverflowError, TypeError):
        pass
    return pa.array(
        [None if gone else str(value) for value, gone in zip(values, values.isna(), strict=True)], pa.string()
    )


def _keeps_offsets(objects: Sequence[Any]) -> bool:
    """Arrow drops the offset of a time of day, and gives every moment one if the first has one."""
    if not objects or not isinstance(objects[0], time | datetime):
        return True
    zoned = {one.tzinfo is not None for one in objects}
    return zoned == {False} or (zoned == {True} and isinstance(objects[0], datetime))


def _is_wide(arrow_type: pa.DataType) -> bool:
    return pa.types.is_decimal(arrow_type) and arrow_type.precision > MAX_DIGITS


def _plain(arrow_type: pa.DataType) -> pa.DataType:
    return arrow_type.value_type if pa.types.is_dictionary(arrow_type) else arrow_type


def _refuse_nested_losses(schema: pa.Schema, name: str) -> None:
    def is_lost(arrow_type: pa.DataType) -> bool:
        return _is_wide(arrow_type) or pa.types.is_duration(arrow_type) or holds_lost(arrow_type)

    def holds_lost(arrow_type: pa.DataType) -> bool:
        return any(is_lost(arrow_type.field(place).type) for place in range(arrow_type.num_fields))

    if column := next((field.name for field in schema if holds_lost(field.type)), None):
        raise SourceError(
            f"{column} in {name} has durations, or decimals of over {MAX_DIGITS} digits, inside a list or struct, "
            "where they cannot be kept exactly. Make them text, or columns of their own."
        )


def _storable(arrow_type: pa.DataType) -> pa.DataType:
    """Parquet, in which bronze is kept, would cut a duration to milliseconds."""
    arrow_type = _plain(arrow_type)
    if _is_wide(arrow_type) or pa.types.is_duration(arrow_type) or pa.types.is_null(arrow_type):
        return pa.string()
    if pa.types.is_decimal256(arrow_type):
        return pa.decimal128(arrow_type.precision, arrow_type.scale)
    if arrow_type == pa.month_day_nano_interval():
        return pa.string()
    return pa.float32() if pa.types.is_float16(arrow_type) else arrow_type


def _stored(array: pa.Array) -> pa.Array:
    array = array.cast(_plain(array.type))
    if pa.types.is_duration(array.type):
        places, counts = _PLACES[array.type.unit], array.cast(pa.int64()).to_pylist()
        return pa.array([None if one is None else duration_text(one, places) for one in counts], pa.string())
    if array.type == pa.month_day_nano_interval():
        return pa.array([one and _interval(*one) for one in array.to_pylist()], pa.string())
    if _is_wide(array.type):
        texts = [None if one is None else f"{one:f}" for one in array.to_pylist()]
        return pa.array([one.rstrip("0").rstrip(".") if one and "." in one else one for one in texts], pa.string())
    return array.cast(_storable(array.type))


def _interval(months: int, days: int, nanoseconds: int) -> str:
    return f"{months} months " * bool(months) + f"{days} days " * bool(days) + duration_text(nanoseconds, 9)


def _traits(con: Connection, view: str, schema: pa.Schema, columns: dict[str, str]) -> Traits:
    fields = {name: field for name, field in zip(columns, schema, strict=True) if columns[name] == "VARCHAR"}
    traits = string_traits({name: field.name for name, field in fields.items()}, schema.metadata or {})
    for name, field in fields.items():
        if pa.types.is_null(own := _plain(field.type)):
            traits.pop(name, None)
        elif _is_wide(own):
            traits[name] = ("number",)
        elif pa.types.is_duration(own) or pa.types.is_interval(own):
            # An INTERVAL has no nanoseconds.
            finer = con.execute(rf"SELECT 1 FROM {view} WHERE regexp_matches({ident(name)}, '\.\d{{7}}') LIMIT 1")
            traits[name] = ("text",) if finer.fetchall() else ("duration",)
    return traits


def _load(con: Connection, reader: pa.RecordBatchReader) -> str:
    schema = pa.schema((f"c{place}", _storable(field.type)) for place, field in enumerate(reader.schema))
    batches = (pa.record_batch([*map(_stored, batch.columns)], schema=schema) for batch in reader)
    stream, table = fresh_name("stream"), fresh_name("frame")
    con.register(stream, pa.RecordBatchReader.from_batches(schema, batches))
    try:
        con.execute(f"CREATE TEMP TABLE {table} AS FROM {stream}")
    finally:
        con.unregister(stream)
    return table
