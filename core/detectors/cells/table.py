"""A batch's text as numbered values, so that each distinct value is examined once."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from ...engine.sql import ROW, Connection, ident, sampled
from ...model.batch import Batch
from ...sources import Column, typed_sql
from .shapes import PLAIN_NUMBER, form_of, shape_of, tidy

if TYPE_CHECKING:
    import pyarrow as pa

BLANK = -1  # the code of a missing cell; as an index, it picks the extra last entry of a table made for codes
WHOLE_ROWS, WHOLE_CELLS = 250_000, 3_200_000  # a batch up to this size is learned from whole
SAMPLE_ROWS, SAMPLE_CELLS = 20_000, 1_000_000
_ID_NAME = re.compile(r"(?i:(^|[\W_])(id|key|code|no|num|number|zip|postcode|sku))$|[a-z](Id|ID|Key|Code|No|Number)$")


@dataclass(frozen=True)
class Past:
    """What a column held in earlier batches."""

    rows: int = 0
    blanks: int = 0
    values: dict[str, int] = field(default_factory=dict)  # the commonest, with their counts
    shapes: dict[str, int] = field(default_factory=dict)
    usual_shapes: Sequence[str] = ()  # those that came again and again, even on cards
    always_filled: bool = False

    def has_long_had(self, value: str) -> bool:
        return self.values.get(value, 0) >= 3


@dataclass(eq=False)
class Field:
    """One column: `values[codes[n]]` is the text of row n."""

    con: Connection
    column: Column
    codes: np.ndarray
    distinct: pa.Array
    learned: int  # the leading rows that count as evidence; the rest are only judged
    past: Past = field(default_factory=Past)
    governed: bool = False  # a written rule says which values it may hold

    @property
    def name(self) -> str:
        return self.column.name

    @cached_property
    def values(self) -> list[str]:
        return list(self.distinct.to_pylist())

    @property
    def from_text(self) -> bool:
        """Whether the source could hold any text here, and not just values of one type."""
        return self.column.source_type == "VARCHAR"

    @cached_property
    def names_things(self) -> bool:
        """Whether its values are names or codes, and not measurements, which two rows may share by chance."""
        shape, rows = self.shape_tally.most_common(1)[0]
        if len(shape) >= 4 and set(shape) == {"9"} and rows >= 0.8 * self.filled:
            return self.column.kind in ("text", "integer")
        if self.column.kind == "text" and form_of(shape) != PLAIN_NUMBER:
            return True
        return self.column.kind in ("text", "integer") and self.is_named_as_code

    @property
    def is_named_as_code(self) -> bool:
        return bool(_ID_NAME.search(self.name))

    def read(self, texts: Sequence[str]) -> Sequence[str | None]:
        """Texts in the column's own convention, as a fix would spell them; None for one that its type cannot hold."""
        if self.column.kind == "text" or not self.from_text:
            return texts
        cells = f"(SELECT unnest(?::VARCHAR[]) AS {ident(self.column.source)})"
        rows = self.con.execute(f"SELECT ({typed_sql(self.column)})::VARCHAR FROM {cells}", [texts]).fetchall()
        plain = (text for (text,) in rows)
        return [text if one and tidy(one) == tidy(text) else one for text, one in zip(texts, plain, strict=True)]

    @cached_property
    def plain(self) -> Sequence[str | None]:
        is_digits = self.column.kind == "integer" and set("".join(self.shape_tally)) <= set("-9")
        return self.values if is_digits else self.read(self.values)

    @cached_property
    def counts(self) -> np.ndarray:
        return np.bincount(self.codes[: self.learned] + 1, minlength=len(self.distinct) + 1)[1:]

    @cached_property
    def tally(self) -> Counter[str]:
        """Each value's count, in this batch and before it."""
        tally = Counter(dict(zip(self.values, self.counts.tolist(), strict=True)))
        tally.update(self.past.values)
        return tally

    @cached_property
    def shapes(self) -> list[str]:
        return list(map(shape_of, self.values))

    @cached_property
    def shape_tally(self) -> Counter[str]:
        tally = Counter(self.past.shapes)
        for shape, count in zip(self.shapes, self.counts.tolist(), strict=True):
            tally[shape] += count
        return tally

    @cached_property
    def form_tally(self) -> Counter[str]:
        tally: Counter[str] = Counter()
        for shape, count in self.shape_tally.items():
            tally[form_of(shape)] += count
        return tally

    @cached_property
    def filled(self) -> int:
        """How many values the evidence has, in this batch and before it."""
        return int(self.counts.sum()) + sum(self.past.shapes.values())

    @cached_property
    def places(self) -> dict[str, int]:
        return {value: code for code, value in enumerate(self.values)}

    @cached_property
    def _by_value(self) -> tuple[np.ndarray, np.ndarray]:
        order = np.argsort(self.codes, kind="stable")
        return order, np.searchsorted(self.codes[order], np.arange(len(self.distinct) + 1))

    def rows_with(self, value: str) -> np.ndarray:
        order, starts = self._by_value
        return order[starts[self.places[value]] : starts[self.places[value] + 1]]

    def text(self, position: int) -> str | None:
        code = self.codes[position]
        return None if code == BLANK else self.values[code]


@dataclass(frozen=True)
class Table:
    rows: np.ndarray  # each row's number in the source
    fields: list[Field]
    learned: int
    is_whole: bool  # it has all the batch's rows, and not a sample
    keyless: bool  # the contract says nothing of what is unique


def learning_condition(batch: Batch) -> str:
    """The rows to learn from: all of them, or a sample chosen the same way each time."""
    width = max(1, len(batch.columns))
    if batch.rows <= min(WHOLE_ROWS, WHOLE_CELLS // width):
        return "true"
    return sampled(min(SAMPLE_ROWS, SAMPLE_CELLS // width) / batch.rows)


def text_rows(batch: Batch, where: str) -> pa.Table:
    names = ", ".join([ROW, *(ident(column.name) for column in batch.columns)])
    rows = batch.gather(f"SELECT {names} FROM {batch.text} WHERE {where}")
    numbers = rows[0].to_numpy()
    return rows if (numbers[1:] > numbers[:-1]).all() else rows.take(np.argsort(numbers))


def encode(batch: Batch, rows: pa.Table, learned: int | None = None, past: dict[str, Past] | None = None) -> Table:
    learned = len(rows) if learned is None else learned
    fields = []
    for column, cells in zip(batch.columns, rows.columns[1:], strict=True):
        coded = cells.cast("large_string").combine_chunks().dictionary_encode()
        codes = (coded.indices.fill_null(BLANK) if coded.null_count else coded.indices).to_numpy()
        rules = batch.contract.columns.get(column.name)
        governed = bool(
            rules and (rules.allowed or rules.pattern or rules.standard or rules.references or rules.format)
        )
        known = (past or {}).get(column.name, Past())
        fields.append(Field(batch.con, column, codes, coded.dictionary, learned, known, governed))
    contract = batch.contract
    keyed = contract.key or any(one.unique for one in contract.columns.values())
    keyed = keyed or any(rule.unique for rule in contract.rules)
    return Table(rows[0].to_numpy(), fields, learned, learned == batch.rows, not keyed)
