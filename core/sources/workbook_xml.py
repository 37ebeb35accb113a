"""What calamine does not tell of an .xlsx file."""

import re
import zipfile
from pathlib import Path
from xml.etree import ElementTree

from ..errors import SourceError
from .limits import MAX_DOCUMENT, MAX_SHEET_CELLS

_ERROR_CELL = re.compile(rb'<c r="([A-Z]+)(\d+)"[^>]*? t="e"[^>/]*>(?:<f[^>]*>(?:[^<]*</f>)?)?<v>([^<]*)<')
_FILLED_CELL = re.compile(rb'<c r="([A-Z]{1,3})(\d{1,7})"[^>/]*><[^/]')
_EXTENT = re.compile(rb'<dimension ref="[A-Z\d]+:([A-Z]{1,3})(\d{1,7})"')


def _column(letters: bytes) -> int:
    return sum((letter - ord("@")) * 26**power for power, letter in enumerate(reversed(letters)))


def _area(cells: list[tuple[bytes, bytes]]) -> int:
    widest = max(map(_column, {letters for letters, _ in cells}), default=0)
    return widest * max((int(row) for _, row in cells), default=0)


def check_size(path: Path) -> None:
    """Calamine holds a sheet as a full rectangle, so one stray cell far away could take all the memory."""
    if not zipfile.is_zipfile(path):
        return
    with zipfile.ZipFile(path) as archive:
        if sum(member.file_size for member in archive.infolist()) > MAX_DOCUMENT:
            raise SourceError(f"{path.name} unpacks to over {MAX_DOCUMENT // 10**6} MB. Save the sheet as CSV.")
        for member in (name for name in archive.namelist() if name.startswith("xl/worksheets/")):
            with archive.open(member) as sheet:
                claimed = _area(_EXTENT.findall(sheet.read(4096)))
            # The claim counts cells that are only formatted.
            if claimed > MAX_SHEET_CELLS and _area(_FILLED_CELL.findall(archive.read(member))) > MAX_SHEET_CELLS:
                raise SourceError(
                    f"{path.name} has a sheet that spans over {MAX_SHEET_CELLS:,} cells. "
                    "Delete any stray cell far from the table, or save the sheet as CSV."
                )


def error_cells(path: Path, sheet: str) -> dict[int, dict[int, str]]:
    """Cells such as #DIV/0!, by row and column. Calamine gives them as empty, which would hide them."""
    if not zipfile.is_zipfile(path):
        return {}
    with zipfile.ZipFile(path) as archive:
        try:
            sheets = ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind(".//{*}sheet")
            links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
            ids = {
                value for one in sheets if one.get("name") == sheet for key, value in one.items() if key.endswith("}id")
            }
            target = next(link.get("Target", "") for link in links if link.get("Id") in ids)
            content = archive.read(target[1:] if target.startswith("/") else f"xl/{target}")
        except (KeyError, StopIteration):  # not the .xlsx layout
            return {}
    errors: dict[int, dict[int, str]] = {}
    for letters, row, text in _ERROR_CELL.findall(content) if b' t="e"' in content else ():
        errors.setdefault(int(row), {})[_column(letters) - 1] = text.decode(errors="replace")
    return errors
