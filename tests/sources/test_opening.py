import subprocess
import sys
from decimal import Decimal
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from core.engine.sql import connect
from core.errors import SourceError
from core.sources import ABSENT, parquet_relation
from tests.sources.reading import opened


@pytest.mark.parametrize("name", ["a [1]*", "it's ?", "売上 {x}"])
def test_a_path_that_exists_is_literal(tmp_path, name):
    folder = tmp_path / "a=9" / name
    folder.mkdir(parents=True)
    (folder / "a 1.csv").write_text("a,b\n0,0\n")
    (folder / f"{name}.csv").write_text("a,b\n1,2\n")
    pq.write_table(pa.table({"a": [1]}), folder / f"{name}.parquet")
    assert opened(folder / f"{name}.csv")[1] == [("1", "2")]
    assert opened(folder / f"{name}.parquet")[1] == [(1,)]
    assert opened(folder / "a 1*.csv")[1] == [("0", "0")]


def test_parquet_rows_are_numbered_whatever_the_columns_are_called(tmp_path):
    path = tmp_path / "in.parquet"
    pq.write_table(pa.table({"File_Row_Number": [7, 5]}), path)
    assert connect().execute(f"FROM {parquet_relation(path)}").fetchall() == [(1, 7), (2, 5)]
    assert opened(path)[0].parquet == path
    pq.write_table(pa.table({"_winnow_row": [7], "a b": [1], "A_B": [2]}), path)
    source, rows = opened(path)
    assert (list(source.columns), rows, source.parquet) == (["winnow_row", "a b", "A_B_2"], [(7, 1, 2)], None)


def test_a_truncated_parquet_file_is_refused(tmp_path):
    pq.write_table(pa.table({"a": range(100)}), path := tmp_path / "in.parquet")
    path.write_bytes(path.read_bytes()[:-30])
    with pytest.raises(SourceError, match="truncated"):
        opened(path)


def test_a_folder_is_one_table_in_natural_order(tmp_path):
    (tmp_path / "part2.csv").write_text("id,Pay\n1,5\n")
    (tmp_path / "part10.csv").write_text("pay;ID\n6;2\n")
    (tmp_path / "part11.jsonl").write_text('{"ID": 3}\n{"PAY": 7}\n')
    (tmp_path / "part12.csv").write_text("id\n4\n")
    for other in ("_SUCCESS", ".hidden.csv", "README.md"):
        (tmp_path / other).touch()
    source, rows = opened(tmp_path)
    assert [*source.columns, *source.extras] == ["id", "Pay", ABSENT]
    assert rows == [("1", "5", None), ("2", "6", None), ("3", None, ["Pay"]), (None, "7", ["id"]), ("4", None, ["Pay"])]
    assert "README.md" in source.notes[1]


def test_partitions_become_columns_and_types_widen_without_loss(tmp_path):
    for day, amount in (("01", "1.25"), ("02", "1.255")):
        (tmp_path / f"day=2025-04-{day}").mkdir()
        pq.write_table(pa.table({"n": [Decimal(amount)]}), tmp_path / f"day=2025-04-{day}" / "0.parquet")
    assert opened(tmp_path)[1] == [(Decimal("1.25"), "2025-04-01"), (Decimal("1.255"), "2025-04-02")]


@pytest.mark.parametrize(
    ("name", "cause"), [("x.csv", "no such file"), ("a/*.csv", "no such file"), ("", "has no CSV")]
)
def test_nothing_to_read(tmp_path, name, cause):
    with pytest.raises(SourceError, match=cause):
        opened(tmp_path / name)


def test_a_dataframe_keeps_its_values():
    columns = {
        "mixed": [1, "x"],
        5: [10**30, None],
        "kind": pd.Categorical(["a", None]),
        "none": None,
        "rowid": [0.5, None],
    }
    frame = pd.DataFrame(columns | {"month": pd.period_range("2025-01", periods=2, freq="M")})
    source, rows = opened(frame.set_axis(pd.Index([9, 8], name="id")))
    assert list(source.columns) == ["id", "mixed", "5", "kind", "none", "rowid", "month"]
    assert rows == [(9, "1", str(10**30), "a", None, 0.5, "2025-01"), (8, "x", None, None, None, None, "2025-02")]


def test_arrow_streams_keep_their_order():
    table = pa.table([pa.array(range(5000))] * 2, names=["a", "a"])
    source, rows = opened(table.to_reader(max_chunksize=100))
    assert (source.columns, rows) == ({"a": "BIGINT", "a_2": "BIGINT"}, [(n, n) for n in range(5000)])


@pytest.mark.parametrize("thing", [[{"a": 1}], pd.DataFrame(), ""])
def test_what_is_no_table_is_refused(thing):
    with pytest.raises(SourceError):
        opened(thing)


def test_csv_and_parquet_need_no_heavy_import(tmp_path):
    (tmp_path / "a.csv").write_text("a,b\n1,2025-04-03\n1\n")
    pq.write_table(pa.table({"a": ["1"]}), tmp_path / "b.parquet")
    script = (
        "import sys; from tests.sources.reading import typed_rows; typed_rows(sys.argv[1]);"
        "print({'pandas', 'pyarrow', 'python_calamine'} & set(sys.modules))"
    )
    done = subprocess.run([sys.executable, "-c", script, tmp_path], cwd=Path(__file__).parents[2], capture_output=True)
    assert done.stdout.strip() == b"set()", done.stderr
