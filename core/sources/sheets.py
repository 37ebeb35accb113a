"""A sheet's cells as text, as a person who opens it sees their values."""

from collections.abc import Collection, Iterator
from datetime import date, datetime, time, timedelta
from typing import Any

from python_calamine import CalamineSheet, CalamineWorkbook, CellError, MergedCellsNotSupported

from .cells import NO_RESULT
from .json_documents import Number
from .limits import MAX_DOCUMENT, check_width
from .records import Record
from .sqltypes import DOUBLE_DIGITS, duration_text
from .workbook_xml import too_much_text

_EXACT_INTEGERS = 2**53
_LONGEST_DURATION = timedelta(days=59)  # past February 1900, Excel's calendar is a day out


class ErrorText(str):
    __slots__ = ()


def first_records(book: CalamineWorkbook, name: str) -> Iterator[Record]:
    """Quickly, and only to tell what a sheet is about."""
    sheet = book.get_sheet_by_name(name, load_merged_cells=False)
    check_width(f"The sheet {name}", sheet.width)
    rows = ([str(value) for value in row] for row in sheet.iter_rows()) if sheet.start else ()
    return (Record(line, cells) for line, cells in enumerate(rows, 1) if any(map(str.strip, cells)))


def sheet_records(
    book: CalamineWorkbook, name: str, unsaved: Collection[tuple[int, int]], mark: str, since_1904: bool
) -> list[Record]:
    """Its rows that are not blank. A number is a Number, with `mark` as its decimal mark."""
    try:
        sheet = book.get_sheet_by_name(name, load_merged_cells=True)
        merged = sheet.merged_cell_ranges
    except MergedCellsNotSupported:
        sheet, merged = book.get_sheet_by_name(name, load_merged_cells=False), []
    check_width(f"The sheet {name}", sheet.width)
    if sheet.start is None:
        return []
    rows, left = _rows(sheet, unsaved), sheet.start[1]
    _restore_durations(rows, datetime(1904, 1, 1) if since_1904 else datetime(1899, 12, 31))
    texts = [[value if type(value) is str else _text(value, mark) for value in row] for row in rows]
    _fill(texts, [(top, bottom, first - left, last - left) for (top, first), (bottom, last) in merged])
    return [Record(line, cells) for line, cells in enumerate(texts, 1) if any(map(str.strip, cells))]


def _rows(sheet: CalamineSheet, unsaved: Collection[tuple[int, int]]) -> list[list[Any]]:
    """From the sheet's first row, and from its first column that has a value."""
    rows: list[list[Any]] = list(sheet.iter_rows(preserve_errors=True))
    left = sheet.start[1] if sheet.start else 0
    for row, column in unsaved:
        if row < len(rows) and 0 <= column - left < len(rows[row]):
            rows[row][column - left] = ErrorText(NO_RESULT)
    return rows


def _restore_durations(rows: list[list[Any]], epoch: datetime) -> None:
    """In a column of hours and minutes, 36 hours is saved as noon on the calendar's first day."""
    for place, column in enumerate(zip(*rows, strict=True)):
        kinds = set(map(type, column))
        if not kinds & {date, datetime}:
            continue
        days = {line: value for line, value in enumerate(column) if isinstance(value, date)}
        moments = {
            line: one if isinstance(one, datetime) else datetime.combine(one, time()) for line, one in days.items()
        }
        is_early = all(timedelta() <= moment - epoch <= _LONGEST_DURATION for moment in moments.values())
        if is_early and kinds & {time, timedelta, datetime}:
            for line, moment in moments.items():
                rows[line][place] = moment - epoch


def _fill(rows: list[list[str]], ranges: list[tuple[int, int, int, int]]) -> None:
    """Gives each cell of a merged range its value. A title or a note that spans its row stays one cell."""
    alone = {top for top, _, _, _ in ranges if top < len(rows) and sum(map(bool, rows[top])) == 1}
    size = 0
    for top, bottom, first, last in ranges:
        if top >= len(rows) or not 0 <= first < len(rows[top]) or (top in alone and first == 0 and last > 0):
            continue
        value, span = rows[top][first], len(rows[top][first : last + 1])
        size += (len(value) + 1) * span * len(rows[top : bottom + 1])
        if size > MAX_DOCUMENT:
            raise too_much_text("The workbook")
        for row in rows[top : bottom + 1]:
            row[first : first + span] = [value] * span


def _text(value: Any, mark: str) -> str:
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, float | int):
        # A spreadsheet shows 15 digits, so 0.07 * 100 is 7. A program may have written a longer integer.
        is_whole = abs(value) <= _EXACT_INTEGERS and value == int(value)
        shown = int(value) if is_whole else float(f"{value:.{DOUBLE_DIGITS}g}")
        return Number(repr(shown).removesuffix(".0").replace(".", mark))
    if isinstance(value, CellError):
        return ErrorText(value.value)
    if isinstance(value, timedelta):
        return duration_text(value // timedelta(microseconds=1), 6)
    if isinstance(value, datetime) and value.time() == time():
        return str(value.date())
    return value if isinstance(value, str) else str(value)
