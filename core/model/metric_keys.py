"""The keys under which a batch's figures are stored and charted. The monitors' views make their own."""

from collections.abc import Iterable

BUSINESS = "metric:"  # one of a contract's metrics
FAILURES = "failures:"  # the rows that fail one rule
QUALITY = "quality:"  # a dimension of quality, or the score


def business_key(name: str) -> str:
    return BUSINESS + name


def failures_key(rule: str, columns: Iterable[str]) -> str:
    return f"{FAILURES}{rule}:{','.join(columns)}"


def is_within(key: str, whole: str) -> bool:
    """Whether a key is that one, or that of one of its segments or bins."""
    return key == whole or key.startswith(f"{whole}:")
