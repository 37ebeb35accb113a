"""Which columns decide which others, and what the rows with one key say."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ...contract import ColumnRole
from ...profiling.dependencies import dependencies
from ...profiling.encoding import MISSING

MOST_KEYS = 6  # for one column
FEWEST_AGREEING = 15
RELATED, WORTH_A_VOTE = 0.3, 0.45  # strengths of a dependency, which dirt in either column lowers
# The share of rows that may differ from their group: at all, to overrule a value, and to do so with only a few keys.
LOOSE_ERROR, STRICT_ERROR, FEW_KEYS_ERROR = 0.3, 0.08, 0.03
LOOSE_GAIN, STRICT_GAIN = 0.45, 0.3  # the same, as shares of the error of always guessing the commonest value
FEWEST_SURPRISES = 8  # agreeing rows that such a guess would have got wrong
MANY_KEYS = 10  # that rows share
BUNCHED, DEVIATIONS = 1.5, 3  # exceptions are bunched beyond this many times their chance, and this much noise

Related = tuple[int, int, float]  # a key, another column, and how well the key tells it


@dataclass(frozen=True)
class Dependency:
    """The vote of the rows with each value of `key` on `dependent`. Arrays are indexed by the key's codes."""

    key: int
    dependent: int
    winner: np.ndarray
    votes: np.ndarray  # for the winner
    voters: np.ndarray
    agreeing: int
    error: float  # the share of rows that differ from their group
    bunching: float  # pairs of exceptions within a group, for each pair that mistakes which fall anywhere would give
    strict: bool  # the exceptions are few and scattered, as mistakes are, and not bunched, as real cases are
    pairs: np.ndarray  # each key and value that come together, as one number, in rising order
    counts: np.ndarray  # their rows
    width: int

    def rows_like(self, keys: np.ndarray, values: np.ndarray) -> np.ndarray:
        """How many voters have both the key and the value."""
        wanted = keys.astype(np.int64) * self.width + values
        places = np.minimum(np.searchsorted(self.pairs, wanted), len(self.pairs) - 1)
        return np.where((self.pairs[places] == wanted) & (values != MISSING), self.counts[places], 0)


def may_be_key(role: ColumnRole) -> bool:
    """Two rows may share an amount by chance, so it says nothing of what else they share."""
    return role not in ("measure", "counter")


def related_columns(columns: Sequence[np.ndarray], keys: Sequence[bool]) -> list[Related]:
    if not any(keys):
        return []
    strengths = dependencies(columns, telling=keys).strengths
    return [(key, other, float(strengths[key, other])) for key, other in np.argwhere(strengths >= RELATED).tolist()]


def worth_a_vote(related: Sequence[Related]) -> list[tuple[int, int]]:
    keys: dict[int, list[int]] = {}
    for key, dependent, strength in sorted(related, key=lambda pair: -pair[2]):
        if strength >= WORTH_A_VOTE:
            keys.setdefault(dependent, []).append(key)
    return [(key, dependent) for dependent, best in keys.items() for key in best[:MOST_KEYS]]


def vote(
    columns: Sequence[np.ndarray], learned: int, key: int, dependent: int, voiceless: Sequence[int] = ()
) -> Dependency | None:
    """Rows whose key is one of `voiceless`, such as 0 or "unknown", have nothing in common, and do not vote."""
    size, width = int(columns[key].max()) + 2, int(columns[dependent].max()) + 1
    keys, values = columns[key][:learned], columns[dependent][:learned]
    both = (keys != MISSING) & (values != MISSING)
    for code in voiceless:
        both &= keys != code
    pairs, counts = np.unique(keys[both].astype(np.int64) * width + values[both], return_counts=True)
    rising = np.argsort(counts, kind="stable")
    winner, votes = np.full(size, MISSING), np.zeros(size, int)
    last = np.zeros(size, int)
    np.maximum.at(last, pairs[rising] // width, np.arange(1, len(pairs) + 1))
    best = rising[last[last > 0] - 1]
    winner[last > 0], votes[last > 0] = pairs[best] % width, counts[best]
    voters = np.bincount(keys[both], minlength=size)
    shared = voters >= 2
    agreeing, dissent = int((votes[shared] - 1).sum()), (voters - votes)[shared]
    if agreeing < FEWEST_AGREEING:
        return None
    error = dissent.sum() / voters[shared].sum()
    by_guessing = 1 - np.bincount(values[both]).max() / both.sum()
    if error > min(LOOSE_ERROR, LOOSE_GAIN * by_guessing) or agreeing * by_guessing < FEWEST_SURPRISES:
        return None
    # Pairs of exceptions within one group, against what mistakes that fall anywhere would give.
    pairs_found, pairs_expected = (
        (dissent * (dissent - 1.0)).sum() / 2,
        (error**2 * (voters * (voters - 1.0))).sum() / 2,
    )
    scattered = pairs_found <= 1 + BUNCHED * pairs_expected + DEVIATIONS * pairs_expected**0.5
    strict = scattered and error <= min(
        STRICT_GAIN * by_guessing, STRICT_ERROR if shared.sum() >= MANY_KEYS else FEW_KEYS_ERROR
    )
    bunching = float((1 + pairs_found) / (1 + pairs_expected))
    return Dependency(
        key, dependent, winner, votes, voters, agreeing, float(error), bunching, bool(strict), pairs, counts, width
    )
