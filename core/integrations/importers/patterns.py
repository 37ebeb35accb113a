"""Python's regular expressions and date formats, in a contract's terms."""

import re
from collections.abc import Sequence

import duckdb

from ...engine.sql import literal, scalar
from .checks import as_text, of_whole_column
from .draft import ContractDraft, all_of
from .given import NoEquivalentError

_UNLIKE = {r"\Z": r"\z", r"\w": r"[\pL\pN_]", r"\W": r"[^\pL\pN_]"}  # RE2's \w is ASCII only
# Python reads a number with or without its leading zero, as a contract's one-letter parts do.
_DATE_PARTS = {"%Y": "YYYY", "%y": "YY", "%m": "M", "%b": "MMM", "%B": "MMMM", "%d": "D", "%H": "H", "%S": "ss"}


def contains(draft: ContractDraft, column: str, regex: str) -> None:
    """The other tools search for a pattern. A contract's must match the whole value."""
    searched = in_re2(draft, regex)
    if not draft.takes(column, "pattern", "allowed"):
        draft.rule(sql=f"regexp_matches({as_text(column)}, {literal(searched)})")
    elif re.fullmatch(r"\^[^|]*[^\\|]\$", searched) and searched[1] not in "?*":
        draft.column(column, pattern=searched[1:-1])
    else:
        draft.column(column, pattern=f"(?s:.*)(?:{searched})(?s:.*)")


def lacks(draft: ContractDraft, column: str, regexes: Sequence[str], joiner: str = "AND") -> None:
    tests = [f"NOT regexp_matches({as_text(column)}, {literal(in_re2(draft, regex))})" for regex in regexes]
    draft.rule(sql=all_of(tests, joiner))


def in_re2(draft: ContractDraft, regex: str) -> str:
    def respelt(part: re.Match[str]) -> str:
        if part[0].startswith("["):
            return re.sub(r"\\.", lambda sign: r"\pL\pN_" if sign[0] == r"\w" else sign[0], part[0])
        return _UNLIKE.get(part[0], part[0])

    translated = re.sub(r"\\.|\[\^?\]?(?:\\.|[^\]\\])*\]", respelt, regex)
    try:
        scalar(draft.con, f"SELECT regexp_matches('', {literal(translated)})")
    except duckdb.Error:
        raise NoEquivalentError("its pattern is not RE2, which has no lookarounds or backreferences") from None
    return translated


def date_format(draft: ContractDraft, column: str, strftime: str) -> None:
    letters = re.findall("[A-Za-z]", re.sub("%.", "", strftime))
    if strange := [letter for letter in letters if letter not in "TZ"]:
        raise NoEquivalentError(f"a contract's format cannot hold the letter {strange[0]}")
    parts = _DATE_PARTS | ({"%M": "mm"} if "%H" in strftime else {"%I": "H", "%M": "mm"} if "%p" in strftime else {})
    of_whole_column(draft, column, format=re.sub("%.", lambda code: parts.get(code[0], code[0]), strftime))
    if re.search("%[MSf]", strftime):
        draft.differences.append(f"{column} needs two digits for minutes and seconds, and six for a fraction.")
    if "Z" in letters:
        draft.differences.append(f"{column} may have an offset, such as +01:00, in place of the Z.")
