"""How a value is written, apart from what it says: `AB-12c` has the shape `AA-99a` and the outline `A-9a`."""

import re
import string
from collections.abc import Collection, Sequence
from functools import lru_cache
from itertools import groupby

import numpy as np

LONGEST = 60  # longer values are prose, and all have the shape PROSE
PROSE = "\N{HORIZONTAL ELLIPSIS}"
PLAIN_NUMBER = "9"
EMAIL = r"[^@ ]+@[^@ ]+\.[^@ ]+"
_CLASSES = bytes.maketrans(
    (string.digits + string.ascii_uppercase + string.ascii_lowercase).encode(), b"9" * 10 + b"A" * 26 + b"a" * 26
)
_NUMBER_OUTLINES = {
    sign + digits + exponent
    for sign in ("", "-")
    for digits in ("9", "9.", "9.9", ".9")
    for exponent in ("", "a-9", "a+9", "A-9", "A+9")
}
_PATTERNS = {"9": "[0-9]", "A": "[A-Z]", "a": "[a-z]"}


def shape_of(value: str) -> str:
    return PROSE if len(value) > LONGEST else value.encode().translate(_CLASSES).decode()


def joined(texts: Sequence[str]) -> bytes:
    """Many texts as one, each ended by a zero byte, to be worked on in one pass."""
    whole = "\0".join(texts)
    if whole.count("\0") >= len(texts):
        whole = "\0".join(text.replace("\0", "\1") for text in texts)
    return (whole + "\0").encode() if texts else b""


def shapes_of(values: Sequence[str]) -> list[str]:
    shapes = joined(values).translate(_CLASSES).decode().split("\0")[:-1]
    if max(map(len, shapes), default=0) <= LONGEST:
        return shapes
    return [PROSE if len(shape) > LONGEST else shape for shape in shapes]


def outlines_of(shapes: Sequence[str]) -> list[str]:
    marks = np.frombuffer(joined(shapes), np.uint8)
    kept = (marks == 0) | (marks > 127)
    kept[1:] |= marks[1:] != marks[:-1]
    kept[:1] = True
    return marks[kept].tobytes().decode().split("\0")[:-1]


def forms_of(shapes: Sequence[str]) -> list[str]:
    """The outlines, with every plain number alike."""
    return [PLAIN_NUMBER if form in _NUMBER_OUTLINES else form for form in outlines_of(shapes)]


@lru_cache(maxsize=20_000)
def outline(shape: str) -> str:
    return outlines_of([shape])[0]


@lru_cache(maxsize=20_000)
def form_of(shape: str) -> str:
    return forms_of([shape])[0]


def marks_a_kind(shape: str, usual: str) -> bool:
    """A capital or two before or after the usual code, or a number after it, marks a kind: a credit note, a part."""
    before, found, after = shape.partition(usual)
    return bool(found) and "9" in usual and before in ("", "A", "AA") and after in ("", "A", "AA", "-A", "-9", "-99")


def pattern_of(shapes: Collection[str]) -> str:
    """A regular expression for shapes of one outline. A run keeps its length only where they all agree on it."""
    runs = ([(mark, len(list(run))) for mark, run in groupby(shape)] for shape in shapes)
    parts = []
    for same_place in zip(*runs, strict=True):
        (mark, length), fixed = same_place[0], len(set(same_place)) == 1
        repeat = "+" if not fixed else "" if length == 1 else f"{{{length}}}"
        parts.append(_PATTERNS.get(mark, re.sub(r"[\\.^$|?*+()\[\]{}]", r"\\\g<0>", mark)) + repeat)
    return "".join(parts)


def tidy(number: str) -> str:
    """7.50 as 7.5, and 7.0 as 7."""
    return number.rstrip("0").rstrip(".") if "." in number else number
