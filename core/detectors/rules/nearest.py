"""The allowed value that a wrong one stands for, where just one is near."""

from __future__ import annotations

import re
import unicodedata
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

from ...model.findings import anomaly_table

if TYPE_CHECKING:
    import pyarrow as pa

SHORTEST_TYPO = 4  # one letter from a three-letter code is usually another code
SHORTEST_DOUBLE_TYPO = 10
MOST_GUESSED = 20_000  # distinct wrong values of a column in a batch; rarer ones get no fix
_NEGATIONS = ("un", "in", "im", "non", "not", "dis", "de", "a")


class Guess(NamedTuple):
    value: str | None = None
    evidence: str | None = None
    confidence: float | None = None


def _folded(text: str) -> str:
    """Without case, accents, or the separators between words. Signs and points stay: A+ is not A-."""
    bare = "".join(char for char in unicodedata.normalize("NFKD", text) if not unicodedata.combining(char))
    return re.sub(r"(?<=[^\W\d_])[\s_-]+(?=[^\W\d_])", "", bare.casefold())


class Speller:
    def __init__(self, allowed: Sequence[str], synonyms: Mapping[str, str], spelling: bool) -> None:
        self._meanings: dict[str, set[str]] = defaultdict(set)
        for text, value in [*zip(allowed, allowed, strict=True), *synonyms.items()]:
            self._meanings[_folded(text)].add(value)
        self._words = [word for word in map(_folded, allowed) if word.isalpha()] if spelling else []

    def guess(self, value: str) -> Guess:
        from rapidfuzz import process
        from rapidfuzz.distance import OSA

        folded = _folded(value)
        if same := self._meanings.get(folded):
            return Guess(min(same), "it is the same value written another way", 0.99) if len(same) == 1 else Guess()
        if len(folded) < SHORTEST_TYPO:
            return Guess()
        reach = 2 if len(folded) >= SHORTEST_DOUBLE_TYPO else 1
        near = process.extract(folded, self._words, scorer=OSA.distance, score_cutoff=reach, limit=2)
        if len(near) != 1:
            return Guess()
        word = near[0][0]
        if any(folded == prefix + word or word == prefix + folded for prefix in _NEGATIONS):
            return Guess()
        return Guess(min(self._meanings[word]), "it is the only allowed value with nearly this spelling", 0.9)


def with_nearest(anomalies: pa.Table, allowed: Sequence[str], synonyms: Mapping[str, str], spelling: bool) -> pa.Table:
    import pyarrow.compute as pc

    if not len(anomalies):
        return anomalies
    speller = Speller(allowed, synonyms, spelling)
    tally = anomalies["value"].value_counts()
    distinct = tally.field("values").take(pc.array_sort_indices(tally.field("counts"), "descending")[:MOST_GUESSED])
    guesses = [speller.guess(value) for value in distinct.to_pylist()]
    fixes = anomaly_table(
        range(len(guesses)),
        action=["set" if guess.value else None for guess in guesses],
        fix=[guess.value for guess in guesses],
        detail=[guess.evidence for guess in guesses],
        confidence=[guess.confidence for guess in guesses],
    ).take(pc.index_in(anomalies["value"], distinct))
    for name in ("action", "fix", "detail", "confidence"):
        anomalies = anomalies.set_column(anomalies.column_names.index(name), name, fixes[name])
    return anomalies
