import json
import random
import struct
import sys
import zlib
from datetime import datetime, timedelta
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from deltalake import write_deltalake

from core import WinnowError
from core.integrations.incremental.reads import LastRead
from core.sources.databases import selection_of, spooling
from tests.support.databases import gold_of, in_duckdb, in_sqlite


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


def test_a_files_sqlalchemy_address_is_its_path_and_creates_nothing(workspace, tmp_path):
    with pytest.raises(WinnowError, match="is no database"):
        workspace.scan(f"sqlite:///{(path := tmp_path / 'shop.db')}", table="t")
    assert not path.exists()
    in_sqlite(path, "CREATE TABLE t (id); INSERT INTO t VALUES (1)")
    assert workspace.check(f"sqlite:///{path}", {}, table="t").rows == 1


def test_a_duckdb_file_reads_no_other_file(workspace, tmp_path, write):
    other = write("other.csv", "id\n1\n")
    in_duckdb(path := tmp_path / "upload.duckdb", f"CREATE VIEW t AS FROM read_csv('{other}')")
    with pytest.raises(WinnowError, match="cannot be read"):
        workspace.scan(path)


def test_duckdbs_own_types_arrive_exactly(workspace, tmp_path):
    cells = {
        "170141183460469231731687303715884105727::HUGEINT": "170141183460469231731687303715884105727",
        "'09:30:00+05:30'::TIMETZ": "09:30:00+05:30",
        "-INTERVAL 1 MICROSECOND": str(pa.MonthDayNano([0, 0, -1000])),
        "'00000000-0000-0000-0000-00000000000a'::UUID": "00000000-0000-0000-0000-00000000000a",
    }
    named = ", ".join(f"{cell} AS c{place}" for place, cell in enumerate(cells))
    in_duckdb(path := tmp_path / "t.duckdb", f"CREATE TABLE t AS SELECT {named}")
    workspace.scan(path)
    assert [str(one) for one in gold_of(workspace, "t")[0]] == list(cells.values())


def test_pieces_of_different_types_are_united_without_loss(tmp_path, monkeypatch):
    monkeypatch.setattr(spooling, "PIECE_CELLS", 1)  # a row at a time
    in_sqlite(
        path := tmp_path / "t.db",
        """CREATE TABLE t (late, fraction, wide, mixed);
        INSERT INTO t VALUES (NULL, 1, 9007199254740993, 1), (x'ff', 2.5, 0.5, 'two'), (NULL, NULL, NULL, 3.0)""",
    )
    assert selection_of(path).read().to_pydict() == {
        "late": [None, b"\xff", None],
        "fraction": [1, 2.5, None],
        "wide": ["9007199254740993", "0.5", None],
        "mixed": ["1", "two", "3.0"],
    }
    numbers = ["1.5", "-12345678901234567.125"]
    pieces = (spooling.piece_of(["n"], [spooling.decimals(pa.array([one]))]) for one in numbers)
    assert pq.read_table(spooling.spool(pieces, tmp_path))["n"].to_pylist() == list(map(Decimal, numbers))


def delta_by_hand(path, features, fields, settings, added):
    """The library writes neither deletion vectors nor mapped columns, so the log is written as the protocol says."""
    (path / "_delta_log").mkdir()
    facts = {"path": "rows.parquet", "partitionValues": {}, "modificationTime": 0, "dataChange": True}
    actions = {
        "protocol": {
            "minReaderVersion": 3,
            "minWriterVersion": 7,
            "readerFeatures": features,
            "writerFeatures": features,
        },
        "metaData": {
            "id": "t",
            "format": {"provider": "parquet", "options": {}},
            "schemaString": json.dumps({"type": "struct", "fields": fields}),
            "partitionColumns": [],
            "configuration": settings,
        },
        "add": facts | {"size": (path / "rows.parquet").stat().st_size, "stats": '{"numRecords": 4}'} | added,
    }
    lines = (json.dumps({name: action}) for name, action in actions.items())
    (path / "_delta_log" / f"{0:020}.json").write_text("\n".join(lines))


def test_delta_applies_deletion_vectors_and_column_mapping(workspace, tmp_path):
    (path := tmp_path / "prices").mkdir()
    pq.write_table(pa.table({"col-a1": [10, 11, 12, 13]}), path / "rows.parquet")
    # One 32-bit roaring bitmap with one array container, which holds the positions 1 and 2.
    bitmap = struct.pack("<IQI", 1681511377, 1, 0) + struct.pack("<IIHHIHH", 12346, 1, 0, 1, 16, 1, 2)
    vector = path / "vector.bin"
    vector.write_bytes(b"\1" + struct.pack(">I", len(bitmap)) + bitmap + struct.pack(">I", zlib.crc32(bitmap)))
    deleted = {
        "storageType": "p",
        "pathOrInlineDv": vector.as_uri(),
        "offset": 1,
        "sizeInBytes": len(bitmap),
        "cardinality": 2,
    }
    mapping = {"delta.columnMapping.id": 1, "delta.columnMapping.physicalName": "col-a1"}
    delta_by_hand(
        path,
        ["deletionVectors", "columnMapping"],
        [{"name": "item id", "type": "long", "nullable": True, "metadata": mapping}],
        {
            "delta.columnMapping.mode": "name",
            "delta.columnMapping.maxColumnId": "1",
            "delta.enableDeletionVectors": "true",
        },
        {"deletionVector": deleted},
    )
    assert [len(workspace.scan(path, watermark="item id")) for _ in range(2)] == [1, 0]
    assert workspace.rows("prices").to_dict("list") == {"item id": [10, 13]}
    assert workspace.check(path, {}, query="SELECT 1 FROM prices a, prices b").rows == 4


def test_delta_is_pulled_by_a_time(workspace, tmp_path):
    for day in (1, 2):
        rows = pa.table({"id": [day], "Seen": pa.array([datetime(2025, 3, day)], pa.timestamp("us", "UTC"))})
        write_deltalake(tmp_path / "t", rows, mode="append")
        assert [one.rows for one in workspace.scan(tmp_path / "t", watermark="seen")] == [1]
