"""One value written in several ways: other capitals, spaces, accents or punctuation."""

import re
import string
from collections import Counter, defaultdict
from collections.abc import Iterator

from ...formatting import counted
from ...profiling.similarity import LONGEST, fold, is_code
from .diagnoses import Diagnosis, Fault, corrected
from .shapes import joined
from .table import Field

MANY_VALUES = 200
RARER, FAR_RARER = 4, 10  # times, than the usual spelling; the second where a variant may be a value of its own
FEWEST_USUAL = 3  # rows
ONE_STYLE = 0.9
FEWEST_VALUES = 50
MOST_PADDED = 0.5  # symbols that more of a column has are part of its values
_PADDING = "*#?!~^_|\\`\"';,:=@\u200b\ufeff "
_MEANT = re.compile(r"#\d.*|.*\d[\"']|.*s'|\w.* .* .*\w[!?]")  # #4, 6", Kings', and a sentence
LONGEST_ACRONYM = 5  # letters
OWN_SYMBOLS = 3  # values in which a word has the same symbols, for them to be part of it
_NO_LETTER = bytes(range(1, 256)).translate(None, (string.ascii_letters + string.digits).encode())


def variant_spellings(field: Field) -> dict[str, Diagnosis]:
    # Among thousands of names, a few are always being respelt; only this batch says which spelling is usual now.
    is_open = len(field.tally) > MANY_VALUES
    tally = dict(zip(field.texts, field.counts.tolist(), strict=True)) if is_open else field.tally
    if max(tally.values(), default=0) < 2:
        return {}
    found = {}
    for values in _twins([value for value in tally if len(value) <= LONGEST]):
        if is_code(values[0]):
            continue
        usual = max(sorted(values), key=tally.__getitem__)
        most = tally[usual]
        for value in values:
            only_case = value.casefold().split() == usual.casefold().split()
            # Case alone tells apart some short codes, such as m and M, or mW and MW.
            ratio = FAR_RARER if len(value) <= 2 else 2 if only_case else FAR_RARER if is_open else RARER
            if (
                value != usual
                and most >= max(FEWEST_USUAL, ratio * tally[value])
                and not _has_taken_over(field, value, usual)
            ):
                detail = f"{counted(most, 'row')} say {usual}"
                found[value] = corrected(Fault.variant_spelling, usual, detail)
    return found


def _twins(values: list[str]) -> Iterator[list[str]]:
    """The groups of values that fold alike. Folding is slow, so their letters and digits are compared first."""
    rough = joined([value if value.isascii() else fold(value) for value in values]).lower().translate(None, _NO_LETTER)
    letters = rough.split(b"\0")[:-1]
    if len(set(letters)) < len(letters):
        counts, alike = Counter(letters), defaultdict(list)
        for value, key in zip(values, letters, strict=True):
            if counts[key] > 1:
                alike[fold(value)].append(value)
        yield from (same for same in alike.values() if len(same) > 1)


def _has_taken_over(field: Field, value: str, usual: str) -> bool:
    """A tidier spelling, or one that has replaced the old one in this batch, is a change and no slip."""
    now, old = (field.tally[text] - field.past.values.get(text, 0) for text in (value, usual))
    return ("  " in usual and "  " not in value) or now > max(2, old)


def stray_capitals(field: Field) -> dict[str, Diagnosis]:
    """JOHN SMITH among names with initial capitals, or n564jb among codes in capitals."""
    if set(field.shapes) <= set(field.past.usual_shapes):
        return {}
    styles: Counter[str] = Counter()
    for form, rows in field.form_tally.items():
        styles[_style(form)] += rows
    uncased = styles.pop("", 0)
    if styles.total() < max(FEWEST_VALUES, uncased) or len(styles) < 2:
        return {}
    usual, rows = styles.most_common(1)[0]
    odd = {shape for shape in field.shape_tally if _style(shape) not in (usual, "")}.difference(field.past.usual_shapes)
    strays = [value for value in field.shaped(odd) if value not in field.familiar]
    if rows < ONE_STYLE * styles.total() or not strays:
        return {}
    models = [
        value
        for value in sorted(sorted(field.tally), key=field.tally.__getitem__, reverse=True)
        if len(value) <= LONGEST and _style(value) == usual
    ]
    spelt = {word.casefold(): word for word in " ".join(reversed(models)).split()}
    titled = sum(value == string.capwords(value) for value in models[:200]) >= ONE_STYLE * len(models[:200])
    twins = {value.casefold(): value for value in reversed(models)}
    written = {"upper": "in capitals", "lower": "in small letters", "mixed": "in capitals and small letters"}[usual]
    detail, found = f"{rows:,} of {styles.total():,} values are {written}", {}
    for value in strays:
        fix = twins.get(value.casefold()) if len(value) > 1 else None
        if (fix := fix or _recased(value, usual, spelt, titled)) and _style(fix) == usual:
            found[value] = corrected(Fault.variant_spelling, fix, detail)
    return found


def _recased(value: str, usual: str, spelt: dict[str, str], titled: bool) -> str | None:
    """`spelt` has the column's own spelling of each word; `titled` says that every word has an initial capital."""
    if _style(value) == "mixed":
        return None
    if is_code(value):
        return {"upper": value.upper(), "lower": value.lower()}.get(usual)
    if usual == "upper" or (value.isupper() and len(value) <= LONGEST_ACRONYM and " " not in value):
        return None  # a note among names, or an acronym
    words = value.casefold().split()
    if all(word in spelt or (titled and word.isalnum() and not word.startswith("mc")) for word in words):
        return " ".join(spelt.get(word, word.capitalize()) for word in words)
    return None


def stray_symbols(field: Field) -> dict[str, Diagnosis]:
    """`ADAIR ***` or `"Boston`, where most values start and end with a letter or a digit."""
    shapes = {shape for shape in field.shape_tally if shape.strip(_PADDING) not in (shape, "")}
    padded = sum(field.shape_tally[shape] for shape in shapes)
    if not shapes or padded > MOST_PADDED * field.filled:
        return {}
    shapes.difference_update(field.past.usual_shapes)
    found, values = {}, list(field.shaped(shapes))
    # Symbols that always come with one word, as in "Order no:" or "C#", are part of it.
    words = Counter(
        word for value in values for word in {value.split()[0], value.split()[-1]} if word != word.strip(_PADDING) != ""
    )
    for value in values:
        if any(words[word] >= OWN_SYMBOLS for word in value.split()):
            continue
        bare = value.strip(_PADDING)
        symbols = " ".join(value.replace(bare, " ", 1).split())
        is_part = any(mark in bare for mark in symbols if mark in "\"'") or _MEANT.fullmatch(value)
        if not is_part:
            what = f"has {symbols} at one end" if symbols.isprintable() else "has an invisible character at one end"
            found[value] = corrected(
                Fault.stray_symbols, bare, f"it {what}, unlike {field.filled - padded:,} other values"
            )
    return found


def _style(text: str) -> str:
    return "upper" if text.isupper() else "lower" if text.islower() else "mixed" if text.lower() != text else ""
