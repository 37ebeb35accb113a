"""Saying how a batch's columns were read."""

from collections.abc import Iterator, Sequence

from ..formatting import listed
from .columns import NUMBERS, Column
from .dates import COUNTS, STYLES

_SEPARATORS = {",": "commas", ".": "points", " ": "spaces", "'": "apostrophes"}
_NEGATIVES = {"brackets": "brackets for minus", "trailing": "a trailing minus"}


def describe_columns(columns: Sequence[Column]) -> list[str]:
    """A sentence on each convention that is not the plain one."""
    sharing: dict[str, list[str]] = {}
    for column in columns:
        if how := _how(column):
            sharing.setdefault(how, []).append(column.name)
    return [f"Read {listed(names)} {how}." for how, names in sharing.items()]


def _how(column: Column) -> str:
    if doubt := column.convention.get("doubt"):
        return f"as text: a value {doubt}"
    if column.kind in NUMBERS:
        habits = list(_number_habits(column))
        return f"as numbers with {listed(habits)}" if habits else ""
    styles = column.convention.get("dates")
    if not isinstance(styles, list) or "format" in column.convention or {"day_first", "month_first"} <= set(styles):
        return ""
    return "as dates written " + (STYLES[styles[0]].sentence if styles[0] in STYLES else COUNTS[styles[0]][1])


def _number_habits(column: Column) -> Iterator[str]:
    how = column.convention
    if how.get("decimal") == "," and column.kind != "integer":
        yield "a decimal comma"
    if "thousands" in how:
        yield f"{_SEPARATORS[str(how['thousands'])]} between thousands"
    if "currency" in how:
        yield f"the currency sign {how['currency']}"
    if isinstance(styles := how.get("negatives"), list):
        yield from (_NEGATIVES[style] for style in styles)
