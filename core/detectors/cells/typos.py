"""Rare values, or words, that are one slip of the hand away from a common one.

Maria is one slip from Mario too. So near misses count only when a column has many more of them than its rare values
would give by chance.
"""

import re
from collections import Counter
from collections.abc import Collection, Mapping
from functools import cache

import numpy as np
from rapidfuzz import process
from rapidfuzz.distance import OSA, Indel

from ...formatting import counted
from .placeholders import is_placeholder
from .spelling import LONGEST, is_identifier
from .table import Field
from .verdicts import Fault, Verdict, certainty, corrected

MOST_COMMON, MOST_RARE = 500, 5_000
MOST_EDITS = 4
RARITY = 4  # a slip is at least this many times rarer than the right spelling
FALSE_SHARE = 0.1  # of the near misses that are reported, chance may explain this share
_CHANCE = {2: 0.04, 3: 0.01, 4: 0.003, 5: 0.001, 6: 0.0004}  # that two honest texts this long are one slip apart
_CHANCE_WHEN_LONG = 0.00015
_WORD = re.compile(r"[^\W\d_]+|\d+")
_DIGITS = re.compile(r"\d+")
_NUMERAL = re.compile(r"[ivx]+|[xsml]+", re.IGNORECASE)


def misspellings(field: Field, explained: Collection[str]) -> dict[str, Verdict]:
    """`explained` are values that another check has already judged."""
    tally = {value: rows for value, rows in field.tally.items() if value not in explained and len(value) <= LONGEST}
    found = {}
    for value, usual in _near_misses(tally).items():
        detail = f"{counted(tally[usual], 'row')} say {usual}"
        found[value] = corrected(Fault.misspelling, usual, detail, certainty(tally[usual], tally[usual]) - 0.05)
    spaced = sum(rows for form, rows in field.form_tally.items() if " " in form)
    return (_misspelt_words(tally) if 2 * spaced > field.filled else {}) | found


def misspelt_truths(field: Field) -> dict[str, Verdict]:
    """`yse` in a column of yes and no."""
    truths = dict(zip(field.values, field.plain, strict=True))
    known = [value for value, truth in truths.items() if truth and len(value) > 1]
    found = {}
    for value in (value for value, truth in truths.items() if not truth and len(value) > 1):
        near = [usual for usual in known if OSA.distance(value.lower(), usual.lower(), score_cutoff=1) <= 1]
        if len({truths[usual] for usual in near}) == 1:
            detail = f"{counted(field.tally[near[0]], 'row')} say {near[0]}"
            found[value] = corrected(Fault.misspelling, truths[near[0]], detail, 0.9)
    return found


def _misspelt_words(tally: Mapping[str, int]) -> dict[str, Verdict]:
    # Each distinct value counts once, so that a word is common only if many different values have it.
    words = Counter(_WORD.findall(" ".join(tally)))
    slips = _near_misses({word: count for word, count in words.items() if len(word) >= 3 and word.isalpha()})
    slips = {word: usual for word, usual in slips.items() if len(usual) >= 4 and not _is_inflection(word, usual)}
    found = {}
    for value in tally if slips else ():
        if tally[value] <= 2 and (wrong := [word for word in _WORD.findall(value) if word in slips]):
            usual = slips[wrong[0]]
            fix = _WORD.sub(lambda word: slips.get(word[0], word[0]), value)
            found[value] = corrected(Fault.misspelling, fix, f"{words[usual]:,} other values spell it {usual}", 0.85)
    return found


def _is_inflection(word: str, usual: str) -> bool:
    word, usual = word.lower(), usual.lower()
    return word + "s" == usual or (word[:-1] in (usual, usual[:-1]) and word[-1] in "sdrny")


