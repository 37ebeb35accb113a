from datetime import date, datetime

import pytest
from xlsxwriter import Workbook

from core.errors import SourceError
from tests.sources.reading import opened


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
