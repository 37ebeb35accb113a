"""Delimited text as records, such that one broken quote costs one row."""

import csv
import re
from collections import deque
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from .limits import MAX_CELL, cell_too_long

csv.field_size_limit(max(csv.field_size_limit(), MAX_CELL))


class Record(NamedTuple):
    line: int  # where it starts, from 1
    cells: list[str]
    text: str = ""  # as written
    broken: bool = False  # a quote is left open

    @property
    def summary(self) -> str:
        return " ".join(" ".join(self.cells).split())[:80]


def split_records(lines: Iterable[str], delimiter: str | None, name: str) -> Iterator[Record]:
    """With no delimiter, each record is one cell."""
    source, again, taken = iter(lines), deque[str](), list[str]()

    def feed() -> Iterator[str]:
        while line := (again.popleft() if again else next(source, "")):
            taken.append(line)
            yield line

    separator, line = delimiter or "\x1f", 1
    while True:
        try:
            for cells in csv.reader(feed(), delimiter=separator, strict=True):
                text = "".join(taken).rstrip("\r\n")
                spaced = ' "' in text and any(cell.startswith(' "') for cell in cells)
                yield _leniently(line, text, separator) if spaced else Record(line, cells, text)
                line += len(taken)
                taken.clear()
            return
        except csv.Error as error:
            if "field limit" in str(error):
                raise cell_too_long(name, f"line {line:,}") from None
        again.extendleft(reversed(taken[1:]))
        del taken[1:]
        record = _leniently(line, taken[0].rstrip("\r\n"), separator)
        if record.broken and _unspaced(taken[0], separator) != taken[0]:
            # The open quote starts a cell with line breaks: read the record again without those spaces.
            again.appendleft(_unspaced(taken[0], separator))
        else:
            yield record
            line += 1
        taken.clear()


def _unspaced(text: str, delimiter: str) -> str:
    return re.sub(f'" +(?={re.escape(delimiter)})', '"', text)


def _leniently(line: int, text: str, delimiter: str) -> Record:
    """One line with spaces round its quotes, quotes that are escaped by backslashes, or quotes that are just text."""
    end = re.escape(delimiter)
    field = re.compile(rf' *"((?>\\"|""|.)*?)" *(?:{end}|\Z)|([^{end}]*)(?:{end}|\Z)', re.DOTALL)
    cells, broken = [], False
    for match in field.finditer(text):
        quoted, bare = match.groups()
        cells.append(bare if quoted is None else re.sub(r'[\\"]"', '"', quoted))
        broken |= quoted is None and bare.startswith('"') and bare.count('"') % 2 == 1
        if not match[0].endswith(delimiter):
            break
    return Record(line, cells, text, broken)
