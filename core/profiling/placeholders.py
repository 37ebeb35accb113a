"""The texts, numbers and dates that stand in for a missing value. Each user takes the kinds that suit it."""

import re

LONGEST = 16
# These say nothing but "no value".
MARKERS = frozenset(
    [
        "n/a",
        "n.a",
        "n.a.",
        "#n/a",
        "null",
        "\\n",
        "tbd",
        "undefined",
        "not available",
        "no data",
        "#value!",
        "#ref!",
        "#div/0!",
        "#num!",
        "#null!",
        "#name?",
        "0000-00-00",
        "00/00/0000",
    ]
)
# These are also honest answers, names or codes: no parking, Namibia, an airport.
WORDS = frozenset(
    ["none", "na", "nan", "nil", "tba", "tbc", "unknown", "unk", "missing", "empty", "blank"]
    + [f"not {what}" for what in ("known", "set", "given", "provided", "specified")]
)
# These are ordinary values, and suspect only when they suddenly fill a column.
DEFAULTS = frozenset(["default", "test", "0", ""])
NUMBERS = (0, -1, -9, -99, *(sign * (10**digits - 1) for digits in range(3, 11) for sign in (1, -1)))
DAYS = ("0001-01-01", "1753-01-01", "1899-12-30", "1899-12-31", "1900-01-01", "1970-01-01", "9999-12-31")
_SIGNS = re.compile(r"[-?_.*#–—]+|xxx+")
_NINES = re.compile(r"(-9{2,}|9{4,}|-1)(\.0+)?")


def _bare(text: str) -> str:
    return text.lower().removesuffix(" 00:00:00").lstrip("(<[{").rstrip(")>]}")


def is_marker(text: str) -> bool:
    """Whether it can only mean that the value is missing."""
    bare = _bare(text)
    return bare in MARKERS or (len(bare) <= LONGEST and _SIGNS.fullmatch(bare) is not None)


def is_placeholder(text: str) -> bool:
    """Whether it may mean that the value is missing."""
    return is_marker(text) or _bare(text) in WORDS


def is_default(text: str) -> bool:
    """Whether a system might fill a column with it, for want of the real values."""
    return is_placeholder(text) or text.lower() in DEFAULTS


def is_sentinel(text: str) -> bool:
    """Whether it is a number or a date that often stands for "none", such as -999 or 1900-01-01."""
    return text.startswith(DAYS) or _NINES.fullmatch(text) is not None
