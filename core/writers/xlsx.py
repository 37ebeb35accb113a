"""Rows to one Excel sheet. A value that Excel would change goes as text."""

import math
from collections.abc import Callable, Sequence
from datetime import datetime
from pathlib import Path
from typing import Any

from xlsxwriter import Workbook
from xlsxwriter.exceptions import FileCreateError

from ..engine.sql import Connection, ident, scalar
from ..errors import WinnowError
from ..sources.sqltypes import DOUBLE_DIGITS, as_text, kind_of

MAX_ROWS, MAX_COLUMNS, MAX_CELL = 1_048_575, 16_384, 32_767  # Excel's own; the header takes one more row
_FIRST_DAY = datetime(1900, 3, 1)  # Excel's calendar is wrong before it

Writer = Callable[[int, int, str], Any]


class _Double(float):
    """XlsxWriter prints 16 digits, and some doubles need 17."""

    def __format__(self, spec: str) -> str:
        return repr(float(self))


class _Sheet:
    """Writes cells from their text, by their column's kind."""

    def __init__(self, book: Workbook) -> None:
        self._sheet = book.add_worksheet()
        self._sheet.freeze_panes(1, 0)
        self._day = book.add_format({"num_format": "yyyy-mm-dd"})
        self._moment = book.add_format({"num_format": "yyyy-mm-dd hh:mm:ss"})

    def start_column(self, place: int, name: str, sql_type: str) -> Writer:
        kind = kind_of(sql_type)
        self._sheet.set_column(place, place, min(max(len(name) + 2, 20 if kind == "timestamp" else 12), 40))
        self._text(0, place, name)
        writers = {"text": self._text, "boolean": self._truth, "float": self._float}
        return writers.get(kind, self._time if kind in ("date", "timestamp") else self._exact)

    def _text(self, row: int, place: int, text: str) -> None:
        if text.startswith("<r>") and text.endswith("</r>"):  # XlsxWriter would take it for its own markup
            self._sheet.write_rich_string(row, place, text[:1], text[1:2], text[2:])
        else:
            self._sheet.write_string(row, place, text)

    def _truth(self, row: int, place: int, text: str) -> None:
        self._sheet.write_boolean(row, place, text == "true")

    def _float(self, row: int, place: int, text: str) -> None:
        if math.isfinite(value := _Double(text)):
            self._sheet.write_number(row, place, value)
        else:
            self._text(row, place, text)

    def _exact(self, row: int, place: int, text: str) -> None:
        digits = text.lstrip("-").rstrip("0" if "." in text else "").replace(".", "").lstrip("0")
        (self._float if len(digits) <= DOUBLE_DIGITS else self._text)(row, place, text)

    def _time(self, row: int, place: int, text: str) -> None:
        try:
            moment = datetime.fromisoformat(text)
        except ValueError:
            moment = datetime.min
        if moment.tzinfo or moment < _FIRST_DAY or len(text.partition(".")[2]) > 3:
            self._text(row, place, text)
        else:
            self._sheet.write_datetime(row, place, moment, self._moment if ":" in text else self._day)


def write_xlsx(con: Connection, query: str, types: Sequence[tuple[str, str]], path: Path) -> int:
    _refuse_past(len(types), MAX_COLUMNS, "columns")
    cells = [as_text(ident(name), sql_type) for name, sql_type in types]
    lengths = ", ".join(f"max(length({cell}))" for cell in cells)
    count, *longest = scalar(con, f"SELECT [count(*), {lengths}] FROM ({query})")
    _refuse_past(count, MAX_ROWS, "rows")
    for (name, _), length in zip(types, longest, strict=True):
        _refuse_past(max(length or 0, len(name)), MAX_CELL, f"characters in a cell of {name[:80]}")
    try:
        with Workbook(path, {"constant_memory": True, "tmpdir": path.parent, "use_zip64": True}) as book:
            sheet, row = _Sheet(book), 0
            writers = [sheet.start_column(place, *column) for place, column in enumerate(types)]
            result = con.execute(f"SELECT {', '.join(cells)} FROM ({query})")
            while chunk := result.fetchmany(10_000):
                for texts in chunk:
                    row += 1
                    for place, text in enumerate(texts):
                        if text is not None:
                            writers[place](row, place, text)
    except FileCreateError as error:
        raise error.args[0] from None
    return row


def _refuse_past(count: int, limit: int, what: str) -> None:
    if count > limit:
        raise WinnowError(f"The export has {count:,} {what}, and an Excel sheet holds {limit:,}. Use .parquet or .csv.")
