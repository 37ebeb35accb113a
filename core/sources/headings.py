"""Headers of several rows: groups above the names, and units or further headings beneath them."""

import re
from collections.abc import Sequence
from itertools import zip_longest

from ..contract import name_key
from .cells import NO_VALUE, SHEET_ERRORS
from .header import filled, is_figure, named_in
from .records import Record

MOST_HEADINGS = 3  # rows
_COMPARED = 10  # rows of data
_YEAR = re.compile(r"(?:19|20)\d\d")
_UNIT = re.compile(
    r"[(\[].{1,20}[)\]]|\D{0,8}[%‰°$€£¥].{0,8}|[A-Za-zµ]{1,4}[23²³]?(?:/[A-Za-z]{1,4}[23²³]?)+|[kcmµ]?[gmlL][23²³]?|ms|k?Wh?|USD|EUR|GBP"
)
_NO_HEADING = re.compile(rf"(?i)[-–—?.x*]*|{'|'.join(NO_VALUE)}|none|unknown|missing|tb[acd]|#.*")


def stacked_header(records: Sequence[Record], place: int, expected: Sequence[str]) -> tuple[int, int, list[str]]:
    """The header's first and last place, and its names. Rows are joined where one alone leaves columns unnamed."""
    own = records[place].cells
    below = records[place + 1 : place + 1 + _COMPARED]
    used = sorted({column for row in below for column, cell in enumerate(row.cells[: len(own) + 1]) if cell.strip()})
    if _tells_apart(own, used):
        return place, place, own
    for size in range(2, MOST_HEADINGS + 1):
        for first in range(max(place - size + 1, 0), place + 1):
            rows, data = records[first : first + size], records[first + size : first + size + _COMPARED]
            if len(rows) < size or not _are_headings(rows, data):
                continue
            last = first + size - 1
            suffices = _tells_apart(rows[-1].cells, used) and rows[-1].cells[0].strip()
            names = rows[-1].cells if suffices else _joined(rows)
            keeps_known = named_in(Record(0, names), expected) >= named_in(records[place], expected)
            if _tells_apart(names, used) and keeps_known:
                return last if suffices else first, last, names
    return place, place, own


def _tells_apart(names: Sequence[str], used: Sequence[int]) -> bool:
    """The first column may be an index, which needs no name."""
    keys = [name_key(names[column]) for column in used if 0 < column < len(names)]
    return all(keys) and len(set(keys)) == len(keys)


def _figure_columns(data: Sequence[Sequence[str]]) -> set[int]:
    columns = (
        [cell for cell in column if not _NO_HEADING.fullmatch(cell.strip())]
        for column in zip_longest(*data, fillvalue="")
    )
    return {place for place, cells in enumerate(columns) if sum(map(is_figure, cells)) * 2 > len(cells)}


def _are_headings(rows: Sequence[Record], data: Sequence[Record]) -> bool:
    """They follow each other, hold no values, and none is a title."""
    if rows[-1].line - rows[0].line >= len(rows) + sum(row.text.count("\n") for row in rows):
        return False
    if any(not any(map(str.strip, row.cells[1:])) for row in rows):
        return False
    cells = [cell for row in rows for cell in filled(row)]
    if any((is_figure(cell) and not _YEAR.fullmatch(cell)) or cell.lower() in NO_VALUE for cell in cells):
        return False
    last = rows[-1].cells
    over_figures = [last[place].strip() for place in _figure_columns([row.cells for row in data]) if place < len(last)]
    years = [cell for cell in over_figures if is_figure(cell)]
    return any(over_figures) and len(years) != 1  # one year alone is a value


def _joined(rows: Sequence[Record]) -> list[str]:
    """A group's name stands over its first column only, and holds until the next."""
    names, groups = [], [""] * (len(rows) - 1)
    for *upper, own in zip_longest(*(map(str.strip, row.cells) for row in rows), fillvalue=""):
        start = next((level for level, cell in enumerate(upper) if cell), len(upper) if own else 0)
        groups[start:] = upper[start:]
        names.append(" ".join(dict.fromkeys(filter(None, [*groups, own]))))
        groups = groups if own else [""] * len(groups)
    return names


def count_subheadings(rows: Sequence[Sequence[str]]) -> int:
    """How many of a table's first rows give units, or name its columns a second time."""
    count = 0
    while count < MOST_HEADINGS - 1 and _is_subheading(rows[count:]):
        count += 1
    return count


def _is_subheading(rows: Sequence[Sequence[str]]) -> bool:
    """It has no figure. A first row that lacks its amounts says n/a, or the same word in each column."""
    if len(rows) < 2 or any(is_figure(cell) or cell in SHEET_ERRORS for cell in rows[0]):
        return False
    words = {place: cell for place, cell in enumerate(rows[0]) if not _NO_HEADING.fullmatch(cell)}
    figures = _figure_columns(rows[1:])
    over_figures = [cell for place, cell in words.items() if place in figures]
    if not over_figures:
        return False
    labels = [cell for place, cell in words.items() if place not in figures and not re.fullmatch("(?i)units?", cell)]
    if not labels and all(map(_UNIT.fullmatch, over_figures)):
        return True
    has_no_value = not any(re.search(r"^\W*\d|\d\d", cell) for cell in over_figures)  # such as 12 kg, or a code
    return has_no_value and len(set(over_figures)) > 1 and (not labels or len(over_figures) == len(figures))
