"""A result that comes in pieces, as one Parquet file. A column is text only where no other type holds it exactly."""

import json
from collections.abc import Iterable, Iterator, Sequence
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from itertools import groupby
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from ..source import unique_names
from ..sqltypes import FAST_DIGITS, MAX_DIGITS, duration_text
from ..strings import STATED_TRAITS
from .base import PIECE_CELLS

Traits = dict[str, str | None]
Typed = tuple[pa.Array | pa.ChunkedArray, str | None]  # a column and its trait
PLAIN = "plain"  # no trait: the type says it all
MIXED = None  # each cell is judged alone, as in a CSV file
ROW_GROUP = 122_880  # as DuckDB's own, which holds one for each thread
_EXACT_INTEGERS = 2**53  # in a float


def piece_of(names: Sequence[str], columns: Sequence[Typed]) -> pa.Table:
    names = unique_names(names)
    traits = {name: trait for name, (_, trait) in zip(names, columns, strict=True) if trait != PLAIN}
    return pa.table([values for values, _ in columns], names=names, metadata={STATED_TRAITS: json.dumps(traits)})


def pieces_of_cursor(names: Sequence[str], cursor: Any, text: str = PLAIN) -> Iterator[pa.Table]:
    """Python's values, as a driver gives them. `text` is the trait of a column of strings."""
    size = max(1, PIECE_CELLS // len(names))
    if not (rows := cursor.fetchmany(size)):
        yield piece_of(names, [(pa.nulls(0), PLAIN)] * len(names))
    while rows:
        yield piece_of(names, [_typed(values, text) for values in zip(*rows, strict=True)])
        rows = cursor.fetchmany(size)


def decimals(texts: pa.Array | pa.ChunkedArray) -> Typed:
    """Numbers that are written out in full."""
    length, point = pc.binary_length(texts), pc.find_substring(texts, ".")
    has_point = pc.greater_equal(point, 0)
    whole = pc.subtract(pc.if_else(has_point, point, length), pc.starts_with(texts, "-").cast(pa.int32()))
    scale = max(0, (pc.max(pc.if_else(has_point, pc.subtract(length, point), 0)).as_py() or 0) - 1)
    if not (fitting := _decimal_type(pc.max(whole).as_py() or 1, scale)):
        return texts, "number"
    try:
        return texts.cast(fitting), PLAIN
    except pa.ArrowInvalid:  # NaN
        return texts, MIXED


def spool(pieces: Iterable[pa.Table], folder: Path, name: str = "rows") -> Path:
    """Pieces of one schema go straight to the file. If it changes on the way, the parts are cast and joined."""
    parts: dict[Path, pa.Schema] = {}
    runs = groupby(pieces, key=lambda piece: (piece.schema, piece.schema.metadata))
    for number, ((schema, _), run) in enumerate(runs):
        parts[_written(folder / f"{name}-part{number}", schema, run)] = schema
    path = folder / f"{name}.parquet"
    if len(parts) == 1:
        return next(iter(parts)).replace(path)
    schema = _united(parts)
    _written(path, schema, (piece for part in parts for piece in _pieces(part)))
    for part in parts:
        part.unlink()
    return path


def traits_of(schema: pa.Schema) -> Traits:
    return json.loads((schema.metadata or {}).get(STATED_TRAITS, "{}"))


def _written(path: Path, schema: pa.Schema, pieces: Iterable[pa.Table]) -> Path:
    """Parquet's own type for a column of nulls would be read as an integer."""
    fields = [field.with_type(pa.string()) if pa.types.is_null(field.type) else field for field in schema]
    stored = pa.schema(fields, schema.metadata)
    with pq.ParquetWriter(path, stored) as writer:
        for piece in filter(len, pieces):
            columns = [_cast(column, kind) for column, kind in zip(piece.columns, stored.types, strict=True)]
            writer.write_table(pa.table(columns, stored), row_group_size=ROW_GROUP)
    return path


def _cast(column: pa.ChunkedArray, kind: pa.DataType) -> pa.Array | pa.ChunkedArray:
    if column.type == kind:
        return column
    if column.null_count == len(column):
        return pa.nulls(len(column), kind)
    return _texts(column.to_pylist()) if kind == pa.string() else column.cast(kind)


def _pieces(path: Path) -> Iterator[pa.Table]:
    with pq.ParquetFile(path) as file:
        for group in range(file.num_row_groups):
            yield file.read_row_group(group)


def _united(parts: dict[Path, pa.Schema]) -> pa.Schema:
    fields, traits = [], {}
    for name in next(iter(parts.values())).names:
        filled = {path: one for path, one in parts.items() if not pa.types.is_null(one.field(name).type)}
        types = {path: one.field(name).type for path, one in filled.items()}
        stated = {traits_of(one).get(name, PLAIN) for one in filled.values()}
        common = _common_type(name, types)
        fields.append(pa.field(name, common or pa.string()))
        trait = MIXED if common is None or len(stated) > 1 else next(iter(stated), PLAIN)
        if trait != PLAIN:
            traits[name] = trait
    return pa.schema(fields, {STATED_TRAITS: json.dumps(traits)})


def _common_type(name: str, types: dict[Path, pa.DataType]) -> pa.DataType | None:
    kinds = set(types.values())
    if len(kinds) <= 1:
        return next(iter(kinds), pa.string())
    if kinds == {pa.int64(), pa.float64()}:
        integers = (path for path, kind in types.items() if kind == pa.int64())
        return pa.float64() if all(_largest(name, path) <= _EXACT_INTEGERS for path in integers) else None
    if all(pa.types.is_decimal(one) or one == pa.int64() for one in kinds):
        whole = max(19 if kind == pa.int64() else len(str(int(_largest(name, path)))) for path, kind in types.items())
        return _decimal_type(whole, max(getattr(one, "scale", 0) for one in kinds))
    return None


def _largest(name: str, path: Path) -> Any:
    """In size, by the file's own statistics."""
    facts = pq.read_metadata(path)
    place = facts.schema.names.index(name)
    found = (facts.row_group(group).column(place).statistics for group in range(facts.num_row_groups))
    return max((max(abs(one.min), abs(one.max)) for one in found if one and one.has_min_max), default=0)


def _decimal_type(whole: int, scale: int) -> pa.DataType | None:
    width = next((one for one in (FAST_DIGITS, MAX_DIGITS) if whole + scale <= one), None)
    return pa.decimal128(width, scale) if width else None


def _typed(values: Sequence[Any], text: str) -> Typed:
    kinds = set(map(type, values)) - {type(None)}
    if kinds == {int}:
        try:
            return pa.array(values, pa.int64()), PLAIN
        except OverflowError:
            return decimals(_texts(values))
    if kinds == {int, float} and all(abs(value) <= _EXACT_INTEGERS for value in values if type(value) is int):
        return pa.array(values, pa.float64()), PLAIN
    if Decimal in kinds and kinds <= {int, Decimal}:
        return decimals(_texts(values))
    if len(kinds) > 1:
        return _texts(values), MIXED
    if kinds == {datetime} and any(value and value.tzinfo for value in values):
        return pa.array(values, pa.timestamp("us", "UTC")), PLAIN
    if kinds <= {str, float, bool, bytes, date, datetime} or (
        kinds == {time} and not any(value is not None and value.tzinfo for value in values)
    ):
        return pa.array(values), text if kinds == {str} else PLAIN
    return _texts(values), "duration" if kinds == {timedelta} else PLAIN


def _texts(values: Sequence[Any]) -> pa.Array:
    return pa.array([None if value is None else as_text(value) for value in values], pa.string())


def as_text(value: Any) -> str:
    if isinstance(value, bytes | memoryview):
        return bytes(value).decode(errors="backslashreplace")
    if isinstance(value, Decimal):
        return f"{value:f}"
    if isinstance(value, dict | list):
        return json.dumps(value, ensure_ascii=False, default=str)
    if isinstance(value, timedelta):
        return duration_text(value // timedelta(microseconds=1), 6)
    return str(value)
