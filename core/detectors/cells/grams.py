"""How rare a text's runs of characters are, in its column and in the dictionary."""

from collections.abc import Sequence
from functools import cache

import numpy as np

from ...profiling.words import known_words
from .shapes import joined

UNREADABLE, READABLE = 1.0, 10.0  # on the scale of `readability`


@cache
def _trigram_counts() -> np.ndarray:
    return np.bincount(_trigrams(joined(list(known_words()))), minlength=32**3)


def _trigrams(text: bytes) -> np.ndarray:
    letters = np.frombuffer(b"\0" + text + b"\0", np.uint8).astype(np.int32) - (ord("a") - 1)
    letters[(letters < 1) | (letters > 26)] = 0
    return letters[:-2] << 10 | letters[1:-1] << 5 | letters[2:]


def readability(texts: list[str]) -> np.ndarray:
    """For each text in lower case, how many dictionary words have its rarest run of three letters, as a logarithm."""
    if not any(texts):
        return np.full(len(texts), READABLE)
    whole = joined(texts)
    grams, ends = _trigrams(whole), np.flatnonzero(np.frombuffer(whole, np.uint8) == 0)
    scores = np.where(grams >> 5 & 31, np.log1p(_trigram_counts()[grams]), READABLE)
    return np.minimum.reduceat(scores, np.r_[0, ends[:-1] + 1])


def rarest_gram(texts: Sequence[str], weights: np.ndarray, size: int) -> np.ndarray:
    """For each text, the weight of the texts that have its rarest run of `size` characters."""
    letters = np.frombuffer(b"\0" + joined(texts) + b"\0", np.uint8).astype(np.int32)
    ends = letters[1:-1] == 0
    grams = letters[1:-1] if size == 1 else letters[:-2] << 16 | letters[1:-1] << 8 | letters[2:]
    owner = np.cumsum(ends) - ends
    places = grams if size == 1 else np.unique(grams, return_inverse=True)[1]
    totals = np.where(ends, np.inf, np.bincount(places, weights[owner])[places])
    return np.minimum(1e9, np.minimum.reduceat(totals, np.r_[0, np.flatnonzero(ends)[:-1] + 1]))
