"""The metrics: how each is read from a profile, and how much it must move to matter."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from ...contract.monitors import MetricName, MonitorName
from ...formatting import number, percent
from .association import FEWEST_PAIRS, PAIRS
from .profile import QUANTILES, Profile

Measured = tuple[float, float] | None  # a value, and the number of rows behind it


@dataclass(frozen=True)
class Kind:
    label: str
    # Shares and sizes are judged on scales on which their noise is about the same at any level.
    scale: Literal["share", "size", "plain"]
    read: Callable[[Profile, Gauge], Measured]
    monitor: MonitorName  # whose settings give the range that is charted
    min_change: float
    threshold: float = 5
    noise: float = 0.5  # the sampling error of one row, on that scale


@dataclass(frozen=True)
class Gauge:
    """One metric of a dataset."""

    name: MetricName
    column: str | None = None
    by: str | None = None  # a second column: the one that makes the segment, or that tells this one
    value: str | None = None

    @cached_property
    def key(self) -> str:
        return ":".join(part for part in (self.name, self.column, self.by, self.value) if part is not None)

    @cached_property
    def kind(self) -> Kind:
        return KINDS[self.name]

    @property
    def label(self) -> str:
        return self.kind.label.format(column=self.column, by=self.by, value=self.value)

    @property
    def segment(self) -> str | None:
        return f"{self.by}={self.value}" if self.by and self.value is not None else None

    def read(self, profile: Profile) -> Measured:
        if self.column is not None and self.column not in profile["columns"]:
            return None
        return self.kind.read(profile, self)

    def scaled(self, value: float) -> float:
        if self.kind.scale == "share":
            return math.asin(math.sqrt(min(1, max(0, value))))
        return math.log(max(value, 1e-300)) if self.kind.scale == "size" else value

    def unscaled(self, value: float) -> float:
        if self.kind.scale == "share":
            return math.sin(min(math.pi / 2, max(0, value))) ** 2
        return math.exp(min(value, 600)) if self.kind.scale == "size" else value

    def said(self, value: float) -> str:
        return percent(value) if self.kind.scale == "share" else number(value)


def _seen(profile: Profile, count: float) -> float:
    """How many of so many rows the sample held."""
    return count * profile["sampled"] / max(1, profile["rows"])


def _of_batch(key: str, most: float = math.inf) -> Callable[[Profile, Gauge], Measured]:
    return lambda profile, _: (profile[key], min(most, profile["rows"])) if key in profile else None


def _of_column(read: Callable[[Profile, Gauge], float | None]) -> Callable[[Profile, Gauge], Measured]:
    def measured(profile: Profile, gauge: Gauge) -> Measured:
        column = profile["columns"][gauge.column]
        value = read(column, gauge) if column["present"] else None
        return None if value is None else (value, _seen(profile, column["present"]))

    return measured


def _trait(key: str) -> Callable[[Profile, Gauge], Measured]:
    return _of_column(lambda column, _: column.get(key))


def _missing(profile: Profile, gauge: Gauge) -> Measured:
    rows = profile["rows"]
    return (profile["columns"][gauge.column]["missing"] / rows, rows) if rows else None


def _alone(profile: Profile, gauge: Gauge) -> Measured:
    return (profile["columns"][gauge.column].get("alone", 0), profile["sampled"]) if profile["rows"] else None


def _gold(profile: Profile, _: Gauge) -> Measured:
    return (profile["gold"] / profile["rows"], profile["rows"]) if profile["rows"] else None


def _share(column: Profile, gauge: Gauge) -> float:
    return next((count for text, count in column["top"] if text == gauge.value), 0) / column["present"]


def _segment_level(profile: Profile, gauge: Gauge) -> Measured:
    levels = profile["segments"].get(gauge.by, {}).get(gauge.value)
    if levels is None or gauge.column not in profile["measures"]:
        return None
    level = levels[1 + profile["measures"].index(gauge.column)]
    return None if level is None else (level, levels[0])


def _like_for_like(profile: Profile, gauge: Gauge) -> Measured:
    basket = profile["baskets"].get(gauge.column)
    return (basket["index"], len(basket["levels"])) if basket and basket["by"] == gauge.by and basket["index"] else None


def _relation(profile: Profile, gauge: Gauge) -> Measured:
    told = profile["relations"].get(gauge.by)
    if told is None or told[PAIRS] < FEWEST_PAIRS or gauge.column not in profile["relations"]:
        return None
    return told.get(gauge.column, 0), min(told[PAIRS], profile["columns"][gauge.column]["present"])


def _edge(side: int) -> Callable[[Profile, Gauge], Measured]:
    def measured(profile: Profile, gauge: Gauge) -> Measured:
        column = profile["columns"][gauge.column]
        return ((column["span"][side] - profile["origin"]) / 3600, column["present"]) if "span" in column else None

    return measured


_placeholders = _of_column(lambda c, _: sum(c["placeholders"].values()) if "placeholders" in c else None)
_commonest = _of_column(lambda c, _: c["top"][0][1] / c["present"] if c["top"] else None)
_at_length = _of_column(lambda c, gauge: c["lengths"].get(gauge.value, 0) if "lengths" in c else None)
_nearly_latest = _of_column(lambda c, _: c["hours"][QUANTILES.index(0.95)] if "hours" in c else None)
_total = _of_column(lambda c, _: c["total"] if c.get("total", 0) > 0 else None)

KINDS: dict[MetricName, Kind] = {
    "rows": Kind("Rows", "size", _of_batch("rows"), "volume", 0.25, 4.5, noise=0.7),
    "repeated": Kind("Share of rows that repeat another", "share", _of_batch("repeated"), "duplicates", 0.05),
    "overlap": Kind("Share of rows that an earlier batch had", "share", _of_batch("overlap", 64), "stale", 0.2),
    "gold": Kind("Share of rows that reach gold", "share", _gold, "gold", 0.1),
    "total": Kind("Total {column} in gold", "size", _total, "gold", 0.3, noise=1),
    "missing": Kind("Share of {column} that is missing", "share", _missing, "completeness", 0.05),
    "missing_alone": Kind("Share of rows that lack only {column}", "share", _alone, "completeness", 0.05),
    "placeholder": Kind("Share of {column} that is zero or a placeholder", "share", _placeholders, "defaults", 0.05, 4),
    "commonest": Kind("Share of the commonest {column}", "share", _commonest, "defaults", 0.05),
    "share": Kind("Share of {column} that is {value}", "share", _of_column(_share), "categories", 0.15, 7),
    "level": Kind("Typical {column}", "size", _trait("level"), "level", 0.2, 7),
    "segment_level": Kind("Typical {column} where {by} = {value}", "size", _segment_level, "level", 0.4, 8),
    "like_for_like": Kind("Index of {column} for the same {by}", "size", _like_for_like, "level", 0.2, 7, noise=0.05),
    "change": Kind("Change in the distribution of {column}", "plain", _trait("change"), "categories", 0.3, 8),
    "length": Kind("Average length of {column}", "size", _trait("length"), "truncation", 0.1, noise=0.2),
    "at_length": Kind("Share of {column} with {value} characters", "share", _at_length, "truncation", 0.1),
    "lowercase": Kind("Share of {column} with small letters", "share", _trait("lowercase"), "recoding", 0.15, 7),
    "earliest": Kind("Earliest {column}, in hours", "plain", _edge(0), "volume", 0.5, noise=5),
    "latest": Kind("Latest {column}, in hours", "plain", _edge(1), "volume", 0.5, noise=5),
    "nearly_latest": Kind(
        "Time by which 95% of {column} fall, in hours", "plain", _nearly_latest, "volume", 0.5, noise=5
    ),
    "relation": Kind("How well {by} tells {column}", "plain", _relation, "relations", 0.15, noise=1),
}
