"""What calamine does not tell of an .xlsx file."""

import re
import zipfile
from collections import Counter
from pathlib import Path
from xml.etree import ElementTree

from ..errors import SourceError
from .limits import MAX_DOCUMENT, MAX_SHEET_CELLS

_FILLED_CELL = re.compile(rb'<c r="([A-Z]{1,3})(\d{1,7})"[^>/]*><[^/]')
_EXTENT = re.compile(rb'<dimension ref="[A-Z\d]+:([A-Z]{1,3})(\d{1,7})"')
_SHARED_CELL = re.compile(rb"""\bt=["']s["'][^<>]*>\s*<(?:\w+:)?v>\s*(\d{1,9})""")
_FORMULA_CELL = re.compile(
    rb'<c r="([A-Z]{1,3})(\d{1,7})"([^<>/]*)>\s*<f(?:[^<>]*/>|[^<>]*>[^<]*</f>)\s*(?:(<v)[^<>]*>([^<]*))?'
)
_SHORTEST_CELL = len('<c t="s"><v>0</v></c>')


def _column(letters: bytes) -> int:
    return sum((letter - ord("@")) * 26**power for power, letter in enumerate(reversed(letters)))


def _area(cells: list[tuple[bytes, bytes]]) -> int:
    widest = max(map(_column, {letters for letters, _ in cells}), default=0)
    return widest * max((int(row) for _, row in cells), default=0)


def too_much_text(name: str) -> SourceError:
    return SourceError(
        f"{name} has a sheet whose cells hold over {MAX_DOCUMENT // 10**6} MB of text, which is past the limit. "
        "Shorten the long text that they repeat."
    )


def check_size(path: Path) -> None:
    """Calamine holds a sheet as a full rectangle, with a copy of a shared text for each cell that has it."""
    if not zipfile.is_zipfile(path):
        return
    with zipfile.ZipFile(path) as archive:
        if sum(member.file_size for member in archive.infolist()) > MAX_DOCUMENT:
            raise SourceError(f"{path.name} unpacks to over {MAX_DOCUMENT // 10**6} MB. Save the sheet as CSV.")
        shared = b"".join(archive.read(name) for name in archive.namelist() if name.lower() == "xl/sharedstrings.xml")
        lengths = [len(text) for text in re.split(rb"<(?:\w+:)?si\b", shared)[1:]]
        for member in (one for one in archive.infolist() if one.filename.startswith("xl/worksheets/")):
            with archive.open(member) as sheet:
                claimed = _area(_EXTENT.findall(sheet.read(4096)))
            # The claim counts cells that are only formatted.
            if claimed > MAX_SHEET_CELLS and _area(_FILLED_CELL.findall(archive.read(member))) > MAX_SHEET_CELLS:
                raise SourceError(
                    f"{path.name} has a sheet that spans over {MAX_SHEET_CELLS:,} cells. "
                    "Delete any stray cell far from the table, or save the sheet as CSV."
                )
            if max(lengths, default=0) * member.file_size > MAX_DOCUMENT * _SHORTEST_CELL:
                uses = Counter(int(match[1]) for match in _SHARED_CELL.finditer(archive.read(member)))
                if sum(lengths[one] * count for one, count in uses.items() if one < len(lengths)) > MAX_DOCUMENT:
                    raise too_much_text(path.name)


def _part(path: Path, name: str) -> bytes:
    """Empty where the workbook is not an .xlsx file."""
    if not zipfile.is_zipfile(path):
        return b""
    with zipfile.ZipFile(path) as archive:
        return archive.read(name) if name in archive.namelist() else b""


def counts_from_1904(path: Path) -> bool:
    return bool(re.search(rb"""\bdate1904=["'](?:1|true)""", _part(path, "xl/workbook.xml")))


def unsaved_formulas(path: Path, sheet: str) -> dict[tuple[int, int], str]:
    """The cells whose formula has no saved result: each one's address, by its row and column from 0."""
    book, links = _part(path, "xl/workbook.xml"), _part(path, "xl/_rels/workbook.xml.rels")
    if not book or not links:
        return {}
    sheets = ElementTree.fromstring(book).iterfind(".//{*}sheet")
    ids = {value for one in sheets if one.get("name") == sheet for key, value in one.items() if key.endswith("}id")}
    target = next((link.get("Target", "") for link in ElementTree.fromstring(links) if link.get("Id") in ids), "")
    content = _part(path, target[1:] if target.startswith("/") else f"xl/{target}")
    formulas = _FORMULA_CELL.findall(content) if b"<f" in content else []
    # Some libraries write 0 for every result, and ask the spreadsheet to work them out when it opens the file.
    all_zero = b'fullCalcOnLoad="1"' in book and all(result in (b"", b"0") for *_, result in formulas)
    return {
        (int(row) - 1, _column(letters) - 1): (letters + row).decode()
        for letters, row, attributes, saved, result in formulas
        if (all_zero if result else not (saved and b't="str"' in attributes))
    }
