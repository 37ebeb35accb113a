import csv
import subprocess
import sys
from datetime import date, datetime
from pathlib import Path

import pytest
from python_calamine import CalamineWorkbook

from core.engine.sql import connect, literals
from core.errors import WinnowError
from core.writers import write_table

SUFFIXES = [".parquet", ".csv", ".xlsx"]
FORMULAS = ["=1+1", "+A1", "-2+3", "@SUM(A1)", "\t=1", " =1", "+1-555-0100", "-1 + 2", "+1 2+cmd|x!A0"]
HARMLESS = ["-5", "-1,250.50", "+1e5", "a=b", "<r><t>x</t></r>", "007", "https://example.com"]
HARMLESS += ["-", "--", "=", "\tx", "+44 20 7946 0958", "+1 (555) 010-0100"]
TEXTS = f'SELECT unnest([{literals(FORMULAS + HARMLESS)}]) AS "=name", -5 AS n'


@pytest.fixture(scope="module")
def con():
    return connect()


def read_back(con, path):
    if path.suffix == ".csv":
        with path.open(newline="", encoding="utf-8") as file:
            return list(csv.reader(file))
    if path.suffix == ".xlsx":
        return CalamineWorkbook.from_path(path).get_sheet_by_index(0, load_merged_cells=False).to_python()
    result = con.execute(f"FROM '{path}'")
    return [[one[0] for one in result.description], *map(list, result.fetchall())]


def test_csv_guards_formulas_and_leaves_numbers(con, tmp_path):
    written = write_table(con, TEXTS, tmp_path / "out.csv")
    assert (written, written.guarded) == (len(FORMULAS + HARMLESS), len(FORMULAS) + 1)
    guarded = ["'" + text for text in FORMULAS] + HARMLESS
    assert read_back(con, tmp_path / "out.csv") == [["'=name", "n"], *([text, "-5"] for text in guarded)]


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_text_is_exact_in_raw_csv_and_the_other_formats(con, tmp_path, suffix):
    write_table(con, TEXTS, path := tmp_path / f"out{suffix}", raw=suffix == ".csv")
    assert [row[0] for row in read_back(con, path)] == ["=name", *FORMULAS, *HARMLESS]


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_an_empty_result_keeps_its_columns(con, tmp_path, suffix):
    assert write_table(con, "SELECT 1 AS a, 'x' AS b LIMIT 0", path := tmp_path / f"out{suffix}") == 0
    assert read_back(con, path) == [["a", "b"]]


def test_a_missing_value_alone_on_its_line_is_still_a_row(con, tmp_path):
    write_table(con, "SELECT NULL::INTEGER AS a", tmp_path / "out.csv")
    assert read_back(con, tmp_path / "out.csv") == [["a"], [""]]


def test_parquet_keeps_wide_integers(con, tmp_path):
    write_table(con, f"SELECT {10**30 + 1}::HUGEINT AS a", tmp_path / "out.parquet")
    assert read_back(con, tmp_path / "out.parquet")[1] == [10**30 + 1]


def test_what_excel_would_change_goes_as_text(con, tmp_path):
    cells = {
        "1250.50": 1250.5,
        "0.1::DOUBLE + 0.2::DOUBLE": 0.1 + 0.2,
        "9007199254740993": "9007199254740993",
        "'inf'::DOUBLE": "inf",
        "true": True,
        "DATE '2025-04-03'": date(2025, 4, 3),
        "DATE '1850-04-03'": "1850-04-03",
        "TIMESTAMP '2025-04-03 07:40:00'": datetime(2025, 4, 3, 7, 40),
        "TIMESTAMP '2025-04-03 07:40:00.000001'": "2025-04-03 07:40:00.000001",
        "TIMESTAMPTZ '2025-04-03 07:40:00Z'": "2025-04-03 07:40:00+00",
        "[1, 2]": "[1,2]",
    }
    query = "SELECT " + ", ".join(f"{cell} AS c{place}" for place, cell in enumerate(cells))
    write_table(con, query, tmp_path / "out.xlsx")
    assert read_back(con, tmp_path / "out.xlsx")[1] == list(cells.values())


@pytest.mark.parametrize(
    ("query", "name", "cause"),
    [
        ("FROM range(1048576)", "out.xlsx", "1,048,576 rows"),
        ("SELECT repeat('x', 32768) AS note", "out.xlsx", "cell of note"),
        ("SELECT 1", "out.txt", r"\.parquet, \.csv or \.xlsx"),
        ("SELECT 1", "nowhere/out.csv", "no folder"),
        ("SELECT 1", "folder.csv", "directory"),
    ],
)
def test_refusals_leave_nothing_behind(con, tmp_path, query, name, cause):
    (tmp_path / "folder.csv").mkdir()
    with pytest.raises(WinnowError, match=cause):
        write_table(con, query, tmp_path / name)
    assert [path.name for path in tmp_path.iterdir()] == ["folder.csv"]


@pytest.mark.skipif(sys.platform == "win32", reason="needs a limit on file size")
@pytest.mark.parametrize("suffix", SUFFIXES)
def test_running_out_of_room_keeps_the_earlier_file(tmp_path, suffix):
    (path := tmp_path / f"out{suffix}").write_text("earlier")
    script = """
import resource, sys
from core.engine.sql import connect
from core.writers import write_table
resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))
write_table(connect(), "SELECT md5(range::VARCHAR) AS a FROM range(9000)", sys.argv[1])
"""
    done = subprocess.run([sys.executable, "-Bc", script, path], cwd=Path(__file__).parents[1], capture_output=True)
    assert f"WinnowError: Cannot write {path}: File too large" in done.stderr.decode()
    assert (list(tmp_path.iterdir()), path.read_text()) == ([path], "earlier")


@pytest.mark.parametrize("text", ["36:00:00", "00:00:00.000001", "-00:00:01", "2000:00:00", "1 month 2 days"])
def test_parquet_changes_no_interval(con, tmp_path, text):
    write_table(con, f"SELECT '{text}'::INTERVAL AS took", path := tmp_path / "out.parquet")
    assert con.execute(f"SELECT took::VARCHAR FROM '{path}'").fetchall() == [(text,)]


@pytest.mark.parametrize("suffix", ["parquet", "csv"])
def test_a_full_disk_is_said_without_json(tmp_path, suffix):
    import resource

    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    with connect() as con, pytest.raises(WinnowError, match=r": File too large\. Make room"):
        resource.setrlimit(resource.RLIMIT_FSIZE, (10_000, before[1]))
        try:
            write_table(con, "SELECT random() AS n FROM range(30000)", tmp_path / f"gold.{suffix}")
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, before)
