"""A measure that has been multiplied by a round factor, everywhere or in one segment."""

from __future__ import annotations

import math
from dataclasses import dataclass
from statistics import median_low

import numpy as np

from ...engine.sql import ident
from ...formatting import listed, number
from ...model.findings import Repair
from .baseline import middle
from .context import MonitorContext
from .gauges import Gauge
from .readings import Reading
from .segments import described, equals
from .traits import grain, log_sizes, on_grain, trimmed_mean

# Powers of ten, then time, storage, length, weight and speed.
FACTORS = [
    *(10.0**power for power in range(1, 10)),
    *(12.0, 24.0, 60.0, 1440.0, 3600.0, 86400.0, 1024.0, 1024.0**2),
    *(1.609344, 1.852, 2.54, 1 / 0.3048, 1 / 0.45359237, 3.6),
]
PLAINLY_A_UNIT = 8  # a jump of this many times is called a unit change even where no factor fits


@dataclass(frozen=True)
class Rescaling:
    """One account of what happened to a measure."""

    name: str
    readings: list[Reading]
    rows: np.ndarray
    by: str | None
    codes: list[int]
    factor: float
    exact: bool
    places: int | None  # to round to, where the faulty values were rounded themselves
    misfit: float  # how unlike its usual self the column would be once repaired


def units(case: MonitorContext) -> None:
    found = [best for name in case.open_columns(among=case.profile["measures"]) if (best := _best_account(case, name))]
    while found:
        lead = found[0]
        same = [r for r in found if (r.by, r.codes) == (lead.by, lead.codes) and _near(r.factor, lead.factor)]
        found = [one for one in found if one.name not in {r.name for r in same}]
        _report(case, same)


def _near(one: float, other: float) -> bool:
    return abs(math.log(one / other)) < 0.2


def jumped_segments(case: MonitorContext, name: str, least: float) -> list[Gauge]:
    """The segments in which a measure is, at a glance, `least` times larger or smaller than it has been."""
    found: list[Gauge] = []
    if whole := case.read(Gauge("level", name)):
        least = max(least, math.exp(min(1.5, 4 * whole.deviation)))
    for by in case.open_columns(among=case.profile["segments"]):
        for value in case.profile["segments"][by]:
            gauge = Gauge("segment_level", name, by, value)
            if now := gauge.read(case.profile):
                then = [measured[0] for profile in case.past.landmarks if (measured := gauge.read(profile))]
                jumped = then and not 1 / least < now[0] / middle(then) < least
                found += [gauge] if jumped or case.past.running(gauge.key) else []
    return found


def _best_account(case: MonitorContext, name: str) -> Rescaling | None:
    whole = case.read(Gauge("level", name))
    if whole is None or whole.gauge.key in case.explained_keys:
        return None
    jumped: dict[str | None, list[Reading]] = {}
    for gauge in [whole.gauge, *jumped_segments(case, name, 1.5)]:
        reading = case.read(gauge)
        threshold = case.setting("units", gauge).threshold or 5
        if reading and abs(reading.z) >= threshold and abs(reading.shift) >= math.log(1.5):
            jumped.setdefault(gauge.by, []).append(reading)
    accounts = [account for readings in jumped.values() if (account := _account(case, whole, readings))]
    sizes = log_sizes(case.sample[name].numbers)
    # A segment explains it only if the other rows did not move; then the whole column does not.
    parts = [one for one in accounts if one.by and _rest_stayed(case, whole, one, sizes)]
    wholes = [one for one in accounts if one.by is None]
    if parts and wholes and not any(part.misfit < wholes[0].misfit + 0.15 or part.exact for part in parts):
        parts = []
    best = min(parts or wholes, key=lambda one: (not one.exact, round(one.misfit, 3)), default=None)
    # A new unit changes the size and keeps the shape.
    if best is None or best.misfit > min(0.7 * _misfit(case, whole, sizes), math.inf if best.exact else 0.5):
        return None
    return best


def _account(case: MonitorContext, whole: Reading, readings: list[Reading]) -> Rescaling | None:
    name, by = whole.gauge.column or "", readings[0].gauge.by
    lead = max(readings, key=lambda reading: abs(reading.shift))
    readings = sorted((r for r in readings if r.shift / lead.shift > 0.6), key=lambda reading: -abs(reading.z))
    numbers = case.sample[name].numbers
    rows, codes = np.ones(len(numbers), bool), []
    if by is not None:
        cells, values = case.sample[by], {reading.gauge.value for reading in readings}
        codes = [code for code in range(len(cells.values)) if cells.text(code) in values]
        rows = np.isin(cells.codes, codes)
    scaled = numbers[rows & ~np.isnan(log_sizes(numbers))]
    if not len(scaled):
        return None
    factor, exact, places = _factor(scaled, readings[0], _usual_grain(case, name))
    proven = exact and _usual_grain(case, name) is not None
    if not proven and not _plainly_rescaled(case, readings[0], scaled, rows.mean(), exact):
        return None
    repaired = log_sizes(numbers) - rows * math.log(factor)
    # A factor that leaves values the column has never held is right for only some of the rows.
    exact = exact and _within_reach(case, name, repaired[rows])
    return Rescaling(name, readings, rows, by, codes, factor, exact, places, _misfit(case, whole, repaired))


