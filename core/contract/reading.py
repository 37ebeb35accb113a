"""The `read:` section: how a file is written."""

from typing import Literal

from pydantic import Field

from .base import OneOrMany, Section


class ReadSettings(Section):
    delimiter: str | None = None
    decimal: Literal[".", ","] | None = None
    day_first: bool | None = None
    encoding: str | None = None
    sheet: str | None = None
    header_row: int | None = Field(None, ge=1)
    missing: OneOrMany[str] = ()
