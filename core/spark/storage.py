"""Folders of Parquet in a cluster's storage."""

from __future__ import annotations

import re
import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeGuard

from ..sql import Connection
from .catalog import Columns, columns_of, remote_relation
from .failures import explained
from .session import Cluster, configured

if TYPE_CHECKING:
    from pyspark.sql import DataFrame

Place = Path | str  # a folder of this machine, or a URI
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
        spark, rows = cluster.session, on_cluster(con, query, cluster).toDF(*columns_of(con, query))
        with configured(spark, "spark.sql.parquet.outputTimestampType", "TIMESTAMP_MICROS"):
            rows.write.parquet(_path(place))
        return spark.read.schema(rows.schema).parquet(literal_path(place)).count()


def read_folders(con: Connection, cluster: Cluster, places: Sequence[Place], columns: Columns, folder: str) -> str:
    """A relation of the folders' rows, with the name of each row's folder in the column `folder`."""

    def frame() -> DataFrame:
        with explained("Spark could not read stored rows", "Check that the cluster can reach them."):
            rows = cluster.session.read.parquet(*map(literal_path, places))
            cells = (f"`{name.replace('`', '``')}`" for name in columns)
            return rows.selectExpr(*cells, "split_part(input_file_name(), '/', -2)")

    return remote_relation(con, cluster, columns | {folder: "VARCHAR"}, frame)


def empty_folder(cluster: Cluster, place: Place) -> None:
    """Spark has no call that deletes, so elsewhere the folder is overwritten with nothing."""
    if isinstance(place, Path):
        shutil.rmtree(place, ignore_errors=True)
        return
    with explained(f"Spark could not remove the rows in {place}", "Delete that folder."):
        cluster.session.range(0).write.parquet(place, mode="overwrite")
