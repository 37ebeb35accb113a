"""The words, names and places that exist, so that a rare one is not taken for a slip of a common one."""

import gzip
from functools import cache
from pathlib import Path

_LIST = Path(__file__).with_name("data") / "words.txt.gz"


def listed_words() -> list[str]:
    """English words, and names of people and places, with the capitals that they always have."""
    return gzip.decompress(_LIST.read_bytes()).decode().split()


@cache
def known_words() -> frozenset[str]:
    return frozenset(gzip.decompress(_LIST.read_bytes()).decode().lower().split())


def is_word(text: str) -> bool:
    return text.lower() in known_words()
