"""Finding the totals, sign-offs and footnotes under a table. A row that only resembles one is data."""

import math
import re
from collections.abc import Sequence
from statistics import median
from typing import NamedTuple

from ..engine.sql import Connection, literal, scalar
from .cells import SHEET_ERRORS
from .header import is_figure
from .patterns import matches, replaced

TOTAL_WORDS = "totals?|sum|summe|gesamt(?:summe|ergebnis)?|totaal|totale|somme|suma|合計|合计|итого"
_TOTAL = re.compile(
    rf"(?i)\W*(?:(?:grand|overall|sub)[ -]?)?(?:{TOTAL_WORDS})(?: (?:général|general|for .*|\(.*\)))?\W*"
)
_NO_NAME = re.compile(r"(?i)grand|overall|sub|gesamt|général|:\s*$")  # a firm may be called Total, but not so
_SIGN_OFF = re.compile(
    r"(?i)```$|\W*(?:\d[\d,]* (?:rows?|records?)(?: \w+ed)?\W*$|end of (?:report|file|data|export)\W*$"
    r"|page \d+ of \d+\W*$|total(?: \w+)?: *\W?\d)"
)
_STAMP = re.compile(r"(?i)\W*(?:report )?(?:generated|exported|printed|created):? (?:by|on|at|from|\d)")
_DATED = re.compile(r"\d[-/.:]\d|\b(?:19|20)\d\d\b")
_NOTE = re.compile(r"(?i)\W*(?:data )?(?:source|(?:foot)?note)s? ?\d*:|[*†‡©]+ ?\w|(?:\[\w\]|\(\d\)|\d\)) \w")
_SCIENTIFIC = r"\s*-?\d(?:[.,]\d+)?[eE][+-]?\d\d?\s*"  # how a sheet shows a sum that is too wide for its column
MOST_ROWS = 20
TAIL_ROWS = 70  # with those that they are compared to
_PROSE, _SENTENCE = 3, 6  # words
ROUNDING = 0.005  # a sheet adds up what its cells hold, and saves what they show

NOTE, TOTALS = "A note under the table", "A totals row"

Row = list[str]


class GridRow(NamedTuple):
    rowid: int
    cells: Row  # trimmed
    is_malformed: bool


def find_footer(con: Connection, table: str, cells: Sequence[str], tail: Sequence[GridRow]) -> dict[int, str]:
    """By rowid, why each row of the footer is no data. `tail` has the table's last rows."""
    rows, uneven = [row.cells for row in tail], [row.is_malformed for row in tail]
    reasons: dict[int, str] = {}
    while len(rows) > 1 and len(reasons) < MOST_ROWS:
        end = len(rows)
        if (start := _start_of_notes(rows, uneven)) < end:
            reason = NOTE
        elif _is_totals(con, f"(FROM {table} WHERE rowid < {tail[end - 1].rowid})", cells, rows[-1], rows[:-1]):
            start, reason = end - 1, TOTALS
        else:
            break
        reasons |= {row.rowid: reason for row in tail[start:end]}
        del rows[start:]
    return reasons


def _start_of_notes(rows: list[Row], uneven: list[bool]) -> int:
    """Notes are lines of text alone. The first must read as a note, and the others may carry it on."""
    column = next((place for place in range(len(rows[0])) if any(row[place] for row in rows)), 0)

    def is_alone(place: int) -> bool:
        others = [cell for cell in rows[place][column + 1 :] if cell]
        return bool(rows[place][column]) and (not others or (uneven[place] and not any(map(is_figure, others))))

    first = len(rows)
    while first > max(1, len(rows) - MOST_ROWS) and is_alone(first - 1):
        first -= 1
    words = [len(row[column].split()) for row in rows[:first]]
    usual = any(map(is_alone, range(first)))  # rows of this table do come with one cell only
    for place in range(first, len(rows)):
        text = rows[place][column]
        if _SIGN_OFF.match(text) or (uneven[place] and (_STAMP.match(text) or _NOTE.match(text))):
            return place
        is_heading = place + 1 < len(rows) and _NOTE.match(f"{text}:")
        if _is_unlike(f"{text}:" if is_heading else text, words, usual):
            return place
    return len(rows)


def _is_unlike(text: str, words: list[int], usually_alone: bool) -> bool:
    """In a column of phrases, such as tickets' titles, "Created by mistake" is one more."""
    if _STAMP.match(text):
        return median(words) < (_PROSE if _DATED.search(text) else 2)
    if _NOTE.match(text):
        return median(words) < _PROSE and (len(text.split()) > max(words) or not usually_alone)
    return len(text.split()) >= max(_SENTENCE, 3 * max(words)) and not usually_alone


def _is_totals(con: Connection, above: str, cells: Sequence[str], last: Row, rows: list[Row]) -> bool:
    words = [place for place, cell in enumerate(last) if cell and not is_figure(cell) and cell not in SHEET_ERRORS]
    figures = [place for place, cell in enumerate(last) if is_figure(cell)]
    gaps = sum(not cell and all(row[place] for row in rows) for place, cell in enumerate(last))
    if not words:
        # With no label, only the arithmetic tells.
        is_bare = bool(figures and gaps) and not last[0] and len(rows) > 2
        return is_bare and all(_adds_up(con, above, cells[place], last[place], 1e-9) for place in figures)
    label = words[0]
    if not _TOTAL.fullmatch(last[label]):
        return False
    if scalar(con, f"SELECT count(*) FROM {above} WHERE trim({cells[label]}) = {literal(last[label])}"):
        return False  # one of the column's values
    among_figures = [is_figure(row[label]) for row in rows if row[label]]
    if sum(among_figures) > len(among_figures) / 2 or (_NO_NAME.search(last[label]) and (gaps or len(words) == 1)):
        return True
    if not figures:
        return len(words) == 1 and (gaps > 1 or any(cell in SHEET_ERRORS for cell in last))
    sums = sum(_adds_up(con, above, cells[place], last[place], ROUNDING) for place in figures)
    return sums > 0 if gaps else len(rows) > 1 and sums * 2 >= len(figures)


def amount_sql(text: str, mark: str) -> str:
    """A figure as a number, if `mark` is its decimal mark. It is rough, and only for telling sums."""
    digits = f"try_cast(replace({replaced(text, f'[^0-9{mark}]', '')}, ',', '.') AS DOUBLE)"
    signed = f"{digits} * if(regexp_matches({text}, '[-−(]'), -1, 1)"
    return f"if({matches(text, _SCIENTIFIC)}, try_cast(replace({text}, ',', '.') AS DOUBLE), {signed})"


def _adds_up(con: Connection, above: str, cell: str, total: str, tolerance: float) -> bool:
    pairs = ", ".join(f"[sum({amount_sql(cell, mark)}), {amount_sql(literal(total), mark)}]" for mark in ".,")
    return any(
        all(pair) and math.isclose(*pair, rel_tol=tolerance) for pair in scalar(con, f"SELECT [{pairs}] FROM {above}")
    )
