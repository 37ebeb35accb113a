"""What runs on a Spark executor. It travels with each job, so it imports nothing of Winnow's."""

import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import chain
from typing import Any, NamedTuple

import duckdb
import pyarrow as pa

ROWS_A_BATCH = 65_536


class Task(NamedTuple):
    version: str  # of the driver's DuckDB
    settings: dict[str, Any]
    tables: dict[str, bytes]
    views: list[str]  # over `piece` and the tables
    query: str


def packed(rows: pa.Table | pa.RecordBatch) -> bytes:
    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, rows.schema, options=pa.ipc.IpcWriteOptions(compression="zstd")) as stream:
        stream.write(rows)
    return sink.getvalue().to_pybytes()


def unpacked(parcel: bytes) -> pa.Table:
    return pa.ipc.open_stream(parcel).read_all()


def as_rows(task: Task, batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    """The query's result on one piece, for Spark to go on with."""
    with _loaded(task, batches) as con:
        yield from con.sql(task.query).to_arrow_reader(ROWS_A_BATCH) if con else ()


def as_parcels(
    task: Task, function: Callable[[pa.Table], pa.Table] | None, batches: Iterable[pa.RecordBatch]
) -> Iterator[pa.RecordBatch]:
    """The same for the driver, in bytes that Spark does not look into, so that every DuckDB type survives."""
    with _loaded(task, batches) as con:
        if con is None:
            return
        con.execute(f"SET arrow_lossless_conversion = {function is None}")
        result = con.sql(task.query)
        for rows in [function(result.to_arrow_table())] if function else result.to_arrow_reader(ROWS_A_BATCH):
            yield pa.record_batch({"parcel": [packed(rows)]})


def opened(parcels: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    for batch in parcels:
        for parcel in batch[0].to_pylist():
            yield from unpacked(parcel).to_batches()


@contextmanager
def _loaded(task: Task, batches: Iterable[pa.RecordBatch]) -> Iterator[duckdb.DuckDBPyConnection | None]:
    """A database with one piece in it, which can reach no file. None for a piece with no rows."""
    if duckdb.__version__ != task.version:
        raise RuntimeError(f"an executor has DuckDB {duckdb.__version__}; install duckdb=={task.version} on each")
    batches = iter(batches)
    if (first := next(batches, None)) is None:
        yield None
        return
    fixed: dict[str, Any] = {"threads": 1, "autoinstall_known_extensions": False, "python_enable_replacements": False}
    with (
        tempfile.TemporaryDirectory(prefix="winnow-") as spill,
        duckdb.connect(config=fixed | {"temp_directory": spill}) as con,
    ):
        for name, value in (task.settings | {"enable_progress_bar": False}).items():
            con.execute(f"SET {name} = ?", [value])
        for name, parcel in task.tables.items():
            con.register(name, unpacked(parcel))
        con.register("arriving", pa.RecordBatchReader.from_batches(first.schema, chain([first], batches)))
        con.execute("CREATE TABLE piece AS FROM arriving; SET enable_external_access = false")
        for view in task.views:
            con.execute(view)
        yield con
