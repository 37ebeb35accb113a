"""Two columns that have changed places."""

from collections.abc import Iterator
from itertools import combinations

from ...engine.sql import ident
from ...model.findings import Repair
from .context import MonitorContext
from .gauges import Gauge
from .profile import Profile
from .readings import Reading
from .traits import distance

MOST_SUSPECTS = 30

Swap = tuple[tuple[str, str], list[Reading], bool]  # the columns, the evidence, and whether no other pair would do


def swap(case: MonitorContext) -> None:
    for search in (_by_distribution, _by_level, _by_relations):
        for (first, second), readings, certain in search(case):
            if {first, second} & case.explained_columns:
                continue
            case.report(
                "swap", "swapped_columns", "high", readings, (first, second),
                title=f"Looks like swapped columns: {first} and {second} hold each other's values",
                reason=f"{first} now behaves as {second} usually does, and {second} as {first}.",
                fix=f"Swap {first} and {second} back" if certain else "Ask which of the columns were exchanged",
                repair=Repair(assign={first: ident(second), second: ident(first)}) if certain else None,
            )  # fmt: skip


def _pairs(suspects: dict[str, Reading]) -> Iterator[tuple[str, str]]:
    strongest = sorted(suspects, key=lambda name: -abs(suspects[name].z))[:MOST_SUSPECTS]
    return combinations([name for name in suspects if name in strongest], 2)


def _unlike(case: MonitorContext, name: str, other: str) -> float:
    return min((distance(case.profile["columns"][name], usual) for usual in case.past.usual(other)), default=1)


def _by_distribution(case: MonitorContext) -> Iterator[Swap]:
    readings = {name: case.read(Gauge("change", name)) for name in case.open_columns(among=case.sample)}
    changed = {name: r for name, r in readings.items() if r and r.value >= 0.12 and r.change > 0.05 and r.z >= 2}
    for pair in _pairs(changed):
        if max(changed[name].z for name in pair) < (case.setting("swap", changed[pair[0]].gauge).threshold or 5):
            continue
        crossed = {name: _unlike(case, name, other) for name, other in (pair, pair[::-1])}
        # Each is measured against the limits of the column that it seems to be.
        fits = all(
            crossed[name] <= changed[other].limits(4, 0.05)[1] and crossed[name] < changed[name].value
            for name, other in (pair, pair[::-1])
        )
        if fits and sum(crossed.values()) <= 0.5 * sum(changed[name].value for name in pair):
            yield pair, [changed[name] for name in pair], True


def _by_level(case: MonitorContext) -> Iterator[Swap]:
    """For measures whose distributions are never twice the same, such as the weather's."""
    readings = {name: case.read(Gauge("level", name)) for name in case.open_columns(among=case.profile["measures"])}
    moved = {name: r for name, r in readings.items() if r and abs(r.z) >= 5 and abs(r.shift) >= 0.7}
    for pair in _pairs(moved):
        one, other = (moved[name] for name in pair)
        if all(
            abs(a.centre + a.shift - b.centre) <= min(4 * max(b.baseline.below, b.baseline.above), abs(a.shift) / 4)
            for a, b in ((one, other), (other, one))
        ):
            yield pair, [one, other], True


def _by_relations(case: MonitorContext) -> Iterator[Swap]:
    """Columns with like values, such as where a trip starts and ends, show a swap in what they go with."""
    suspects: dict[str, Reading] = {}
    for gauge in case.weakened_relations:
        if (reading := case.read(gauge)) and reading.z <= -5 and reading.change <= -0.3:
            suspects |= dict.fromkeys(case.open_columns(among=[gauge.column or "", gauge.by or ""]), reading)
    sound = [one.profile for one in case.past.profiled if not one.tainted]
    if not sound or not suspects:
        return
    now, usual, found = case.profile["relations"], sound[-1]["relations"], []
    for name in case.open_columns(among=now):
        if any(now[name].get(other, 0) >= usual.get(name, {}).get(other, 0) + 0.4 for other in suspects):
            suspects.setdefault(name, next(iter(suspects.values())))
    for first, second in _pairs({name: suspects[name] for name in case.sample if name in suspects}):
        if case.sample[first].column.kind == case.sample[second].column.kind:
            exchanged = {first: second, second: first}
            unswapped, swapped = (_discord(now, usual, exchanged, names) for names in ({}, exchanged))
            cost = sum(_unlike(case, a, b) - _unlike(case, a, a) for a, b in exchanged.items())
            if unswapped >= 1 and swapped <= 0.25 * unswapped and cost <= 0.1:
                found.append((cost, (first, second)))
    if found:
        pair = min(found)[1]
        yield pair, [suspects[name] for name in pair], len(found) == 1


def _discord(now: Profile, usual: Profile, among: dict[str, str], renamed: dict[str, str]) -> float:
    """How far some columns' relations are from the usual ones, beyond noise, when they go by other names."""
    names = [name for name in now if name in usual]
    pairs = [(a, b) for a in names for b in names if a != b and (a in among or b in among)]
    gaps = (now[a].get(b, 0) - usual.get(renamed.get(a, a), {}).get(renamed.get(b, b), 0) for a, b in pairs)
    return sum(max(0, abs(gap) - 0.2) for gap in gaps)
