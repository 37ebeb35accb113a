"""What can be said of a column's values without looking at the other columns."""

from dataclasses import replace
from functools import cached_property

import numpy as np
from rapidfuzz.distance import OSA

from ...formatting import counted
from ...profiling.encoding import MISSING
from ...sources import NUMBERS
from .dates import stray_dates
from .diagnoses import Diagnosis, Fault, corrected
from .encoding import garbled_texts
from .formats import stray_formats
from .neighbours import Neighbours
from .numbers import stray_numbers
from .odd_numbers import OddNumbers
from .odd_texts import OddTexts
from .placeholders import placeholders, sentinels
from .spelling import stray_capitals, stray_symbols, variant_spellings
from .table import Field, share_of_singles
from .vocabulary import Vocabulary

Features = dict[str, np.ndarray | float]
CONSTANT = 0.97  # of a column's sound values; then a placeholder in it stands for that value
FEW_MARKED = 10  # and that value is at least this many times commoner than they are
COMMON = 20  # a value counts as common within this factor of the commonest


class ColumnChecks:
    """`firm` diagnoses are those that later checks may build on. `suspicions` apply where nothing else is found."""

    def __init__(self, field: Field) -> None:
        self.field = field
        found = self._judged() if len(field.distinct) and not field.governed else {}
        found = {
            value: _followed(diagnosis, found)
            for value, diagnosis in found.items()
            if value not in field.familiar and diagnosis.fix != value
        }
        self.firm = {value: diagnosis for value, diagnosis in found.items() if diagnosis.firm}
        self.suspicions = {value: diagnosis for value, diagnosis in found.items() if not diagnosis.firm}

    @cached_property
    def slips(self) -> float:
        mistyped = (Fault.misspelling, Fault.stray_symbols)
        rows = sum(self.field.tally[value] for value, diagnosis in self.firm.items() if diagnosis.fault in mistyped)
        return rows / self.field.learned if rows else 0.0

    @cached_property
    def _spelling(self) -> tuple[Neighbours, Vocabulary]:
        vocabulary = Vocabulary(self.field)
        neighbours = Neighbours(self.field, vocabulary)
        vocabulary.look_for_slips(neighbours.slips.total())
        return neighbours, vocabulary

    @cached_property
    def _texts(self) -> OddTexts:
        return OddTexts(self.field)

    @cached_property
    def _numbers(self) -> OddNumbers:
        return OddNumbers(self.field)

    def _judged(self) -> dict[str, Diagnosis]:
        """Where several checks fault one value, the later one knows better."""
        field, kind = self.field, self.field.column.kind
        found = (self._numbers.diagnoses() if kind in NUMBERS else {}) | sentinels(field)
        if field.is_regular or not field.unfamiliar:
            return found
        if kind == "text" and field.has_rare_values:
            neighbours, vocabulary = self._spelling
            words, slips = vocabulary.diagnoses(), neighbours.diagnoses()
            found |= self._texts.diagnoses() | words
            found |= {value: slip for value, slip in slips.items() if slip.action or value not in found}
            firm = stray_formats(field) | stray_capitals(field) | stray_symbols(field) | variant_spellings(field)
            # A rewriting that gives none of the column's values yields to a slip of one that it has.
            found |= {value: one for value, one in firm.items() if one.fix in field.tally or not _has_fix(slips, value)}
        elif kind == "boolean":
            found |= _misspelt_truths(field)
        if kind == "text":
            found |= garbled_texts(field)
        dates = {value: one for value, one in stray_dates(field).items() if one.action or not _has_fix(found, value)}
        found |= stray_numbers(field) | dates
        return found | self._filled(placeholders(field), found)

    def _filled(self, stand_ins: dict[str, Diagnosis], others: dict[str, Diagnosis]) -> dict[str, Diagnosis]:
        """In a column with one value, a few placeholders stand for that value."""
        sound = {value: rows for value, rows in self.field.tally.items() if value not in others} if stand_ins else {}
        marked = sum(sound.pop(value, 0) for value in stand_ins)
        usual = max(sound, key=sound.__getitem__, default="")
        if self.field.column.kind != "text" or sound.get(usual, 0) < max(
            FEW_MARKED * marked, CONSTANT * sum(sound.values()), 1
        ):
            return stand_ins
        detail = f"it stands for a missing value, and {counted(sound[usual], 'row')} say {usual}"
        return dict.fromkeys(stand_ins, corrected(Fault.unexpected_blank, usual, detail))

    def features(self, codes: np.ndarray) -> Features:
        """Those of some of the column's distinct values. A feature that is left out counts as 0."""
        field, known = self.field, codes[codes != MISSING]
        if not len(known):
            return {}
        found: Features = {}
        if field.column.kind in NUMBERS:
            found |= self._numbers.features(known)
            rows, counts = field.counts[known], field.counts
        else:
            texts, (neighbours, vocabulary) = [field.texts[code] for code in known.tolist()], self._spelling
            found |= self._texts.features(known) | neighbours.features(texts) | vocabulary.features(texts)
            rows, counts = np.array([field.tally[text] for text in texts]), np.array(list(field.tally.values()))
            found["length"] = np.array(list(map(len, texts)))
        filled = max(1, field.filled)
        found |= {
            "rows": np.maximum(rows, 1),
            "share": np.maximum(rows, 1) / filled,
            "column_rows": filled,
            "column_top": counts.max() / filled,
            "column_distinct": np.count_nonzero(counts) / filled,
            "column_common": float((COMMON * counts > counts.max()).sum()),
            "column_singles": share_of_singles(counts, filled),
        }
        pad = len(codes) - len(known)  # MISSING sorts first
        return {name: np.r_[np.zeros(pad), one] if pad and np.ndim(one) else one for name, one in found.items()}


def _has_fix(found: dict[str, Diagnosis], value: str) -> bool:
    return value in found and found[value].action is not None


def _followed(diagnosis: Diagnosis, found: dict[str, Diagnosis]) -> Diagnosis:
    """A fix that is itself to be fixed goes all the way."""
    further = found.get(diagnosis.fix or "")
    return replace(diagnosis, fix=further.fix) if further and further.action and further.firm else diagnosis


def _misspelt_truths(field: Field) -> dict[str, Diagnosis]:
    """`yse` in a column of yes and no."""
    truths = dict(zip(field.texts, field.plain, strict=True))
    known = [value for value, truth in truths.items() if truth and len(value) > 1]
    found = {}
    for value in (value for value, truth in truths.items() if not truth and len(value) > 1):
        near = [usual for usual in known if OSA.distance(value.lower(), usual.lower(), score_cutoff=1) <= 1]
        if len({truths[usual] for usual in near}) == 1:
            detail = f"{counted(field.tally[near[0]], 'row')} say {near[0]}"
            found[value] = corrected(Fault.misspelling, truths[near[0]], detail)
    return found
