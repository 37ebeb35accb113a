import os

import pytest

from core.engine.spark import executor
from core.engine.spark.session import cluster_for
from tests.spark.twins import Twins
from tests.support.programs import require

# On a few rows, Java spends most of its time compiling code that has too little to do to repay it.
QUICK_JAVA = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -XX:+UnlockDiagnosticVMOptions -XX:-BytecodeVerificationRemote"
INTERPRETED = "-Dspark.sql.codegen.wholeStage=false -Dspark.sql.codegen.factoryMode=NO_CODEGEN"
os.environ["SPARK_SUBMIT_OPTS"] = f"{QUICK_JAVA} {INTERPRETED}"  # for every Spark that a test starts


@pytest.fixture(scope="session")
def spark():
    require("java")
    session = cluster_for("local[2]").session
    # Left alone, Spark would put so few rows in one piece, and no test would notice a pass that needs them all.
    session.conf.set("spark.sql.adaptive.enabled", "false")
    session.conf.set("spark.sql.shuffle.partitions", "2")
    yield session
    session.stop()


@pytest.fixture
def small_pieces(spark, monkeypatch):
    monkeypatch.setattr(executor, "ROWS_A_BATCH", 3)


@pytest.fixture
def twins(spark, tmp_path):
    return Twins(tmp_path)
