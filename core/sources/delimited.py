"""CSV and its kin, as people save them."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice
from pathlib import Path

import duckdb

from ..contract import ReadSettings
from ..contract.reading import DELIMITER_NAMES
from ..engine.sql import Connection, fresh_name, literal, scalar
from .files import empty, is_gzip, is_utf8, lines_of, open_text
from .grid import Grid, as_source, csv_sql, load_rows
from .header import HEAD_RECORDS, filled, heads_figures, is_figure, named_in
from .layout import Layout, find_layout
from .limits import MAX_CELL, check_width
from .records import Record, split_records
from .source import Source

_SEP_LINE = re.compile(r'(?i)"?sep=(.)"?[,;\t]*[\r\n]*')
_HEAD_LINES = 2000
_COMPARED = 10
_OFTEN = 0.25
_SMALLEST_BUFFER = 16 * 2**20  # bytes


@dataclass(frozen=True)
class _Layout(Layout):
    delimiter: str | None  # None for a file of one column

    @cached_property
    def named(self) -> int:
        """The fields up to the last one that has a name."""
        return max(place for place, cell in enumerate(self.header.cells, 1) if cell.strip())

    @property
    def allows_spare(self) -> bool:
        """Whether empty fields past the header's last are trailing separators, and not a sign of shifted cells."""
        width = len(self.header.cells)
        exact = [row for row in self.body if len(row.cells) == width]
        return len(exact) * 2 < len(self.body) or all(row.cells[self.named - 1] for row in exact)

    @property
    def allows_short(self) -> bool:
        """Whether the writer leaves out empty cells at the end of a row: many rows are short, and none has one."""
        rows = [row for row in self.body if len(row.cells) > 1 or self.named == 2]
        short = sum(len(row.cells) < self.named for row in rows)
        is_habit = short == len(rows) or short >= max(2, len(rows) * _OFTEN)
        return short > 0 and is_habit and all(row.cells[-1] for row in rows)

    def rank(self, expected: Sequence[str]) -> tuple[int, ...]:
        """Higher for the delimiter that makes the better table."""
        width = len(self.header.cells)
        even = sum(self.named <= len(row.cells) and not any(row.cells[width:]) for row in self.body)
        is_table = width > 1 and even * 2 >= len(self.body)
        unsplit = any(re.search(r'[;\t|]|"$', cell) for cell in self.header.cells)
        known = named_in(self.header, expected) if self.start else 0
        return known, is_table, width > 1, not unsplit, even, width, self.delimiter != ","


def read_delimited(con: Connection, path: Path, read: ReadSettings, expected: Sequence[str]) -> Source:
    with open_text(path, read.encoding) as file:
        head = _head(lines_of(file, path.name), _HEAD_LINES + (read.header_row or 0))
    layout = _find_layout(head, read, expected, path.name)
    check_width(path.name, len(layout.header.cells))
    layout.refuse_headless(read, expected, path.name)
    grid = _load_regular(con, path, layout) if is_utf8(read.encoding) else None
    if grid is None:
        with open_text(path, read.encoding) as file:
            records = split_records(lines_of(file, path.name), layout.delimiter, path.name)
            rows = _rows((record for record in records if record.line > layout.header.line), layout)
            grid = Grid(load_rows(con, rows, len(layout.header.cells) + 1), layout.header.cells, has_malformed=True)
    if layout.delimiter == ";":
        grid = replace(grid, traits=[("semicolons",)] * len(grid.header))
    notes = layout.notes("line") + ["Read the cells that rows leave out at their end as empty."] * layout.allows_short
    if layout.delimiter and layout.delimiter != ",":
        notes.insert(0, f"Split fields at each {DELIMITER_NAMES.get(layout.delimiter, repr(layout.delimiter))}.")
    return as_source(con, path.name, grid, notes, [layout.doubt])


def _head(lines: Iterator[str], most: int) -> list[str]:
    head, size = [], 0
    for line in islice(lines, most):
        head.append(line)
        size += len(line)
        if size > MAX_CELL and len(head) > 10:
            break
    return head


