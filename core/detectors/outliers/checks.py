"""The learned checks. Each is plain data that yields SQL for a whole batch, and can judge one row to explain it."""

from __future__ import annotations

import math
from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ...engine.sql import literal

_SETTLED = 5  # rows that must agree on a value before it is proposed
Row = dict[str, Any]


class Band(NamedTuple):
    """A segment's usual values, from `low` to `high`, inside the limits `least` and `most`."""

    least: float
    low: float
    usual: float
    high: float
    most: float


@dataclass
class Formula:
    """A measure from others: a weighted sum or, if `product`, a product of powers."""

    inputs: list[str]
    weights: list[float]
    constant: float
    product: bool

    def sql(self, cells: dict[str, str]) -> str:
        terms = [cells[name] for name in self.inputs]
        if self.product:
            terms = [f"ln(CASE WHEN {term} > 0 THEN {term} END)" for term in terms]
        total = " + ".join([_double(self.constant), *map("{} * {}".format, map(_double, self.weights), terms)])
        return f"exp(CASE WHEN abs({total}) < 700 THEN {total} END)" if self.product else f"({total})"

    def value(self, row: Row) -> float | None:
        terms = [row[name] for name in self.inputs]
        if any(term is None or (self.product and term <= 0) for term in terms):
            return None
        terms = list(map(math.log, terms)) if self.product else terms
        total = self.constant + sum(weight * term for weight, term in zip(self.weights, terms, strict=True))
        if not self.product:
            return total if math.isfinite(total) else None
        return math.exp(total) if abs(total) < 700 else None


@dataclass
class Check:
    """What `target` may be in each segment of `keys`. With no keys, the whole column is one segment."""

    target: str
    keys: list[str]
    segments: list[list[Any]]  # for each key, its value in each segment
    counts: list[int]  # the rows that each segment was learned from
    alarms: float  # the share of ordinary rows that it flagged when tried
    exact: bool  # nearly every row has its segment's one usual value
    # Values of other columns, whose rows it does not judge.
    exempt: dict[str, list[Any]] = field(default_factory=dict, kw_only=True)

    @property
    def inputs(self) -> list[str]:
        return self.keys

    @cached_property
    def columns(self) -> list[str]:
        return [self.target, *self.inputs]

    @cached_property
    def _places(self) -> dict[tuple[Any, ...], int]:
        return {key: place for place, key in enumerate(zip(*self.segments, strict=True))} if self.keys else {(): 0}

    @cached_property
    def _exempt(self) -> dict[str, set[Any]]:
        return {name: set(values) for name, values in self.exempt.items()}

    def place(self, row: Row) -> int | None:
        """Of the row's segment; None for a row that it does not judge."""
        if self.exempt and any(row.get(name) in values for name, values in self._exempt.items()):
            return None
        return self._places.get(tuple([row[key] for key in self.keys]))

    @cached_property
    def lookup(self) -> pa.Table:
        """A row for each segment: its keys as key0, key1 and so on, and what `sql` needs of it."""
        return pa.table({f"key{place}": values for place, values in enumerate(self.segments)} | self._looked_up())

    def _looked_up(self) -> dict[str, list[Any]]:
        raise NotImplementedError

    def sql(self, cells: dict[str, str], lookup: str) -> str:
        """True where a row breaks it; NULL or false where it does not. With keys, `lookup` names its joined table."""
        raise NotImplementedError

    def confirms(self, cells: pa.Table) -> np.ndarray:
        """The part of the test that is cheaper on the few rows that `sql` picks than in a further join."""
        judged = np.ones(len(cells), bool)
        for name in self.exempt.keys() & cells.column_names:
            judged &= ~pc.is_in(cells[name], pa.array(self.exempt[name])).to_numpy()
        return judged

    def misfit(self, row: Row) -> int | None:
        """0 for a usual value, 1 for one that is tolerated and 2 for a broken one; None for no opinion."""
        raise NotImplementedError

    def implied(self, row: Row) -> Any:
        """The one value that the rest of the row calls for, if there is one."""
        raise NotImplementedError

    def to_json(self) -> dict[str, Any]:
        values = {one.name: getattr(self, one.name) for one in fields(self)}
        return {name: vars(value) if isinstance(value, Formula) else value for name, value in values.items()}


