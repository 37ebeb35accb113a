"""Words that neither the dictionary nor the rest of their column knows, and the words that they may stand for."""

import re
import string
from collections import Counter
from dataclasses import replace
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from rapidfuzz import process
from rapidfuzz.distance import OSA

from ...profiling.similarity import LONGEST, is_another_value, is_code
from ...profiling.words import known_words
from .diagnoses import Diagnosis, Fault, suspected
from .grams import UNREADABLE, readability
from .table import Field

MOST_USUAL, MOST_STRANGE = 1_000, 5_000  # words; these bound the work in one column
SHORTEST = 3
MANY_VALUES = 50  # that have a word, for it to be obvious that a strange word beside it stands for it
DIRTY = 0.02  # with slips in this share of a column's values, its other strange words are looked into
MOST_FOR_WORDS = 10  # rows for each one that has words; a column with fewer holds codes
RARITY = 4  # a word that is this many times rarer than another is no rival to it
COMMON_WORD = 3  # values have it, for a word that the dictionary lacks to be real
NONE, REPLACED, DROPPED, ADDED, SWAPPED, SEVERAL = range(6)
UNKNOWN, IN_DICTIONARY, SPACE_SLIPPED, IN_COLUMN = range(1, 5)  # the evidence against a word, weakest first
_WORD = re.compile(r"[^\W\d_]+")


class Slip(NamedTuple):
    evidence: int
    word: str
    usual: str = ""
    edit: int = NONE
    values: int = 0  # how many other values have the usual word
    rivals: int = 0  # other words that it may stand for


def edit_kind(text: str, usual: str) -> int:
    if OSA.distance(text.lower(), usual.lower(), score_cutoff=1) > 1:
        return SEVERAL
    if len(text) != len(usual):
        return ADDED if len(text) > len(usual) else DROPPED
    return SWAPPED if sorted(text.lower()) == sorted(usual.lower()) else REPLACED


