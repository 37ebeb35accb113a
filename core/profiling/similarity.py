"""Whether two texts are one value written in two ways, a slip of the hand apart, or two different things."""

import re
import unicodedata
from collections.abc import Container

from .placeholders import is_placeholder
from .words import is_word

LONGEST = 300  # longer texts are prose, and are not compared
LONG_ENOUGH_FOR_TWO_SLIPS = 10
MOST_EDITS = 4  # when one key stood in for another throughout
LONGEST_CODE = 3  # one letter from a code this short is usually another code: AUD and USD
WORD = re.compile(r"[^\W\d_]+|\d+")
# Separators between letters, spaces anywhere, and punctuation at the end. A+ and A-, or 1.5 and 15, stay apart.
_FILLER = re.compile(r"(?<=[^\W\d])[\s_.,'’-]+(?=[^\W\d])|-\*$|[\s.,;*]+$|\s")
_LATIN_ACCENT = re.compile("(?<=[A-Za-z])[\u0300-\u036f]+")
_CODE_SIGN = re.compile(r"[\d@]")
_NUMERAL_OR_SIZE = re.compile(r"[ivx]+|[xsml]+", re.IGNORECASE)
_NEGATIONS = ("un", "in", "im", "ir", "il", "non", "not", "dis", "de", "ab", "a")


def fold(text: str) -> str:
    """The text without case, accents or separators. Texts that fold alike are one value."""
    if not text.isascii():
        text = _LATIN_ACCENT.sub("", unicodedata.normalize("NFKD", text))
    folded = text.casefold()
    return folded if folded.isalnum() else _FILLER.sub("", folded) or folded


def is_code(text: str) -> bool:
    """One word with a digit or an @ in it. Another spelling of such a value names another thing."""
    return " " not in text and _CODE_SIGN.search(text) is not None


def abbreviates(one: str, other: str) -> bool:
    """UK and United Kingdom, or mob and mobile, in either order."""
    shorter, longer = sorted((fold(one), fold(other)), key=len)
    letters = iter(longer)
    return shorter[:1] == longer[:1] and all(letter in letters for letter in shorter)


def is_typo_of(text: str, usual: str, known: Container[str] = ()) -> bool:
    """Whether `text` is a slip for `usual`, and not a value of its own.

    `known` holds further words, in lower case, that are real: those of the column's common values, say.
    """
    return is_one_slip_from(text, usual) and not is_another_value(text, usual, known)


def is_one_slip_from(text: str, usual: str) -> bool:
    """By the keys pressed alone. Evidence from the rest of the row may show even a real word to be such a slip."""
    if max(len(text), len(usual)) > LONGEST:
        return False
    text, usual = text.casefold(), usual.casefold()
    distance = _edits(text, usual, MOST_EDITS)
    if distance <= 1 + (len(usual) >= LONG_ENOUGH_FOR_TWO_SLIPS):
        return distance > 0
    swaps = {pair for pair in zip(text, usual, strict=False) if pair[0] != pair[1]}
    return len(text) == len(usual) and len(swaps) == 1 and distance <= min(MOST_EDITS, 1 + len(usual) // 8)


def is_another_value(text: str, usual: str, known: Container[str] = ()) -> bool:
    """Whether a text that is spelt nearly like `usual` means something else."""
    if is_code(usual) or is_placeholder(text) or _negates(fold(text), fold(usual)):
        return True
    is_short_code = len(usual) <= LONGEST_CODE and (text.isupper() or len(text) == len(usual))
    if is_short_code and (sorted(text) != sorted(usual) or _are_standard_codes(text, usual)):
        return True
    words, usual_words = WORD.findall(text.lower()), WORD.findall(usual.lower())
    new = [word for word in words if word not in usual_words]
    gone = [word for word in usual_words if word not in words]
    if words == usual_words or any(word.isdigit() for word in gone):
        return True  # A+ and A-; size 6 and size 8
    if len(words) != len(usual_words) and "".join(words) == "".join(usual_words):
        return False  # a space slipped
    if all(_is_label(word) for word in gone) and (len(usual_words) > 1 or not gone or _NUMERAL_OR_SIZE.fullmatch(text)):
        return True  # Plan and Plan B; Grade A and Grade B; XL and XXL
    if len(new) == len(gone) == 1 and _edits(new[0], gone[0]) > max(1, len(gone[0]) // 3):
        return True  # RRS Ltd and ATS Ltd
    if len(new) == len(gone) == 1 and new[0] in (gone[0] + "s", gone[0] + "a"):
        return True  # Seniors and Senior; Daniela and Daniel
    is_real = all(word in known or (len(word) > 2 and is_word(word)) for word in new)
    return is_real and bool(new)


def _are_standard_codes(*texts: str) -> bool:
    """Of countries, or of currencies."""
    import pycountry

    countries = all(pycountry.countries.get(alpha_2=text) or pycountry.countries.get(alpha_3=text) for text in texts)
    return countries or all(pycountry.currencies.get(alpha_3=text) for text in texts)


def _is_label(word: str) -> bool:
    return len(word) <= 2 or _NUMERAL_OR_SIZE.fullmatch(word) is not None


def _negates(one: str, other: str) -> bool:
    return any(one == prefix + other or other == prefix + one for prefix in _NEGATIONS)


def _edits(text: str, usual: str, most: int | None = None) -> int:
    import rapidfuzz  # `check` seldom gets here, and starts sooner without it

    return rapidfuzz.distance.OSA.distance(text, usual, score_cutoff=most)
