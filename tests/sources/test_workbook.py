from contextlib import contextmanager
from datetime import date, datetime

import pytest
from xlsxwriter import Workbook

from core import Workspace
from core.errors import SourceError
from tests.sources.reading import opened, typed_rows


@pytest.fixture
def book(tmp_path):
    with Workbook(tmp_path / "in.xlsx", {"default_date_format": "dd/mm/yyyy"}) as book:
        book.add_worksheet("Cover").write(0, 0, "Sales report")
        sheet = book.add_worksheet("Q3")
        sheet.write(1, 1, "Third quarter")
        sheet.write_row(3, 1, ["id", "amount", "at", "paid"])
        sheet.write_row(4, 1, ["007", 1250.5, date(2025, 4, 3), True])
        sheet.write_row(6, 1, [8, None, datetime(2025, 4, 3, 7, 40), False])
        sheet.write_formula(6, 2, "=1/0", None, "#DIV/0!")
        sheet.write_row(7, 1, ["Total", 1250.5])
        other = book.add_worksheet("Rates")
        other.write_row(0, 0, ["code", "rate"])
        other.write_row(1, 0, ["EUR", 1.1])
    return tmp_path / "in.xlsx"


@pytest.mark.parametrize(
    "choice", [{"read": "sheet: q3"}, {"read": "sheet: Q3, header_row: 4"}, {"expected": ["amount"]}]
)
def test_cells_come_as_text(book, choice):
    source, rows = opened(book, **choice)
    assert list(source.columns) == ["id", "amount", "at", "paid"]
    assert rows == [("007", "1250.5", "2025-04-03", "TRUE"), ("8", "#DIV/0!", "2025-04-03 07:40:00", "FALSE")]
    assert source.notes[0] == "Read the sheet Q3."


def test_number_cells_follow_the_stated_decimal_mark(book):
    assert opened(book, "sheet: Rates, decimal: ','")[1] == [("EUR", "1,1")]


@pytest.mark.parametrize(("read", "cause"), [("", "several sheets: Q3 and Rates"), ("sheet: Q4", "Cover, Q3 or Rates")])
def test_an_unclear_sheet_is_refused(book, read, cause):
    with pytest.raises(SourceError, match=cause):
        opened(book, read)


def test_a_truncated_workbook_is_refused(book):
    book.write_bytes(book.read_bytes()[:2000])
    with pytest.raises(SourceError, match="truncated"):
        opened(book)


def test_a_stray_cell_far_away_is_refused_before_it_takes_the_memory(tmp_path):
    with Workbook(tmp_path / "in.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write("A1", "id")
        sheet.write("CZ1000000", "x")
    with pytest.raises(SourceError, match="stray cell"):
        opened(tmp_path / "in.xlsx")


@contextmanager
def sheet_of(path, rows, **options):
    with Workbook(path, options) as book:
        sheet = book.add_worksheet()
        for place, row in enumerate(rows):
            sheet.write_row(place, 0, row)
        yield book, sheet


@pytest.fixture
def path(tmp_path):
    return tmp_path / "in.xlsx"


def test_merged_cells_fill_their_range_and_name_their_columns(path):
    with sheet_of(path, [[], [], [None, "Boxes", "Kg", "Boxes", "Kg"], *[[None, 1, 2, 3, 4]] * 3]) as (_, sheet):
        merged = {"A1:E1": "Stock", "A2:A3": "Area", "B2:C2": "In", "D2:E2": "Out", "A4:A5": "North"}
        for cells, text in (merged | {"A7:E7": "Source: the yard"}).items():
            sheet.merge_range(cells, text)
        sheet.write("A6", "South")
    source, rows = opened(path)
    assert list(source.columns) == ["Area", "In Boxes", "In Kg", "Out Boxes", "Out Kg"]
    assert [row[0] for row in rows] == ["North", "North", "South"]


@pytest.mark.parametrize(("since_1904", "serial"), [(False, 45720), (True, 44258)])
def test_serials_count_from_the_workbooks_own_year(path, since_1904, serial):
    with sheet_of(path, [["id", "paid"], [1, serial]], date_1904=since_1904):
        pass
    assert typed_rows(path, "columns: {paid: {type: date}}") == [(1, date(2025, 3, 4))]


def test_numbers_have_the_digits_that_a_spreadsheet_shows(path):
    with sheet_of(path, [["a", "b", "c"], [0, 0.1 + 0.2, 1234567890123456]]) as (_, sheet):
        sheet.write_formula("A2", "=0.07*100", None, 0.07 * 100)
    assert opened(path)[1] == [("7", "0.3", "1234567890123456")]


@pytest.mark.parametrize("since_1904", [False, True])
@pytest.mark.parametrize("shown", ["[h]:mm:ss", "h:mm"])
def test_durations_past_a_day_stay_durations(path, shown, since_1904):
    with sheet_of(path, [["id", "took"], [1], [2], [3]], date_1904=since_1904) as (book, sheet):
        sheet.write_column("B2", [0.25, 1.5, 2], book.add_format({"num_format": shown}))
    assert [row[1] for row in opened(path)[1]] == ["06:00:00", "36:00:00", "48:00:00"]


@pytest.mark.parametrize("others", [[1.5, 2.5], ["tea", "jam"]])
def test_an_error_cell_is_held_in_a_table_of_any_size(path, tmp_path, others):
    with sheet_of(path, [["id", "x"], *enumerate(others), [2]]) as (_, sheet):
        sheet.write_formula("B4", "=NA()", None, "#N/A")
    workspace = Workspace(tmp_path / "workspace")
    workspace.scan(path, dataset="d")
    assert (list(workspace.rows("d").x), list(workspace.rows("d", "quarantine").x)) == (others, ["#N/A"])


@pytest.mark.parametrize("result", ["", 0])
def test_formulas_with_no_saved_result_are_named(path, result):
    with sheet_of(path, [["id", "twice"], [1], [2]]) as (_, sheet):
        sheet.write_formula("B2", "=A2*2", None, result)
        sheet.write_formula("B3", "=A3*2", None, result)
    source, rows = opened(path)
    assert rows == [("1", "#NO_RESULT!"), ("2", "#NO_RESULT!")]
    assert "2 formulas with no saved result, read as #NO_RESULT!: B2 and B3" in source.notes[0]


def test_one_long_text_in_every_cell_is_refused_before_it_takes_the_memory(path):
    with sheet_of(path, [["a", "b"], *[["x" * 32_000] * 20] * 1000]):
        pass
    with pytest.raises(SourceError, match="500 MB of text"):
        opened(path)
