"""A batch's text, with what the checks ask of each column worked out once."""

from __future__ import annotations

from collections import Counter
from collections.abc import Container, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pyarrow as pa

from ...contract import ColumnRole
from ...engine.sql import Connection, ident
from ...profiling.encoding import MISSING, EncodedColumn
from ...sources import NUMBERS, TIMES, typed_sql
from ...sources.numbers import is_plain
from .shapes import forms_of, joined, shapes_of, tidy

LONG_HAD = 3  # rows of earlier batches that nobody doubted, after which a value is normal


@dataclass(frozen=True)
class Past:
    """What a column held in earlier batches."""

    rows: int = 0
    blanks: int = 0
    values: dict[str, int] = field(default_factory=dict)  # the commonest, with their counts
    shapes: dict[str, int] = field(default_factory=dict)
    usual_shapes: Sequence[str] = ()  # those that came again and again, even on cards
    always_filled: bool = False
    # Values that are not judged again, though they are no evidence against others: a snapshot's standing values, and
    # the column's own way of writing "no value".
    settled: Sequence[str] = ()


@dataclass(eq=False, kw_only=True)
class Field(EncodedColumn):
    """One column: `texts[codes[n]]` is the text of row n."""

    con: Connection
    role: ColumnRole
    learned: int  # the leading rows that count as evidence; the rest are only judged
    past: Past
    governed: bool  # a written rule says which values it may hold
    sensitive: bool

    @cached_property
    def texts(self) -> list[str]:
        return list(self.distinct.to_pylist())

    @cached_property
    def familiar(self) -> set[str]:
        return {value for value, rows in self.past.values.items() if rows >= LONG_HAD}.union(self.past.settled)

    @property
    def from_text(self) -> bool:
        """Whether the source could hold any text here, and not just values of one type."""
        return self.column.source_type == "VARCHAR"

    def read(self, texts: Sequence[str]) -> Sequence[str | None]:
        """Texts in the column's own convention, as a fix would spell them; None for one that its type cannot hold."""
        if self.column.kind == "text" or not self.from_text:
            return texts
        cells = f"(SELECT unnest(?::VARCHAR[]) AS {ident(self.column.source)})"
        rows = self.con.execute(f"SELECT ({typed_sql(self.column)})::VARCHAR FROM {cells}", [texts]).fetchall()
        plain = (text for (text,) in rows)
        return [text if one and tidy(one) == tidy(text) else one for text, one in zip(texts, plain, strict=True)]

    @cached_property
    def is_regular(self) -> bool:
        """Whether it is typed and has nothing written oddly, so that no check need read its text."""
        if self.column.kind == "text":
            return False
        if not self.from_text:
            return True
        if self.column.kind in NUMBERS:
            return self._plain_numbers is not None
        return self.column.kind in TIMES and len(set(self.shapes)) == 1

    @cached_property
    def _plain_numbers(self) -> np.ndarray | None:
        if self.from_text and not is_plain(self.column.convention):
            return None
        try:
            numbers: np.ndarray = self.distinct.cast(pa.float64()).to_numpy()
        except pa.ArrowInvalid:
            return None
        return numbers if self.column.kind != "integer" or (numbers == np.rint(numbers)).all() else None

    @cached_property
    def amounts(self) -> np.ndarray:
        """Each value of a column of numbers; NaN for one that is no number."""
        if self._plain_numbers is not None:
            return self._plain_numbers
        return np.array([float(text or "nan") for text in self.plain])

    @cached_property
    def plain(self) -> Sequence[str | None]:
        is_digits = self.column.kind in NUMBERS and self.is_regular and b"e" not in joined(self.texts).lower()
        return self.texts if is_digits else self.read(self.texts)

    @cached_property
    def counts(self) -> np.ndarray:
        return np.bincount(self.codes[: self.learned] + 1, minlength=len(self.distinct) + 1)[1:]

    @cached_property
    def tally(self) -> Counter[str]:
        """Each value's count, in this batch and before it."""
        tally, before = Counter(self.past.values), self.past.values.get
        dict.update(
            tally,
            {value: before(value, 0) + rows for value, rows in zip(self.texts, self.counts.tolist(), strict=True)},
        )
        return tally

    @cached_property
    def shapes(self) -> list[str]:
        return shapes_of(self.texts)

    @cached_property
    def shape_tally(self) -> Counter[str]:
        tally = Counter(self.past.shapes)
        for shape, count in zip(self.shapes, self.counts.tolist(), strict=True):
            tally[shape] = tally.get(shape, 0) + count
        return tally

    @cached_property
    def form(self) -> dict[str, str]:
        """The form of each shape."""
        shapes = list(self.shape_tally)
        return dict(zip(shapes, forms_of(shapes), strict=True))

    @cached_property
    def form_tally(self) -> Counter[str]:
        tally: Counter[str] = Counter()
        for form, count in zip(self.form.values(), self.shape_tally.values(), strict=True):
            tally[form] = tally.get(form, 0) + count
        return tally

    @cached_property
    def unfamiliar(self) -> list[str]:
        """The batch's values that the dataset has not long had. Only these are judged by their text."""
        familiar = self.familiar
        return [value for value in self.texts if value not in familiar]

    @cached_property
    def has_rare_values(self) -> bool:
        """Whether any unfamiliar value is scarce enough to be a mistake."""
        most = max(self.tally.values(), default=0) if self.unfamiliar else 0
        return any(self.tally[value] <= max(2, most / 2) for value in self.unfamiliar)

    @cached_property
    def filled(self) -> int:
        """How many values the evidence has, in this batch and before it."""
        return int(self.counts.sum()) + sum(self.past.shapes.values())

    @cached_property
    def singles(self) -> float:
        return share_of_singles(np.array(list(self.tally.values())), self.filled)

    @cached_property
    def places(self) -> dict[str, int]:
        return {value: code for code, value in enumerate(self.texts)}

    def shaped(self, shapes: Container[str]) -> dict[str, str]:
        """The batch's values that have one of these shapes, each with its own."""
        return {value: shape for value, shape in zip(self.texts, self.shapes, strict=True) if shape in shapes}

    def cell(self, position: int) -> str | None:
        code = self.codes[position]
        return None if code == MISSING else self.texts[code]


def share_of_singles(counts: np.ndarray, filled: int) -> float:
    """Of `filled` values, those that are not known to repeat. `counts` may leave out the rarest."""
    return float(((counts == 1).sum() + filled - counts.sum()) / max(1, filled))


@dataclass(frozen=True)
class Table:
    rows: np.ndarray  # each row's number in the source
    fields: list[Field]
    learned: int
    is_whole: bool  # it has all the batch's rows, and not a sample
    keyless: bool  # the contract says nothing of what is unique