class Vocabulary:
    def __init__(self, field: Field) -> None:
        self.field = field
        worded = (rows for form, rows in field.form_tally.items() if " " in form or "9" not in form)
        self._has_words = MOST_FOR_WORDS * sum(worded) > field.filled

    @cached_property
    def _values(self) -> list[str]:
        return [value for value, rows in self.field.tally.items() if rows and len(value) <= LONGEST]

    @cached_property
    def words(self) -> Counter[str]:
        """Each distinct value counts once, so that a word is common only if many different values have it."""
        return Counter(_WORD.findall(" ".join(self._values).lower()) if self._has_words else ())

    @cached_property
    def usual_words(self) -> set[str]:
        """Those that several of the column's common values have."""
        tally = self.field.tally
        least = max(3, max(tally.values()) // 4)
        words = Counter(_WORD.findall(" ".join(value for value in self._values if tally[value] >= least).lower()))
        return {word for word, count in words.items() if count > 1}

    @cached_property
    def strange(self) -> dict[str, list[str]]:
        """The unfamiliar values that have words which the dictionary lacks, each with those words."""
        if not self._has_words:
            return {}
        known, values = known_words(), [value for value in self.field.unfamiliar if len(value) <= LONGEST]
        found = (
            (value, [word for word in _WORD.findall(value.lower()) if word not in known and word[1:]])
            for value in values
        )
        return {value: words for value, words in found if words and not is_code(value)}

    def look_for_slips(self, slipped_values: int) -> None:
        """`slipped_values` is how many of the column's values are known to be misspelt already."""
        scarce = {value: words for value, words in self.strange.items() if self.field.tally[value] <= 2}
        words = sorted({word for words in scarce.values() for word in words if len(word) >= SHORTEST})[:MOST_STRANGE]
        slips = self._in_column(words)
        is_dirty = len(slips) + slipped_values >= max(3, DIRTY * len(self.field.tally))
        self.slips: dict[str, Slip] = {}
        for value, words in scarce.items():
            options = [slips[word] for word in words if word in slips]
            if is_dirty and (words := [word for word in words if self.words[word] <= 2]):
                options += filter(None, (self._respaced(value, word) for word in words))
                options = options or [self._in_dictionary(word) for word in words if len(word) >= SHORTEST]
            if options:
                self.slips[value] = max(options, key=lambda slip: (slip.evidence, slip.values, len(slip.word)))
        self._scarce = [value for value, words in scarce.items() if any(self.words[word] <= 2 for word in words)]

    def _in_column(self, words: list[str]) -> dict[str, Slip]:
        if not words:
            return {}
        counts, known = self.words, known_words()
        usual = [word for word, count in counts.items() if len(word) >= SHORTEST and (count >= 2 or word in known)]
        usual = sorted(usual, key=lambda word: (-counts[word], word))[:MOST_USUAL]
        options: dict[str, list[str]] = {}
        distances = process.cdist(words, usual, scorer=OSA.distance, score_cutoff=1, dtype=np.int8)
        for row, column in np.argwhere(distances == 1).tolist():
            word, other = words[row], usual[column]
            is_commoner = counts[other] >= (1 if other in known else 2) * max(1, counts[word])
            if is_commoner and not is_another_value(word, other):
                options.setdefault(word, []).append(other)
        return {
            word: Slip(
                IN_COLUMN,
                word,
                best,
                edit_kind(word, best),
                counts[best],
                sum(RARITY * counts[one] > counts[best] for one in rest),
            )
            for word, (best, *rest) in options.items()
        }

    def _respaced(self, value: str, word: str) -> Slip | None:
        """A space that was dropped, added or typed one key early or late."""
        tokens = _WORD.findall(lower := value.lower())
        pairs = [pair for two in pairwise(tokens) if word in two and (pair := " ".join(two)) in lower]
        options = [(word, f"{word[:at]} {word[at:]}") for at in range(2, len(word) - 1)]
        for pair in pairs:
            whole, at = pair.replace(" ", ""), pair.index(" ")
            options += [(pair, f"{whole[:cut]} {whole[cut:]}".strip()) for cut in (0, at - 1, at + 1)]
        known = known_words()
        for written, meant in options:
            parts = meant.split()
            is_real = all(
                self.words[part] >= COMMON_WORD or (part in known and len(part) >= SHORTEST) for part in parts
            )
            if is_real and (values := max(self.words[part] for part in parts)) >= 2:
                return Slip(SPACE_SLIPPED, written, meant, edit_kind(written, meant), values)
        return None

    def _in_dictionary(self, word: str) -> Slip:
        cuts = [(word[:at], word[at:]) for at in range(len(word) + 1)]
        edits = {head + tail[1:] for head, tail in cuts} | {head + tail[1::-1] + tail[2:] for head, tail in cuts}
        edits |= {head + key + tail[gone:] for head, tail in cuts for key in string.ascii_lowercase for gone in (0, 1)}
        # Names are often one letter from a word, and seldom two letters in the wrong order.
        near = sorted(edits & known_words(), key=lambda other: (-edit_kind(word, other), other))
        return (
            Slip(IN_DICTIONARY, word, near[0], edit_kind(word, near[0]), 0, len(near) - 1)
            if near
            else Slip(UNKNOWN, word)
        )

    def diagnoses(self) -> dict[str, Diagnosis]:
        found = {}
        for value, slip in self.slips.items():
            lower = value.lower()
            starts = (word.start() for word in _WORD.finditer(lower) if word[0] == slip.word.partition(" ")[0])
            start = next((start for start in starts if lower.startswith(slip.word, start)), None)
            if start is None or len(lower) != len(value):
                continue
            written = value[start : start + len(slip.word)]
            detail, fix = f"{written} is not a known word", None
            if slip.usual:
                usual = self._cased(slip.usual, written)
                fix = value[:start] + usual + value[start + len(written) :]
                is_common = slip.evidence == IN_COLUMN and slip.values > 1
                detail += (
                    f", and {slip.values:,} other values have {usual}" if is_common else f", but {usual} would fit"
                )
            is_obvious = slip.evidence == IN_COLUMN and slip.values >= MANY_VALUES and not slip.rivals
            found[value] = replace(suspected(Fault.misspelling, detail, fix), obvious=is_obvious)
        return found

    @cached_property
    def _spellings(self) -> dict[str, str]:
        """Each word's commonest spelling that is not all in capitals."""
        counts = Counter(word for word in _WORD.findall(" ".join(self._values)) if not word.isupper())
        return {word.lower(): word for word in sorted(counts, key=lambda word: (counts[word], word))}

    def _cased(self, words: str, written: str) -> str:
        """In capitals where the slip mostly is; otherwise as the column spells them."""
        capitals = sum(map(str.isupper, written))
        if 2 * capitals > len(written):
            return words.upper()
        return " ".join(self._spellings.get(word, word.capitalize() if capitals else word) for word in words.split())

    def features(self, values: list[str]) -> dict[str, np.ndarray | float]:
        tally = self.field.tally
        rows = np.array(
            [
                (
                    slip.evidence,
                    slip.edit,
                    slip.values,
                    slip.rivals,
                    len(slip.word),
                    self.words[slip.word],
                    slip.usual in known_words(),
                )
                if (slip := self.slips.get(value))
                else (0,) * 7
                for value in values
            ],
            float,
        )
        names = (
            "word_evidence",
            "word_edit",
            "word_values",
            "word_rivals",
            "word_length",
            "word_own_values",
            "word_is_real",
        )
        counted = [slip for value, slip in self.slips.items() if tally[value]]
        scarce = 1 + sum(tally[value] > 0 for value in self._scarce)
        words = [" ".join(self.strange.get(value, ())) for value in values]
        written, meant = (
            readability([str(self.slips[value][at]) if value in self.slips else "" for value in values])
            for at in (1, 2)
        )
        others = readability([" ".join(self.strange[value]) for value in self._scarce if tally[value]])
        return dict(zip(names, rows.T, strict=True)) | {
            "word_readability": readability(words),
            "word_readability_gained": (meant - written) * (rows[:, 0] > UNKNOWN),
            "column_unreadable": float((others < UNREADABLE).sum()) / scarce,
            "word_unknown": np.array([len(self.strange.get(value, ())) for value in values]),
            "column_unknown": scarce / (1 + len(self._values)),
            "column_word_slips": sum(slip.evidence >= SPACE_SLIPPED for slip in counted) / scarce,
            "column_word_near": sum(slip.evidence > UNKNOWN for slip in counted) / scarce,
            "column_word_swaps": sum(slip.edit == SWAPPED for slip in counted) / scarce,
        }
