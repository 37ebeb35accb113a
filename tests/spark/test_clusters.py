"""Choosing and reaching a cluster, from the command line too."""

import json
import os
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

import duckdb
import pandas as pd
import pyspark
import pytest

from core import WinnowError
from core.engine.execution import count_rows, head, totals
from core.engine.spark.catalog import cells_read, remote_relation
from core.engine.spark.session import Cluster
from core.engine.sql import ROW, connect
from tests.support.programs import free_port, require, winnow
from tests.test_docs import blocks

CONTRACT = "columns: {id: {unique: true}, n: {min: 0}}"


@pytest.fixture
def connect_server(tmp_path):
    require("java")
    port, home = free_port(), tmp_path / "server"
    home.mkdir()
    settings = {"connect.grpc.binding.address": "127.0.0.1", "connect.grpc.binding.port": port, "ui.enabled": "false"}
    command = [Path(pyspark.__file__).with_name("bin") / "spark-submit", "--master", "local[2]"]
    command += [word for key, value in settings.items() for word in ("--conf", f"spark.{key}={value}")]
    command += ["--class", "org.apache.spark.sql.connect.service.SparkConnectServer"]
    environment = {"SPARK_HOME": str(Path(pyspark.__file__).parent), "PYSPARK_PYTHON": sys.executable}
    environment = os.environ | environment | {"SPARK_LOCAL_IP": "127.0.0.1"}
    with (home / "log").open("w") as log:
        server = subprocess.Popen(command, cwd=home, env=environment, stdout=log, stderr=log, start_new_session=True)
    try:
        while server.poll() is None:
            with socket.socket() as probe:
                if probe.connect_ex(("127.0.0.1", port)) == 0:
                    break
            time.sleep(0.2)
        assert server.poll() is None, (home / "log").read_text()
        yield f"sc://127.0.0.1:{port}"
    finally:
        os.killpg(server.pid, signal.SIGKILL)
        server.wait()


def test_a_scan_and_an_export_through_spark_connect(connect_server, write, tmp_path):
    pd.DataFrame({"id": [1, 2, 1], "n": [1, -1, 1]}).to_parquet(tmp_path / "d.parquet")
    scan = ("scan", (tmp_path / "d.parquet").as_uri(), "--contract", write("c.yaml", CONTRACT), "--json")
    scan += ("--engine", f"{connect_server}/;user_id=secret")
    refused = winnow(tmp_path, *scan)
    assert (refused.returncode, "--storage" in refused.stderr, "secret" in refused.stderr) == (2, True, False)
    done = winnow(tmp_path, *scan, "--storage", (tmp_path / "lake").as_uri())
    assert done.stderr == ""
    assert json.loads(done.stdout)["quarantined"] == 2
    with duckdb.connect(tmp_path / "workspace" / "store.duckdb") as db:
        assert db.execute("SELECT engine FROM batches").fetchall() == [(connect_server,)]
    assert winnow(tmp_path, "export", "d", "--to", "gold.csv").stderr == ""
    assert (tmp_path / "gold.csv").read_text() == "id,n\n1,1\n"
    assert winnow(tmp_path, "backup", "copy").stderr.startswith(f"The rows in {(tmp_path / 'lake').as_uri()}/")


def test_a_server_that_is_not_there_is_named_without_its_token(write, tmp_path):
    address = f"sc://127.0.0.1:{free_port()}"
    check = ("check", write("d.csv", "id,n\n1,1\n"), "--contract", write("c.yaml", CONTRACT))
    done = winnow(tmp_path, *check, "--engine", f"{address}/;token=secret")
    assert (done.returncode, done.stderr.count("\n"), "secret" in done.stderr) == (2, 1, False)
    assert done.stderr.startswith(f"winnow: Cannot reach Spark at {address}: failed to connect")


