"""Regular expressions that Python and DuckDB both run, and small pieces of SQL round them.

DuckDB's time to plan a query grows with its text, and these are repeated for every column: keep them short.
"""

import re
from functools import lru_cache

from ..engine.sql import literal

_SPACE = r"\s\pZ\v\x1c-\x1f\x85"
_TRIMMED = literal(f"(?s)[^{_SPACE}](?:.*[^{_SPACE}])?")
GAP = "[ \u00a0\u202f\u2009]"  # the spaces that stand inside numbers and times


@lru_cache(maxsize=256)
def compiled(pattern: str) -> re.Pattern[str]:
    """For Python, with `\\d` meaning 0 to 9 as it does in DuckDB."""
    return re.compile(pattern, re.ASCII)


def matches(text: str, pattern: str) -> str:
    return f"regexp_full_match({text}, {literal(pattern)})"


def extracted(text: str, pattern: str, group: int = 0) -> str:
    return f"regexp_extract({text}, {literal(pattern)}, {group})"


def replaced(text: str, pattern: str, new: str) -> str:
    return f"regexp_replace({text}, {literal(pattern)}, {literal(new)}, 'g')"


def trimmed(text: str) -> str:
    """Without the spaces that Python's `strip` removes."""
    return f"regexp_extract({text}, {_TRIMMED})"


def naming(name: str, value: str, body: str) -> str:
    """`body`, in which `name` stands for `value`: computed once, and bound once however often it is used."""
    return f"list_transform([{value}], lambda {name}: {body})[1]"
