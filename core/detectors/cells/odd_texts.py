"""What is odd about how a text is written: its shape, its characters, and the numbers inside it."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import cached_property

import numpy as np
from rapidfuzz import process
from rapidfuzz.distance import OSA

from ...formatting import counted
from .dates import looks_like_a_date
from .diagnoses import Diagnosis, Fault, suspected
from .grams import rarest_gram
from .shapes import PLAIN_NUMBER, PROSE, joined, marks_a_kind
from .spread import Spread
from .table import Field

FEWEST_VALUES = 15
RARITY = 4  # a way of writing is odd when the usual one is this many times commoner
REGULAR = 0.25  # the share that the usual way must have
FIXED = 0.6  # the share that one length or shape must have, to be the rule
MOST_PARTS, MOST_DIGITS = 8, 15
NEXT_IN_LINE = 0.3  # widths of the usual range: a counter that has only moved on lies no further out
LONGEST_CAPITALS = 4  # a code of capitals alone; longer ones are words
WORDED = 0.8  # of a column have letters, for a value with none to be odd
_DIGITS = re.compile(r"[0-9]+")
_CAPITAL_INSIDE = re.compile(r"aA|AAa")
_ONLY_DIGITS = bytes(byte if chr(byte) in "0123456789" else 32 for byte in range(256))


class OddTexts:
    def __init__(self, field: Field) -> None:
        self.field = field
        self.form_rows, self.form = max(zip(field.form_tally.values(), field.form_tally, strict=True))
        self.shape_rows, self.shape = max(zip(field.shape_tally.values(), field.shape_tally, strict=True))

    def diagnoses(self) -> dict[str, Diagnosis]:
        field = self.field
        if field.filled < FEWEST_VALUES:
            return {}
        shapes = set(field.shapes).difference(field.past.usual_shapes)
        if self.form_rows < REGULAR * field.filled and self._lengths.most_common(1)[0][1] < FIXED * field.filled:
            shapes = set(filter(_CAPITAL_INSIDE.search, shapes))  # free text has no usual form to depart from
        odd = {shape: why for shape in shapes if (why := self._why_odd(shape))}
        found = self._stray_parts()
        odd = {shape: why for shape, why in odd.items() if not self._counts_on(shape)}
        if odd:
            diagnoses = {shape: suspected(Fault.stray_format, why) for shape, why in odd.items()}
            found |= {value: diagnoses[shape] for value, shape in field.shaped(odd).items()}
        return found

    def _counts_on(self, shape: str) -> bool:
        """Whether it only has a digit more or fewer, as when a counter passes from 999 to 1000."""
        field = self.field
        if (
            field.form[shape] != self.form
            or self.form.count("9") != 1
            or shape.replace("9", "") != self.shape.replace("9", "")
        ):
            return False
        codes, spreads = self._parts
        own = [at for at, code in enumerate(codes.tolist()) if field.shapes[code] == shape]
        is_padded = any(
            re.search("(?<![0-9])0[0-9]", field.texts[code]) for code in codes[:: 1 + len(codes) // 50].tolist()
        )
        return bool(own) and not is_padded and bool(spreads[0].distance[own].max() <= NEXT_IN_LINE)

    @cached_property
    def _rows_with(self) -> Counter[str]:
        """For each kind of character, the rows that have one."""
        rows = Counter[str]()
        for form, count in self.field.form_tally.items():
            for mark in set(form.lower()):
                rows[mark] += count
        return rows

    @cached_property
    def _lengths(self) -> Counter[int]:
        lengths = Counter[int]()
        for shape, rows in self.field.shape_tally.items():
            lengths[len(shape)] += rows
        return lengths

    @cached_property
    def _mixed_rows(self) -> int:
        return sum(rows for shape, rows in self.field.shape_tally.items() if _CAPITAL_INSIDE.search(shape))

    @cached_property
    def _example(self) -> str:
        field = self.field
        alike = field.shaped({shape for shape, form in field.form.items() if form == self.form})
        return max(alike, key=lambda value: (field.shape_tally[alike[value]], field.tally[value], value), default="")

    def _why_odd(self, shape: str) -> str | None:
        field, form = self.field, self.field.form[shape]
        if PROSE in (shape, self.form) or marks_a_kind(shape, self.shape):
            return None
        is_regular = self.form_rows >= REGULAR * field.filled
        is_rare_form = is_regular and RARITY * field.form_tally[form] <= self.form_rows
        is_fixed = self.shape_rows >= REGULAR * field.filled and (
            "9" in self.shape or self.shape_rows >= FIXED * field.filled
        )
        is_rare_shape = (
            is_fixed and RARITY * field.shape_tally[shape] <= self.shape_rows and field.form[self.shape] == form
        )
        if is_rare_form and (why := self._strange_character(form)):
            return why
        if _CAPITAL_INSIDE.search(shape) and RARITY * self._mixed_rows <= field.filled:
            return "it mixes capitals and small letters inside a word, as few other values do"
        length, rows = self._lengths.most_common(1)[0]
        if rows >= FIXED * field.filled and RARITY * self._lengths[len(shape)] <= rows and not is_regular:
            return f"it has {counted(len(shape), 'character')}, and {rows:,} of {field.filled:,} values have {length}"
        is_code = "9" in self.form or (self.form == "A" and is_fixed and len(self.shape) <= LONGEST_CAPITALS)
        if not (is_code and (is_rare_form or is_rare_shape)) or not self._example:
            return None
        if form == self.form == PLAIN_NUMBER and not self.shape.isdigit():
            return None  # amounts come in all sizes
        if form == self.form:
            unlike = ("grouped otherwise", "longer", "shorter")[np.sign(len(shape) - len(self.shape))]
            return f"it is {unlike} than the {counted(self.shape_rows, 'value')} written like {self._example}"
        usual = "plain numbers" if self.form == PLAIN_NUMBER else f"written like {self._example}"
        return f"{self.form_rows:,} of {field.filled:,} values are {usual}"

    def _strange_character(self, form: str) -> str | None:
        filled = self.field.filled
        marks = [mark for mark in sorted(set(form.lower())) if mark.isascii() and (mark != " " or "9" in self.form)]
        rarest = min(marks, key=self._rows_with.__getitem__, default="")
        if (
            rarest
            and (rarest in "9a" or "9" in self.form or rarest not in "-.,'&()/")
            and RARITY * self._rows_with[rarest] <= filled
        ):
            what = {"9": "a digit", "a": "a letter", " ": "a space"}.get(
                rarest, rarest if rarest.isprintable() else "an invisible character"
            )
            return f"it has {what}, and {filled - self._rows_with[rarest]:,} of {filled:,} values have none"
        if form.isascii() and "a" not in form.lower() and self._rows_with["a"] >= WORDED * filled:
            return f"it has no letter, and {self._rows_with['a']:,} of {filled:,} values do"
        return None

    @cached_property
    def _parts(self) -> tuple[np.ndarray, list[Spread]]:
        """The codes of the values in the usual form, and the spread of each run of digits in them."""
        field, runs = self.field, self.form.count("9")
        if not 0 < runs <= MOST_PARTS or self.form == PLAIN_NUMBER or self.form_rows < 0.5 * field.filled:
            return np.empty(0, int), []
        fitting = {shape for shape, form in field.form.items() if form == self.form and "9" * MOST_DIGITS not in shape}
        codes = np.array([code for code, shape in enumerate(field.shapes) if shape in fitting], int)
        digits = joined([field.texts[code] for code in codes.tolist()]).translate(_ONLY_DIGITS).split()
        numbers = np.array(list(map(int, digits)), float).reshape(len(codes), runs)
        return codes, [Spread(run, field.counts[codes]) for run in numbers.T] if len(codes) else []

    def _stray_parts(self) -> dict[str, Diagnosis]:
        codes, spreads = self._parts
        found = {}
        for place, spread in enumerate(spreads):
            strays = codes[spread.strays()].tolist()
            usual = spread.usual if strays else ""
            for value in (self.field.texts[code] for code in strays):
                detail = f"it has {_DIGITS.findall(value)[place]} where most values have {usual.removeprefix('from ')}"
                found[value] = suspected(Fault.stray_format, detail)
        return found

    def features(self, codes: np.ndarray) -> dict[str, np.ndarray | float]:
        field = self.field
        filled, own = max(1, field.filled), np.array([field.tally[field.texts[code]] for code in codes.tolist()])
        shapes = [field.shapes[code] for code in codes.tolist()]
        found: dict[str, np.ndarray | float] = {}
        tallies: dict[str, tuple[Counter, Sequence]] = {
            "shape": (field.shape_tally, shapes),
            "form": (field.form_tally, [field.form[shape] for shape in shapes]),
            "length": (self._lengths, [len(shape) for shape in shapes]),
        }
        for name, (tally, keys) in tallies.items():
            found[f"{name}_share"] = np.maximum(0, np.array([tally[key] for key in keys]) - own) / filled
            found[f"column_top_{name}"] = max(tally.values()) / filled
        forms = list(field.form_tally)
        place = {form: at for at, form in enumerate(forms)}
        mine, rows = [place[field.form[shape]] for shape in shapes], np.array(list(field.form_tally.values()))
        for size in (1, 3):
            found[f"form_gram_{size}"] = rarest_gram(forms, rows, size)[mine] / filled
            found[f"text_gram_{size}"] = rarest_gram(field.texts, np.minimum(field.counts, 3), size)[
                codes
            ] - np.minimum(own, 3)
        return (
            found
            | self._near_shapes(shapes)
            | self._part_features(codes)
            | {
                "has_digit": np.array(["9" in shape for shape in shapes]),
                "capital_inside": np.array([bool(_CAPITAL_INSIDE.search(shape)) for shape in shapes]),
                "column_capital_inside": self._mixed_rows / filled,
                "column_is_dates": looks_like_a_date(self.shape),
                "column_digits": self._rows_with["9"] / filled,
                "column_letters": self._rows_with["a"] / filled,
                "column_spaces": self._rows_with[" "] / filled,
            }
        )

    def _near_shapes(self, shapes: list[str]) -> dict[str, np.ndarray | float]:
        """Slips scatter over many shapes next to the usual ones. Honest kinds of value keep to a few, anywhere."""
        tally, filled = self.field.shape_tally, max(1, self.field.filled)
        every = sorted(tally, key=lambda shape: (-tally[shape], shape))
        rows = np.array([tally[shape] for shape in every])
        near = process.cdist(every, every[:50], scorer=OSA.distance, score_cutoff=1, dtype=np.int8) == 1
        beside = (near * rows[:50]).max(axis=1)
        scattered = (beside >= RARITY * rows) & (rows > 0)
        place = {shape: at for at, shape in enumerate(every)}
        mine = [place[shape] for shape in shapes]
        rare = RARITY * rows <= rows[0]
        return {
            "shape_near_share": beside[mine] / filled,
            "shape_of_scattered": rows[mine] / max(1, rows[scattered].sum()),
            "column_scattered": rows[scattered].sum() / filled,
            "column_scattered_shapes": float(scattered.sum()),
            "column_rare_near": rows[scattered & rare].sum() / max(1, rows[rare].sum()),
        }

    def _part_features(self, codes: np.ndarray) -> dict[str, np.ndarray]:
        """Those of the run of digits that lies furthest out."""
        known, spreads = self._parts
        if not spreads:
            return {}
        each = [spread.features() for spread in spreads]
        strays = np.zeros((len(spreads), len(known)), bool)
        for row, spread in zip(strays, spreads, strict=True):
            row[spread.strays()] = True
        furthest = np.argmax([one["distance"] + 1e7 * row for one, row in zip(each, strays, strict=True)], axis=0)
        found = {}
        for name in each[0]:
            whole = np.zeros(len(self.field.texts))
            whole[known] = np.array([one[name] for one in each])[furthest, np.arange(len(known))]
            found[f"number_{name}"] = whole[codes]
        return found
