"""A column as it would be with its fixes so far: what its rows bring to a vote."""

from functools import cached_property

import numpy as np

from .shapes import tidy
from .table import BLANK
from .verdicts import RIGHT, Marks


class Settled:
    def __init__(self, marks: Marks) -> None:
        self.marks, self.field = marks, marks.field
        self.codes = self.field.codes
        self._added: list[str] = []
        if marks.verdicts:
            places = dict(self.field.places)
            fixed = [BLANK if one.fix is None else places.setdefault(one.fix, len(places)) for one in marks.verdicts]
            self._added = list(places)[len(self.field.values) :]
            self.codes = np.where(marks.cells == RIGHT, self.codes, np.array(fixed, np.int32)[marks.cells])
        if self.field.from_text and self.field.column.kind != "text":
            # One value may have several spellings, and one that the type cannot hold has no vote.
            first: dict[str | None, int] = {None: BLANK}
            same = [first.setdefault(text and tidy(text), code) for code, text in enumerate(self.values)]
            self.codes = np.array([*same, BLANK], np.int32)[self.codes]

    @cached_property
    def values(self) -> list[str | None]:
        """By code, as a fix would spell them."""
        return [*self.field.plain, *self._added]

    @cached_property
    def counts(self) -> np.ndarray:
        return np.bincount(self.codes + 1)[1:]

    def shown(self, code: int) -> str:
        """A value as the source wrote it."""
        return self.field.values[code] if code < len(self.field.values) else self._added[code - len(self.field.values)]

    def fix(self, code: int) -> str:
        return "" if code == BLANK else self.values[code] or ""
