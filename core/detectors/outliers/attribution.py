"""Decides which cell of a suspect row is wrong and, where that is near certain, what it should be."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any

from ...profiling.scale import SLIPPED_DECIMAL, moved_left, places_slipped
from .checks import Check, Range, Row

UNUSUAL, SLIPPED, MISMATCHED = "unusual_value", SLIPPED_DECIMAL, "unusual_combination"
WIDEST_BAND = 6  # from low to high; in a wider range, some power of ten always fits
BY_CHANCE = 0.025  # the odds below which a moved decimal point is certain
IN_STEP = (0.7, 1.3)  # of the powers of ten by which a value is out
FEWEST_STEPS = 20  # a smaller value equals a usual one too easily


@dataclass
class Repair:
    value: Any
    check: Check  # the one that calls for it
    misfit: int  # of the whole row, once repaired
    certain: bool
    shift: int = 0  # the power of ten by which the cell is too large


@dataclass
class Culprit:
    column: str
    check: Check  # the one that explains it best
    rule: str
    repair: Repair | None  # only one that is certain
    repairable: bool  # some value, certain or not, makes the row ordinary
    broken: int  # checks that it takes part in
    is_new_kind: bool  # its row is of a category that the checks have not met, and may go by other rules


class Judge:
    def __init__(self, checks: list[Check], kinds: dict[str, set[str]]) -> None:
        self.checks, self.kinds = checks, kinds
        self.overall = [check for check in checks if isinstance(check, Range) and not check.inputs]
        self.about: dict[str, list[Check]] = {}
        for check in checks:
            for column in check.columns:
                self.about.setdefault(column, []).append(check)

    def culprits(self, row: Row, broken: list[Check]) -> list[Culprit]:
        """The fewest cells that account for the broken checks."""
        found = []
        while broken:
            found.append(culprit := self._likeliest(row, broken))
            broken = [check for check in broken if culprit.column not in check.columns]
        return found

    def _likeliest(self, row: Row, broken: list[Check]) -> Culprit:
        columns = list(dict.fromkeys(column for check in broken for column in check.columns))
        misfits = {id(check): check.misfit(row) for column in columns for check in self.about[column]}
        against = {column: [check for check in broken if column in check.columns] for column in columns}
        repairs = {column: self._repair(row, column, misfits) for column in columns}

        def guilt(column: str) -> tuple[float, ...]:
            repair = repairs[column]
            vouching = sum(misfits[id(check)] == 0 for check in self.about[column] if check.inputs)
            targeted = any(check.target == column for check in against[column])
            evidence = (len(against[column]), bool(repair), -repair.misfit if repair else 0)
            # Of a code and its description, the description is the one that follows.
            return *evidence, targeted, -vouching, len(str(row[column]))

        column, *rivals = sorted(columns, key=guilt, reverse=True)
        repair = repairs[column]
        check = repair.check if repair else min(against[column], key=lambda one: (one.target != column, one.alarms))
        is_new = any(row[name] and row[name] not in known for name, known in self.kinds.items() if name != column)
        if repair and (is_new or not repair.certain or any(guilt(one)[:3] == guilt(column)[:3] for one in rivals)):
            repair = None
        odd_alone = any(not one.inputs and misfits[id(one)] == 2 for one in self.about[column])
        rule = SLIPPED if repair and repair.shift else UNUSUAL if odd_alone or not check.inputs else MISMATCHED
        return Culprit(column, check, rule, repair, repairs[column] is not None, len(against[column]), is_new)

    def _repair(self, row: Row, column: str, misfits: dict[int, int | None]) -> Repair | None:
        """The best value for one cell with which the row breaks none of the checks on it."""
        about, repairs = self.about[column], []
        for check in about:
            if check.target != column or misfits[id(check)] != 2 or self._is_in_step(row, check):
                continue
            proposals = [_shifted(check, row)] if isinstance(check, Range) else []
            if (implied := check.implied(row)) is not None:
                proposals.append((implied, 0, check.exact or not check.keys))
            for value, shift, certain in filter(None, proposals):
                after = {id(other): other.misfit(row | {column: value}) for other in about}
                if 2 not in after.values():
                    misfit = sum(1 if one is None else one for one in (misfits | after).values())
                    repairs.append(Repair(value, check, misfit, certain, shift))
        return min(repairs, key=lambda one: (one.misfit, not one.certain, not one.shift), default=None)

    def _is_in_step(self, row: Row, check: Check) -> bool:
        """Another measure is about as many times its usual size, as the quantity is when ten of a thing are bought."""
        if not isinstance(check, Range) or check.formula or not (own := _log_ratio(check, row)):
            return False
        others = (_log_ratio(one, row) / own for one in self.overall if one.target != check.target)
        return any(IN_STEP[0] <= other <= IN_STEP[1] for other in others)


def _log_ratio(check: Range, row: Row) -> float:
    """Of a value to the usual one; 0 where it lies within the usual range."""
    band, value = check.band(row), row[check.target]
    return math.log(value / band.usual) if band and value * band.usual > 0 and check.misfit(row) else 0.0


def _shifted(check: Range, row: Row) -> tuple[float, int, bool] | None:
    """The value with its decimal point moved into the usual range, the places moved, and whether luck is ruled out."""
    band, value = check.band(row), row[check.target]
    if band is None or band.low * band.high <= 0 or not (shift := places_slipped(value, band.usual)):
        return None
    moved = moved_left(value, shift)
    if check.misfit(row | {check.target: moved}) or not _on_step(moved, check.step):
        return None
    width = abs(math.log(band.high / band.low))
    # The chance that some other wrong value would land here: in the range, and with no digit left over.
    chance = max(width / math.log(10), 0.001)
    if check.step and (shift > 0 or not _on_step(value, check.step)):
        chance /= 10 ** abs(shift)
    listed = not check.formula and moved in (band.low, band.usual, band.high)
    is_telling = abs(moved) > FEWEST_STEPS * check.step and width < math.log(WIDEST_BAND)
    return moved, shift, is_telling and (chance < BY_CHANCE or (listed and shift > 0))


def _on_step(value: float, step: float) -> bool:
    return not step or abs(math.remainder(value, step)) <= max(step * 1e-6, abs(value) * 1e-14)
