"""A column as it would be with its fixes so far: what its rows bring to a vote."""

from functools import cached_property

import numpy as np

from ...profiling.encoding import MISSING
from ...sources import NUMBERS
from .diagnoses import RIGHT, Marks
from .shapes import tidy


class CorrectedColumn:
    def __init__(self, marks: Marks) -> None:
        self.marks, self.field = marks, marks.field
        self.codes = self.field.codes
        self._added: list[str] = []
        if marks.diagnoses:
            places = dict(self.field.places)
            fixed = [MISSING if one.fix is None else places.setdefault(one.fix, len(places)) for one in marks.diagnoses]
            self._added = list(places)[len(self.field.texts) :]
            self.codes = np.where(marks.cells == RIGHT, self.codes, np.array(fixed, np.int32)[marks.cells])
        if self.field.from_text and self.field.column.kind != "text" and (same := self._first_spellings()) is not None:
            self.codes = np.append(same, MISSING).astype(np.int32)[self.codes]

    def _first_spellings(self) -> np.ndarray | None:
        """One value may have several spellings, and one that the type cannot hold has no vote."""
        field = self.field
        is_plain = field.is_regular and not self._added
        if is_plain and (field.column.kind not in NUMBERS or (np.diff(np.sort(field.amounts)) != 0).all()):
            return None
        first: dict[str | None, int] = {None: MISSING}
        return np.array([first.setdefault(text and tidy(text), code) for code, text in enumerate(self.values)], int)

    @cached_property
    def values(self) -> list[str | None]:
        """By code, as a fix would spell them."""
        return [*self.field.plain, *self._added]

    @cached_property
    def counts(self) -> np.ndarray:
        return np.bincount(self.codes + 1)[1:]

    def shown(self, code: int) -> str:
        """A value as the source wrote it."""
        return self.field.texts[code] if code < len(self.field.texts) else self._added[code - len(self.field.texts)]

    def fix(self, code: int) -> str:
        return "" if code == MISSING else self.values[code] or ""
