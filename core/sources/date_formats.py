"""A contract's `format`, such as DD/MM/YYYY HH:mm, as a strict pattern and a strptime format."""

import re
from dataclasses import dataclass
from functools import lru_cache

from ..errors import ContractError

_MONTH, _DAY, _SIXTY = "(?:0[1-9]|1[0-2])", r"(?:0[1-9]|[12]\d|3[01])", r"[0-5]\d"
MONTHS = "January February March April May June July August September October November December".split()  # noqa: SIM905
_TOKENS = {
    "YYYY": ("%Y", r"[1-9]\d{3}"),
    "YY": ("%y", r"\d\d"),
    "MMMM": ("%B", f"(?i:{'|'.join(MONTHS)})"),
    "MMM": ("%b", f"(?i:{'|'.join(month[:3] for month in MONTHS)})"),
    "MM": ("%m", _MONTH),
    "M": ("%m", f"(?:[1-9]|{_MONTH})"),
    "DD": ("%d", _DAY),
    "D": ("%d", f"(?:[1-9]|{_DAY})"),
    "HH": ("%H", r"(?:[01]\d|2[0-3])"),
    "H": ("%H", r"(?:[01]?\d|2[0-3])"),
    "II": ("%I", _MONTH),
    "I": ("%I", f"(?:[1-9]|{_MONTH})"),
    "NN": ("%M", _SIXTY),
    "SS": ("%S", _SIXTY),
    "FFF": ("%g", r"\d{3}"),
    "FFFFFF": ("%f", r"\d{6}"),
    "A": ("%p", "[AaPp][Mm]"),
    "Z": ("%z", r"(?:Z|[+-](?:0\d|1[0-4])(?::?[0-5]\d)?)"),
}
_FROM_STRFTIME = {code: token for token, (code, _) in reversed(_TOKENS.items())}
_RUN = re.compile(r"%.|AM/PM|([A-Z])\1*|.", re.DOTALL | re.IGNORECASE)


@dataclass(frozen=True)
class DateFormat:
    pattern: str
    strptime: str
    zoned: bool


def _tokens(written: str) -> list[str]:
    """Letter case is free, so MM is minutes after an hour, and HH counts to 12 beside AM or PM."""
    tokens: list[str] = []
    fields = [""]
    for run in (match[0] for match in _RUN.finditer(written.replace("'", ""))):
        token = _FROM_STRFTIME.get(run, run.upper())
        if run.upper() == "MM" and fields[-1] in ("HH", "H"):
            token = "NN"
        elif re.fullmatch("S{3,}", token):
            token = "F" * len(token)
        elif re.fullmatch("Z+|X+|AM/PM", token):
            token = "A" if token == "AM/PM" else "Z"
        tokens.append(token)
        fields += [token] if token in _TOKENS else []
    return [token.replace("H", "I") for token in tokens] if "A" in tokens else tokens


@lru_cache(maxsize=256)
def parse_format(written: str) -> DateFormat:
    tokens = _tokens(written)
    fields = [token[0] for token in tokens if token in _TOKENS]
    unknown = [token for token in tokens if token not in _TOKENS and re.match("%|(?!T$)[A-Z]", token)]
    if unknown or not {"Y", "M"} <= set(fields) or len(set(fields)) < len(fields):
        cause = f"'{unknown[0]}' means nothing in it" if unknown else "it needs a year and a month, and each part once"
        raise ContractError(
            f"format '{written}' is not a date format: {cause}. Write one like YYYY-MM-DD or DD/MM/YYYY HH:mm:ss."
        )
    parts = [_TOKENS.get(token, (token, re.escape(token))) for token in tokens]
    return DateFormat("".join(part[1] for part in parts), "".join(part[0] for part in parts), "Z" in fields)
