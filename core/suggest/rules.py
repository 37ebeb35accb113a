"""The rules that a table's rows support, learned from the cells that do not look wrong."""

import re
from collections import Counter
from collections.abc import Iterator

import numpy as np

from ..batch import Batch
from ..cells.examine import examine
from ..cells.memory import Memory
from ..cells.table import BLANK, encode, learning_condition, text_rows
from ..cells.verdicts import RIGHT, Marks
from ..sources import NUMBERS, Column
from ..sql import ROW, ident
from ..words import counted, percent
from .limits import limits
from .suggestion import Draft, Suggestion
from .texts import text_rule

FEWEST_ROWS = 20  # fewer say nothing of what is always filled or unique
TOLERANCE = 0.005  # the share of blanks or repeats that is taken for dirt
_KEY_RULES = ("required", "unique")


def suggest_rules(batch: Batch) -> list[Suggestion]:
    """Rules in the order of their columns, each with its evidence and the rows that it would flag."""
    if not batch.rows:
        return []
    table = encode(batch, text_rows(batch, learning_condition(batch)))
    suggestions = [one for marks in examine(table, Memory()).sheet for one in _column_rules(batch, marks, table.rows)]
    required = {one.column for one in suggestions if one.key == "required"}
    if key := next((one for one in suggestions if one.key == "unique" and one.column in required), None):
        failing = sum(one.would_flag for one in suggestions if one.column == key.column and one.key in _KEY_RULES)
        suggestions.insert(0, Suggestion(None, "key", [key.column], "It tells the rows apart.", failing))
    return suggestions


def _column_rules(batch: Batch, marks: Marks, rows: np.ndarray) -> Iterator[Suggestion]:
    column = marks.field.column
    cell = ident(column.name)
    ((filled,),) = batch.con.execute(f"SELECT count({cell}) FROM {batch.text}").fetchall()
    if not filled:
        return
    ((typed,),) = batch.con.execute(f"SELECT count({cell}) FROM {batch.arrived}").fetchall()
    fitting = "Every value is" if typed == filled else f"{typed:,} of {filled:,} values are"
    yield Suggestion(column.name, "type", column.kind, f"{fitting} of this type.", filled - typed)
    blanks = batch.rows - filled
    if batch.rows >= FEWEST_ROWS and blanks <= TOLERANCE * batch.rows:
        evidence = f"Blank in only {percent(blanks / batch.rows)} of rows." if blanks else "Never blank."
        yield Suggestion(column.name, "required", True, evidence, blanks)
    for draft in _drafts(batch, marks, rows):
        relation = batch.text if draft.on_text else batch.arrived
        ((failures,),) = batch.con.execute(f"SELECT coalesce({draft.failures}, 0) FROM {relation}").fetchall()
        if draft.key != "unique" or failures <= TOLERANCE * filled:  # a sample hides most repeats
            yield Suggestion(column.name, draft.key, draft.value, draft.evidence, int(failures))


def _drafts(batch: Batch, marks: Marks, rows: np.ndarray) -> Iterator[Draft]:
    field, column = marks.field, marks.field.column
    sound = (marks.cells == RIGHT) & (field.codes != BLANK)
    cell = ident(column.name)
    numbers = _numbers(batch, column, rows[sound]) if column.kind in NUMBERS else np.empty(0)
    identifies = _is_code(column, field.values, numbers)
    if identifies and field.filled >= FEWEST_ROWS and len(field.values) >= (1 - TOLERANCE) * field.filled:
        evidence = f"An identifier that does not repeat in {counted(batch.rows, 'row')}, or hardly."
        yield Draft("unique", True, evidence, f"count({cell}) - count(DISTINCT {cell})")
    if column.kind in NUMBERS:
        yield from limits(column.name, numbers, identifies)
    elif column.kind == "text":
        counts = np.bincount(field.codes[sound], minlength=len(field.values)).tolist()
        if draft := text_rule(column.name, +Counter(dict(zip(field.values, counts, strict=True)))):
            yield draft


def _numbers(batch: Batch, column: Column, rows: np.ndarray) -> np.ndarray:
    cell = f"{ident(column.name)}::DOUBLE"
    query = f"SELECT {cell} FROM {batch.arrived} WHERE isfinite({cell}) AND {ROW} IN (SELECT unnest(?)) ORDER BY {ROW}"
    return np.asarray(batch.con.sql(query, params=[rows]).to_arrow_table()[0])


def _is_code(column: Column, values: list[str], numbers: np.ndarray) -> bool:
    """Whether the column names things, and does not measure or describe them."""
    if column.kind == "text":
        return sum(" " not in value and not value.isalpha() for value in values) >= 0.95 * len(values)
    if column.kind != "integer" or not len(numbers):
        return False
    distinct = np.unique(numbers)
    low, high = np.quantile(distinct, [0.01, 0.99])
    numbered = len(distinct) >= 0.9 * len(numbers) and high - low <= 3 * len(distinct)
    named = column.name.endswith(("ID", "Id")) or re.search(r"(?i)(^|[ _])(id|key|code|no|number)$", column.name)
    return bool(numbered or named or (low >= 1e6 and len(f"{low:.0f}") == len(f"{high:.0f}")))