@dataclass
class Range(Check):
    """Limits for a measure: on the value itself or, given a formula, on its ratio to or distance from the result."""

    bands: list[list[float]]  # for each field of Band, its value in each segment
    ratios: bool  # sizes are compared as ratios, not differences
    zero: bool  # zero is ordinary, whatever the limits
    signed: bool  # a negative value is ordinary, and is judged by its size
    step: float  # the last decimal place in use
    formula: Formula | None = None

    @property
    def inputs(self) -> list[str]:
        return self.formula.inputs if self.formula else self.keys

    def _looked_up(self) -> dict[str, list[Any]]:
        return {"least": self.bands[0], "most": self.bands[-1]}

    def sql(self, cells: dict[str, str], lookup: str) -> str:
        value = f"nullif({cells[self.target]}, 0)" if self.zero else cells[self.target]
        value = f"abs({value})" if self.signed else value
        if self.formula:
            result = self.formula.sql(cells)
            value = (
                f"CASE WHEN {result} > 0 AND {value} > 0 THEN {value} / {result} END"
                if self.ratios
                else f"{value} - {result}"
            )
        if self.keys:
            return f"({value} NOT BETWEEN {lookup}.least AND {lookup}.most)"
        return f"({value} NOT BETWEEN {_double(self.bands[0][0])} AND {_double(self.bands[-1][0])})"

    def band(self, row: Row) -> Band | None:
        """In the target's own units and sign."""
        place, value = self.place(row), row[self.target]
        if place is None or value is None or (self.zero and value == 0):
            return None
        ends = [column[place] for column in self.bands]
        if self.formula:
            result = self.formula.value(row)
            if result is None or (self.ratios and min(result, abs(value) if self.signed else value) <= 0):
                return None
            ends = [end * result if self.ratios else end + result for end in ends]
        return Band(*(-end for end in reversed(ends))) if self.signed and value < 0 else Band(*ends)

    def misfit(self, row: Row) -> int | None:
        if (band := self.band(row)) is None:
            return None
        value, slack = row[self.target], self.step / 2 + abs(band.usual) * 1e-5
        return 0 if band.low - slack <= value <= band.high + slack else 1 if band.least <= value <= band.most else 2

    def implied(self, row: Row) -> float | None:
        band = self.band(row)
        if band is None or not self.inputs:
            return None
        if not self.formula:
            return (
                band.usual
                if self.exact and band.low == band.high and self.counts[self.place(row) or 0] >= _SETTLED
                else None
            )
        # Near zero any range is narrow, however loose the formula.
        exact = self.step and band.high - band.low < self.step and (self.exact or abs(band.usual) >= self.step)
        return round(band.usual, round(-math.log10(self.step))) if exact else None


@dataclass
class Dependency(Check):
    """The values that go with each key. It objects only to a value that is the usual one of some other key."""

    usual: list[Any]
    others: list[list[Any]]  # [segment, value] for each further value that was seen
    strays: list[Any]  # the usual values of keys that are too rare to be judged

    @cached_property
    def _others(self) -> dict[int, list[Any]]:
        others: dict[int, list[Any]] = {}
        for place, value in self.others:
            others.setdefault(place, []).append(value)
        return others

    @cached_property
    def _settled(self) -> set[Any]:
        return {value for value, count in zip(self.usual, self.counts, strict=True) if count >= _SETTLED}

    @cached_property
    def _known(self) -> set[Any]:
        return {*self.usual, *self.strays}

    def _looked_up(self) -> dict[str, list[Any]]:
        return {"seen": [[usual, *self._others.get(place, ())] for place, usual in enumerate(self.usual)]}

    def sql(self, cells: dict[str, str], lookup: str) -> str:
        return f"(NOT list_contains({lookup}.seen, {cells[self.target]}))"

    def confirms(self, cells: pa.Table) -> np.ndarray:
        return super().confirms(cells) & pc.is_in(cells[self.target], pa.array(list(self._known))).to_numpy()

    def misfit(self, row: Row) -> int | None:
        place, value = self.place(row), row[self.target]
        if place is None or value is None:
            return None
        if value == self.usual[place]:
            return 0
        return 1 if value in self._others.get(place, ()) else 2 if value in self._known else None

    def implied(self, row: Row) -> Any:
        """Only for a value that plainly belongs elsewhere; a rare one may be a remark."""
        place = self.place(row)
        if place is None or self.counts[place] < _SETTLED or row[self.target] not in self._settled:
            return None
        return None if place in self._others else self.usual[place]


def check_from_json(stored: dict[str, Any]) -> Check:
    if "bands" not in stored:
        return Dependency(**stored)
    check = Range(**stored)
    check.formula = Formula(**stored["formula"]) if stored["formula"] else None
    return check


def _double(value: float) -> str:
    return f"CAST({literal(repr(value))} AS DOUBLE)"