def _find_layout(head: list[str], read: ReadSettings, expected: Sequence[str], name: str) -> _Layout:
    stated = read.delimiter
    if head and (match := _SEP_LINE.fullmatch(head[0])):
        stated, head = stated or match[1], ["\n", *head[1:]]

    def layout(delimiter: str | None) -> _Layout | None:
        found = filter(filled, split_records(head, delimiter, name))
        records = list(islice(found, HEAD_RECORDS + (read.header_row or 0)))
        return _Layout(**vars(find_layout(records, read, expected, name)), delimiter=delimiter) if records else None

    text = "".join(head[: HEAD_RECORDS + (read.header_row or 0)])
    delimiters = [stated] if stated else [one for one in DELIMITER_NAMES if one in text]
    layouts = [*map(layout, delimiters)] or [layout(None)]
    if None in layouts:
        raise empty(name)
    best = max(filter(None, layouts), key=lambda one: one.rank(expected))
    return best if stated or not _is_one_column(best, expected) else layout(None) or best


def _is_one_column(best: _Layout, expected: Sequence[str]) -> bool:
    """Whether the delimiter is only a character in the values, as in `amount`, `1,5`, `2,5`."""
    if len(best.header.cells) == 1:
        return True
    if not best.titles or any(len(title.cells) > 1 for title in best.titles) or named_in(best.header, expected):
        return False
    first, widths = best.titles[0], Counter(len(row.cells) for row in best.body)
    if named_in(first, expected) or widths[1] > len(best.body) / 2:
        return True
    set_apart = best.header.line > best.titles[-1].line + 1
    like_a_title = set_apart or " " in first.text.strip() or heads_figures([best.header, *best.body], 0)
    return not like_a_title or all(map(is_figure, filled(best.header)))


def _load_regular(con: Connection, path: Path, layout: _Layout) -> Grid | None:
    """DuckDB's own reader, at its own speed; None if any row is irregular."""
    width = len(layout.header.cells)
    if width == 1 or layout.named < width:
        return None
    options = f"delim = {literal(layout.delimiter)}, skip = {layout.header.line}, strict_mode = true, comment = ''"
    options += f", buffer_size = {_buffer_size(con, path)}"
    options += f", compression = {literal('gzip' if is_gzip(path) else 'none')}"
    cells = "*"
    if not layout.allows_spare:  # DuckDB passes over spare fields that are NULL, so none may be
        options, cells = f"{options}, nullstr = chr(10), allow_quoted_nulls = false", "nullif(COLUMNS(*), '')"
    table = fresh_name("grid")
    try:
        con.execute(f"CREATE TEMP TABLE {table} AS SELECT {cells} FROM {csv_sql(path, width, options)}")
    except (duckdb.InvalidInputException, duckdb.IOException, duckdb.ConversionException):
        return None
    # With mixed line ends or quotes above the rows, DuckDB skips too many lines or too few, and does not say so.
    body = [row.cells[:width] for row in layout.body[:_COMPARED]]
    first = con.execute(f"FROM {table} LIMIT {_COMPARED * 2}").fetchall()
    loaded = [row for row in ([cell or "" for cell in row] for row in first) if any(map(str.strip, row))]
    if loaded[: len(body) or 1] != body:
        con.execute(f"DROP TABLE {table}")
        return None
    return Grid(table, layout.header.cells)


def _buffer_size(con: Connection, path: Path) -> int:
    """An even share of the file for each thread. Smaller pieces would be copied twice on their way into a table."""
    size, threads = path.stat().st_size, scalar(con, "SELECT current_setting('threads')")
    rounds = size // (threads * 2 * _SMALLEST_BUFFER) + 1
    return max(_SMALLEST_BUFFER, size // (threads * rounds) + 1)


def _rows(records: Iterable[Record], layout: _Layout) -> Iterator[list[str]]:
    """Each record as the header's fields, and then its text if it is malformed."""
    width, named, allows_spare = len(layout.header.cells), layout.named, layout.allows_spare
    fewest = min(2, named - 1) if layout.allows_short else named
    for record in records:
        cells = record.cells
        if len(cells) == width and not record.broken and (width > 1 or record.text.strip()):
            yield cells
        elif filled(record):
            spare = len(cells) > width and not (allows_spare and not any(map(str.strip, cells[named:])))
            malformed = record.broken or spare or len(cells) < fewest
            yield [*cells[:width], *[""] * (width - len(cells)), record.text if malformed else ""]
