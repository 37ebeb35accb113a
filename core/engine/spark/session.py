"""Choosing the engine, and reaching a cluster."""

from __future__ import annotations

import os
import re
import subprocess
import sys
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from functools import cached_property
from types import ModuleType
from typing import TYPE_CHECKING, Any

from ...errors import WinnowError
from .failures import explained

if TYPE_CHECKING:
    from pyspark.sql import SparkSession

LOCAL = "local[*]"
_ADDRESS = re.compile(r"local(\[[\d*, ]+\])?|local-cluster\[[\d, ]+\]|yarn|(sc|spark|k8s)://\S+")
# On one machine, nothing need listen beyond it.
_ONE_MACHINE = {
    "spark.ui.enabled": "false",
    "spark.driver.host": "127.0.0.1",
    "spark.driver.bindAddress": "127.0.0.1",
}
_starting = threading.Lock()  # two of the dashboard's visitors may ask at once
_preferred: ContextVar[Cluster | None] = ContextVar("cluster", default=None)


@dataclass(frozen=True)
class Cluster:
    """A cluster that is started, or connected to, only when a job needs it."""

    address: str  # a master, or a Spark Connect address
    given: SparkSession | None = None

    @cached_property
    def session(self) -> SparkSession:
        warnings.filterwarnings("ignore", "PySpark does not yet fully support pandas")  # Winnow gives it only Arrow
        with _starting:
            return self.given or _started(self.address)

    @property
    def is_local(self) -> bool:
        """Its executors see this machine's files."""
        return self.address.startswith("local")

    @property
    def storable(self) -> str:
        """Without a Spark Connect address's parameters, among which a token may be."""
        return _bare(self.address)


def cluster_for(engine: str | None, source: Any = None) -> Cluster | None:
    """None for DuckDB on this machine."""
    if is_spark_frame(source):
        if engine not in (None, "spark"):
            raise WinnowError(f"A Spark DataFrame runs on its own session, not on '{engine}'. Leave the engine out.")
        return _of_session(source.sparkSession)
    if engine in (None, "duckdb"):
        return None
    return remembered(LOCAL) if engine == "spark" else Cluster(_checked(str(engine)))


def remembered(address: str) -> Cluster:
    """The process's own session if it has one, else the cluster that WINNOW_SPARK names, else this address."""
    if chosen := _preferred.get():
        return chosen
    if "pyspark.sql" in sys.modules and (active := _active()):
        return _of_session(active)
    return Cluster(_checked(os.environ.get("WINNOW_SPARK") or os.environ.get("SPARK_REMOTE") or address))


@contextmanager
def preferred(cluster: Cluster | None) -> Iterator[None]:
    """Meanwhile, stored rows are read on this cluster, whichever one wrote them."""
    token = _preferred.set(cluster)
    try:
        yield
    finally:
        _preferred.reset(token)


def is_spark_frame(source: Any) -> bool:
    return type(source).__module__.startswith("pyspark.sql") and hasattr(source, "sparkSession")


def _bare(address: str) -> str:
    return address.partition(";")[0].rstrip("/")


def _checked(address: str) -> str:
    if not _ADDRESS.fullmatch(address):
        raise WinnowError(
            f"'{_bare(address)}' is no engine. Give duckdb, spark, a master such as local[4], yarn or "
            "spark://host:7077, or a Spark Connect address such as sc://host:15002."
        )
    return address


def _active() -> SparkSession | None:
    from pyspark.errors import PySparkRuntimeError
    from pyspark.sql import SparkSession

    try:
        return SparkSession.active()
    except PySparkRuntimeError:
        return None


def _of_session(spark: Any) -> Cluster:
    connected = type(spark).__module__.startswith("pyspark.sql.connect")
    return Cluster(f"sc://{spark.client._builder.endpoint}" if connected else spark.sparkContext.master, spark)


def _started(address: str) -> SparkSession:
    place = _bare(address)
    if address.startswith("sc://"):
        with explained(f"Cannot reach Spark at {place}", "Check the address, and that the server is up."):
            return _connected(address)
    with explained(f"Cannot start Spark on {place}", "Check the address, and that Java 17 or later is installed."):
        from pyspark.sql import SparkSession

        settings = {"spark.master": address, "spark.app.name": "Winnow", "spark.ui.showConsoleProgress": "false"}
        if address.startswith("local"):
            os.environ.setdefault("PYSPARK_PYTHON", sys.executable)
            # The driver is the executor too, and Java's default of 1 GB is too little for its tasks.
            os.environ.setdefault("SPARK_DRIVER_MEMORY", f"{2 + (os.cpu_count() or 1) // 2}g")
            settings |= _ONE_MACHINE
        _start_java(settings)
        return SparkSession.builder.config(map={**settings}).getOrCreate()


def _connected(address: str) -> SparkSession:
    from pyspark.sql import SparkSession
    from pyspark.sql.connect.client.retries import DefaultPolicy

    spark: Any = SparkSession.builder.remote(address).getOrCreate()
    # A running job is worth ten minutes of retries. A wrong address is not.
    spark.client.set_retry_policies([DefaultPolicy(max_retries=3)])
    warnings.filterwarnings("ignore", r"\[RETRIES_EXCEEDED\]")  # an error follows it
    spark.conf.get("spark.sql.session.timeZone")
    spark.client.set_retry_policies([DefaultPolicy()])
    return spark


def _start_java(settings: dict[str, str]) -> None:
    """Left to PySpark, Java would write its log, in which rows may show, among Winnow's own output."""
    from pyspark import SparkConf, SparkContext
    from pyspark.java_gateway import launch_gateway

    if SparkContext._gateway is None:
        log = None if os.environ.get("WINNOW_DEBUG") else subprocess.DEVNULL
        conf = SparkConf().setAll(list(settings.items()))
        SparkContext(conf=conf, gateway=launch_gateway(conf, {"stdout": subprocess.DEVNULL, "stderr": log}))


def travels(module: ModuleType) -> None:
    """The module's functions go to executors whole, so that Winnow need not be installed there."""
    from pyspark import cloudpickle

    cloudpickle.register_pickle_by_value(module)


@contextmanager
def configured(spark: SparkSession, key: str, value: str) -> Iterator[None]:
    """A setting for a moment: the session may be the user's."""
    before = spark.conf.get(key)
    spark.conf.set(key, value)
    try:
        yield
    finally:
        spark.conf.set(key, str(before))
