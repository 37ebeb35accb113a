"""Two columns that each look like the other."""

from itertools import combinations

from ..findings import Repair
from ..sql import ident
from .gauges import Gauge
from .inquiry import Inquiry
from .traits import distance

MOST_SUSPECTS = 30


def swap(case: Inquiry) -> None:
    readings = {name: case.read(Gauge("change", name)) for name in case.open_columns(among=case.sample)}
    changed = {name: r for name, r in readings.items() if r and r.value >= 0.12 and r.change > 0.05 and r.z >= 2}
    suspects = sorted(changed, key=lambda name: -changed[name].z)[:MOST_SUSPECTS]
    for pair in combinations([name for name in changed if name in suspects], 2):
        if case.explained_columns.intersection(pair) or max(changed[name].z for name in pair) < 5:
            continue
        first, second = pair
        crossed = {first: _unlike(case, first, second), second: _unlike(case, second, first)}
        # Each is measured against the limits of the column that it seems to be.
        limits = {first: changed[second].limits(4, 0.05)[1], second: changed[first].limits(4, 0.05)[1]}
        fits = all(crossed[name] <= limits[name] and crossed[name] < changed[name].value for name in pair)
        if not fits or sum(crossed.values()) > 0.5 * sum(changed[name].value for name in pair):
            continue
        case.report(
            "swap", "swapped_columns", "high", [changed[name] for name in pair], pair,
            title=f"Looks like swapped columns: {first} and {second} hold each other's values",
            reason=f"{first} now looks as {second} usually does, and {second} as {first}.",
            fix=f"Swap {first} and {second} back",
            repair=Repair(assign={first: ident(second), second: ident(first)}),
        )  # fmt: skip


def _unlike(case: Inquiry, name: str, other: str) -> float:
    return min((distance(case.profile["columns"][name], usual) for usual in case.past.usual(other)), default=1)
