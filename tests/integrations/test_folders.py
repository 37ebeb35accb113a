"""Files as sources: in a folder, and on an S3 server of the tests' own."""

import os

import boto3
import pyarrow as pa
import pytest
from deltalake import write_deltalake
from moto.server import ThreadedMotoServer

from core import WinnowError
from core.integrations.folders import family_name, family_of, is_in_family
from core.integrations.running import files
from tests.support.databases import gold_of
from tests.support.programs import free_port


@pytest.fixture(scope="module")
def s3_port():
    server = ThreadedMotoServer("127.0.0.1", port := free_port(), verbose=False)
    server.start()
    yield port
    server.stop()


@pytest.fixture
def bucket(s3_port, monkeypatch, tmp_path):
    """Its address, and a function that writes a file there."""
    endpoint, name = f"http://127.0.0.1:{s3_port}", f"bucket-{os.urandom(4).hex()}"
    settings = {"ACCESS_KEY_ID": "dummy", "SECRET_ACCESS_KEY": "dummy", "DEFAULT_REGION": "us-east-1"}
    settings |= {"ENDPOINT_URL": endpoint, "EC2_METADATA_DISABLED": "true", "MAX_ATTEMPTS": "1"}
    settings |= dict.fromkeys(("CONFIG_FILE", "SHARED_CREDENTIALS_FILE"), str(tmp_path / "none"))
    for setting, value in settings.items():
        monkeypatch.setenv(f"AWS_{setting}", value)
    monkeypatch.setenv("FSSPEC_S3_ENDPOINT_URL", endpoint)
    client = boto3.Session().client("s3", endpoint_url=endpoint)
    client.create_bucket(Bucket=name)
    return f"s3://{name}/in", lambda path, text: client.put_object(Bucket=name, Key=f"in/{path}", Body=text)


@pytest.fixture
def folder(tmp_path):
    def put(path, text):
        (file := tmp_path / "in" / path).parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text)
        os.utime(file, (0, len(text)))

    return str(tmp_path / "in"), put


@pytest.mark.parametrize(
    ("path", "pattern", "name"),
    [
        ("orders_2025-03-01_0900.csv", "orders_{date}.csv", "orders"),
        ("20250301 Sales [EU].xlsx", "{date} Sales [[]EU].xlsx", "Sales [EU]"),
        ("orders/2025/03/01/orders.csv.gz", "orders/{date}/orders.csv.gz", "orders"),
        ("logs/day=2025-03-01/zone=a/part-0001-ab.snappy.parquet", "logs/day={date}/zone=*/*.parquet", "logs"),
        ("2025-03.csv", "{date}.csv", "in"),
        ("table2.csv", "table2.csv", "table2"),
    ],
)
def test_a_file_names_its_family(path, pattern, name):
    assert (family_of(path), family_name(pattern, "in"), is_in_family(path, pattern)) == (pattern, name, True)
    assert not is_in_family(f"old/{path}", pattern)


@pytest.mark.parametrize("kind", ["folder", "bucket"])
def test_each_family_is_a_dataset_that_follows_its_files(workspace, request, kind):
    address, put = request.getfixturevalue(kind)
    put("orders_2025-03-01_0900.csv", "id,n\n1,1\n")
    put("orders_2025-03-01_1000.csv", "id,n\n2,1\n")
    put("orders_lines_2025-03-01.csv", "line\n1\n")
    put("people.csv", "name\nAnn\n")
    put("README.md", "no table")
    put("people.csv.part", "name\nB")
    assert [one.dataset for one in workspace.add(address)] == ["orders", "orders_lines", "people"]
    assert [one.rows for one in workspace.run()] == [2, 1, 1]
    assert [one.batch_time.hour for one in workspace.batches("orders")] == [9, 10]

    put("orders_2025-03-01_1000.csv", "id,n\n2,22\n")
    put("orders_2025-03-01_1100.csv", "")
    put("orders_2025-03-01_1200.csv", "id,n\n3,1\n")
    put("people.csv", "name\nAnn\nBob\n")
    orders, lines, _ = workspace.run(now=True)
    assert ("orders_2025-03-01_1100.csv" in orders.error, lines.outcome) == (True, "unchanged")
    assert (gold_of(workspace, "orders"), gold_of(workspace, "people")) == (
        [(1, 1), (2, 22), (3, 1)],
        [("Ann",), ("Bob",)],
    )
    put("orders_2025-03-01_1100.csv", "id,n\n4,1\n")
    assert [(one.dataset, one.rows, one.error) for one in workspace.run()] == [("orders", 1, None)]


def test_partitions_and_delta_tables_are_read_as_tables_and_the_workspace_is_not(folder, workspace, tmp_path):
    _, put = folder
    put("logs/day=2025-03-01/zone=a/part-0.csv", "id\n1\n")
    put("logs/day=2025-03-01/zone=b/part-0.csv", "id\n2\n")
    for one in (1, 2):
        write_deltalake(tmp_path / "prices", pa.table({"id": [one]}), mode="overwrite")
    workspace.add(tmp_path)
    workspace.run()
    assert (gold_of(workspace, "in_logs", "id", "zone"), gold_of(workspace, "prices")) == ([(1, "a"), (2, "b")], [(2,)])
    assert [one.outcome for one in workspace.add(tmp_path)] == ["exists"] * 2


def test_a_hidden_file_is_passed_over_though_its_name_looks_like_a_partition(workspace, tmp_path):
    (folder := tmp_path / "in" / "_shop=north").mkdir(parents=True)
    for name in ("day=1.csv", "._day=1.csv", "~$day=1.xlsx"):
        (folder / name).write_text("id\n1\n")
    assert [one.reads for one in workspace.add(folder.parent)] == ["_shop=*/day=1.csv"]


def test_a_file_that_is_growing_waits_and_one_that_vanished_is_a_card(workspace, write, monkeypatch):
    workspace.add(path := write("people.csv", "name\nAnn\n"))
    with monkeypatch.context() as patched:
        patched.setattr(files, "SETTLE", 3600)
        patched.setattr(files, "sleep", lambda _: path.write_text("name\nAnn\nBo"))
        assert workspace.run()[0].outcome == "unchanged"
    path.unlink()
    assert "no such file" in workspace.run(now=True)[0].error
    assert [card.rule for card in workspace.cards()] == ["source_failed"]


def test_a_file_on_s3_is_scanned_and_checked_like_any_other(bucket, workspace):
    address, put = bucket
    put("orders_2025-03-01.csv", "id\n1\n")
    put("more/orders_2025-03-02.csv", "id\n2\n")
    (result,) = workspace.scan(f"{address}/orders_2025-03-01.csv")
    assert (result.dataset, result.batch_time.day, result.gold) == ("orders", 1, 1)
    assert workspace.batches("orders")[0].source == f"{address}/orders_2025-03-01.csv"
    assert [workspace.check(f"{address}{rest}", {}).rows for rest in ("", "/more/", "/*.csv")] == [2, 1, 1]
    with pytest.raises(WinnowError, match="There is nothing at s3://"):
        workspace.scan(f"{address}/nope.csv")
