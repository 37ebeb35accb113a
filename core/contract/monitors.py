"""The `calendar:` and `monitors:` sections: what Tier 3 should expect."""

from collections.abc import Iterable
from datetime import date
from typing import Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from .base import OneOrMany, Section, name_key

MonitorName = Literal[
    "missing_batch", "stale", "duplicates", "swap", "recoding", "completeness", "defaults", "truncation", "segments",
    "units", "volume", "relations", "level", "categories", "drift", "week_over_week", "trend_break", "volatility",
    "gold", "isolation_forest", "format", "order", "metric_change",
]  # fmt: skip
MetricName = Literal[
    "rows", "repeated", "overlap", "gold", "total", "missing", "missing_alone", "placeholder", "commonest", "share",
    "level", "segment_level", "like_for_like", "change", "length", "at_length", "lowercase", "earliest", "latest",
    "nearly_latest", "relation", "below", "above", "characters", "opening", "closing", "digits", "rounding", "sign",
    "extreme", "familiar", "runs", "twins", "recurring", "lookup", "on_the_hour", "longest", "metric",
]  # fmt: skip


class CalendarSettings(Section):
    country: str | None = None  # such as US, or GB-SCT for a region's holidays
    events: dict[str, OneOrMany[date]] = Field(default_factory=dict)
    closed: OneOrMany[date] = ()

    @model_validator(mode="before")
    @classmethod
    def _bare_country(cls, given: Any) -> Any:
        return {"country": given} if isinstance(given, str) else given

    @field_validator("country")
    @classmethod
    def _has_holidays(cls, given: str) -> str:
        import holidays

        country = given.strip().upper()
        code, _, region = country.partition("-")
        try:
            holidays.country_holidays(code, subdiv=region or None)
        except (NotImplementedError, TypeError):
            raise ValueError(f"no holidays are known for '{given}'; write a code like US, DE or GB-SCT") from None
        return country


class MonitorSetting(Section):
    """Applies wherever all that it names match: a monitor, a metric, a column."""

    monitor: MonitorName | None = None
    metric: MetricName | None = None
    column: str | None = None
    rule: str | None = None  # one learned check of any tier, for `mute`
    mute: bool = False
    threshold: float | None = Field(None, gt=0)  # in standard deviations
    min_change: float | None = Field(None, ge=0)  # 0.2 is 20% of a size, or 20 points of a share
    severity: Literal["high", "low"] | None = None
    why: str | None = None

    @model_validator(mode="after")
    def _changes_something(self) -> Self:
        if not self.model_fields_set - {"monitor", "metric", "column", "rule", "why"}:
            raise ValueError("say what to change: mute, threshold, min_change or severity")
        return self


def tuning(
    settings: Iterable[MonitorSetting], monitor: str, metric: str | None = None, column: str | None = None
) -> MonitorSetting:
    """The settings that match, as one. A later one overrides an earlier one."""
    merged: dict[str, Any] = {}
    for setting in (one for one in settings if one.rule is None):
        same_column = setting.column is None or (column is not None and name_key(setting.column) == name_key(column))
        if same_column and setting.monitor in (None, monitor) and setting.metric in (None, metric):
            merged |= setting.model_dump(exclude_unset=True)
    return MonitorSetting.model_construct(**merged) if merged else _UNTUNED


_UNTUNED = MonitorSetting.model_construct()
