"""Codes, phone numbers and email addresses that can be rewritten in the one form of their column."""

import re
from collections import Counter
from itertools import islice

from ...profiling.placeholders import is_placeholder
from .diagnoses import Diagnosis, Fault, corrected
from .placeholders import stand_ins
from .shapes import EMAIL, PLAIN_NUMBER, PROSE, form_of, pattern_of, shape_of
from .table import Field

FEWEST_VALUES = 20
REWRITE, RECASE = 0.7, 0.88  # the share of a column that one form must have, before others are rewritten like it
ONE_SHAPE = 0.9  # of a form's values have one shape, for it to be fixed
COMMON_SHAPE = 0.01  # of the column; a rarer shape is no model for a fix
FEWEST_CODES = 3  # that repeat, for capitals of one length to be codes
SHORTEST_FORM = 4  # marks; a shorter code turns up inside other text by chance


class Form:
    """The usual way of writing a column's values."""

    def __init__(self, field: Field, form: str, total: int) -> None:
        self.field, self.form, self.total = field, form, total
        self.shapes = Counter({shape: rows for shape, rows in field.shape_tally.items() if field.form[shape] == form})
        self.share = self.shapes.total() / total
        self.shape, rows = self.shapes.most_common(1)[0]
        self.is_fixed = rows >= ONE_SHAPE * self.shapes.total() and (form != PLAIN_NUMBER or set(self.shape) == {"9"})
        self.values = list(field.shaped({self.shape}))
        self.values += [value for value in islice(field.past.values, 50) if shape_of(value) == self.shape]
        self.common = [shape for shape, rows in self.shapes.items() if rows >= COMMON_SHAPE * total] or [self.shape]
        self.pattern = pattern_of(self.common if form != PLAIN_NUMBER else [self.shape])
        self.is_padded = sum(value[0] == "0" for value in self.values) >= 2 and set(self.shape) == {"9"}

    @property
    def is_code(self) -> bool:
        """Digits among letters of fixed number, or capitals of one length: not words."""
        if "9" in self.form:
            return "a-z]+" not in self.pattern and "A-Z]+" not in self.pattern
        return (
            self.form == "A"
            and self.is_fixed
            and sum(self.field.tally[value] >= 2 for value in self.values) >= FEWEST_CODES
        )

    def rewritten(self, value: str, shape: str) -> str | None:
        for recased in (value.upper(), value.lower()):
            is_sure = value == recased.swapcase() or self.field.tally[recased]
            if is_sure and shape_of(recased) in self.common and self.share >= RECASE:
                return recased
        has_lost_zeros = set(shape) == {"9"} and value[0] != "0" and 0 < len(self.shape) - len(shape) <= 2
        if self.is_padded and self.is_fixed and has_lost_zeros:
            return value.zfill(len(self.shape))
        if self.is_fixed and _differs_in_separators(shape, self.shape):
            signs = iter(_signs(value))
            return "".join(next(signs) if _signs(mark) else mark for mark in self.shape)
        if (
            len(self.form) >= SHORTEST_FORM
            and len(inside := re.findall(rf"(?<![^\s(])(?:{self.pattern})(?![^\s),])", value)) == 1
        ):
            return inside[0] if inside[0] != value else None
        return None


def stray_formats(field: Field) -> dict[str, Diagnosis]:
    if len(field.shape_tally) < 2 or field.filled < FEWEST_VALUES or set(field.shapes) <= set(field.past.usual_shapes):
        return {}
    if sum(rows for form, rows in field.form_tally.items() if "@" in form) >= RECASE * field.filled:
        return _broken_addresses(field)
    form, rows = field.form_tally.most_common(1)[0]
    if form == PROSE or rows < 0.5 * field.filled or not ("9" in form or form == "A"):
        return {}
    total = field.filled - sum(field.tally[value] for value in stand_ins(field))
    if rows < REWRITE * total or total < FEWEST_VALUES or not (usual := Form(field, form, total)).is_code:
        return {}
    detail = f"{usual.shapes.total():,} of {total:,} values are written like {next(iter(usual.values), usual.shape)}"
    found = {}
    odd = field.shape_tally.keys() - {usual.shape, PROSE, *(() if usual.is_fixed else usual.common)}
    for value, shape in field.shaped(odd).items():
        if not is_placeholder(value) and (fix := usual.rewritten(value, shape)) and fix != value:
            found[value] = corrected(Fault.stray_format, fix, detail)
    return found


def _differs_in_separators(shape: str, usual: str) -> bool:
    """The same signs, parted in no place where the usual shape is not."""
    if _signs(shape) != _signs(usual) or (form_of(shape) == PLAIN_NUMBER and not shape.isdigit()):
        return False
    own, usual_breaks = (
        {len(_signs(one[:at])) for at in range(len(one)) if not _signs(one[at])} for one in (shape, usual)
    )
    return not usual_breaks or own <= usual_breaks | {0}


def _signs(text: str) -> str:
    """Without the separators."""
    return re.sub(r"[ ./()_:–-]", "", text)


def _broken_addresses(field: Field) -> dict[str, Diagnosis]:
    broken = {shape for shape in field.shape_tally if shape != PROSE and not re.fullmatch(EMAIL, shape)}
    sound = field.filled - sum(field.shape_tally[shape] for shape in broken)
    if sound < RECASE * field.filled:
        return {}
    detail, found = f"{sound:,} of {field.filled:,} values are email addresses", {}
    for value in field.shaped(broken):
        if not is_placeholder(value) and len(re.findall(r"@[^@]+\.", value)) < 2:
            mended = re.sub(r" *(@+| at |\(at\)|\[at\]) *", "@", value)
            sure = re.fullmatch(EMAIL, mended)
            found[value] = (
                corrected(Fault.stray_format, mended, detail) if sure else Diagnosis(Fault.stray_format, detail)
            )
    return found
