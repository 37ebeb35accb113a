"""One SQL condition for the rows of a large batch that could be wrong, given what its sample showed."""

import re
from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from ...engine.sql import ident, literal, literals
from ...profiling.encoding import MISSING
from .diagnoses import RIGHT, Fault, Marks
from .examine import Examined
from .shapes import PROSE, outline, pattern_of
from .table import Field

MOST_VALUES, MOST_PAIRS, MOST_FORMS = 1_000, 20_000, 30
UNSEEN = 0.002  # the share of rows that may have a value which the sample lacks
_OF_THE_TEXT = {Fault.misspelling, Fault.stray_format, Fault.stray_symbols, Fault.stray_number, Fault.taught_error}
_LINKED = {Fault.contradiction, Fault.slipped_decimal, Fault.misspelling}


def suspect_rows(sample: Examined) -> str | None:
    tests = [test for marks in sample.sheet for test in _odd_values(marks)]
    for dependent in sorted({link.dependent for link in sample.votes.links}):
        marks = sample.sheet[dependent]
        if any(diagnosis.fault in _LINKED for diagnosis in marks.diagnoses):
            link = max(
                (link for link in sample.votes.links if link.dependent == dependent), key=lambda link: link.agreeing
            )
            tests += _odd_pairs(sample.sheet[link.key].field, marks)
    return " OR ".join(tests) or None


def _odd_values(marks: Marks) -> Iterator[str]:
    field, cell = marks.field, ident(marks.field.name)
    wrong = np.unique(field.codes[marks.wrong])
    if MISSING in wrong or (field.past.always_filled and field.counts.sum() == field.learned):
        yield f"{cell} IS NULL"
    if field.governed:
        return
    sound = np.setdiff1d(field.codes[marks.cells == RIGHT], [MISSING]).tolist()
    is_closed = len(sound) <= MOST_VALUES and (field.counts[sound] == 1).sum() <= UNSEEN * field.learned
    if field.column.kind == "text" and sound and is_closed:
        yield f"{cell} NOT IN ({literals(field.texts[code] for code in sound)})"
    # Patterns cost far more than lists, so they run only where the sample had something to find.
    elif bad := np.setdiff1d(wrong, [*sound, MISSING]).tolist():
        yield f"{cell} IN ({literals(field.texts[code] for code in bad[:MOST_VALUES])})"
        forms = defaultdict(set)
        for code in sound:
            forms[outline(field.shapes[code])].add(field.shapes[code])
        has_pattern = field.from_text and 0 < len(forms) <= MOST_FORMS and PROSE not in forms
        pattern = "|".join(map(pattern_of, forms.values())) if has_pattern else ".*"
        if has_pattern:
            yield f"NOT regexp_full_match({cell}, {literal(pattern)})"
        # Where mistakes look like the sound values, only the model can tell them, so it sees every new value.
        hidden = [code for code in bad if re.fullmatch(pattern, field.texts[code], re.DOTALL)]
        is_of_its_text = any(diagnosis.fault in _OF_THE_TEXT for diagnosis in marks.diagnoses)
        if is_of_its_text and field.counts[hidden].sum() > UNSEEN * field.learned:
            known = literals(field.texts[code] for code in sound if field.counts[code] > 1)
            yield f"{cell} NOT IN (SELECT unnest([{known}]::VARCHAR[]))"


def _odd_pairs(key: Field, marks: Marks) -> Iterator[str]:
    """Rows with a key that the sample has, and another value than the sample gives it."""
    field = marks.field
    sound = (marks.cells == RIGHT) & (key.codes != MISSING) & (field.codes != MISSING)
    pairs = sorted(set(zip(key.codes[sound].tolist(), field.codes[sound].tolist(), strict=True)))
    if 0 < len(pairs) <= MOST_PAIRS:
        keys = literals(dict.fromkeys(key.values[code] for code, _ in pairs))
        known = literals(f"{key.values[one]}|{field.texts[other]}" for one, other in pairs)
        both = f"{ident(key.name)} || '|' || {ident(field.name)}"
        yield f"({ident(key.name)} IN (SELECT unnest([{keys}])) AND {both} NOT IN (SELECT unnest([{known}])))"
