"""What a series should show next, and how far from that it strays on ordinary days."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

FEWEST_POINTS = 7
RECENT = 7  # points that give a moving level
REMEMBERED = 28  # points for which a rejected one-off stays normal

Seasons = tuple[Hashable, ...]  # where a time falls in each cycle that might matter, coarsest first


class Point(NamedTuple):
    value: float
    seasons: Seasons
    rows: float = 1
    rejected: bool = False  # it raised a card, and the owner called that a false alarm


@dataclass(frozen=True)
class Baseline:
    centre: float
    below: float  # a standard deviation on each side, since few metrics stray evenly
    above: float
    others: tuple[float, ...] = ()  # further values that are known to be normal


@dataclass(frozen=True)
class Model:
    """A level plus a season's offset. Its errors were made without sight of the point that each one is for."""

    level: float
    cycle: int | None
    offsets: dict[Hashable, float]
    errors: list[float]

    def predict(self, seasons: Seasons) -> float:
        return self.level + (0 if self.cycle is None else self.offsets.get(seasons[self.cycle], 0))

    @property
    def loss(self) -> float:
        """A seasonal model must earn its further parameters."""
        return sum(map(abs, self.errors)) / len(self.errors) * (1 if self.cycle is None else 1.1)


def middle(values: Sequence[float]) -> float:
    """The median, at a third of the standard library's cost."""
    ordered = sorted(values)
    return (ordered[len(ordered) // 2] + ordered[(len(ordered) - 1) // 2]) / 2


def fit(points: Sequence[Point]) -> Model:
    """The best of: with or without each cycle, and with a steady or a moving level."""
    values = [point.value for point in points]
    centre = middle(values)
    errors = [value - centre for value in values]
    best = Model(centre, None, {}, errors)
    for cycle in range(len(points[0].seasons)):
        best = min(best, _seasonal(points, cycle, centre), key=lambda model: model.loss)
    errors = best.errors
    moved = [error - middle(errors[max(0, at - RECENT) : at] or errors[1:RECENT]) for at, error in enumerate(errors)]
    moving = replace(best, level=best.level + middle(errors[-RECENT:]), errors=moved)
    return moving if moving.loss < best.loss else best


def _seasonal(points: Sequence[Point], cycle: int, centre: float) -> Model:
    groups = defaultdict(list)
    for point in points:
        groups[point.seasons[cycle]].append(point.value - centre)
    ordered = {season: sorted(group) for season, group in groups.items()}
    errors = []
    for value, seasons, _, _ in points:
        # The median of the season's other points, without sorting them again.
        group, own = ordered[seasons[cycle]], value - centre
        low, high = (len(group) - 2) // 2, (len(group) - 1) // 2
        errors.append(
            own - (group[low + (group[low] >= own)] + group[high + (group[high] >= own)]) / 2 if low >= 0 else own
        )
    return Model(centre, cycle, {season: middle(group) for season, group in groups.items()}, errors)


def expect(points: Sequence[Point], seasons: Seasons) -> Baseline | None:
    """None while there are too few points."""
    if len(points) < FEWEST_POINTS:
        return None
    if all(point.value == points[0].value for point in points):
        return Baseline(points[0].value, 0, 0)
    points, jumps = _after_rejects(points)
    model = fit(points)
    centre = model.predict(seasons)
    others = [centre + jump for jump in jumps]
    # A season that is too young to be modelled still shows what it can bring.
    for cycle, season in enumerate(seasons):
        if len(alike := [point.value for point in points if point.seasons[cycle] == season]) < 3:
            others += alike
    errors = sorted(model.errors)
    sizes = sorted(map(abs, errors))
    core = max(middle(sizes) / 0.6745, sizes[int(0.8 * len(sizes))] / 1.282)
    tail = max(1, len(errors) // 40)  # one freak day does not set the limits, but a few do
    doubt = 1 + 5 / len(points)
    return Baseline(centre, doubt * max(core, -errors[tail] / 2), doubt * max(core, errors[-1 - tail] / 2), (*others,))


def _after_rejects(points: Sequence[Point]) -> tuple[Sequence[Point], list[float]]:
    """The points as they bear on the present, and how far from their level another normal level lies."""
    end = next((at + 1 for at in reversed(range(len(points))) if points[at].rejected), 0)
    if not end:
        return points, []
    start = next((at + 1 for at in reversed(range(end)) if not points[at].rejected), 0)
    if start < 3:
        return (points[start:] if len(points) - start >= FEWEST_POINTS else points), [
            points[end - 1].value - middle([point.value for point in points])
        ]
    before = fit(points[:start])
    strayed = [point.value - before.predict(point.seasons) for point in points[start:]]
    jump, lately = middle(strayed[: end - start][-3:]), middle(strayed[-3:])
    if abs(lately - jump) >= abs(lately):  # the series went back to where it was
        return [*points[:start], *points[end:]], [jump] if len(points) - end < REMEMBERED else []
    moved = [point._replace(value=point.value + jump) for point in points[:start]]
    return [*moved, *points[start:]], [-jump] if len(strayed) < RECENT else []
