"""A source as a remote relation, with its rows numbered."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import product
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..contract import ReadSettings
from ..engine.spark.catalog import Columns, remote_relation
from ..engine.spark.failures import explained
from ..engine.spark.session import Cluster, configured, is_spark_frame
from ..engine.spark.storage import is_uri, literal_path
from ..engine.sql import ROW, Connection, column_types, fresh_name
from ..errors import ClusterError, SourceError
from . import Source, open_source
from .columns import Traits
from .folders import natural_order
from .lakehouse import TABLE_LOGS
from .limits import check_width
from .source import renaming_notes, unique_names
from .structs import with_named_fields

if TYPE_CHECKING:
    from pyspark.sql import DataFrame

_PART, _PLACE, _SHIFT = "_winnow_part", "_winnow_place", "_winnow_shift"
_AS_TEXT = ("void", "variant", "udt", "interval year", "interval month")


def open_on(
    cluster: Cluster | None,
    con: Connection,
    given: Any,
    read: ReadSettings,
    expected: Sequence[str],
    set_aside: bool = False,
) -> Source:
    """Spark reads a DataFrame and Parquet itself. Any other source is read here, as ever, and sent to it."""
    if cluster is None:
        if is_uri(given):
            raise SourceError(f"Only Spark reads from {given.partition(':')[0]}. Add --engine spark, or give a path.")
        return open_source(con, given, read, expected, set_aside)
    from ..engine.spark.jobs import on_cluster

    if is_spark_frame(given):
        with explained("Spark could not compute the DataFrame", "Check the step that makes it."):
            return with_named_fields(con, _of_frame(con, cluster, given), expected)
    if is_uri(given):
        name = given.rstrip("/").rpartition("/")[2]
        with explained(f"Spark could not read {name} as Parquet", "For another format, scan a Spark DataFrame of it."):
            return with_named_fields(con, _of_parquet(con, cluster, name, given), expected)
    source = open_source(con, given, read, expected, set_aside)
    with explained():
        if cluster.is_local and (direct := _read_alike(con, cluster, source)):
            return direct
        rows = f"FROM {source.relation}"
        frame = on_cluster(con, rows, cluster)
    return replace(source, relation=remote_relation(con, cluster, column_types(con, rows), lambda: frame), parquet=None)


def _read_alike(con: Connection, cluster: Cluster, source: Source) -> Source | None:
    """A Parquet file of this machine as Spark reads it, if that is as DuckDB does."""
    from pyspark.errors import AnalysisException

    if not source.parquet or source.parquet.name.startswith(("_", ".")) or ":" in str(source.parquet):
        return None
    try:
        direct = _of_parquet(con, cluster, source.name, literal_path(source.parquet))
    except AnalysisException:  # a type that Spark lacks, such as nanoseconds
        return None
    return (
        replace(direct, traits=source.traits) if list(direct.columns.items()) == list(source.columns.items()) else None
    )


def _of_frame(con: Connection, cluster: Cluster, frame: DataFrame) -> Source:
    from pyspark.sql import functions as f

    if frame.isStreaming:
        raise SourceError("The DataFrame is a stream. Scan each of its batches, in foreachBatch.")
    cells = frame.toDF(*_positional(frame))
    # Pinned, since a DataFrame may give other rows, or another order, each time that it is computed.
    placed = cells.withColumns({_PART: f.spark_partition_id(), _PLACE: f.monotonically_increasing_id()})
    return _source(con, cluster, "the DataFrame", frame.columns, placed.localCheckpoint())


def _of_parquet(con: Connection, cluster: Cluster, name: str, path: str) -> Source:
    spark = cluster.session
    for folder, (log, kind) in product(_possible_tables(path), TABLE_LOGS.items()):
        if _exists(cluster, f"{folder}/{log}"):
            raise SourceError(f"{name} is {kind} table, whose files hold old rows too. Scan a Spark DataFrame of it.")
    # A folder called code=007 must not become the number 7.
    with configured(spark, "spark.sql.sources.partitionColumnTypeInference.enabled", "false"):
        frame = spark.read.option("mergeSchema", "true").parquet(path)
        given = frame.columns
        file = frame.metadataColumn("_metadata")
        placed = frame.select("*", file["file_path"], file["row_index"])
        return _source(con, cluster, name, given, placed.toDF(*_positional(frame), _PART, _PLACE))


def _possible_tables(path: str) -> Iterator[str]:
    """The folders whose table the path would be, or be a part of."""
    folder = path.rstrip("/")
    if not folder.endswith(".parquet"):
        yield folder
    elif not re.search(r"(?<!\\)[*?\[{]", folder):
        return  # one file, named on purpose
    while re.search(r"/(?:data|[^/]*[*?\[{=][^/]*|[^/]*\.parquet)$", folder):
        folder = folder.rpartition("/")[0]
        yield folder


def _exists(cluster: Cluster, path: str) -> bool:
    try:
        with explained():
            return bool(cluster.session.read.format("binaryFile").load(path).columns)
    except ClusterError:
        return False


def _positional(frame: DataFrame) -> list[str]:
    return [f"c{place}" for place in range(len(frame.columns))]


def _source(con: Connection, cluster: Cluster, name: str, given: list[str], placed: DataFrame) -> Source:
    """`placed` has c0, c1 and so on, then each row's part, and its place among that part's consecutive numbers."""
    from pyspark.sql import functions as f

    if not given:
        raise SourceError(f"There are no columns in {name}. Check the step that makes it.")
    check_width(name, len(given))
    parts = placed.groupBy(_PART).agg(f.min(_PLACE), f.count("*")).collect()
    shifts, before = [], 0
    for part, first, count in sorted(parts, key=lambda one: natural_order(Path(str(one[0])))):
        shifts.append((part, before + 1 - first))
        before += count
    schema = f"{_PART} {dict(placed.dtypes)[_PART]}, {_SHIFT} bigint"
    numbered = placed.join(f.broadcast(cluster.session.createDataFrame(shifts, schema)), _PART)
    cells = [f"string({cell})" if kind.startswith(_AS_TEXT) else cell for cell, kind in placed.dtypes[: len(given)]]
    frame = numbered.selectExpr(f"{_PLACE} + {_SHIFT}", *cells).toDF(ROW, *(f"c{n}" for n in range(len(given))))
    names = unique_names(given)
    columns = dict(zip(names, list(_duckdb_types(con, frame).values())[1:], strict=True))
    relation = remote_relation(con, cluster, {ROW: "BIGINT"} | columns, lambda: frame, size=before)
    strings = [column for column, (_, kind) in zip(names, placed.dtypes, strict=False) if kind == "string"]
    traits: Traits = dict.fromkeys(strings, ("text",))
    return Source(name, relation, columns, tuple(renaming_notes(given, names)), traits=traits)


def _duckdb_types(con: Connection, frame: DataFrame) -> Columns:
    from pyspark.sql.pandas.types import to_arrow_schema

    con.register(empty := fresh_name("empty"), to_arrow_schema(frame.schema, timezone="UTC").empty_table())
    return column_types(con, f"FROM {empty}")
