"""Learns a measure's limits: overall, by segment, or around a formula."""

from __future__ import annotations

import math
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from ...profiling.encoding import stable_order
from .calibration import Side, Trial, likely_errors, share_over
from .checks import Formula, Range
from .sample import FEWEST_ROWS
from .scales import Scale

MOST_SEGMENTS = 5000
_MARGINS = np.geomspace(3, 3000, 72)  # from the median of a segment, in spreads
_FEW_SEGMENTS = 50
_ROWS_A_PAIR = 25  # on average, for segments of two keys to be learned
_UNLIMITED = 1e300
_TAIL = 0.025  # of a segment's values, at each end, lie outside its usual range
_LEAST_RATIO, _LEAST_SURE_RATIO = 2.5, 1.5  # beyond the usual range; less will do for a segment with a history
_LEAST_SIGMAS = 4.5
_COVERED, _EXACT = 0.9, 0.98  # shares of the rows that an exact check judges, and of those that it predicts
_EXPLAINED = 0.75  # segments explain a column if their spread is below this share of its own


@dataclass
class _Bands:
    """Each segment's usual values. Arrays of two rows hold the low side, negated, and then the high side."""

    counts: np.ndarray
    medians: np.ndarray
    edges: np.ndarray
    floors: np.ndarray  # the closest that a limit may come
    units: np.ndarray  # a typical spread for each side, in which margins are measured

    @property
    def usual(self) -> np.ndarray:
        return -self.medians[0]

    def scores(self, groups: np.ndarray, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The margin of each value on each side, and the same again but 0 within the floor."""
        sided = np.array([-values, values])
        margins = (sided - self.medians[:, groups]) / self.units
        return margins, np.where(sided > self.floors[:, groups], margins, 0)

    def limits(self, margins: list[float]) -> np.ndarray:
        return np.maximum(self.floors, self.medians + np.array(margins)[:, None] * self.units)


class RangeLearner:
    def __init__(self, scale: Scale, keys: tuple[str, ...] = (), formula: Formula | None = None) -> None:
        self.scale, self.sample, self.keys, self.formula = scale, scale.sample, keys, formula
        self.groups = self.sample.groups(keys)
        self.offsets = self._results(formula) if formula else np.zeros(self.sample.size)
        self.values = scale.values - self.offsets
        if formula and scale.ratios:
            self.values[scale.values <= math.log(scale.tiny)] = np.nan  # nothing is a ratio away from zero
        order = np.argsort(self.values) if formula else scale.order
        order = order[~np.isnan(self.values[order]) & (self.groups[order] >= 0)]
        self.order = order[stable_order(self.groups[order])]
        self.exact = False
        self.fewest = FEWEST_ROWS // 2 if not (keys and self.sample.vetted) else 1
        # Noise alone should not pass a limit once in a hundred batches.
        self.sigmas = max(_LEAST_SIGMAS, -NormalDist().inv_cdf(0.005 / self.sample.batch_rows))

    def trial(self) -> Trial | None:
        if len(self.order) < FEWEST_ROWS or (
            len(self.keys) > 1 and self.groups.max() > self.sample.size / _ROWS_A_PAIR
        ):
            return None
        rows, wrong = self.scale.planted
        wrong, planted, tried = wrong - self.offsets[rows], np.zeros((2, len(rows))), []
        for learned, asked in self.sample.splits:
            bands, mine = self._bands(learned), np.isin(rows, asked, kind="table")
            tried.append(bands.scores(self.groups[asked], self.values[asked]))
            planted[:, mine] = bands.scores(self.groups[rows[mine]], wrong[mine])[1]
        margins, scores = np.concatenate(tried, axis=2)
        overall, first = not (self.keys or self.formula), self.sample.earliest
        earliest = bands.scores(self.groups[first], self.values[first])[1]
        suspects = self.sample.suspects(self.groups, self.scale.field)
        slipped = suspects & self._slipped(bands)
        sides = []
        for side in (0, 1):
            errors = slipped | likely_errors(scores[side], planted[side], suspects & ~slipped, earliest[side])
            # Small sizes come in natural clusters, and so do the exceptions to a formula or to a fine segment.
            if (side or not self.scale.ratios) and not self.formula and len(bands.counts) < _FEW_SEGMENTS:
                errors |= suspects & (scores[side] > 0) & _beyond_void(margins[side])
            sides.append(self._side(margins[side], scores[side], planted[side], errors))
        sides[0].caution = 2 if self.scale.ratios else 1  # a small size is the likelier to be real: a sale, a sample
        misses = np.abs(margins[1][~self.sample.held[self.sample.tried]])
        covered = misses[~np.isnan(misses)]
        self.exact = bool(not overall and len(covered) > _COVERED * len(misses) and np.mean(covered < 1e-6) > _EXACT)
        return Trial(sides, self._build, overall, self._worth(bands))

    def _worth(self, bands: _Bands) -> float:
        """An exact check can name the right value, and a few broad segments explain a column. Two keys go stale."""
        broad = len(self.keys) == 1 and len(bands.counts) < _FEW_SEGMENTS
        if self.exact or (broad and bands.units.mean() < _EXPLAINED * self.scale.width):
            return 0.1
        if not (self.keys or self.formula or self.scale.ratios):
            return 0.02  # where both scales catch as much, this one is the finer
        return -0.08 if len(self.keys) > 1 else 0

    def _slipped(self, bands: _Bands) -> np.ndarray:
        """Which tried rows are a usual value with zeros added."""
        rows, step = self.sample.tried, self.scale.field.step
        if not (self.scale.ratios and step):
            return np.zeros(len(rows), bool)
        values, (low, high) = self.values[rows], bands.edges[:, self.groups[rows]]
        places = np.clip(np.rint((values - bands.usual[self.groups[rows]]) / math.log(10)), 1, 3)
        moved, digits = values - places * math.log(10), np.rint(self.scale.numbers[rows] / step) / 10**places
        return (values > high + 1) & (moved > -low - 1e-9) & (moved < high + 1e-9) & (digits == np.rint(digits))

    def _side(self, margins: np.ndarray, scores: np.ndarray, planted: np.ndarray, errors: np.ndarray) -> Side:
        ordinary = ~errors & ~np.isnan(margins)
        alarms = share_over(_MARGINS, scores[ordinary & (scores > 0)], len(scores))
        # The last few rows of the tail are extrapolated, so that limits leave room and wild values do not move them.
        known = margins[ordinary]
        few = min(8, max(3, len(known) // 200))
        if len(known) > 4 * few:
            near, far = np.partition(known, [-4 * few, -few])[[-4 * few, -few]]
            decay = np.exp(-np.maximum(_MARGINS - far, 0) / max((far - near) / math.log(4), 1e-9))
            alarms = np.where(far < _MARGINS, few * decay / len(scores), alarms)
        else:
            alarms = np.maximum(alarms, 1 / len(scores))
        return Side(_MARGINS, alarms, np.searchsorted(_MARGINS, planted))

    def _bands(self, learned: np.ndarray) -> _Bands:
        order = self.order[learned[self.order]]
        groups, values = self.groups[order], np.append(self.values[order], np.nan)
        counts = np.bincount(groups, minlength=self.groups.max() + 2)  # the last stands for a missing key
        starts, last = counts.cumsum() - counts, np.maximum(counts - 1, 0)

        def ends(share: float, rounded: np.ufunc) -> np.ndarray:
            cut = rounded(last * share).astype(int)
            return np.where(counts >= self.fewest, [-values[starts + cut], values[starts + last - cut]], np.nan)

        medians, edges = ends(0.5, np.floor), ends(_TAIL, np.rint if self.sample.vetted else np.ceil)
        spreads = self._spreads((ends(0.1, np.rint) - medians) / 1.28, counts, groups, values[:-1])
        floors = medians + self.sigmas * spreads * np.sqrt(1 + 2 / np.maximum(counts, 1))
        least = self._least_effect(-medians[0])
        units = np.maximum(spreads, least / 4)[:, counts >= self.fewest]
        units = np.median(units, axis=1)[:, None] if units.size else np.ones((2, 1))
        return _Bands(counts, medians, edges, np.maximum(floors, edges + least), units)

    def _spreads(self, own: np.ndarray, counts: np.ndarray, groups: np.ndarray, values: np.ndarray) -> np.ndarray:
        """Each segment's standard deviation on each side. A small segment borrows from the others."""
        # Values from a short list, such as prices, have no tail that reaches beyond the list.
        runs = np.flatnonzero(np.append(True, (np.diff(values) != 0) | (np.diff(groups) != 0)))[: len(groups)]
        lengths = np.diff(runs, append=len(groups))
        ties = np.bincount(groups[runs], lengths * (lengths - 1), len(counts)) / np.maximum(counts * (counts - 1), 1)
        own = own * (1 - ties) ** 2
        lenders = np.flatnonzero(counts >= max(self.fewest, min(8, counts.max())))
        pooled = np.median(own[:, lenders], axis=1)[:, None] if len(lenders) else 0
        return np.sqrt((counts * own**2 + 6 * pooled**2) / (counts + 6))

    def _least_effect(self, usual: np.ndarray) -> np.ndarray:
        """How far beyond the usual values one must be to matter, however steady they are."""
        sure = self.sample.vetted and bool(self.keys or self.formula)
        step = 2.5 * self.scale.field.step
        if self.scale.ratios:
            rounding = 0 * usual if self.formula else np.log1p(step / np.exp(usual))
            return np.maximum(math.log(_LEAST_SURE_RATIO if sure else _LEAST_RATIO), rounding)
        width = self.scale.width * (0.25 if sure else 1) or 1.5 * np.abs(usual)
        return np.maximum(width, np.full_like(usual, step or 1e-100))

    def _results(self, formula: Formula) -> np.ndarray:
        inputs = np.column_stack([np.asarray(self.sample.fields[name].numbers) for name in formula.inputs])
        if formula.product:
            return np.log(np.where(inputs > 0, inputs, np.nan)) @ formula.weights + formula.constant
        results = inputs @ formula.weights + formula.constant
        return np.log(np.where(results > 0, results, np.nan)) if self.scale.ratios else results

    def _build(self, margins: list[float], alarms: float) -> Range:
        sample, groups = self.sample, self.groups
        bands = self._bands(~sample.held)
        sided = np.array([-self.values, self.values])
        over = sided > bands.limits(margins)[:, groups]
        regular = sample.recurring(groups, over[0] | over[1], over[1].astype(int))
        if regular.any():
            bands = self._bands(~sample.held | regular)
        limits = bands.limits(margins)
        for side in (0, 1):
            rows = np.flatnonzero(regular & over[side])
            for group in np.unique(groups[rows]):
                level = np.median(sided[side, rows[groups[rows] == group]])
                room = limits[side, group] - bands.edges[side, group]
                limits[side, group] = max(limits[side, group], level + room)
        kept = np.flatnonzero(bands.counts >= self.fewest)
        kept = kept[np.argsort(-bands.counts[kept], kind="stable")[:MOST_SEGMENTS]]
        ends = np.array([-limits[0], -bands.edges[0], bands.usual, bands.edges[1], limits[1]])[:, kept]
        if self.scale.ratios:
            ends = np.exp(np.clip(ends, -690, 690))
            if not self.formula:
                ends[0, ends[0] <= self.scale.tiny] = -_UNLIMITED
        member = np.zeros(len(bands.counts), int)
        member[groups] = np.arange(sample.size)
        stored = [[float(f"{end:.12g}") for end in row] for row in ends.tolist()]
        if self.scale.ratios:  # these limits are far from any usual value, so a few digits do
            stored[0], stored[-1] = ([float(f"{end:.5g}") for end in stored[side]] for side in (0, -1))
        return Range(
            self.scale.field.name,
            list(self.keys),
            sample.key_values(self.keys, member[kept]),
            bands.counts[kept].tolist(),
            alarms,
            self.exact,
            stored,
            self.scale.ratios,
            self.scale.zero,
            self.scale.signed,
            self.scale.field.step,
            self.formula,
            exempt=sample.exemptions(over[0] | over[1], self.keys) | self.scale.exempt,
        )


def is_tame(scale: Scale) -> bool:
    """No overall range could object to any of these values, so one need not be learned just to judge them."""
    known = np.sort(scale.values[~np.isnan(scale.values)])
    if not len(known):
        return True
    cut, least = math.ceil(_TAIL * (len(known) - 1)), math.log(_LEAST_RATIO) if scale.ratios else scale.width
    return bool(max(known[cut] - known[0], known[-1] - known[-1 - cut]) <= least)


def _beyond_void(margins: np.ndarray) -> np.ndarray:
    """A mask of the few rows that a wide empty stretch parts from all the others."""
    tail = np.sort(np.fmax(margins, 1))[-max(2, len(margins) // 20) :]
    voids = np.flatnonzero(tail[1:] > 1.5 * tail[:-1] + 1)
    return margins > (tail[voids[0]] if len(voids) else np.inf)
