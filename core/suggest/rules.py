"""The rules that a table's rows support, learned from the cells that do not look wrong."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ..batch import Batch
from ..cells.examine import examine
from ..cells.memory import Memory
from ..cells.table import BLANK, Field, encode, learning_condition, text_rows
from ..cells.verdicts import RIGHT, Fault, Marks
from ..contract import Contract
from ..sources import NUMBERS, Kind
from ..sql import ident, scalar
from ..words import percent
from .limits import limits
from .suggestion import Draft, Suggestion
from .texts import text_rule

FEWEST_ROWS = 20  # fewer say nothing of what is always filled or unique
TOLERANCE = 0.005  # the share of blanks or repeats that is taken for dirt
_NUMBER = r"-?(0|[1-9][0-9]{0,14})(\.[0-9]+)?"


def suggest_rules(batch: Batch) -> list[Suggestion]:
    """Rules in the order of their columns, each with its evidence and the rows that it would flag."""
    if not batch.rows:
        return []
    # Columns that a contract already governs must be examined too, or their dirt would be learned.
    table = encode(replace(batch, contract=Contract()), text_rows(batch, learning_condition(batch)))
    suggestions = [one for marks in examine(table, Memory()).sheet for one in _column_rules(batch, marks)]
    blanks = {one.column: one.would_flag for one in suggestions if one.key == "required"}
    if key := next((one for one in suggestions if one.key == "unique" and one.column in blanks), None):
        suggestions.insert(0, Suggestion(None, "key", [key.column], "It tells the rows apart.", key.would_flag))
    return suggestions


def _column_rules(batch: Batch, marks: Marks) -> Iterator[Suggestion]:
    name, cell = marks.field.name, ident(marks.field.name)
    filled = scalar(batch.con, f"SELECT count({cell}) FROM {batch.text}")
    if not filled:
        return
    kind, typed = marks.field.column.kind, batch.arrived
    if hidden := _hidden_numbers(marks):
        read = f"CASE WHEN regexp_full_match({cell}, '{_NUMBER}') THEN {cell}::DOUBLE END"
        kind, typed = hidden, f"(SELECT {read} AS {cell} FROM {batch.text})"
    fitting = scalar(batch.con, f"SELECT count({cell}) FROM {typed}")
    subject = "Every value is" if fitting == filled else f"{fitting:,} of {filled:,} values are"
    yield Suggestion(name, "type", kind, f"{subject} of this type.", filled - fitting)
    blanks = batch.rows - filled
    if batch.rows >= FEWEST_ROWS and blanks <= TOLERANCE * batch.rows:
        evidence = f"Blank in only {percent(blanks / batch.rows)} of rows." if blanks else "Never blank."
        yield Suggestion(name, "required", True, evidence, blanks)
    for draft in _drafts(marks, kind, is_secret=name in batch.contract.sensitive):
        failures = int(scalar(batch.con, f"SELECT coalesce({draft.failures}, 0) FROM {typed}"))
        if draft.key != "unique" or failures <= TOLERANCE * filled:  # a sample hides most repeats
            yield Suggestion(name, draft.key, draft.value, draft.evidence, failures)


def _sound_codes(marks: Marks) -> np.ndarray:
    return marks.field.codes[(marks.cells == RIGHT) & (marks.field.codes != BLANK)]


def _hidden_numbers(marks: Marks) -> Kind | None:
    """The type of a column that reads as text only because of its dirt."""
    field, sound = marks.field, _sound_codes(marks)
    faults = {verdict.fault for verdict in marks.verdicts}
    if field.column.kind != "text" or not faults & {Fault.stray_unit, Fault.placeholder, Fault.stray_format}:
        return None
    values = [field.values[code] for code in np.unique(sound)]
    if 2 * len(sound) < field.filled or not all(re.fullmatch(_NUMBER, value) for value in values):
        return None
    if any("." in text for text in (*values, *(verdict.fix or "" for verdict in marks.verdicts))):
        return "decimal"
    return None if field.names_things else "integer"


def _drafts(marks: Marks, kind: Kind, is_secret: bool) -> Iterator[Draft]:
    field, sound, cell = marks.field, _sound_codes(marks), ident(marks.field.name)
    numbers = _numbers(field, sound) if kind in NUMBERS else np.empty(0)
    identifies = _is_identifier(field, kind, numbers)
    if identifies and field.filled >= FEWEST_ROWS and len(field.values) >= (1 - TOLERANCE) * field.filled:
        yield Draft("unique", True, "An identifier, different in each row.", f"count({cell}) - count(DISTINCT {cell})")
    if is_secret:
        return  # limits and lists would show its values
    if kind in NUMBERS:
        yield from limits(field.name, numbers, identifies)
    elif kind == "text":
        counts = np.bincount(sound, minlength=len(field.values)).tolist()
        if draft := text_rule(field.name, +Counter(dict(zip(field.values, counts, strict=True)))):
            yield draft


def _numbers(field: Field, codes: np.ndarray) -> np.ndarray:
    by_code, used = np.full(len(field.values), np.nan), np.unique(codes)
    by_code[used] = [float(field.plain[code] or "nan") for code in used]
    return by_code[codes][np.isfinite(by_code[codes])]


def _is_identifier(field: Field, kind: Kind, numbers: np.ndarray) -> bool:
    """Whether the column names things, and does not measure or describe them."""
    if kind == "text":
        return sum(" " not in value and not value.isalpha() for value in field.values) >= 0.95 * len(field.values)
    if kind != "integer" or not len(numbers):
        return False
    distinct = np.unique(numbers)
    low, high = np.quantile(distinct, [0.01, 0.99])
    numbered = len(distinct) >= 0.9 * len(numbers) and high - low <= 1.5 * len(distinct)
    long_codes = low >= 1e6 and len(f"{low:.0f}") == len(f"{high:.0f}")
    return bool(numbered or long_codes or field.is_named_as_code)
