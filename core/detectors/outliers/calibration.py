"""Chooses checks and their thresholds, by trying them on rows that they were not learned from.

Each candidate scores those rows as they are, and again with an error planted in each. A threshold is worth the errors
that it catches, less a price for the ordinary rows that it flags; the price rises until all checks fit one budget.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np

from .checks import Check

BUDGET = 0.002  # of ordinary rows, for all checks together
_PRICES = (80, 120, 180, 270)
_STEADY_ERRORS, _MOST_ERRORS = 0.0005, 0.04  # shares of rows
_LEAST_GAIN = 0.04
_MOST_CHECKS = 2  # for one column, beside its overall range
_LOWER_IS_BETTER = 0.0003  # a step; it decides where a threshold would catch no planted error anyway
_LEAST_CAUGHT = 0.15  # of the planted errors, for a check to say what an error scores
_ABOVE_PLANTED = 1.1  # a likely error scores at most this many times what they do
_SUDDEN = 4  # times as frequent as in the earliest rows


@dataclass
class Side:
    """One direction in which a check can object. A row breaks each threshold that is below its score."""

    thresholds: np.ndarray
    alarms: np.ndarray  # the expected share of ordinary rows over each threshold
    planted: np.ndarray  # how many thresholds each planted error is over
    caution: float = 1.0  # multiplies the price of its alarms


@dataclass
class Trial:
    sides: list[Side]
    build: Callable[[list[float], float], Check]  # from a threshold for each side, and the share of alarms
    always: bool = False  # a column's overall range, which is kept even where it adds little
    worth: float = 0.0  # beyond what it catches, and less if it is likely to go stale


@dataclass
class _Choice:
    trial: Trial
    steps: tuple[int, ...]
    gain: float

    @property
    def alarms(self) -> float:
        return float(sum(side.alarms[step] for side, step in zip(self.trial.sides, self.steps, strict=True)))

    def caught(self) -> np.ndarray:
        return np.any([side.planted > step for side, step in zip(self.trial.sides, self.steps, strict=True)], axis=0)

    def build(self) -> Check:
        thresholds = [float(side.thresholds[step]) for side, step in zip(self.trial.sides, self.steps, strict=True)]
        return self.trial.build(thresholds, self.alarms)


def likely_errors(scores: np.ndarray, planted: np.ndarray, suspects: np.ndarray, earliest: np.ndarray) -> np.ndarray:
    """A mask of the suspects that should not count as false alarms, lest a dirty spell talk a check into silence.

    They score as planted errors do, and are far more frequent than in the `earliest` rows: an oddity that has always
    come at the same rate, and that nobody has confirmed as an error, is part of the data.
    """
    errors, caught = np.zeros(len(scores), bool), planted[planted > 0]
    if len(caught) <= _LEAST_CAUGHT * len(planted):
        return errors
    level, top = np.quantile(caught, [0.15, 0.98])
    rows = np.flatnonzero(suspects & (scores > 0) & (scores <= top * _ABOVE_PLANTED))
    share = np.count_nonzero(scores[rows] >= level) / len(scores)
    sudden = len(earliest) > 0 and share > _SUDDEN * np.mean(earliest >= level)
    count = len(scores) * min(2 * share, _MOST_ERRORS if sudden else _STEADY_ERRORS)
    errors[rows[np.argsort(-scores[rows], kind="stable")[: int(count)]]] = True
    return errors


def share_over(thresholds: np.ndarray, scores: np.ndarray, rows: int) -> np.ndarray:
    return (len(scores) - np.searchsorted(np.sort(scores), thresholds, "right")) / rows


def choose(trials: Iterable[list[Trial]]) -> list[Check]:
    """The checks to keep, given each column's candidates."""
    columns = list(trials)
    for price in _PRICES:
        chosen = [choice for candidates in columns for choice in _for_column(candidates, price)]
        if sum(choice.alarms for choice in chosen) <= BUDGET:
            break
    return [choice.build() for choice in chosen]


def _for_column(candidates: list[Trial], price: float) -> list[_Choice]:
    chosen: list[_Choice] = []
    if not candidates:
        return chosen
    missed = np.ones(len(candidates[0].sides[0].planted), bool)
    while candidates:
        # An overall range is simpler, so a rival must beat it clearly.
        options = [_best(trial, missed, price) for trial in candidates]
        best = max(options, key=lambda option: option.gain - (0 if option.trial.always else _LEAST_GAIN))
        if not best.trial.always and best.gain < _LEAST_GAIN:
            break
        chosen.append(best)
        missed &= ~best.caught()
        full = sum(not choice.trial.always for choice in chosen) == _MOST_CHECKS
        candidates = [
            trial
            for trial in candidates
            if trial is not best.trial and (not best.trial.always if trial.always else not full)
        ]
    return chosen


def _best(trial: Trial, missed: np.ndarray, price: float) -> _Choice:
    """Recall is squared, so that the budget goes to checks that catch most errors, not to many that catch a few."""
    before = 1 - missed.mean() if len(missed) else 0.0
    recall, cost = np.array(before), np.array(0.0)
    for side in trial.sides:
        steps = np.arange(len(side.thresholds))
        over = np.bincount(side.planted[missed], minlength=len(steps) + 1)[::-1].cumsum()[::-1][1:]
        recall = np.add.outer(recall, over / max(1, len(missed)))
        cost = np.add.outer(cost, price * side.caution * side.alarms + _LOWER_IS_BETTER * steps)
    gain = recall**2 - before**2 - cost
    best = np.unravel_index(gain.argmax(), gain.shape)
    return _Choice(trial, tuple(map(int, best)), float(gain[best]) + trial.worth)