def test_local_spark_says_nothing_of_its_own_and_leaves_nothing_behind(write, tmp_path):
    require("java")
    check = ("check", write("d.csv", "id,n\n1,1\n1,-1\n"), "--contract", write("c.yaml", CONTRACT), "--json")
    done = winnow(tmp_path, *check, "--engine", "spark")
    assert (done.returncode, done.stdout, done.stderr) == (1, winnow(tmp_path, *check).stdout, "")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["c.yaml", "d.csv"]


@pytest.mark.parametrize(
    ("source", "options", "message"),
    [
        ("d.csv", {"engine": "sprak"}, "'sprak' is no engine"),
        ("d.csv", {"storage": "lake"}, "Add --engine spark"),
        ("s3a://bucket/sales", {}, "Only Spark reads from s3a"),
        ("d.csv", {"engine": "spark", "storage": "s3a://key:secret@bucket"}, "take the secret out"),
        ("d.csv", {"engine": "yarn"}, "needs a place for the rows"),
    ],
)
def test_what_cannot_work_is_refused_before_spark_starts(workspace, source, options, message, monkeypatch):
    monkeypatch.setattr(Cluster, "session", property(lambda _: pytest.fail("it asked for the cluster")))
    with pytest.raises(WinnowError, match=message):
        workspace.scan(source, "d", **options)


def test_what_spark_cannot_read_gets_one_clear_message(spark, workspace, write, tmp_path):
    (tmp_path / "table" / "_delta_log").mkdir(parents=True)
    failing = spark.range(2).selectExpr("raise_error('no such price')")
    pd.DataFrame({"n": range(5000)}).to_parquet(damaged := tmp_path / "damaged.parquet")
    damaged.write_bytes(b"PAR1" + bytes(500) + damaged.read_bytes()[504:])
    for source, message in (
        (damaged, "damaged.parquet is damaged"),
        (write("d.csv", "a\n1\n").as_uri(), "could not read d.csv as Parquet"),
        ((tmp_path / "gone").as_uri(), "Path does not exist"),
        ((tmp_path / "table").as_uri(), "is a Delta table"),
        (failing, "could not compute the DataFrame: no such price"),
    ):
        with pytest.raises(WinnowError, match=message) as refusal:
            workspace.scan(source, "d", engine="spark")
        assert "\n" not in str(refusal.value)
    assert workspace.datasets() == []


def test_a_pass_reads_only_its_columns_and_none_can_bypass_the_cluster(spark):
    with connect() as con:
        frame = spark.range(10, numPartitions=3).selectExpr("id", "id * 2", "raise_error('read')::string")
        columns = {"a": "BIGINT", "b": "BIGINT", "c": "VARCHAR"}
        rows = remote_relation(con, Cluster("local[2]", spark), columns, lambda: frame)
        assert (count_rows(con, rows), totals(con, ["sum(b)"], f"(FROM {rows} WHERE a > 7)")) == (10, [34])
        assert cells_read(con, f"SELECT b FROM {rows}", [f"{rows}_{n}" for n in range(3)]) == [f"{rows}_1"]
        with pytest.raises(duckdb.Error, match="on the cluster"):
            con.execute(f"SELECT count(*) FROM {rows} WHERE a > 7").fetchall()


def test_the_first_rows_are_found_without_reading_the_rest_unless_they_come_late(spark):
    with connect() as con:
        frame = spark.range(1, 101, numPartitions=3).selectExpr("id", "if(id > 50, raise_error('read'), id)::long")
        rows = remote_relation(con, Cluster("local[2]", spark), {ROW: "BIGINT", "a": "BIGINT"}, lambda: frame, 100)
        assert con.execute(head(con, "a", rows, 3)).fetchall() == [(1,), (2,), (3,)]
        rare = f"(FROM {rows} WHERE {ROW} % 10 = 0)"
        assert con.execute(head(con, ROW, rare, 3)).fetchall() == [(10,), (20,), (30,)]


def test_the_manuals_example_runs(spark, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (example,) = blocks("docs/integrations/spark.md", "python")
    exec(example.replace("winnow.core", "core"), {})
    assert list(tmp_path.glob("winnow-workspace/bronze/*/*/part-*.parquet"))
