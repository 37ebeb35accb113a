"""Records under a header, from a text file or a sheet, to a Source."""

import csv
import tempfile
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from ..engine.sql import Connection, fresh_name, ident, literal, scalar
from ..formatting import counted
from .columns import Trait
from .doubts import Doubt
from .files import path_sql
from .limits import MAX_CELL, check_width
from .set_aside import find_set_aside, mark_set_aside
from .source import MALFORMED, SET_ASIDE, Source, numbered, renaming_notes, unique_names


@dataclass(frozen=True)
class Grid:
    """A table of text, whose columns are c0, c1 and so on."""

    table: str
    header: Sequence[str]
    has_malformed: bool = False  # the column after the header's last holds the text of each malformed row
    traits: Sequence[tuple[Trait, ...]] = ()  # of each column


def csv_sql(path: Path, width: int, options: str) -> str:
    columns = ", ".join(f"c{place}: 'VARCHAR'" for place in range(width))
    fixed = """auto_detect = false, header = false, quote = '"', escape = '"', hive_partitioning = false"""
    return f"read_csv({path_sql(path)}, columns = {{{columns}}}, {fixed}, {options})"


def load_rows(con: Connection, rows: Iterable[Sequence[str | None]], width: int, keep_empty: bool = False) -> str:
    """A table of the rows, at least `width` wide. None is NULL, and so is an empty text unless it is to be kept."""
    table, longest = fresh_name("grid"), MAX_CELL
    with tempfile.TemporaryDirectory(prefix="winnow-") as folder:
        spool = Path(folder, "rows.csv")
        with spool.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file:
            write = csv.writer(file, quoting=csv.QUOTE_ALL, lineterminator="\n").writerow
            for row in rows:
                longest = max(longest, 4 * (file.write(_quoted(row)) if keep_empty else write(row)))
                width = max(width, len(row))
        options = f"delim = ',', new_line = '\\n', max_line_size = {longest}, null_padding = true, parallel = false"
        options += f", allow_quoted_nulls = {not keep_empty}"
        con.execute(f"CREATE TEMP TABLE {table} AS FROM {csv_sql(spool, width, options)}")
    return table


def _quoted(row: Sequence[str | None]) -> str:
    return ",".join(["" if cell is None else '"' + cell.replace('"', '""') + '"' for cell in row]) + "\n"


def as_source(con: Connection, name: str, grid: Grid, notes: Sequence[str], doubts: Sequence[Doubt]) -> Source:
    """Without blank rows, repeats of the header, and empty unnamed columns. Rows that are no data are marked."""
    check_width(name, len(grid.header))
    header = [" ".join(cell.split()) for cell in grid.header]
    cells, last = [f"c{place}" for place in range(len(header))], f"c{len(header)}"
    table, repeats = _without_filler(con, grid, cells)
    reasons = find_set_aside(con, table, cells, last if grid.has_malformed else "NULL")
    set_aside = mark_set_aside(con, table, cells, reasons)

    spare = [cell for cell, title in zip(cells, header, strict=True) if not title] + [last] * grid.has_malformed
    is_note = f"{SET_ASIDE} IS NOT NULL AND {last} = c0" if reasons and grid.has_malformed else "false"
    tests = ", ".join(f"count_if(trim({cell}) <> '' AND ({is_note}) IS NOT TRUE)" for cell in spare)
    counts = scalar(con, f"SELECT [{tests}] FROM {table}") if spare else []
    unused = {cell for cell, used in zip(spare, counts, strict=True) if not used}

    names = unique_names(header)
    kept = {column: cell for column, cell in zip(names, cells, strict=True) if cell not in unused}
    extras = {MALFORMED: last} if grid.has_malformed and last not in unused else {}
    extras |= {SET_ASIDE: SET_ASIDE} if reasons else {}
    view = numbered(con, table, [f"{cell} AS {ident(column)}" for column, cell in (kept | extras).items()])
    skipped = [f"Skipped {counted(repeats, 'repeat')} of the header."] if repeats else []
    told = (*notes, *renaming_notes(header, names), *skipped, *set_aside)
    traits = {column: own for column, own in zip(names, grid.traits, strict=False) if own and column in kept}
    columns = dict.fromkeys(kept, "VARCHAR")
    return Source(name, view, columns, told, extras=tuple(extras), traits=traits, doubts=tuple(doubts))


def _without_filler(con: Connection, grid: Grid, cells: list[str]) -> tuple[str, int]:
    """The table without blank rows and repeats of the header, and the number of those repeats."""
    if len(cells) == 1:
        return grid.table, 0
    whole = f"concat({', '.join(cells + [f'c{len(cells)}'] * grid.has_malformed)})"
    blank = f"CASE WHEN c0 >= '!' THEN false ELSE regexp_full_match({whole}, '\\s*') END"
    place, first = next((place, cell) for place, cell in enumerate(grid.header) if cell.strip())
    same = f"replace({whole}, chr(65279), '') = {literal(''.join(grid.header))}"
    repeat = f"CASE WHEN suffix(c{place}, {literal(first)}) THEN {same} ELSE false END"
    doubtful = f"(c0 >= '!') IS NOT TRUE OR suffix(c{place}, {literal(first)})"
    blanks, repeats = scalar(con, f"SELECT [count_if({blank}), count_if({repeat})] FROM {grid.table} WHERE {doubtful}")
    if not blanks and not repeats:
        return grid.table, 0
    table = fresh_name("grid")
    con.execute(f"CREATE TEMP TABLE {table} AS FROM {grid.table} WHERE NOT ({blank} OR {repeat})")
    con.execute(f"DROP TABLE {grid.table}")
    return table, repeats