def _plainly_rescaled(case: MonitorContext, reading: Reading, scaled: np.ndarray, share: float, exact: bool) -> bool:
    """With no proof in the digits: the sizes are new to the column, or a large and steady segment has jumped."""
    if not exact and abs(reading.shift) < math.log(PLAINLY_A_UNIT):
        return False
    usual = [u["quantiles"] for u in case.past.usual(reading.gauge.column or "", 56) if u.get("quantiles")]
    known = any(quantiles["0.01"] <= np.median(scaled) <= quantiles["0.99"] for quantiles in usual)
    return not known or (share >= 0.1 and reading.deviation <= 0.2 and abs(reading.z) >= 10)


def _usual_grain(case: MonitorContext, name: str) -> int | None:
    places = median_low([99 if (g := u.get("grain")) is None else g for u in case.past.usual(name, 14)] or [99])
    return None if places == 99 else places


def _factor(values: np.ndarray, reading: Reading, places: int | None) -> tuple[float, bool, int | None]:
    """The factor, whether it is certain, and the places to round to after dividing by it."""
    doubt = 4 * reading.deviation + 0.01
    options = [f if reading.shift > 0 else 1 / f for f in FACTORS]
    near = sorted((f for f in options if abs(math.log(f) - reading.shift) <= doubt), reverse=True)
    distinct = np.unique(values)
    if places is not None and len(distinct) >= 3:
        # Prices in cents are all multiples of the factor, which settles what the averages leave open.
        step = 10.0**-places
        for factor in near:
            if on_grain(values / factor, step).mean() >= 0.99:
                restored = grain(distinct / factor)
                return factor, restored is not None and restored >= places, None
        rounded = [f for f in near if f > 1 and f % 1 and on_grain(distinct / f, step, 0.5 / f).all()]
        if len(rounded) == 1 and len(distinct) >= 30:
            return rounded[0], True, places
    elif len(near) == 1 and doubt < (0.05 if 0.11 < near[0] < 9 else 0.5):
        return near[0], True, None
    return float(f"{math.exp(reading.shift):.2g}"), False, None


def _within_reach(case: MonitorContext, name: str, repaired: np.ndarray) -> bool:
    usual = [u for u in case.past.usual(name, 28) if "level" in u]
    lowest = min((math.log(u["level"]) - 4 * u["spread"] for u in usual), default=-math.inf)
    highest = max((math.log(u["level"]) + 4 * u["spread"] for u in usual), default=math.inf)
    return bool(((repaired < lowest - 0.5) | (repaired > highest + 0.5)).mean() <= 0.02)


def _rest_stayed(case: MonitorContext, whole: Reading, account: Rescaling, sizes: np.ndarray) -> bool:
    rest = ~account.rows & ~np.isnan(sizes)
    if not rest.any():
        return False
    places, cells = _usual_grain(case, account.name), case.sample[account.by or ""]
    if account.exact and account.factor >= 10 and places is not None:
        others = case.sample[account.name].numbers[rest]
        return bool(on_grain(others / account.factor, 10.0**-places).mean() < 0.99)
    usual = np.full(len(cells.values) + 1, whole.centre)
    for code in cells.commonest[:16]:
        if reading := case.read(Gauge("segment_level", account.name, account.by, cells.text(code))):
            usual[code] = reading.centre
    return bool((sizes - usual[cells.codes])[rest].mean() / math.log(account.factor) < 0.5)


def _misfit(case: MonitorContext, whole: Reading, sizes: np.ndarray) -> float:
    spread = middle([u["spread"] for u in case.past.usual(whole.gauge.column or "") if "spread" in u] or [0])
    level_off = max(0, abs(trimmed_mean(sizes[~np.isnan(sizes)]) - whole.centre) - whole.deviation)
    return float(level_off + abs(np.nanstd(sizes) - spread))


def _report(case: MonitorContext, accounts: list[Rescaling]) -> None:
    lead, names = accounts[0], [account.name for account in accounts]
    where, evidence = described(case.sample[lead.by], lead.codes) if lead.by else ("", {})
    exact = all(account.exact and account.factor == lead.factor for account in accounts)
    larger = lead.factor > 1
    times = number(lead.factor if larger else 1 / lead.factor)
    size = f"{'' if exact else 'about '}{times} times {'its usual size' if larger else 'smaller than usual'}"
    rows = equals(case.sample[lead.by], lead.codes) if lead.by else "true"
    case.report(
        "units", "unit_change", "high", [reading for account in accounts for reading in account.readings], names,
        title=f"Looks like a unit change: {listed(names, 3)} {'is' if len(names) == 1 else 'are each'} {size}{where}",
        fix=f"{'Divide' if larger else 'Multiply'} {listed(names, 3)} by {times}{where.replace(', only', '')}" if exact
        else f"Ask which unit {listed(names, 3)} is in, and for the batch again in the usual one",
        repair=Repair(rows, {account.name: _restored(case, account) for account in accounts}) if exact else None,
        count=round(lead.rows.mean() * case.batch.rows), evidence=evidence,
    )  # fmt: skip


def _restored(case: MonitorContext, account: Rescaling) -> str:
    """SQL for the value as it was. Rounding to 14 digits removes the error of multiplying and dividing floats."""
    cell = f"{ident(account.name)}::DOUBLE"
    value = f"{cell} / {account.factor!r}" if account.factor > 1 else f"{cell} * {1 / account.factor:.15g}"
    usual_kind = case.past.usual(account.name)[-1]["kind"]
    if usual_kind == "integer":
        return f"round({value})::HUGEINT"
    if account.places is not None:
        return f"round({value}, {account.places})"
    return f"printf('%.14g', {value})::DOUBLE"
