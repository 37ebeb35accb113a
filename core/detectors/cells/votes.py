"""Which columns decide which others, and what the rows with one key say."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from .table import BLANK

NEIGHBOURS = 40  # a key is tried on this many columns to each side
MOST_PAIRS = 1_000
MOST_KEYS = 6  # for one column
FEWEST_AGREEING = 15
LOOSE_ERROR, STRICT_ERROR, FEW_KEYS_ERROR = 0.2, 0.08, 0.03


@dataclass(frozen=True)
class Link:
    """The vote of the rows with each value of `key` on `dependent`. Arrays are indexed by the key's codes."""

    key: int
    dependent: int
    winner: np.ndarray
    votes: np.ndarray  # for the winner
    voters: np.ndarray
    agreeing: int
    error: float  # the share of rows that differ from their group
    strict: bool  # the exceptions are few and scattered, as mistakes are, and not bunched, as real cases are


@cache
def _shuffled(length: int) -> np.ndarray:
    return np.random.default_rng(0).permutation(length)


def likeness(columns: Sequence[np.ndarray]) -> Iterator[tuple[int, int, float]]:
    """For a key and another column: how much likelier than by chance two rows of one key agree, from 0 to 1."""
    varied = [place for place, codes in enumerate(columns) if len(codes) and codes.max() > 0]
    if len(varied) < 2:
        return
    grid = np.stack([columns[place] for place in varied], axis=1)
    counts = [np.bincount(columns[place] + 1)[1:] for place in varied]
    chance = np.array([(count * (count - 1.0)).sum() / max(1, count.sum() * (count.sum() - 1.0)) for count in counts])
    mixed = _shuffled(len(grid))
    for index, key in enumerate(varied):
        if counts[index].sum() - np.count_nonzero(counts[index]) < FEWEST_AGREEING:
            continue
        # Rows that are next to each other once sorted by the key are a fair sample of the pairs that share it.
        codes = columns[key]
        order = mixed[np.argsort(codes[mixed].astype(np.min_scalar_type(-len(counts[index]) - 1)), kind="stable")]
        ranked = codes[order]
        pairs = np.flatnonzero((ranked[1:] == ranked[:-1]) & (ranked[1:] != BLANK))
        pairs = pairs[:: 1 + len(pairs) // MOST_PAIRS]
        near = slice(max(0, index - NEIGHBOURS), index + NEIGHBOURS + 1)
        first, second = grid[order[pairs], near], grid[order[pairs + 1], near]
        both = (first != BLANK) & (second != BLANK)
        agreement = ((first == second) & both).sum(axis=0) / np.maximum(1, both.sum(axis=0))
        beyond = (agreement - chance[near]) / np.maximum(1e-9, 1 - chance[near])
        for offset in np.flatnonzero(beyond >= 0.2):
            if (other := varied[near.start + offset]) != key:
                yield key, other, float(beyond[offset])


def find_links(columns: Sequence[np.ndarray], learned: int, alike: Sequence[tuple[int, int, float]]) -> list[Link]:
    tried: dict[int, list[int]] = {}
    for key, dependent, strength in sorted(alike, key=lambda pair: -pair[2]):
        if strength >= 0.6:
            tried.setdefault(dependent, []).append(key)
    links = (vote(columns, learned, key, dependent) for dependent, keys in tried.items() for key in keys[:MOST_KEYS])
    return [link for link in links if link]


def vote(columns: Sequence[np.ndarray], learned: int, key: int, dependent: int) -> Link | None:
    size, width = int(columns[key].max()) + 2, int(columns[dependent].max()) + 1
    keys, values = columns[key][:learned], columns[dependent][:learned]
    both = (keys != BLANK) & (values != BLANK)
    pairs, counts = np.unique(keys[both].astype(np.int64) * width + values[both], return_counts=True)
    rising = np.argsort(counts, kind="stable")
    winner, votes = np.full(size, BLANK), np.zeros(size, int)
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
    if error > min(LOOSE_ERROR, 0.3 * by_guessing) or agreeing * by_guessing < 8:
        return None
    # Pairs of exceptions within one group, against what mistakes that fall anywhere would give.
    pairs_found, pairs_expected = (
        (dissent * (dissent - 1.0)).sum() / 2,
        (error**2 * (voters * (voters - 1.0))).sum() / 2,
    )
    scattered = pairs_found <= 1 + 1.5 * pairs_expected + 3 * pairs_expected**0.5
    strict = scattered and error <= (STRICT_ERROR if shared.sum() >= 10 else FEW_KEYS_ERROR)
    return Link(key, dependent, winner, votes, voters, agreeing, float(error), bool(strict))
