"""What Parquet, Arrow and pandas say of their columns is kept."""

from datetime import date, datetime, time, timedelta, timezone
from decimal import Decimal

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from core import Workspace
from core.contract import parse_contract
from core.errors import SourceError
from tests.sources.reading import opened, typed_rows

INDIA = timezone(timedelta(hours=5, minutes=30))


@pytest.fixture
def saved(tmp_path):
    def save(name="in.parquet", **columns):
        (path := tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        pq.write_table(pa.table(columns), path)
        return path

    return save


def test_strings_stay_text_unless_the_contract_types_them(saved):
    path = saved(a=["10001", "+100"], b=["2025-04-03"] * 2, c=["true"] * 2)
    assert typed_rows(path)[1] == ("+100", "2025-04-03", "true")
    assert typed_rows(path, "columns: {a: {min: 0}, b: {type: date}}")[1] == (100, date(2025, 4, 3), "true")


def test_json_strings_are_text_or_iso_times(write):
    path = write("in.jsonl", '{"a": "1.10", "b": 1.10, "c": "2025-04-03", "d": "2025-04-03T10:00+05:30", "e": 12E3}\n')
    assert typed_rows(path) == [("1.10", Decimal("1.1"), date(2025, 4, 3), "2025-04-03T10:00+05:30", 12000)]


def test_a_decimal_that_no_type_holds_is_exact_text(saved):
    wide = ["1" * 30 + "." + "7" * 30, "0.5"]
    assert typed_rows(saved(a=pa.array(map(Decimal, wide), pa.decimal256(76, 38)))) == [(one,) for one in wide]


def test_pandas_metadata_is_honoured(tmp_path):
    columns = {"month": pd.period_range("2025-01", periods=2, freq="M"), "took": pd.to_timedelta([90, -5], unit="s")}
    pd.DataFrame(columns, pd.RangeIndex(101, 103, name="id")).to_parquet(path := tmp_path / "in.parquet")
    assert typed_rows(path) == [(101, "2025-01", timedelta(seconds=90)), (102, "2025-02", timedelta(seconds=-5))]


def test_int96_keeps_both_nanoseconds_and_far_years(tmp_path):
    table = pa.table({"fine": pa.array([1_700_000_000_123_456_789], pa.timestamp("ns")), "far": [datetime(9999, 1, 1)]})
    pq.write_table(table, path := tmp_path / "in.parquet", use_deprecated_int96_timestamps=True, store_schema=False)
    workspace = Workspace(tmp_path / "workspace")
    workspace.scan(path, dataset="d")
    assert pa.table(workspace.rows("d")).to_pylist() == table.to_pylist()


def test_objects_keep_their_offsets_and_durations_their_nanoseconds():
    naive = datetime(2025, 4, 3, 10)
    columns = {
        "a": [time(10, tzinfo=INDIA)] * 2,
        "b": [naive.replace(tzinfo=INDIA), naive],
        "c": pd.to_timedelta([1, 2]),
    }
    assert opened(pd.DataFrame(columns))[1][1] == ("10:00:00+05:30", "2025-04-03 10:00:00", "00:00:00.000000002")


def test_what_cannot_be_kept_is_refused_by_name(saved):
    with pytest.raises(SourceError, match=r"laps in in\.parquet has durations"):
        opened(saved(laps=[[timedelta(microseconds=1)]]))


def test_a_structs_field_can_have_rules(saved, tmp_path):
    path = saved(id=[1, 2], home=[{"town": "Ely", "at": {"x": 1}}, {"town": None, "at": {"x": 2}}])
    assert list(opened(path)[0].columns) == ["id", "home"]
    contract = parse_contract("columns: {home.town: {required: true}, home.at.x: {min: 2, unique: true}}")
    failures = Workspace(tmp_path / "workspace").check(path, contract).failures
    assert [(one.column, one.rows) for one in failures] == [("home.town", [2]), ("home.at.x", [1])]


@pytest.mark.parametrize("given", ["lake", "lake/t/*/*.parquet", "lake/t/data", "lake/**/*.parquet"])
@pytest.mark.parametrize("log", ["_delta_log/0.json", "metadata/v1.metadata.json", ".hoodie/hoodie.properties"])
def test_a_lakehouse_tables_files_are_not_read_as_a_folder(saved, tmp_path, given, log):
    saved("lake/t/data/removed.parquet", id=[1])
    (path := tmp_path / "lake/t" / log).parent.mkdir()
    path.write_text("{}")
    with pytest.raises(SourceError, match="rows that were removed"):
        opened(tmp_path / given)


def test_unlike_tables_in_a_folder_are_not_stacked(saved, tmp_path):
    saved("orders.parquet", id=[1], total=[5], day=["x"])
    saved("customers.parquet", id=[1], town=["Ely"])
    with pytest.raises(SourceError, match="different tables"):
        opened(tmp_path)
