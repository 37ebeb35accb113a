"""One sheet of an Excel or OpenDocument workbook, as text."""

import zipfile
from collections.abc import Sequence
from itertools import islice
from pathlib import Path
from xml.etree import ElementTree

from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from ..contract import ReadSettings, name_key
from ..engine.sql import Connection
from ..errors import SourceError
from ..formatting import counted, listed
from .cells import NO_RESULT
from .columns import Trait
from .doubts import DoubtError, sheet_doubt
from .files import empty
from .grid import Grid, as_source, load_rows
from .header import HEAD_RECORDS, filled, named_in
from .json_documents import Number
from .layout import find_layout
from .sheets import ErrorText, first_records, sheet_records
from .source import Source
from .workbook_xml import check_size, counts_from_1904, unsaved_formulas


def read_workbook(con: Connection, path: Path, read: ReadSettings, expected: Sequence[str]) -> Source:
    mark = read.decimal or "."
    try:
        check_size(path)
        with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as book:
            sheet = (
                _named_sheet(book, read.sheet, path.name) if read.sheet else _likely_sheet(book, expected, path.name)
            )
            unsaved, since_1904, sheets = unsaved_formulas(path, sheet), counts_from_1904(path), book.sheet_names
            records = sheet_records(book, sheet, unsaved, mark, since_1904)
    except (CalamineError, zipfile.BadZipFile, ElementTree.ParseError) as error:
        raise SourceError(
            f"{path.name} cannot be opened as a workbook ({error}). "
            "It may be truncated or have a password: save it again."
        ) from None
    if not records:
        raise empty(f"The sheet {sheet} of {path.name}")
    layout = find_layout(records[: HEAD_RECORDS + (read.header_row or 0)], read, expected, path.name)
    layout.refuse_headless(read, expected, path.name)
    rows, header = [record.cells for record in records[layout.start :]], layout.header.cells
    traits = [_traits(column, mark, since_1904) for column in zip(*rows, strict=True)]
    notes = [f"Read the sheet {sheet}."] * (len(sheets) > 1) + layout.notes("row")
    if unsaved:
        notes.append(
            f"Found {counted(len(unsaved), 'formula')} with no saved result, read as {NO_RESULT}: "
            f"{listed(list(unsaved.values()), 5)}. Open the workbook in a spreadsheet, and save it again."
        )
    doubts = [sheet_doubt(sheets, sheet)] * (len(sheets) > 1) + [layout.doubt]
    return as_source(con, path.name, Grid(load_rows(con, rows, len(header)), header, traits=traits), notes, doubts)


def _traits(cells: Sequence[str], mark: str, since_1904: bool) -> tuple[Trait, ...]:
    """People type numbers into text cells, so only a column of number cells says what it is."""
    kinds = set(map(type, filter(None, cells)))
    found: dict[Trait, bool] = {
        "number": kinds - {ErrorText} == {Number} and mark == ".",
        "error_cells": ErrorText in kinds,
        "since_1904": since_1904,
    }
    return tuple(trait for trait, holds in found.items() if holds)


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
        head = list(islice(first_records(book, sheet), HEAD_RECORDS))
        is_table = sum(len(filled(record)) > 1 for record in head) > 1
        ranks[sheet] = (max((named_in(record, expected) for record in head), default=0), is_table, bool(head))
    best = [sheet for sheet, rank in ranks.items() if rank == max(ranks.values())]
    if len(best) > 1 and any(ranks[best[0]]):
        raise DoubtError(
            f"{name} has a table on several sheets: {listed(best, 20)}. "
            f"Choose one in the contract, as in read: {{sheet: {best[0]}}}.",
            sheet_doubt(best),
        )
    return best[0]
