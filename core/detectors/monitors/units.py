"""A measure that has been multiplied by a round factor: everywhere, in a segment, or in scattered rows."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from statistics import median, median_low

import numpy as np

from ...engine.sql import ident
from ...formatting import listed, number
from ...model.findings import Repair
from ...profiling.scale import FACTORS
from .context import STARK, MonitorContext, edited
from .forms import on_step
from .measures import HISTORY_DEPTH
from .measuring import log_sizes
from .readings import Reading
from .segments import codes_of, described, equals
from .series import Series

LEAST_JUMP = math.log(1.5)
PLAINLY_A_UNIT = math.log(8)  # such a jump is called a unit change even where no factor fits
CLEAR_GAP = math.log(3)  # between the usual values and scattered ones in another unit
PROVEN = 0.99  # of the values are back on the column's usual step, once the factor is taken out
SUSPECT = 0.5  # of the significance that alerts
BY_CHANCE = 1e-5  # the odds below which digits are proof
BEYOND, MANY_BEYOND = 2, 0.1  # times the largest value so far; and the share of repaired values that may be beyond it
MOST_TRIALS = 3
_OF_DIGITS = ("digits", "rounding", "familiar", "lookup", "share", "commonest", "extreme", "runs", "twins")
SAME_FACTOR = 0.2  # two columns whose factors' logarithms are this near share a card
MOVED, DOUBT = 3, 4  # ordinary errors: by which a whole column must move, and within which a factor fits a shift
SAME_WAY = 0.5  # of a segment's shift: if the other rows have moved as far, the whole column has
LEAST_DOUBT = 0.01  # of a logarithm, since rounding moves a level a little
SAME_JUMP = 0.6  # of the largest segment's shift, for another to have jumped with it
FEWEST_VALUES, FEWEST_ROUNDED = 3, 30  # for digits to tell a factor, and to do so after rounding
NARROW, WIDE = 0.05, 0.5  # the doubt that a shift may have to name a factor with no digits: a small one, a plain one


@dataclass(frozen=True)
class Part:
    """The rows that may be in another unit."""

    rows: np.ndarray
    where: str  # SQL for them
    reading: Reading
    shift: float  # of their logarithms
    doubt: float
    said: str = ""
    evidence: dict = field(default_factory=dict)


@dataclass(frozen=True)
class Rescaling:
    name: str
    part: Part
    factor: float
    exact: bool
    places: int | None  # to round to, where the faulty values were rounded themselves
    proven: bool = False


def units(context: MonitorContext) -> None:
    suspects = dict.fromkeys(
        one.series.column for one in context.strayed() if one.size >= 1 and one.significance >= SUSPECT
    )
    found = [best for name in suspects if name and context.table.is_measure(name) and (best := _account(context, name))]
    while found:
        lead = found[0]
        same = [
            r for r in found if r.part.where == lead.part.where and abs(math.log(r.factor / lead.factor)) < SAME_FACTOR
        ]
        found = [one for one in found if one.name not in {r.name for r in same}]
        _report(context, same)


def _account(context: MonitorContext, name: str) -> Rescaling | None:
    """The first account that, undone, makes the column ordinary again."""
    column, whole = context.table.columns[name], context.read(Series("level", name))
    if whole is None:
        return None
    steps = [usual["step"] for usual in context.past.usual(name, 14) if "step" in usual]
    step, sizes = median_low(steps or [0]), log_sizes(column.numbers)
    parts = [*_segments(context, whole, sizes), *_scattered(context, whole, sizes)]
    parts += [Part(column.codes >= 0, "true", whole, whole.shift, DOUBT * whole.deviation)] * (abs(whole.z) >= MOVED)
    accounts = [
        _factor(name, column.numbers[~np.isnan(sizes)], part, part.rows[~np.isnan(sizes)], step) for part in parts
    ]
    # Proof in the digits makes up for a change that is not quite significant.
    for one in sorted(
        (one for one in accounts if one and (one.proven or _stands_out(one, whole))), key=lambda one: not one.exact
    )[:MOST_TRIALS]:
        restored = np.array([float(f"{value:.14g}") for value in column.numbers[one.part.rows] / one.factor])
        restored = restored if one.places is None else restored.round(one.places)
        if _overshoots(context, name, restored):
            continue
        if context.is_ordinary([edited(column, one.part.rows, restored)], () if one.exact else _OF_DIGITS):
            return one
    return None


def _overshoots(context: MonitorContext, name: str, restored: np.ndarray) -> bool:
    """A few tiny values drag a level down too. Scaling all the rows up then takes the others beyond any precedent."""
    usual = (one for one in context.past.usual(name, HISTORY_DEPTH) if one.get("quantiles"))
    record = max((max(abs(one["min"]), abs(one["max"])) for one in usual), default=math.inf)
    return bool(np.mean(np.abs(restored) > BEYOND * record) > MANY_BEYOND)


def _stands_out(account: Rescaling, whole: Reading) -> bool:
    """One large customer can move a small segment's level, so it must be beyond the whole column's own as well."""
    reading = account.part.reading
    beyond = reading.series.name != "segment_level" or not whole.least / 2 <= reading.value <= 2 * whole.most
    return reading.severity == "high" and (beyond or reading.significance >= STARK)


def _segments(context: MonitorContext, whole: Reading, sizes: np.ndarray) -> Iterator[Part]:
    jumped: dict[str, list[Reading]] = {}
    for one in context.strayed("segment_level", column=whole.series.column):
        jumped.setdefault(one.series.by or "", []).append(one)
    for name, readings in jumped.items():
        by, lead = context.table.columns[name], max(readings, key=lambda one: abs(one.shift))
        readings = [one for one in readings if one.shift / lead.shift > SAME_JUMP]
        codes = codes_of(by, [one.series.value for one in readings])
        rows = np.isin(by.codes, codes)
        rest = sizes[~rows & ~np.isnan(sizes)]
        # A segment explains it only if the other rows did not move.
        if len(rest) and (rest.mean() - math.log(whole.expected)) / lead.shift < SAME_WAY:
            first = readings[0]
            yield Part(rows, equals(by, codes), first, first.shift, DOUBT * first.deviation, *described(by, codes))


def _scattered(context: MonitorContext, whole: Reading, sizes: np.ndarray) -> Iterator[Part]:
    """Values beyond a wide gap, and beyond all that is usual."""
    name, ordered = whole.series.column or "", np.sort(sizes[~np.isnan(sizes)])
    usual = [one for one in context.past.usual(name, HISTORY_DEPTH) if one.get("quantiles")]
    if len(ordered) < 2 or not usual or np.diff(ordered).max() < CLEAR_GAP:
        return
    at = int(np.diff(ordered).argmax())
    edge = float(f"{math.exp(ordered[at : at + 2].mean()):.2g}")
    reach = median(max(abs(one["min"]), abs(one["max"])) for one in usual), median(one["min"] for one in usual)
    for sign, beyond, side in ((">", edge > reach[0], ordered[at + 1 :]), ("<", edge < reach[1], ordered[: at + 1])):
        tails = [one for one in context.strayed("above" if sign == ">" else "below", column=name) if one.shift > 0]
        if beyond and tails:
            rows = sizes > math.log(edge) if sign == ">" else sizes < math.log(edge)
            doubt = DOUBT * (whole.deviation + side.std() / math.sqrt(len(side)))
            where = f"abs({ident(name)}::DOUBLE) {sign} {edge!r}"
            yield Part(rows, where, tails[0], side.mean() - math.log(whole.expected), doubt, ", in some rows")


def _factor(name: str, numbers: np.ndarray, part: Part, rows: np.ndarray, step: float) -> Rescaling | None:
    values = numbers[rows]
    if abs(part.shift) < LEAST_JUMP or not len(values):
        return None
    options = [factor if part.shift > 0 else 1 / factor for factor in FACTORS]
    near = sorted((one for one in options if abs(math.log(one) - part.shift) <= part.doubt + LEAST_DOUBT), reverse=True)
    distinct = np.unique(values)
    if step and len(distinct) >= FEWEST_VALUES:
        # Prices in cents are all multiples of the factor, which settles what the averages leave open.
        for factor in (one for one in near if on_step(values / one, step).mean() >= PROVEN):
            # If a tenth of it fits as well, digits were lost; if the other rows fit too, they may be in it as well.
            lossless = on_step(distinct / factor, 10 * step).mean() < PROVEN
            alone = (
                factor < 10 or (~rows).sum() < FEWEST_VALUES or on_step(numbers[~rows] / factor, step).mean() < PROVEN
            )
            if lossless or abs(part.shift) >= PLAINLY_A_UNIT:
                others = on_step(np.unique(numbers[~rows]) / factor, step)
                chance = max(min(1, 1 / factor), (others.sum() + 1) / (len(others) + 2)) ** len(distinct)
                return Rescaling(name, part, factor, lossless and alone, None, lossless and chance < BY_CHANCE)
        rounded = [one for one in near if one > 1 and one % 1 and on_step(distinct / one, step, 0.5 / one).all()]
        if len(rounded) == 1 and len(distinct) >= FEWEST_ROUNDED:
            return Rescaling(name, part, rounded[0], True, round(-math.log10(step)))
    elif len(near) == 1 and part.doubt < (NARROW if abs(part.shift) < PLAINLY_A_UNIT else WIDE):
        return Rescaling(name, part, near[0], True, None)
    about = float(f"{math.exp(part.shift):.3g}")
    return Rescaling(name, part, about, False, None) if abs(part.shift) >= PLAINLY_A_UNIT else None


def _report(context: MonitorContext, accounts: list[Rescaling]) -> None:
    lead, part = accounts[0], accounts[0].part
    names = [name for name in context.table.columns if name in {account.name for account in accounts}]
    exact, larger = all(account.exact and account.factor == lead.factor for account in accounts), lead.factor > 1
    factor = lead.factor if larger else 1 / lead.factor
    times = number(factor if exact else float(f"{factor:.2g}"))
    size = f"{'' if exact else 'about '}{times} times {'its usual size' if larger else 'smaller than usual'}"
    where = part.said.replace(", only", "").replace(", in some", " in those")
    context.report(
        "units", "unit_change", "high", [account.part.reading for account in accounts], names,
        title=f"Looks like a unit change: {listed(names)} {'is' if len(names) == 1 else 'are each'} {size}{part.said}",
        fix=f"{'Divide' if larger else 'Multiply'} {listed(names)} by {times}{where}" if exact
        else f"Ask which unit {listed(names)} is in, and for the batch again in the usual one",
        repair=Repair(part.where, {one.name: _restored(context, one) for one in accounts}) if exact else None,
        rows=part.rows & (context.table.columns[lead.name].numbers != 0), count=context.rows_for(part.rows.mean()),
        evidence=part.evidence,
    )  # fmt: skip


def _restored(context: MonitorContext, account: Rescaling) -> str:
    """SQL for the value as it was. Rounding to 14 digits removes the error of multiplying and dividing floats."""
    cell = f"{ident(account.name)}::DOUBLE"
    value = f"{cell} / {account.factor!r}" if account.factor > 1 else f"{cell} * {1 / account.factor:.15g}"
    if all(usual["kind"] == "integer" for usual in context.past.usual(account.name, HISTORY_DEPTH)[-1:]):
        return f"round({value})::HUGEINT"
    if account.places is not None:
        return f"round({value}, {account.places})"
    return f"printf('%.14g', {value})::DOUBLE"