def _near_misses(tally: Mapping[str, int]) -> dict[str, str]:
    ranked = sorted(tally, key=tally.__getitem__, reverse=True)
    common = [text for text in ranked[:MOST_COMMON] if tally[text] >= RARITY and _can_be_misspelt(text)]
    if not common or len({_DIGITS.sub("", text) for text in ranked[:: 1 + len(ranked) // 100]}) == 1:
        return {}  # Store 12 and Store 13 differ in digits alone
    rare = [text for text in ranked if tally[text] * RARITY <= tally[common[0]]]
    # With too many rare values, not even the commonest one's near misses would stand out.
    if not rare or len(rare) > MOST_RARE or not (misses := _nearest(rare, common, tally)):
        return {}
    honest = 1 + sum(tally[text] < RARITY and text not in misses and not is_placeholder(text) for text in rare)
    least = _least_credible_count(misses, [text for text in common if text not in misses], tally, honest)
    kinds = Counter(misses.values())
    return {
        text: usual
        for text, usual in misses.items()
        if tally[usual] >= least and usual not in misses and _is_no_other_name(text, usual, kinds[usual])
    }


def _can_be_misspelt(text: str) -> bool:
    return len(text) >= 2 and not is_identifier(text) and text.lower() != text.upper()


def _nearest(rare: list[str], common: list[str], tally: Mapping[str, int]) -> dict[str, str]:
    """Each rare text that is a slip from just one much commoner text."""
    # An edit is at most two insertions or deletions, and those are much quicker to count.
    rough = process.cdist(rare, common, scorer=Indel.distance, score_cutoff=2 * MOST_EDITS, dtype=np.int8)
    reach = np.array([min(MOST_EDITS, 1 + len(text) // 8) for text in common])
    counts, usual_counts = np.array([tally[text] for text in rare]), np.array([tally[text] for text in common])
    rows, columns = np.nonzero(rough <= 2 * reach)
    rarer = usual_counts[columns] >= RARITY * counts[rows]
    known = Counter(_WORD.findall(" ".join(common).lower())) if rarer.any() else Counter()
    near: dict[str, list[str]] = {}
    for row, column in zip(rows[rarer].tolist(), columns[rarer].tolist(), strict=True):
        text, usual = rare[row], common[column]
        is_a_word = len(usual) <= 6 and tally[text] > max(2, tally[usual] / 30)  # short, and it keeps coming
        if not is_a_word and _is_slip(text, usual, int(reach[column]), known) and not is_placeholder(text):
            near.setdefault(text, []).append(usual)
    return {
        text: options[0]
        for text, options in near.items()
        if len(options) == 1 or (tally[options[0]] >= RARITY * tally[options[1]] and options[1] in near)
    }


def _is_slip(text: str, usual: str, reach: int, known: Counter[str]) -> bool:
    if (distance := OSA.distance(text, usual, score_cutoff=reach)) > 1:
        # Several edits are one slip if one key stood in for another throughout.
        swaps = {pair for pair in zip(text, usual, strict=False) if pair[0] != pair[1]}
        if distance > reach or len(text) != len(usual) or len(swaps) > 1:
            return False
    words, usual_words = _WORD.findall(text.lower()), _WORD.findall(usual.lower())
    new = [word for word in words if word not in usual_words]
    gone = [word for word in usual_words if word not in words]
    if any(word.isdigit() for word in gone) or words == usual_words:
        return False  # size 6 and size 8; A+ and A-
    if len(usual_words) == 1:
        return not (_NUMERAL.fullmatch(text) and _NUMERAL.fullmatch(usual))
    if len(words) != len(usual_words):
        return any(len(word) > 2 for word in gone)  # a space slipped, but not Plan and Plan B
    is_label = all(len(word) <= 2 or _NUMERAL.fullmatch(word) for word in gone)  # Grade A and Grade B
    return not is_label and not all(known[word] > 1 for word in new)


def _least_credible_count(misses: Mapping[str, str], common: list[str], tally: Mapping[str, int], honest: int) -> float:
    """How common a text must be for its near misses to be believed. `common` has the commonest first."""
    chances = np.array([_CHANCE.get(len(text), _CHANCE_WHEN_LONG) for text in common])
    # Where even the common texts lie close together, as codes and first names do, so will the rare ones.
    crowded = (process.cdist(common, common, scorer=OSA.distance, score_cutoff=1, dtype=np.int8) == 1).sum()
    crowding = max(1.0, (crowded - 2) / max(1e-9, chances.sum() * len(common)))
    hits = Counter(misses.values())
    by_chance = np.cumsum(chances) * crowding * honest
    believed = np.flatnonzero(by_chance <= FALSE_SHARE * np.cumsum([hits[text] for text in common]))
    return tally[common[believed[-1]]] if len(believed) else np.inf


def _is_no_other_name(text: str, usual: str, kinds: int) -> bool:
    if len(usual) <= 3 and len(text) == len(usual) and sorted(text) != sorted(usual):
        return kinds >= 2 and not text.isupper()  # AUD beside USD
    if len(usual) <= 3 and text.isupper() and kinds < 2:
        return False
    return not {text.casefold(), usual.casefold()} <= _countries()


@cache
def _countries() -> frozenset[str]:
    """Iceland is no slip for Ireland."""
    import pycountry

    names = (getattr(country, key, "") for country in pycountry.countries for key in ("name", "common_name", "alpha_2"))
    return frozenset(name.casefold() for name in names)
