"""How far each thing's value may move from where it was, given how it has moved before."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ...profiling.robust import MAD_TO_SIGMA, mad_sigma, median, quantile

FEWEST_STEPS = 4  # of its own, for a thing to be judged
LEAP = 2.5  # times its largest ordinary step: about eight standard deviations of plain noise
JUMP = 4  # the same for a running total, whose steps are skewed
LEAST_JUMP = 0.05  # of a running total; publishers correct them by less than this all the time
LEAST_LEAP = 0.25  # of a level
LEAST_REVISION = 5  # times: a value that seldom changes, such as a price, is updated in steps of any smaller size
SELDOM = 0.3  # of its steps are changes
SMALL_COUNT = 10  # units; ratios between counts this small mean little
ALIKE = 0.7  # of the spread of all values; a typical step is 1.4 times that where things have no level of their own
RARE_STEP = 0.99  # a quantile
WEEK = 7  # batches


@dataclass(frozen=True)
class Limits:
    """For each thing. A value is ordinary within any one of the ranges, each of which lies round an earlier value."""

    lows: np.ndarray
    highs: np.ndarray
    anchors: np.ndarray

    def broken_by(self, values: np.ndarray) -> np.ndarray:
        judged = ~np.isnan(self.lows).all(axis=0) & ~np.isnan(values)
        return judged & ~((self.lows <= values) & (values <= self.highs)).any(axis=0)

    def nearest(self, values: np.ndarray, things: np.ndarray) -> np.ndarray:
        """For some things, the low end, anchor and high end of the range that their value comes closest to."""
        places = np.nan_to_num(np.abs(self.anchors[:, things] - values[things]), nan=np.inf).argmin(axis=0)
        return np.array([self.lows, self.anchors, self.highs])[:, places, things]


def counter_limits(past: np.ndarray, flagged: np.ndarray, ages: np.ndarray, unit: float) -> Limits:
    steps = np.diff(past, axis=0) / np.maximum(-np.diff(ages), 1)[:, None]
    rise, fall = (_largest_ordinary(np.maximum(side, 0), flagged) for side in (steps, -steps))
    anchors, since = _anchors(past, flagged, ages)
    least = np.maximum(LEAST_JUMP * np.abs(anchors), SMALL_COUNT * unit)
    lows = anchors - np.maximum(JUMP * fall, np.maximum(LEAST_JUMP * np.abs(anchors), unit))
    return Limits(lows, anchors + np.maximum((JUMP + since - 1) * rise, least), anchors)


def level_limits(past: np.ndarray, flagged: np.ndarray, ages: np.ndarray, unit: float) -> Limits:
    """Amounts move by ratios; a measure that has been negative, by differences."""
    ratios = not (past < 0).any()
    offset = SMALL_COUNT * unit / 2 or 1e-100
    scaled = np.log(past + offset) if ratios else past
    steps = np.abs(np.diff(scaled, axis=0))
    own = np.maximum(_largest_ordinary(steps, flagged), _shared_step(scaled, steps, flagged))
    seldom = np.count_nonzero(steps > 0, axis=0) < SELDOM * np.count_nonzero(steps >= 0, axis=0)
    anchors, since = _anchors(scaled, flagged, ages)
    if len(weekly := np.flatnonzero(np.rint(ages) == WEEK)):
        anchors, since = np.vstack([anchors, scaled[weekly[0]]]), np.vstack([since, np.ones(past.shape[1])])
    # A short past may have been calm by luck, so a thing is given at least half the room of a typical one.
    peers = own if ratios else own / np.maximum(np.abs(anchors[0]), offset)
    borrowed = median(peers) / 2 * (1 if ratios else np.abs(anchors[0]))
    least = np.where(seldom, LEAST_REVISION, 1 + LEAST_LEAP)
    least = np.log(least) if ratios else np.maximum((least - 1) * np.abs(anchors), SMALL_COUNT * unit)
    room = np.maximum(LEAP * np.maximum(own, borrowed) * np.sqrt(since), least)
    ends = [anchors - room, anchors + room, anchors]
    return Limits(*(np.exp(np.minimum(end, 700)) - offset if ratios else end for end in ends))


def _largest_ordinary(steps: np.ndarray, flagged: np.ndarray) -> np.ndarray:
    """Steps to or from a flagged row do not count, unless they keep coming. NaN for a thing with too few steps."""
    known = np.nan_to_num(steps)
    unflagged = np.where(flagged[1:] | flagged[:-1], 0, known).max(axis=0)
    recurring = np.sort(known, axis=0)[-3]  # one wrong value makes two large steps
    return np.where(np.count_nonzero(steps >= 0, axis=0) >= FEWEST_STEPS, np.maximum(unflagged, recurring), np.nan)


def _shared_step(values: np.ndarray, steps: np.ndarray, flagged: np.ndarray) -> float:
    """Where a thing differs from its last value as much as from other things, their rare large steps are its own."""
    ordinary = steps[(steps >= 0) & ~flagged[1:] & ~flagged[:-1]]
    if not len(ordinary) or median(ordinary) <= ALIKE * mad_sigma(values.ravel()) / MAD_TO_SIGMA:
        return 0
    return float(quantile(ordinary, RARE_STEP))


def _anchors(past: np.ndarray, flagged: np.ndarray, ages: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each thing's latest unflagged value and its last two of any kind, with their ages.

    So neither the return from a wrong value, nor staying at a new level, is flagged again.
    """
    batches, things = np.arange(len(past))[:, None], np.arange(past.shape[1])
    known = np.where(np.isnan(past), -1, batches)
    last = known.max(axis=0)
    sound = np.where(flagged, -1, known).max(axis=0)
    places = np.array([np.where(sound < 0, last, sound), last, np.where(known < last, known, -1).max(axis=0)])
    return np.where(places < 0, np.nan, past[places, things]), ages[places]
