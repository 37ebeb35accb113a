"""What series should show next, and how far from that they stray on ordinary days.

Each array has a row for each batch, oldest first, and a column for each series. The last row is the batch in hand.
Every batch is forecast without sight of itself, so the earlier ones show what errors to expect.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from .past import Seasons

MEMORY = 0.75  # the weight of a batch in a moving level, beside that of the next one
RICHER = 1.07  # a model must cut the errors by this much for each further part that it has
WILD = 3  # mean errors, beyond which a batch does not pull the forecasts any further
RECORD = 2.2  # deviations, at which the two worst errors among some dozens are expected to lie
FREAK = 1.6  # times the second worst error, beyond which the worst counts for no more
SLACK = 3.5  # deviations beyond a rejected alert: its level is normal now, and days scatter about that too
DOUBT = 4  # batches: limits from n of them are wider by DOUBT / n


@dataclass(frozen=True)
class Forecast:
    expected: np.ndarray
    seasonal: np.ndarray  # the part of it that is the season's


def forecast(values: np.ndarray, weights: np.ndarray, seasons: Sequence[Seasons]) -> Forecast:
    """For each series the best of: with or without each cycle, and a steady, a moving or a climbing level.

    A weight is the rows behind a value, or 0 where the value is not to be learned from.
    """
    count = len(values)
    ages = np.subtract.outer(np.arange(count), np.arange(count))
    others = (ages != 0).astype(np.float32)
    # The small terms decide only where there is no earlier batch, or none of that season.
    recent = (MEMORY ** np.abs(ages).clip(max=200) * np.where(ages > 0, 1, 1e-3)).astype(np.float32) * others
    cycles = [_alike([one[cycle] for one in seasons]) * others + 1e-4 * others for cycle in range(len(seasons[0]))]
    means = [_Mean(matrix, weights) for matrix in (others, recent, *cycles)]
    trust = np.sqrt(weights)
    trust /= np.maximum(trust.sum(axis=0), 1e-9)
    first, error = _best(values, values, trust, means)
    reach = WILD * error / np.maximum(trust * np.count_nonzero(trust, axis=0), 0.1)
    return _best(np.clip(values, first.expected - reach, first.expected + reach), values, trust, means)[0]


def _alike(labels: list) -> np.ndarray:
    places = {label: at for at, label in enumerate(labels)}
    codes = np.array([places[label] for label in labels])
    return codes[:, None] == codes


class _Mean:
    """For each batch, a weighted mean of the others."""

    def __init__(self, matrix: np.ndarray, weights: np.ndarray) -> None:
        self.matrix, self.weights = matrix, weights
        self.total = np.maximum(matrix @ weights, 1e-30)

    def __call__(self, values: np.ndarray) -> np.ndarray:
        return self.matrix @ (self.weights * values) / self.total


def _best(known: np.ndarray, values: np.ndarray, trust: np.ndarray, means: list[_Mean]) -> tuple[Forecast, np.ndarray]:
    def chosen(options: list[np.ndarray], parts: list[int]) -> tuple[np.ndarray, np.ndarray]:
        errors = np.array([np.einsum("ij,ij->j", np.abs(known - one), trust) for one in options])
        choice = (errors * RICHER ** np.array(parts)[:, None]).argmin(axis=0)
        best = options[0].copy()
        for at, option in enumerate(options[1:], 1):
            np.copyto(best, option, where=choice == at)
        return best, errors.min(axis=0)

    overall, recent, *cycles = means
    steady = overall(known)
    seasonal = chosen([steady, *(cycle(known) for cycle in cycles)], [0, *[1] * len(cycles)])[0] - steady
    moving = recent(known - seasonal) + seasonal
    expected, error = chosen([steady + seasonal, moving, moving + overall(known - moving)], [0, 1, 2])
    return Forecast(expected, seasonal), error


def deviance(shares: np.ndarray, expected: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """A share's error in units of its sampling noise. Unlike the usual formula, it holds near 0 and 1."""
    shares = np.clip(shares, 1e-6, 1 - 1e-6)
    gain = shares * np.log(shares / expected) + (1 - shares) * np.log((1 - shares) / (1 - expected))
    return np.copysign(np.sqrt(2 * rows * np.maximum(gain, 0)), shares - expected)


def share_at(errors: np.ndarray, expected: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """The share whose deviance is this."""
    low, high = np.zeros_like(errors), np.ones_like(errors)
    for _ in range(12):
        middle = (low + high) / 2
        under = deviance(middle, expected, rows) < errors
        low, high = np.where(under, middle, low), np.where(under, high, middle)
    return np.where(errors < 0, low, high)


def records(sizes: np.ndarray) -> np.ndarray:
    """For each batch, the mean of the two largest sizes among the others. One freak day does not set the limits."""
    third, second, first = np.sort(np.vstack([sizes, np.zeros_like(sizes[:1]).repeat(3, 0)]), axis=0)[-3:]
    worst, next_worst = np.where(sizes >= first, second, first), np.where(sizes >= second, third, second)
    return (np.minimum(worst, FREAK * np.maximum(next_worst, RECORD)) + next_worst) / 2


def deviations(errors: np.ndarray, sound: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The ordinary error below and above, since few series stray evenly. It is never less than the sampling noise."""
    errors, count = errors * sound, np.maximum(sound.sum(axis=0), 1).astype(np.float32)
    core = np.sqrt(np.pi / 2, dtype=np.float32) * (np.abs(errors).sum(axis=0) - np.abs(errors)) / count
    below, above = (
        np.maximum(np.maximum(core, records(np.maximum(side, 0)) / RECORD) * (1 + DOUBT / count), 1)
        for side in (-errors, errors)
    )
    return below, above


def excused(errors: np.ndarray, rejected: np.ndarray, ordinary: np.ndarray) -> np.ndarray:
    """The errors below and above that reviewers have called false alarms, with some `ordinary` errors to spare."""
    worst = np.array([(side * rejected).max(axis=0) for side in (-errors, errors)])
    return np.where(worst > 0, worst + SLACK * ordinary, 0)
