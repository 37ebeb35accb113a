"""The `calendar:` and `monitors:` sections: what Tier 3 should expect."""

from datetime import date
from typing import Any

from pydantic import Field, model_validator

from .base import OneOrMany, Section


class CalendarSettings(Section):
    country: str | None = None
    events: dict[str, OneOrMany[date]] = Field(default_factory=dict)

    @model_validator(mode="before")
    @classmethod
    def _bare_country(cls, given: Any) -> Any:
        return {"country": given} if isinstance(given, str) else given


class MonitorSetting(Section):
    metric: str | None = None
    column: str | None = None
    mute: bool = False
