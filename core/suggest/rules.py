"""The rules that a table's rows support, learned from the cells that do not look wrong."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ..contract import Contract
from ..detectors.cells.detector import judged
from ..detectors.cells.diagnoses import RIGHT, Fault, Marks
from ..detectors.cells.memory import Memory
from ..detectors.cells.reading import evidence
from ..detectors.cells.table import Field
from ..engine.execution import totals
from ..engine.sql import ident
from ..formatting import percent
from ..model.batch import Batch, NoHistory
from ..profiling.encoding import MISSING
from ..profiling.table import TableProfile
from ..sources import NUMBERS, Kind
from .limits import limits
from .suggestion import Candidate, Suggestion
from .texts import text_rule

FEWEST_ROWS = 20  # fewer say nothing of what is always filled or unique
TOLERANCE = 0.005  # the share of blanks or repeats that is taken for dirt
_NOUNS = {"text": "text", "integer": "whole numbers", "float": "numbers", "boolean": "true or false"}
_NUMBER = r"-?(0|[1-9][0-9]{0,14})(\.[0-9]+)?"


def suggest_rules(batch: Batch) -> list[Suggestion]:
    """Rules in the order of their columns, each with its evidence and the rows that it would flag."""
    if not batch.rows:
        return []
    # Columns that a contract already governs must be examined too, or their dirt would be learned.
    profile = TableProfile(replace(batch, contract=Contract()), NoHistory())
    sheet = judged(profile, Memory(), evidence(profile)).sheet
    filled = totals(batch.con, [f"count({ident(marks.field.name)})" for marks in sheet], batch.text)
    candidates = [
        (marks.field.name, count, rule)
        for marks, count in zip(sheet, filled, strict=True)
        for rule in (_column_rules(batch, marks, count) if count else ())
    ]
    failures: dict[tuple[str, str], int] = {}
    for on_text, relation in ((True, batch.text), (False, batch.arrived)):  # one query each, however many columns
        sums = {(name, rule.key): rule.failures for name, _, rule in candidates if rule.on_text == on_text}
        failures |= zip(sums, totals(batch.con, list(sums.values()), relation), strict=True)
    suggestions = [
        Suggestion(name, rule.key, rule.value, rule.evidence, failures[name, rule.key])
        for name, count, rule in candidates
        if rule.key != "unique" or failures[name, rule.key] <= TOLERANCE * count  # a sample hides most repeats
    ]
    blanks = {one.column: one.would_flag for one in suggestions if one.key == "required"}
    if key := next((one for one in suggestions if one.key == "unique" and one.column in blanks), None):
        suggestions.insert(0, Suggestion(None, "key", [key.column], "It tells the rows apart.", key.would_flag))
    return suggestions


def _column_rules(batch: Batch, marks: Marks, filled: int) -> Iterator[Candidate]:
    cell, hidden = ident(marks.field.name), _hidden_numbers(marks)
    kind, on_text = hidden or marks.field.column.kind, hidden is not None
    if hidden:
        cell = f"CASE WHEN regexp_full_match({cell}, '{_NUMBER}') THEN {cell}::DOUBLE END"
    yield Candidate(
        "type", kind, f"Its values read as {_NOUNS.get(kind, kind + 's')}.", f"{filled} - count({cell})", on_text
    )
    blanks = batch.rows - filled
    if batch.rows >= FEWEST_ROWS and blanks <= TOLERANCE * batch.rows:
        evidence = f"Blank in only {percent(blanks / batch.rows)} of rows." if blanks else "Never blank."
        yield Candidate("required", True, evidence, f"any_value({blanks})")
    for rule in _value_rules(marks, kind, cell, is_secret=marks.field.name in batch.contract.sensitive):
        yield replace(rule, on_text=on_text)


def _sound_codes(marks: Marks) -> np.ndarray:
    return marks.field.codes[(marks.cells == RIGHT) & (marks.field.codes != MISSING)]


def _hidden_numbers(marks: Marks) -> Kind | None:
    """The type of a column that reads as text only because of its dirt."""
    field, sound = marks.field, _sound_codes(marks)
    faults = {one.fault for one in marks.diagnoses}
    if field.column.kind != "text" or not faults & {Fault.stray_unit, Fault.placeholder, Fault.stray_format}:
        return None
    values = [field.texts[code] for code in np.unique(sound)]
    if 2 * len(sound) < field.filled or not all(re.fullmatch(_NUMBER, value) for value in values):
        return None
    if any("." in text for text in (*values, *(one.fix or "" for one in marks.diagnoses))):
        return "decimal"
    return "integer" if field.role == "measure" else None


def _value_rules(marks: Marks, kind: Kind, cell: str, is_secret: bool) -> Iterator[Candidate]:
    field, sound = marks.field, _sound_codes(marks)
    identifies = field.role == "identifier"
    if identifies and field.filled >= FEWEST_ROWS and len(field.texts) >= (1 - TOLERANCE) * field.filled:
        yield Candidate(
            "unique", True, "An identifier that rows do not share.", f"count({cell}) - count(DISTINCT {cell})"
        )
    if is_secret:
        return  # limits and lists would show its values
    if kind in NUMBERS:
        yield from limits(cell, _numbers(field, sound), identifies)
    elif kind == "text":
        counts = np.bincount(sound, minlength=len(field.texts)).tolist()
        if rule := text_rule(cell, +Counter(dict(zip(field.texts, counts, strict=True)))):
            yield rule


def _numbers(field: Field, codes: np.ndarray) -> np.ndarray:
    by_code, used = np.full(len(field.texts), np.nan), np.unique(codes)
    by_code[used] = [float(field.plain[code] or "nan") for code in used]
    return by_code[codes][np.isfinite(by_code[codes])]
