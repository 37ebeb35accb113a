"""How a value is written, apart from what it says: `AB-12c` has the shape `AA-99a` and the outline `A-9a`."""

import re
import string
from collections.abc import Collection
from functools import lru_cache
from itertools import groupby

LONGEST = 60  # longer values are prose, and all have the shape PROSE
PROSE = "\N{HORIZONTAL ELLIPSIS}"
PLAIN_NUMBER = "9"
EMAIL = r"[^@ ]+@[^@ ]+\.[^@ ]+"
_CLASSES = bytes.maketrans(
    (string.digits + string.ascii_uppercase + string.ascii_lowercase).encode(), b"9" * 10 + b"A" * 26 + b"a" * 26
)
_PATTERNS = {"9": "[0-9]", "A": "[A-Z]", "a": "[a-z]"}


def shape_of(value: str) -> str:
    return PROSE if len(value) > LONGEST else value.encode().translate(_CLASSES).decode()


@lru_cache(maxsize=20_000)
def outline(shape: str) -> str:
    return "".join([mark for mark, _ in groupby(shape)])


@lru_cache(maxsize=20_000)
def form_of(shape: str) -> str:
    """The outline, with every plain number alike."""
    return PLAIN_NUMBER if re.fullmatch(r"-?(9+(\.9*)?|\.9+)([aA][-+]9+)?", shape) else outline(shape)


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
