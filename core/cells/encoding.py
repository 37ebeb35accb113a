"""Text that was decoded with the wrong character set."""

import re

from .table import Field
from .verdicts import Fault, Verdict, corrected

_LOST = "\N{REPLACEMENT CHARACTER}"
# UTF-8 read as Windows-1252 starts each accented Latin letter or typographic sign in one of these ways.
_MISREAD = re.compile(r"[ÃÂÄÅ][^\x00-\x7f]|â€")


def garbled_texts(field: Field) -> dict[str, Verdict]:
    found = {}
    for value in field.values:
        if value.isascii():
            continue
        if _LOST in value:
            found[value] = Verdict(Fault.garbled_text, "a character was lost when the text was decoded")
        elif _MISREAD.search(value) and (restored := _restored(value)):
            found[value] = corrected(Fault.garbled_text, restored, "it is UTF-8 that was read as Windows-1252", 0.98)
    return found


def _restored(value: str) -> str | None:
    try:
        return b"".join(char.encode("latin-1" if ord(char) < 256 else "cp1252") for char in value).decode()
    except UnicodeError:
        return None
