"""One sheet of an Excel or OpenDocument workbook, as text."""

import zipfile
from collections.abc import Iterator, Sequence
from datetime import datetime, time, timedelta
from itertools import islice
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from ..contract import ReadSettings, name_key
from ..engine.sql import Connection
from ..errors import SourceError
from ..formatting import listed
from .files import empty
from .grid import Grid, as_source, load_rows, skipped_note
from .header import HEAD_RECORDS, filled, find_header, header_at, named_in, refuse_headless
from .limits import check_width
from .records import Record
from .source import Source
from .workbook_xml import check_size, error_cells


def read_workbook(con: Connection, path: Path, read: ReadSettings, expected: Sequence[str]) -> Source:
    try:
        check_size(path)
        with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as book:
            sheet = (
                _named_sheet(book, read.sheet, path.name) if read.sheet else _likely_sheet(book, expected, path.name)
            )
            records = list(_records(book, sheet, error_cells(path, sheet), read.decimal or "."))
            notes = [f"Read the sheet {sheet}."] if len(book.sheet_names) > 1 else []
    except (CalamineError, zipfile.BadZipFile, ElementTree.ParseError) as error:
        raise SourceError(
            f"{path.name} cannot be opened as a workbook ({error}). "
            "It may be truncated or have a password: save it again."
        ) from None
    if not records:
        raise empty(f"The sheet {sheet} of {path.name}")
    if read.header_row:
        place = header_at(records, read.header_row, path.name)
    else:
        place = find_header(records[:HEAD_RECORDS], expected)
        refuse_headless(records[place : place + HEAD_RECORDS], expected, path.name)
    header = records[place].cells
    table = load_rows(con, (record.cells for record in records[place + 1 :]), len(header))
    return as_source(con, path.name, Grid(table, header), notes + skipped_note(records[:place], "row"))


def _named_sheet(book: CalamineWorkbook, wanted: str, name: str) -> str:
    found = [sheet for sheet in book.sheet_names if name_key(sheet) == name_key(wanted)]
    if not found:
        raise SourceError(f"{name} has no sheet {wanted}. Set read.sheet to {listed(book.sheet_names, 20, 'or')}.")
    return wanted if wanted in found else found[0]


def _likely_sheet(book: CalamineWorkbook, expected: Sequence[str], name: str) -> str:
    """The only sheet with a table on it, or the only one with the contract's columns."""
    sheets = [one for one in book.sheets_metadata if one.typ == SheetTypeEnum.WorkSheet]
    shown = [one.name for one in sheets if one.visible == SheetVisibleEnum.Visible] or book.sheet_names
    if len(shown) == 1:
        return shown[0]
    ranks = {}
    for sheet in shown:
        head = list(islice(_records(book, sheet, {}, "."), HEAD_RECORDS))
        is_table = sum(len(filled(record)) > 1 for record in head) > 1
        ranks[sheet] = (max((named_in(record, expected) for record in head), default=0), is_table, bool(head))
    best = [sheet for sheet, rank in ranks.items() if rank == max(ranks.values())]
    if len(best) > 1 and any(ranks[best[0]]):
        raise SourceError(
            f"{name} has a table on several sheets: {listed(best, 20)}. "
            f"Choose one in the contract, as in read: {{sheet: {best[0]}}}."
        )
    return best[0]


def _records(book: CalamineWorkbook, name: str, errors: dict[int, dict[int, str]], mark: str) -> Iterator[Record]:
    sheet = book.get_sheet_by_name(name, load_merged_cells=False)
    check_width(f"The sheet {name}", sheet.width)
    if sheet.start is None:
        return
    for line, values in enumerate(sheet.iter_rows(), 1):
        cells = [value if type(value) is str else _text(value, mark) for value in values]
        for column, text in errors.get(line, {}).items():
            if 0 <= column - sheet.start[1] < len(cells):
                cells[column - sheet.start[1]] = text
        if any(map(str.strip, cells)):
            yield Record(line, cells)


def _text(value: Any, mark: str) -> str:
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, float):
        return repr(value).removesuffix(".0").replace(".", mark)
    if isinstance(value, timedelta):
        minutes, seconds = divmod(abs(value).total_seconds(), 60)
        return f"{'-' * (value.days < 0)}{minutes // 60:.0f}:{minutes % 60:02.0f}:{seconds:02g}"
    return str(value.date() if isinstance(value, datetime) and value.time() == time() else value)
