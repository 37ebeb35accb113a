"""Setting aside the totals and sign-offs under a table."""

import math
import re
from collections.abc import Sequence

from ..engine.sql import Connection, literal, scalar
from .header import is_figure
from .patterns import matches, replaced

TOTAL_WORDS = "totals?|sum|summe|gesamt(?:summe|ergebnis)?|totaal|totale|somme|suma|合計|合计|итого"
_TOTAL = re.compile(
    rf"(?i)\W*(?:(?:grand|overall|sub)[ -]?)?(?:{TOTAL_WORDS})(?: (?:général|general|for .*|\(.*\)))?\W*"
)
_SIGN_OFF = re.compile(
    r"(?i)```$|\W*(?:\d[\d,]* (?:rows?|records?)\b|end of (?:report|file|data|export)|page \d+ of \d"
    r"|(?:report )?(?:generated|exported|printed|created) (?:by|on|at|from|\d)|(?:source|notes?|total(?: \w+)?): )"
)
_SCIENTIFIC = r"\s*-?\d(?:[.,]\d+)?[eE][+-]?\d\d?\s*"  # how a sheet shows a sum that is too wide for its column
MOST_ROWS = 5


def find_footer(con: Connection, table: str, cells: Sequence[str]) -> tuple[int, list[str]]:
    """The number of rows above the footer, and a note on each row of it."""
    count = scalar(con, f"SELECT count(*) FROM {table}")
    query = f"SELECT {', '.join(cells)} FROM {table} WHERE rowid >= {count - MOST_ROWS - 20} ORDER BY rowid"
    rows = [[(cell or "").strip() for cell in row] for row in con.execute(query).fetchall()]
    notes: list[str] = []
    while len(cells) > 1 and len(rows) > 1 and len(notes) < MOST_ROWS:
        last = rows.pop()
        texts = [cell for cell in last if cell]
        if len(texts) == 1 and last[0] and _SIGN_OFF.match(last[0]):
            what = "a closing line"
        elif _is_totals(con, f"(FROM {table} WHERE rowid < {count - 1})", cells, last, rows):
            what = "a totals row"
        else:
            break
        notes.insert(0, f"Set aside {what}: {' | '.join(texts)[:200]}")
        count -= 1
    return count, notes


def _is_totals(con: Connection, above: str, cells: Sequence[str], last: list[str], rows: list[list[str]]) -> bool:
    words = [place for place, cell in enumerate(last) if cell and not is_figure(cell)]
    figures = [place for place, cell in enumerate(last) if is_figure(cell)]
    has_gap = any(not cell and all(row[place] for row in rows) for place, cell in enumerate(last))
    if not words:
        # With no label, only the arithmetic tells.
        is_bare = bool(figures) and has_gap and not last[0] and len(rows) > 2
        return is_bare and all(_near_sum(con, above, cells[place], last[place], 1e-9) for place in figures)
    label = words[0]
    if not _TOTAL.fullmatch(last[label]):
        return False
    if scalar(con, f"SELECT count(*) FROM {above} WHERE trim({cells[label]}) = {literal(last[label])}"):
        return False  # one of the column's values
    if (has_gap and len(words) == 1) or all(is_figure(row[label]) for row in rows):
        return True
    # A company can be called Total.
    return any(_near_sum(con, above, cells[place], last[place], 0.05) for place in figures)


def amount_sql(text: str, mark: str) -> str:
    """A figure as a number, if `mark` is its decimal mark. It is rough, and only for telling sums."""
    digits = f"try_cast(replace({replaced(text, f'[^0-9{mark}]', '')}, ',', '.') AS DOUBLE)"
    signed = f"{digits} * if(regexp_matches({text}, '[-−(]'), -1, 1)"
    return f"if({matches(text, _SCIENTIFIC)}, try_cast(replace({text}, ',', '.') AS DOUBLE), {signed})"


def _near_sum(con: Connection, above: str, cell: str, total: str, tolerance: float) -> bool:
    pairs = ", ".join(f"[sum({amount_sql(cell, mark)}), {amount_sql(literal(total), mark)}]" for mark in ".,")
    return any(
        all(pair) and math.isclose(*pair, rel_tol=tolerance) for pair in scalar(con, f"SELECT [{pairs}] FROM {above}")
    )
