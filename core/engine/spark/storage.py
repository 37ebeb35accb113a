"""Folders of Parquet in a cluster's storage."""

from __future__ import annotations

import re
import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeGuard

from ..sql import BATCH, Connection, column_types
from .catalog import Columns, remote_relation
from .failures import explained
from .session import Cluster, configured

if TYPE_CHECKING:
    from pyspark.sql import DataFrame

Place = Path | str  # a folder of this machine, or a URI
_FOLDER = "_winnow_folder"
_FILE_SYSTEMS = "file|hdfs|viewfs|s?webhdfs|s3[an]?|gs|abfss?|wasbs?|adl|dbfs|oss|cosn?|oci|ofs|o3fs|alluxio"


def is_uri(given: Any) -> TypeGuard[str]:
    """Of a file system, such as s3a://bucket/sales, and not of a database."""
    return isinstance(given, str) and re.match(rf"({_FILE_SYSTEMS}):/", given) is not None


def literal_path(place: Place) -> str:
    """Spark takes a path that it reads as a pattern."""
    return re.sub(r"[\[\]{}*?\\]", r"\\\g<0>", _path(place))


def _path(place: Place) -> str:
    return f"file://{place.absolute().as_posix()}" if isinstance(place, Path) else place


def write_folder(con: Connection, cluster: Cluster, query: str, place: Place) -> int:
    """Writes a query's rows to a folder that is not there yet, and returns how many can be read back."""
    from .jobs import on_cluster

    with explained(f"Spark could not write {place}", "Name a new folder that the cluster may write to."):
        spark, rows = cluster.session, on_cluster(con, query, cluster).toDF(*column_types(con, query))
        with configured(spark, "spark.sql.parquet.outputTimestampType", "TIMESTAMP_MICROS"):
            rows.write.parquet(_path(place))
        return spark.read.schema(rows.schema).parquet(literal_path(place)).count()


def read_folders(
    con: Connection, cluster: Cluster, places: Mapping[int, Place], columns: Columns, size: int | None = None
) -> str:
    """A relation of the rows in folders that all have different names. BATCH has each row's key in `places`."""

    def frame() -> DataFrame:
        from pyspark.sql import functions as f

        with explained("Spark could not read stored rows", "Check that the cluster can reach them."):
            rows = cluster.session.read.parquet(*map(literal_path, places.values()))
        cells = [f"`{name.replace('`', '``')}`" for name in columns]
        if len(places) == 1:
            return rows.select(f.lit(*places).cast("bigint"), *cells)
        folder = f.split_part(rows.metadataColumn("_metadata")["file_path"], f.lit("/"), f.lit(-2))
        names = [(Path(place).name, batch) for batch, place in places.items()]
        batches = f.broadcast(cluster.session.createDataFrame(names, f"{_FOLDER} string, {BATCH} bigint"))
        return rows.select(folder.alias(_FOLDER), *cells).join(batches, _FOLDER).select(BATCH, *cells)

    return remote_relation(con, cluster, {BATCH: "BIGINT"} | columns, frame, size)


def empty_folder(cluster: Cluster, place: Place) -> None:
    """Spark has no call that deletes, so elsewhere the folder is overwritten with nothing."""
    if isinstance(place, Path):
        shutil.rmtree(place, ignore_errors=True)
        return
    with explained(f"Spark could not remove the rows in {place}", "Delete that folder."):
        cluster.session.range(0).write.parquet(place, mode="overwrite")
