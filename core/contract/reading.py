"""The `read:` section: how a file is written."""

from typing import Literal

from pydantic import Field, field_validator

from .base import OneOrMany, Section

DELIMITER_NAMES = {",": "comma", ";": "semicolon", "\t": "tab", "|": "pipe"}


class ReadSettings(Section):
    delimiter: str | None = None
    decimal: Literal[".", ","] | None = None
    day_first: bool | None = None
    encoding: str | None = None
    sheet: str | None = None
    header_row: int | None = Field(None, ge=0)  # 0 for a file with no header
    missing: OneOrMany[str] = ()

    @field_validator("delimiter")
    @classmethod
    def _one_character(cls, given: str) -> str:
        named = {name: sign for sign, name in DELIMITER_NAMES.items()} | {"\\t": "\t"}
        delimiter = named.get(given.lower(), given)
        if len(delimiter) != 1 or delimiter in '"\r\n\0':
            raise ValueError(f"'{given}' cannot separate fields; give one character, such as \";\", or tab")
        return delimiter

    @field_validator("encoding")
    @classmethod
    def _known_encoding(cls, name: str) -> str:
        try:
            "a".encode(name)
        except (LookupError, ValueError):
            raise ValueError(f"'{name}' is not a text encoding; write one like utf-8, cp1252 or utf-16") from None
        return name
