"""Finding the subtotals that a spreadsheet puts under each group of rows."""

import math
import re
from collections.abc import Sequence

from ..engine.sql import Connection, literal, scalar
from .footer import ROUNDING, TOTAL_WORDS, GridRow, amount_sql

_WORDS = f"(?:sub|teil|zwischen)?(?:{TOTAL_WORDS}|ergebnis|小计|小計)"
_WORD = re.compile(rf"(?i)(?<![^\W\d_]){_WORDS}(?![^\W\d_])")
_LABEL = literal(rf"(?i)(?:^|\PL){_WORDS}(?:\PL|$)")
_MOST_COMPARED = 20  # columns
_SELDOM = 0.2
_MOST_BENEATH = 5  # rows under the last subtotal


def find_subtotals(con: Connection, table: str, cells: Sequence[str], end: int, tail: Sequence[GridRow]) -> list[int]:
    """Their rowids, given the rowid at which the table's notes start.

    A firm may be called Total, so their sums must account for the table from top to bottom.
    """
    labelled = f"regexp_matches(concat_ws(' ', {', '.join(cells)}), {_LABEL})"
    bottom = end - _MOST_BENEATH - 1
    closing = [row.cells for row in tail if row.rowid >= bottom and _WORD.search(" ".join(row.cells))]
    if not closing:
        return []
    blanks = [f"coalesce(trim({cell}), '') = ''" for cell in cells]
    shares = ", ".join(f"avg(({blank})::INTEGER)" for blank in blanks)
    usual = scalar(con, f"SELECT [{shares}] FROM {table} WHERE NOT {labelled}")
    gaps = [blank for blank, share in zip(blanks, usual, strict=True) if share is not None and share <= _SELDOM]
    likely = f"({labelled} AND ({' OR '.join(['false', *gaps])}))"
    if scalar(con, f"SELECT count(*) FROM {table} WHERE {likely}") < 2:
        return []
    figures = [cell for place, cell in enumerate(cells) if any(re.search(r"\d", row[place]) for row in closing)]
    for amount in (amount_sql(cell, mark) for cell in figures[:_MOST_COMPARED] for mark in ".,"):
        sums = _adding_up(con, table, likely, amount)
        if sum(map(bool, sums.values())) > 1 and max(sums) >= bottom:
            return list(sums)
    return []


def _adding_up(con: Connection, table: str, likely: str, amount: str) -> dict[int, float]:
    """By rowid, each amount that is the sum of the rows back to an earlier such one, or to the top: groups may nest."""
    running = f"coalesce(sum({amount}) FILTER (NOT {likely}) OVER (ORDER BY rowid), 0)"
    query = f"SELECT rowid, {amount} AS stated, {running} FROM {table} QUALIFY {likely} AND stated NOTNULL ORDER BY 1"
    sums, starts, of_lookalikes = {}, [0.0], 0.0
    for place, stated, of_others in con.execute(query).fetchall():
        so_far = of_others + of_lookalikes
        if any(math.isclose(stated, so_far - start, rel_tol=ROUNDING, abs_tol=1e-6) for start in reversed(starts)):
            sums[place] = stated
            starts.append(so_far)
        else:
            of_lookalikes += stated
    return sums
