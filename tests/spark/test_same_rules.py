"""Every kind of rule fails the same rows on both engines, for the values on which engines usually differ."""

import json
from datetime import UTC, date, datetime
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq

from core.contract import parse_contract
from core.detectors.rules import Rule

CONTRACT = r"""
timezone: Europe/Paris
min_rows: 100
freshness: {column: seen, max_age: 1h}
columns:
  id: {required: true, unique: true}
  whole: {type: integer, min: 0, max: 100}
  ratio: {type: float, greater_than: 0, less_than: 1}
  day: {type: date, format: YYYY-MM-DD}
  seen: {type: timestamp, max: 2025-03-30T03:00}
  flag: {type: boolean}
  word: {allowed: [NO, 007, café]}
  money: {standard: iso4217}
  code: {pattern: '[A-Z]\d+'}
  parent: {references: {source: parents.csv, column: key}}
  lost: {}
rules:
  - {unique: [whole, word]}
  - {name: shares out, sql: "100 // whole > 1 AND ln(ratio) < 0"}
"""
AWKWARD = {
    "id": ["a", " a", "", "é", "e\u0301", "A", "\u00a0", "it's", "01", "1", "{value}", "\U0001f600"],
    "whole": ["1.5", "2.0", "NA", "-0", "101", "1e2", "9" * 30, "+7", "-1", "0x10", "7", "1_0"],
    "ratio": ["NaN", "inf", "1e-400", ".5", "0", "1.0", "1d", "0.5f", "-0.0", "", "5e-1", "Infinity"],
    "day": ["2024", "2024/01/05", "2024-02-30", "2024-1-5", "1582-10-10", "", "2024-01-05T00:00", *["2024-02-29"] * 5],
    "seen": ["2025-03-30 02:30", "2025-03-30T01:00Z", "2025-03-30T00:59Z", "now", *["2025-03-29 12:00"] * 8],
    "flag": ["t", "YES", "0", "on", "2", "", *["false"] * 6],
    "word": ["no", "7", "007 ", "cafe\u0301", "", "NO", "NO", "NO", "Café", "null", "NO", ""],
    "money": ["usd", "EURO", "", *["EUR"] * 9],
    "code": ["A1\n", "A1\nB2", "A\u0661", "a1", " A1", "A", "", "A1\r", "xA1", "A1x", "A1", "A007"],
    "parent": ["1", "01", "1.0", "", "x", " 2", "3", *["2"] * 5],
}


def kinds(rule):
    return {getattr(rule, "name", None)}.union(*map(kinds, rule.__subclasses__())) - {None}


def test_every_kind_of_rule_fails_the_same_rows(twins, small_pieces, write, tmp_path):
    write("parents.csv", "key\n1\n2\n")
    lines = [AWKWARD, *zip(*AWKWARD.values(), strict=True), ["too", "short"]]
    source = write("in.csv", "".join(",".join(f'"{cell}"' for cell in line) + "\n" for line in lines))
    contract = parse_contract(CONTRACT, tmp_path)
    report = twins.here.check(source, contract, at="2025-04-01")
    assert twins.there.check(source, contract, at="2025-04-01", engine="spark") == report
    failed = {(one.rule, one.column): one.rows for one in report.failures}
    assert {rule for rule, _ in failed} == kinds(Rule) | {"min_rows", "freshness"}
    assert (failed["unique", "id"], failed["pattern", "code"]) == ([2, 5], [2, 3, 4, 6, 9, 10])
    twins.scan(source, contract, at="2025-04-01")
    assert twins.layer("quarantine")[0].startswith("1,1,a,1.5,NaN,2024,")


def test_json_records_that_lack_a_key(twins, small_pieces, write):
    records = [{"id": 1, "tags": ["a"]}, {"tags": []}, {"id": None}, {"id": 1, "tags": None}]
    source, contract = write("in.json", json.dumps(records)), {"columns": {"id": {"required": True, "unique": True}}}
    report = twins.there.check(source, contract, engine="spark")
    assert {one.rule: one.rows for one in report.failures} == {"missing_column": [2], "required": [3], "unique": [4]}


def test_a_dataframe_keeps_its_types_names_and_order(twins, spark):
    table = pa.table(
        {
            "a.b": [1.5, float("nan"), float("inf"), None, -0.0, -2.0],
            "it`s 'x'": pa.array([Decimal("1.10"), Decimal("1.1"), None, *map(Decimal, "234")], pa.decimal128(38, 9)),
            "at": [datetime(2025, 10, 26, hour, 30, tzinfo=UTC) for hour in range(6)],
            "on": [date(1, 1, 1), date(1582, 10, 10), date(9999, 12, 31), None, None, None],
            "nested": [[{"k": 1, "v": "a, 'b'"}], [], None, [None], None, None],
            "bytes": [b"\xff\x00", None, b"", None, None, None],
            "text": ["a\0b", "a", None, "", "NULL", "a"],
        }
    )
    columns = {"a.b": {"required": True, "min": 0}, "it`s 'x'": {"unique": True}, "at": {"max": "2025-10-26T05:00"}}
    contract = {"timezone": "Europe/Paris", "columns": columns}
    (result,) = twins.scan(table, contract, spark.createDataFrame(table), at="2025-03-01")
    assert (result.gold, len(twins.layer("gold")), len(twins.layer("bronze"))) == (1, 1, 6)


def test_types_that_spark_lacks_come_back_exact(twins, tmp_path):
    cells = {
        "nanoseconds": pa.array([1_700_000_000_123_456_789, 1_700_000_000_123_456_788], pa.timestamp("ns")),
        "unsigned": pa.array([2**64 - 1, 2**64 - 2], pa.uint64()),
        "clock": pa.array([1, 2], pa.time64("us")),
    }
    pq.write_table(pa.table(cells), source := tmp_path / "in.parquet")
    twins.scan(source, {"columns": {"nanoseconds": {"unique": True}, "unsigned": {"unique": True}}}, at="2025-03-01")
    twins.there.export("d", "gold", tmp_path / "gold.parquet")
    assert pq.read_table(tmp_path / "gold.parquet").cast(pa.table(cells).schema).equals(pa.table(cells))


def test_a_folder_in_the_clusters_storage_is_numbered_in_the_order_of_its_files(spark, workspace, tmp_path):
    for part, values in (("10", [-3] + [1] * 5000), ("2", [1, -2]), ("007", [1] * 3)):
        (folder := tmp_path / "sales" / f"shop={part}").mkdir(parents=True)
        pq.write_table(pa.table({"n": values}), folder / "part.parquet")
    contract = {"columns": {"n": {"min": 0}, "shop": {"allowed": ["007", "2", "10"]}}}
    report = workspace.check((tmp_path / "sales").as_uri(), contract, engine="spark")
    assert [(one.rule, one.rows) for one in report.failures] == [("min", [2, 6])]
    assert report.failures == workspace.check(tmp_path / "sales", contract).failures


def test_an_empty_dataframe_is_blocked(workspace, spark):
    (result,) = workspace.scan(spark.range(0).selectExpr("id", "NULL AS nothing", "1 AS _metadata"), "d")
    assert (result.rows, result.blocked, list(workspace.rows("d"))) == (0, True, ["id", "nothing", "_metadata"])
