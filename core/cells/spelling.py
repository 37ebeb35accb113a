"""One value written in several ways: other capitals, spaces, accents or punctuation."""

import re
import string
import unicodedata
from collections import Counter, defaultdict

from ..words import counted
from .shapes import PROSE
from .table import Field
from .verdicts import Fault, Verdict, certainty, corrected

LONGEST = 300
# Signs between letters, or at the end. A+ and A-, or 1.5 and 15, stay apart.
_FILLER = re.compile(r"(?<=[^\W\d])[\s_.,'’-]+(?=[^\W\d])|-\*$|[\s.,;*]+$|\s")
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
    """JOHN SMITH among names with initial capitals, or n564jb among codes in capitals."""
    styles: Counter[str] = Counter()
    for form, rows in field.form_tally.items():
        styles[_style(form)] += rows
    uncased = styles.pop("", 0)
    if styles.total() < max(FEWEST_VALUES, uncased) or len(styles) < 2:
        return {}
    usual, rows = styles.most_common(1)[0]
    if rows < ONE_STYLE * styles.total():
        return {}
    models = [value for value, _ in field.tally.most_common() if len(value) <= LONGEST and _style(value) == usual]
    spelt = {word.casefold(): word for value in reversed(models) for word in value.split()}
    titled = sum(value == string.capwords(value) for value in models) >= ONE_STYLE * len(models)
    twins = {value.casefold(): value for value in reversed(models)}
    detail, found = f"{rows:,} of {styles.total():,} values use capitals otherwise", {}
    for value, shape in zip(field.values, field.shapes, strict=True):
        if shape == PROSE or _style(value) in (usual, "") or shape in field.past.usual_shapes:
            continue
        fix = twins.get(value.casefold()) if len(value) > 1 else None
        if (fix := fix or _recased(value, usual, spelt, titled)) and _style(fix) == usual:
            found[value] = corrected(Fault.variant_spelling, fix, detail, 0.85)
    return found


def _recased(value: str, usual: str, spelt: dict[str, str], titled: bool) -> str | None:
    """`spelt` has the column's own spelling of each word; `titled` says that every word has an initial capital."""
    if _style(value) == "mixed":
        return None
    if is_identifier(value):
        return {"upper": value.upper(), "lower": value.lower()}.get(usual)
    if usual == "upper" or (value.isupper() and len(value) <= 5 and " " not in value):
        return None  # a note among names, or an acronym
    words = value.casefold().split()
    if all(word in spelt or (titled and word.isalnum() and not word.startswith("mc")) for word in words):
        return " ".join(spelt.get(word, word.capitalize()) for word in words)
    return None


def is_identifier(value: str) -> bool:
    return " " not in value and any(char.isdigit() or char == "@" for char in value)


def _style(text: str) -> str:
    return "upper" if text.isupper() else "lower" if text.islower() else "mixed" if text.lower() != text else ""


def _folded(value: str) -> str:
    if not value.isascii():
        value = re.sub("(?<=[A-Za-z])[\u0300-\u036f]+", "", unicodedata.normalize("NFD", value))
    return value.casefold() if value.isalnum() else _FILLER.sub("", value.casefold())
