"""The allowed value that a wrong one stands for, where just one is near."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

from ...model.findings import anomaly_table
from ...profiling.similarity import LONGEST_CODE, fold, is_typo_of

if TYPE_CHECKING:
    import pyarrow as pa

MOST_GUESSED = 20_000  # distinct wrong values of a column in a batch; rarer ones get no fix


class Guess(NamedTuple):
    value: str | None = None
    evidence: str | None = None


class Speller:
    def __init__(self, allowed: Sequence[str], synonyms: Mapping[str, str], spelling: bool) -> None:
        self._meanings: dict[str, set[str]] = defaultdict(set)
        for text, value in [*zip(allowed, allowed, strict=True), *synonyms.items()]:
            self._meanings[fold(text)].add(value)
        self._words = {value: fold(value) for value in allowed if fold(value).isalpha()} if spelling else {}

    def guess(self, value: str) -> Guess:
        from rapidfuzz import process
        from rapidfuzz.distance import OSA

        folded = fold(value)
        if same := self._meanings.get(folded):
            return Guess(min(same), "it is the same value written another way") if len(same) == 1 else Guess()
        if len(folded) <= LONGEST_CODE:
            return Guess()
        near = process.extract(folded, self._words, scorer=OSA.distance, score_cutoff=2, limit=3)
        closest = [allowed for _, distance, allowed in near if distance == near[0][1]]
        if len(closest) != 1 or not is_typo_of(value, closest[0]):
            return Guess()
        return Guess(closest[0], "it is the only allowed value with nearly this spelling")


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
    ).take(pc.index_in(anomalies["value"], distinct))
    for name in ("action", "fix", "detail"):
        anomalies = anomalies.set_column(anomalies.column_names.index(name), name, fixes[name])
    return anomalies
