"""One value written in several ways: other capitals, spaces, accents or punctuation."""

import re
import unicodedata
from collections import Counter, defaultdict

from ..words import counted
from .table import Field
from .verdicts import Fault, Verdict, certainty, corrected

LONGEST = 300
# Signs between letters, or at the end. A+ and A-, or 1.5 and 15, stay apart.
_FILLER = re.compile(r"(?<=[^\W\d])[\s_.,'’-]+(?=[^\W\d])|[\s.,;*]+$|\s")
ONE_STYLE = 0.9
FEWEST_VALUES = 50


def variant_spellings(field: Field) -> dict[str, Verdict]:
    tally = field.tally
    if max(tally.values(), default=0) < 2:
        return {}
    twins = defaultdict(list)
    for value in tally:
        if len(value) <= LONGEST:
            twins[_folded(value)].append(value)
    found = {}
    for values in twins.values():
        if len(values) < 2 or is_identifier(values[0]):
            continue
        usual = max(values, key=tally.__getitem__)
        most = tally[usual]
        for value in values:
            only_case = value.casefold().split() == usual.casefold().split()
            # Case alone tells apart some short codes, such as m and M, or mW and MW.
            ratio = 10 if len(value) <= 2 else 2 if only_case else 4
            if value != usual and most >= max(3, ratio * tally[value]) and not _has_taken_over(field, value, usual):
                detail = f"{counted(most, 'row')} say {usual}"
                found[value] = corrected(Fault.variant_spelling, usual, detail, certainty(most + 5, most + 5))
    return found


def _has_taken_over(field: Field, value: str, usual: str) -> bool:
    """A tidier spelling, or one that has replaced the old one in this batch, is a change and no slip."""
    now, old = (field.tally[text] - field.past.values.get(text, 0) for text in (value, usual))
    return ("  " in usual and "  " not in value) or now > max(2, old)


def stray_capitals(field: Field) -> dict[str, Verdict]:
    """JOHN SMITH, where names have initial capitals and the column has a John and a Smith."""
    if field.filled < FEWEST_VALUES:
        return {}
    styles: Counter[str] = Counter()
    for form, rows in field.form_tally.items():
        styles[_style(form)] += rows
    usual, rows = styles.most_common(1)[0]
    if not usual or rows < ONE_STYLE * field.filled or rows + styles[""] == field.filled:
        return {}
    strays = [value for value in field.values if len(value) <= LONGEST and _style(value) not in (usual, "")]
    if usual == "mixed":
        strays = [value for value in strays if value.islower() or " " in value or len(value) > 5]  # not acronyms
    words = Counter(word for value in field.tally if _style(value) == usual for word in value[:LONGEST].split())
    spelt = {word.casefold(): word for word, _ in reversed(words.most_common())}
    detail, found = f"{rows:,} of {field.filled:,} values use capitals otherwise", {}
    for value in strays:
        if "@" in value and usual == "lower":
            fix = value.lower()
        elif usual != "upper" and not is_identifier(value) and all(word in spelt for word in value.casefold().split()):
            fix = " ".join(spelt[word] for word in value.casefold().split())
        else:
            continue
        if _style(fix) == usual:
            found[value] = corrected(Fault.variant_spelling, fix, detail, 0.85)
    return found


def is_identifier(value: str) -> bool:
    return " " not in value and any(char.isdigit() or char == "@" for char in value)


def _style(text: str) -> str:
    return "upper" if text.isupper() else "lower" if text.islower() else "mixed" if text.lower() != text else ""


def _folded(value: str) -> str:
    if not value.isascii():
        value = re.sub("(?<=[A-Za-z])[\u0300-\u036f]+", "", unicodedata.normalize("NFD", value))
    return value.casefold() if value.isalnum() else _FILLER.sub("", value.casefold())
