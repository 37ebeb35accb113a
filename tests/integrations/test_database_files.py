import random
import sqlite3
import sys
from contextlib import closing
from datetime import datetime, timedelta
from decimal import Decimal

import duckdb
import pyarrow as pa
import pytest
from deltalake import write_deltalake

from core import WinnowError
from core.integrations.incremental.reads import LastRead


def in_sqlite(path, script):
    with closing(sqlite3.connect(path)) as con:
        con.executescript(script)


def in_duckdb(path, script):
    with duckdb.connect(path) as con:
        con.execute(script)


@pytest.mark.parametrize(("run", "clock"), [(in_sqlite, "TEXT"), (in_duckdb, "TIMESTAMP"), (in_duckdb, "DATE")])
def test_pulls_add_up_to_the_table(workspace, tmp_path, run, clock):
    path, chance, now, ids = tmp_path / "shop.db", random.Random(7), datetime(2025, 3, 4, 23), []
    run(path, f"CREATE TABLE events (id INTEGER, seen {clock})")
    for _ in range(4):
        now += timedelta(minutes=chance.choice([0, 40, 4000]))
        for _ in range(chance.randint(1, 4)):
            ids.append(chance.randint(1, 2))  # so that some rows are exact repeats
            late = now - timedelta(minutes=chance.choice([0, 50]))
            run(path, f"INSERT INTO events VALUES ({ids[-1]}, '{late.isoformat()}')")
        workspace.scan(path, table="events", watermark="seen")
        assert sorted(workspace.rows("events", "bronze")["id"]) == sorted(ids)
    assert workspace.scan(path, table="events", watermark="seen") == []


def test_a_crash_before_the_mark_is_stored_repeats_nothing(workspace, tmp_path, monkeypatch):
    in_duckdb(path := tmp_path / "t.duckdb", "CREATE TABLE t AS SELECT range AS id FROM range(3)")
    with monkeypatch.context() as patched, pytest.raises(SystemExit):
        patched.setattr(LastRead, "follow", lambda *_: sys.exit())
        workspace.scan(path, watermark="id")
    in_duckdb(path, "INSERT INTO t VALUES (3)")
    assert workspace.check(path, {}, watermark="id").rows == 1
    assert [result.rows for result in workspace.scan(path, watermark="id")] == [1]


def test_a_backfill_by_day_goes_on_with_late_rows(workspace, tmp_path):
    path = tmp_path / "t.duckdb"
    in_duckdb(path, "CREATE TABLE t AS SELECT range AS id, DATE '2025-03-04' + range::INT AS day FROM range(2)")
    assert len(workspace.scan(path, watermark="id", batch_by="day")) == 2
    in_duckdb(path, "INSERT INTO t VALUES (2, '2025-03-05')")
    assert [result.rows for result in workspace.scan(path, watermark="id", batch_by="day")] == [1]


def test_a_sqlite_column_of_mixed_types_is_judged_cell_by_cell(workspace, tmp_path):
    in_sqlite(path := tmp_path / "odd #1?.db", "CREATE TABLE t (n); INSERT INTO t VALUES (1), ('two'), (3.5), (NULL)")
    report = workspace.check(path, {"columns": {"n": {"type": "integer"}}}, query="SELECT * FROM t;")
    assert [(failure.rule, failure.rows) for failure in report.failures] == [("type", [2, 3])]
    with pytest.raises(WinnowError, match="no watermark"):
        workspace.scan(path, "d", query="SELECT 'a' AS n", watermark="n")


def test_delta_gives_its_latest_version_only(workspace, tmp_path):
    path, exact = tmp_path / "prices", Decimal("12345678901234567890.123456789")
    write_deltalake(path, pa.table({"id": [9], "price": [exact]}))
    write_deltalake(path, pa.table({"id": [1], "price": [exact]}), mode="overwrite")
    workspace.scan(path, watermark="id")
    write_deltalake(path, pa.table({"id": [2], "price": [exact]}), mode="append")
    workspace.scan(path, watermark="id")
    assert workspace.rows("prices").to_dict("list") == {"id": [1, 2], "price": [exact, exact]}
    assert workspace.check(path, {}, query="SELECT * FROM prices WHERE id > 1").rows == 1


def test_references_point_at_each_kind(workspace, tmp_path, write):
    script = "CREATE TABLE other (x INT); CREATE TABLE accounts (id INT); INSERT INTO accounts VALUES (1)"
    in_sqlite(tmp_path / "a.sqlite", script)
    in_duckdb(tmp_path / "a.duckdb", script)
    write_deltalake(tmp_path / "accounts", pa.table({"id": [1]}))
    for source in ("a.sqlite", "a.duckdb", "accounts"):
        contract = write(
            "c.yaml", f"columns: {{id: {{references: {{source: {source}, table: accounts, column: id}}}}}}"
        )
        assert workspace.check(write("o.csv", "id\n1\n2\n"), contract).failures[0].rows == [2]


def test_a_missing_extra_gives_its_install_command(workspace, tmp_path, monkeypatch):
    (tmp_path / "t" / "_delta_log").mkdir(parents=True)
    with pytest.raises(WinnowError, match="cannot be read"):
        workspace.scan(tmp_path / "t")
    monkeypatch.setitem(sys.modules, "deltalake", None)
    with pytest.raises(WinnowError, match=r'pip install "\.\[delta\]"'):
        workspace.scan(tmp_path / "t")


def test_a_table_option_on_a_file_is_refused(workspace, write):
    with pytest.raises(WinnowError, match="is no database"):
        workspace.scan(write("o.csv", "id\n1\n"), watermark="id")


def test_a_duckdb_file_reads_no_other_file(workspace, tmp_path, write):
    other = write("other.csv", "id\n1\n")
    in_duckdb(path := tmp_path / "upload.duckdb", f"CREATE VIEW t AS FROM read_csv('{other}')")
    with pytest.raises(WinnowError, match="cannot be read"):
        workspace.scan(path)
