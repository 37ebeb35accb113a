"""One value written in several ways: other capitals, spaces, accents or punctuation."""

import re
import string
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator

from ...formatting import counted
from .table import Field
from .verdicts import Fault, Verdict, certainty, corrected

LONGEST = 300
# Signs between letters, or at the end. A+ and A-, or 1.5 and 15, stay apart.
_FILLER = re.compile(r"(?<=[^\W\d])[\s_.,'’-]+(?=[^\W\d])|-\*$|[\s.,;*]+$|\s")
_CODE_SIGN = re.compile(r"[\d@]")
MANY_VALUES = 200
ONE_STYLE = 0.9
FEWEST_VALUES = 50


def variant_spellings(field: Field) -> dict[str, Verdict]:
    # Among thousands of names, a few are always being respelt; only this batch says which spelling is usual now.
    is_open = len(field.tally) > MANY_VALUES
    tally = dict(zip(field.values, field.counts.tolist(), strict=True)) if is_open else field.tally
    if max(tally.values(), default=0) < 2:
        return {}
    found = {}
    for values in _twins(_twins([[value for value in tally if len(value) <= LONGEST]], _roughly_folded), _folded):
        if is_identifier(values[0]):
            continue
        usual = max(values, key=tally.__getitem__)
        most = tally[usual]
        for value in values:
            only_case = value.casefold().split() == usual.casefold().split()
            # Case alone tells apart some short codes, such as m and M, or mW and MW.
            ratio = 10 if len(value) <= 2 else 2 if only_case else 10 if is_open else 4
            if value != usual and most >= max(3, ratio * tally[value]) and not _has_taken_over(field, value, usual):
                detail = f"{counted(most, 'row')} say {usual}"
                found[value] = corrected(Fault.variant_spelling, usual, detail, certainty(most + 5, most + 5))
    return found


def _twins(groups: Iterable[list[str]], fold: Callable[[str], Hashable]) -> Iterator[list[str]]:
    for values in groups:
        alike = defaultdict(list)
        for value in values:
            alike[fold(value)].append(value)
        yield from (same for same in alike.values() if len(same) > 1)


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
    odd = {shape for shape in field.shape_tally if _style(shape) not in (usual, "")}.difference(field.past.usual_shapes)
    strays = [value for value, shape in zip(field.values, field.shapes, strict=True) if shape in odd]
    if rows < ONE_STYLE * styles.total() or not strays:
        return {}
    models = [value for value, _ in field.tally.most_common() if len(value) <= LONGEST and _style(value) == usual]
    spelt = {word.casefold(): word for word in " ".join(reversed(models)).split()}
    titled = sum(value == string.capwords(value) for value in models[:200]) >= ONE_STYLE * len(models[:200])
    twins = {value.casefold(): value for value in reversed(models)}
    detail, found = f"{rows:,} of {styles.total():,} values use capitals otherwise", {}
    for value in strays:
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
    return " " not in value and _CODE_SIGN.search(value) is not None


def _style(text: str) -> str:
    return "upper" if text.isupper() else "lower" if text.islower() else "mixed" if text.lower() != text else ""


def _roughly_folded(value: str) -> bytes:
    """Far quicker than `_folded`, and equal wherever that is."""
    return (value.lower() if value.isascii() else _folded(value)).encode().translate(None, b" \t\r\n_.,;*'-")


def _folded(value: str) -> str:
    if not value.isascii():
        value = re.sub("(?<=[A-Za-z])[\u0300-\u036f]+", "", unicodedata.normalize("NFD", value))
    return value.casefold() if value.isalnum() else _FILLER.sub("", value.casefold())
