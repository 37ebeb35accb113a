"""A segment: the rows that have given values in some columns."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self


@dataclass(frozen=True)
class Segment:
    """With no cells, it is all the rows. Values are plain text: ISO dates, a decimal point, true and false."""

    cells: tuple[tuple[str, str], ...] = ()  # pairs of a column and its value

    @classmethod
    def of(cls, columns: Iterable[str], values: Iterable[str]) -> Self:
        return cls(tuple(zip(columns, values, strict=True)))

    @classmethod
    def from_json(cls, stored: str | None) -> Self:
        return cls(tuple(json.loads(stored).items()) if stored else ())

    @property
    def columns(self) -> tuple[str, ...]:
        return tuple(column for column, _ in self.cells)

    @property
    def values(self) -> tuple[str, ...]:
        return tuple(value for _, value in self.cells)

    @property
    def label(self) -> str | None:
        """`origin=JFK, dest=LAX`. It is for people, and is never parsed."""
        return ", ".join(f"{column}={value}" for column, value in self.cells) or None

    def to_json(self) -> str | None:
        return json.dumps(dict(self.cells)) if self.cells else None
