"""Fetching few values that speak for every row of a column."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from ..engine.execution import collect, head, totals
from ..engine.sql import RESERVED_PREFIX, Connection, ident
from .cells import CELL, text_sql, typed_sql, untidy_sql
from .columns import Column
from .evidence import distinct
from .patterns import extracted, replaced

_HEAD_CELLS = 100_000
_HEAD_ROWS = (200, 5000)
_MOST_SHAPES = 5000
_COLUMNS_A_QUERY = 200
_PLACE = f"{RESERVED_PREFIX}place"


def first_values(con: Connection, relation: str, cells: Sequence[str]) -> tuple[list[dict[str, float]], bool]:
    """The distinct values in the first rows of each text expression, and whether those rows are all there are."""
    limit = min(max(_HEAD_CELLS // len(cells), _HEAD_ROWS[0]), _HEAD_ROWS[1])
    rows = con.execute(head(con, ", ".join(cells), relation, limit)).fetchall()
    columns = zip(*rows, strict=True) if rows else [()] * len(cells)
    return [distinct(list(column)) for column in columns], len(rows) < limit


def _unread(column: Column) -> str:
    return f"CASE WHEN {typed_sql(column)} IS NULL THEN {text_sql(column)} IS NOT NULL ELSE false END"


def count_unread(con: Connection, relation: str, columns: Sequence[Column]) -> list[int]:
    """For each column, the values that it cannot read, counted in one pass over the rows."""
    sums, counts = [f"count_if({_unread(column)})" for column in columns], []
    for start in range(0, len(sums), _COLUMNS_A_QUERY):
        counts += totals(con, sums[start : start + _COLUMNS_A_QUERY], relation)
    return counts


def tidy_columns(con: Connection, relation: str, columns: Sequence[Column]) -> set[str]:
    """The raw names of those whose every cell is read by a plain cast. Columns that read alike share one test."""
    alike: dict[str, list[str]] = defaultdict(list)
    for column in columns:
        alike[untidy_sql(replace(column, source=CELL))].append(column.source)
    tidy = {column.source for column in columns}
    for test, names in alike.items():
        cells = ", ".join(map(ident, names))
        places = f"list_transform([{cells}], lambda {CELL}, {_PLACE}: if({test}, {_PLACE}, NULL))"
        untidy = collect(con, f"SELECT DISTINCT unnest(list_distinct({places})) FROM {relation}")
        tidy -= {names[place - 1] for (place,) in con.execute(f"FROM {untidy}").fetchall()}
    return tidy


def shapes_of(con: Connection, relation: str, text: str, where: str = "true") -> dict[str, float]:
    """One value for each way in which the rows' values are written, with the number that it stands for."""
    telling = [
        replaced("cell", r"\d", "9"),
        extracted("cell", r"^\D*0|\d[eE].*"),
        "suffix(cell, '0')",
        replaced(extracted("cell", r"^\d\d?[-/.] ?\d\d?[-/.]"), r"\b0", ""),  # a day and a month, in some order
    ]
    cells = f"SELECT {text} AS cell FROM {relation} WHERE {where}"
    commonest = f"GROUP BY {', '.join(telling)} ORDER BY 2 DESC, 1 LIMIT {_MOST_SHAPES}"
    pieces = collect(con, f"SELECT min(cell), count(*) FROM ({cells}) WHERE cell IS NOT NULL {commonest}")
    return dict(con.execute(f"SELECT min(cell), sum(n) FROM {pieces} AS pieces(cell, n) {commonest}").fetchall())


def reweighed(con: Connection, relation: str, column: Column, seen: dict[str, float]) -> dict[str, float]:
    """The values seen so far, with those that the column cannot read, each in its true proportion."""
    value, text = typed_sql(column), text_sql(column)
    unread = shapes_of(con, relation, text, _unread(column))
    (read,) = totals(con, [f"count({value})"], relation)
    sample = con.execute(head(con, text, f"(FROM {relation} WHERE {value} IS NOT NULL)", _HEAD_ROWS[1])).fetchall()
    weights = {one: count * read / len(sample) for one, count in distinct([one for (one,) in sample]).items()}
    return dict.fromkeys(seen, 0.0) | weights | unread
