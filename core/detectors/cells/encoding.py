"""Text that was decoded with the wrong character set, or never unescaped."""

import html
import re

from .diagnoses import Diagnosis, Fault, corrected
from .table import Field

_LOST = "\N{REPLACEMENT CHARACTER}"
# UTF-8 that was read one byte at a time starts each character in one of these ways.
_MISREAD = re.compile(r"[ÃÂÄÅÐÑÎÏâãäåæçèéð√][^\x00-\x7f]|‚Ä")
_ESCAPE = re.compile(r"&(amp|quot|apos|#0?39);|(?<=[A-Za-z])''(?=[A-Za-z])")


def garbled_texts(field: Field) -> dict[str, Diagnosis]:
    found = {}
    whole = "".join(field.unfamiliar)
    for value in field.unfamiliar if not whole.isascii() or ";" in whole or "''" in whole else ():
        if value.isascii() and "&" not in value and "''" not in value:
            continue
        if _LOST in value:
            found[value] = Diagnosis(Fault.garbled_text, "a character was lost when the text was decoded")
        elif _MISREAD.search(value) and (restored := _restored(value)) != value:
            found[value] = corrected(Fault.garbled_text, restored, "it was read with the wrong character set")
        elif _ESCAPE.search(value) and not re.search(r"<\w|://", value):  # markup and links need their escapes
            restored = _ESCAPE.sub(lambda escape: html.unescape(escape[0]).replace("''", "'"), value)
            found[value] = corrected(Fault.garbled_text, restored, "an escape for HTML or SQL was left in it")
    return found


def _restored(value: str) -> str:
    import ftfy

    return ftfy.fix_encoding(value)
