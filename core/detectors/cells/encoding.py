"""Text that was decoded with the wrong character set, or never unescaped."""

import html
import re

from .table import Field
from .verdicts import Fault, Verdict, corrected

_LOST = "\N{REPLACEMENT CHARACTER}"
# UTF-8 read as Windows-1252 starts each accented Latin letter or typographic sign in one of these ways.
_MISREAD = re.compile(r"[ÃÂÄÅ][^\x00-\x7f]|â€")
_ESCAPE = re.compile(r"&(amp|quot|apos|#0?39);|(?<=[A-Za-z])''(?=[A-Za-z])")


def garbled_texts(field: Field) -> dict[str, Verdict]:
    found = {}
    for value in field.values:
        if value.isascii() and "&" not in value and "''" not in value:
            continue
        if _LOST in value:
            found[value] = Verdict(Fault.garbled_text, "a character was lost when the text was decoded")
        elif _MISREAD.search(value) and (restored := _restored(value)):
            found[value] = corrected(Fault.garbled_text, restored, "it is UTF-8 that was read as Windows-1252", 0.98)
        elif _ESCAPE.search(value) and not re.search(r"<\w|://", value):  # markup and links need their escapes
            restored = _ESCAPE.sub(lambda escape: html.unescape(escape[0]).replace("''", "'"), value)
            found[value] = corrected(Fault.garbled_text, restored, "an escape for HTML or SQL was left in it", 0.9)
    return found


def _restored(value: str) -> str | None:
    try:
        return b"".join(char.encode("latin-1" if ord(char) < 256 else "cp1252") for char in value).decode()
    except UnicodeError:
        return None
