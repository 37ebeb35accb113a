"""What every part of a contract has in common."""

import difflib
import re
import unicodedata
from datetime import timedelta
from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, model_validator

Item = TypeVar("Item")
_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86400, "w": 604800}
_UNIT = r"s(?:ec(?:ond)?s?)?|m(?:in(?:ute)?s?)?|h(?:ours?|rs?)?|d(?:ays?)?|w(?:eeks?)?"


class Section(BaseModel):
    """A mapping of a contract, in which an unknown key is an error."""

    model_config = ConfigDict(frozen=True, defer_build=True, allow_inf_nan=False, coerce_numbers_to_str=True)

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, given: Any) -> Any:
        if given is None:
            return {}
        if not isinstance(given, dict):
            return given
        known = [field.alias or name for name, field in cls.model_fields.items()]
        for key in given:
            if key not in known:
                nearest = difflib.get_close_matches(str(key).lower(), known, n=1, cutoff=0)[0]
                raise ValueError(f"unknown key '{key}'; the nearest known one is '{nearest}'")
        return {key: value for key, value in given.items() if value is not None}


def parse_duration(given: Any) -> timedelta:
    """`90s`, `15m`, `2h`, `1d` or `1w`."""
    if isinstance(given, timedelta):
        return given
    match = re.fullmatch(rf"(\d{{1,7}}(?:\.\d+)?) *({_UNIT})", str(given).strip())
    if not match or float(match[1]) == 0:
        raise ValueError(f"'{given}' is not a length of time; write one like 15m, 2h, 1d or 1w")
    return timedelta(seconds=float(match[1]) * _SECONDS[match[2][0]])


def clean_text(text: str) -> str:
    """Text as it is compared: without surrounding spaces, in Unicode NFC."""
    return unicodedata.normalize("NFC", text.strip())


def name_key(name: str) -> str:
    """Column names match whatever their letter case, surrounding spaces, or spaces for underscores."""
    return re.sub(r"\s+", "_", clean_text(name)).casefold()


Duration = Annotated[timedelta, BeforeValidator(parse_duration)]
OneOrMany = Annotated[tuple[Item, ...], BeforeValidator(lambda given: [given] if isinstance(given, str) else given)]
