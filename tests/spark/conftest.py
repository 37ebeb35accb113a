import pytest

from core.engine.spark import executor
from core.engine.spark.session import cluster_for
from tests.spark.twins import Twins
from tests.support.programs import require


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
