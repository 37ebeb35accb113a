"""Setting aside the subtotals that a spreadsheet puts under each group of rows."""

import math
import re
from collections.abc import Sequence

from ..engine.sql import Connection, fresh_name, literal, scalar
from ..formatting import counted
from .footer import MOST_ROWS, TOTAL_WORDS, amount_sql

_LABEL = literal(rf"(?i)(?:^|\PL)(?:sub|teil|zwischen)?(?:{TOTAL_WORDS}|ergebnis|小计|小計)(?:\PL|$)")
_MOST_COMPARED = 20  # columns
_SELDOM = 0.2
_ROUNDING = 0.005  # a sheet adds up what its cells hold, and saves what they show


def without_subtotals(con: Connection, table: str, cells: Sequence[str]) -> tuple[str, list[str]]:
    """The table without them, and a note."""
    if not (found := _find(con, table, cells)):
        return table, []
    first = con.execute(f"SELECT {', '.join(cells)} FROM {table} WHERE rowid = {found[0]}").fetchall()[0]
    rest = fresh_name("grid")
    con.execute(f"""CREATE TEMP TABLE {rest} AS FROM {table}
        WHERE rowid NOT IN (SELECT unnest('{found}'::BIGINT[])) ORDER BY rowid; DROP TABLE {table}""")
    text = " | ".join(filter(None, ((cell or "").strip() for cell in first)))
    return rest, [f"Set aside {counted(len(found), 'row')} of subtotals and totals, starting: {text[:200]}"]


def _find(con: Connection, table: str, cells: Sequence[str]) -> list[int]:
    """Their rowids. A firm may be called Total, so their sums must account for the table from top to bottom."""
    labelled = f"regexp_matches(concat_ws(' ', {', '.join(cells)}), {_LABEL})"
    bottom = scalar(con, f"SELECT count(*) FROM {table}") - MOST_ROWS - 1
    closing = con.execute(f"SELECT {', '.join(cells)} FROM {table} WHERE rowid >= {bottom} AND {labelled}").fetchall()
    if not closing:
        return []
    blanks = [f"coalesce(trim({cell}), '') = ''" for cell in cells]
    shares = ", ".join(f"avg(({blank})::INTEGER)" for blank in blanks)
    usual = scalar(con, f"SELECT [{shares}] FROM {table} WHERE NOT {labelled}")
    gaps = [blank for blank, share in zip(blanks, usual, strict=True) if share is not None and share <= _SELDOM]
    likely = f"({labelled} AND ({' OR '.join(['false', *gaps])}))"
    if scalar(con, f"SELECT count(*) FROM {table} WHERE {likely}") < 2:
        return []
    figures = [cell for place, cell in enumerate(cells) if any(re.search(r"\d", row[place] or "") for row in closing)]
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
        if any(math.isclose(stated, so_far - start, rel_tol=_ROUNDING, abs_tol=1e-6) for start in reversed(starts)):
            sums[place] = stated
            starts.append(so_far)
        else:
            of_lookalikes += stated
    return sums
