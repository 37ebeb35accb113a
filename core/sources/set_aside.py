"""Rows of a grid that are no data. They are marked and not removed, so that every row reaches bronze."""

from collections.abc import Sequence

from ..engine.sql import Connection, literal, scalar
from ..formatting import counted
from .footer import NOTE, TAIL_ROWS, TOTALS, GridRow, find_footer
from .headings import count_subheadings
from .source import SET_ASIDE
from .subtotals import find_subtotals

UNITS, SUBTOTAL = "A row of units or headings", "A subtotal or total"
_NOUNS = {UNITS: "units or headings", SUBTOTAL: "subtotals and totals", TOTALS: "totals", NOTE: "notes"}
_HEAD_ROWS = 12


def find_set_aside(con: Connection, table: str, cells: Sequence[str], malformed: str) -> dict[int, str]:
    """Each such row's reason, by rowid. `malformed` is the column that has a malformed row's text."""
    if len(cells) == 1:
        return {}
    count = scalar(con, f"SELECT count(*) FROM {table}")

    def rows(where: str) -> list[GridRow]:
        found = con.execute(f"SELECT rowid, {malformed}, {', '.join(cells)} FROM {table} WHERE {where}")
        return [GridRow(at, [(cell or "").strip() for cell in row], bool(text)) for at, text, *row in found.fetchall()]

    units = count_subheadings([row.cells for row in rows(f"rowid < {_HEAD_ROWS}")])
    tail = rows(f"rowid >= {max(count - TAIL_ROWS, units)}")
    footer = find_footer(con, table, cells, tail)
    end = min((place for place, reason in footer.items() if reason == NOTE), default=count)
    subtotals = find_subtotals(con, table, cells, end, tail)
    if subtotals:
        footer = find_footer(con, table, cells, [row for row in tail if row.rowid not in subtotals])
    return dict.fromkeys(range(units), UNITS) | dict.fromkeys(subtotals, SUBTOTAL) | footer


def mark_set_aside(con: Connection, table: str, cells: Sequence[str], reasons: dict[int, str]) -> list[str]:
    """Gives the table SET_ASIDE if any row has a reason, and returns a note on each kind."""
    if reasons:
        con.execute(f"ALTER TABLE {table} ADD COLUMN {SET_ASIDE} VARCHAR")
    notes = []
    for reason, noun in _NOUNS.items():
        if places := sorted(place for place, own in reasons.items() if own == reason):
            chosen = f"rowid IN (SELECT unnest('{places}'::BIGINT[]))"
            con.execute(f"UPDATE {table} SET {SET_ASIDE} = {literal(reason)} WHERE {chosen}")
            first = con.execute(f"SELECT {', '.join(cells)} FROM {table} WHERE rowid = {places[0]}").fetchall()[0]
            text = " | ".join(filter(None, ((cell or "").strip() for cell in first)))
            notes.append(f"Set aside {counted(len(places), 'row')} of {noun}, starting: {text[:200]}")
    return notes
