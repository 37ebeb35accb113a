"""The views that are taken of every column, and how far each must move to matter."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal, NamedTuple
from zlib import crc32

from ...contract.monitors import MetricName, MonitorName

NEVER = math.inf
BIN_BITS = 32  # of an id say which bin it is; the rest say which view
BIN_MASK = 2**BIN_BITS - 1


@dataclass(frozen=True)
class View:
    label: str
    monitors: tuple[MonitorName, ...]  # whose settings tune it; the first reports a change that has no named cause
    rise: float  # the least that alerts: a share of a size, and otherwise the difference
    fall: float
    scale: Literal["share", "size", "hours", "plain"] = "share"  # a size is judged by its logarithm
    threshold: float = 5  # in deviations
    natural: bool = False  # weather, customers and holidays move it too
    distinct: bool = False  # each different value counts once, so that one large order cannot move it
    listed: bool = False  # a bin that a batch does not list was not measured; otherwise it was empty
    numbered: bool = False  # its bins are small numbers, and not texts
    noise: float = 0.3  # the least sampling error of one row, for what is not a share


def _form(label: str, *monitors: MonitorName, distinct: bool = True) -> View:
    return View(label, ("format", *monitors), 0.06, 0.1, distinct=distinct, numbered=True)


def _size(label: str, monitors: tuple[MonitorName, ...], change: float, threshold: float = 7) -> View:
    return View(label, monitors, change, change, "size", threshold, natural=True, listed=True)


def _time(label: str, rise: float, fall: float) -> View:
    return View(label, ("volume",), rise, fall, "hours", 6, natural=True, noise=5)


VIEWS: dict[MetricName, View] = {
    "rows": View("Rows", ("volume",), 0.25, 0.25, "size"),
    "repeated": View("Share of rows that repeat another", ("duplicates",), 0.05, NEVER),
    "overlap": View("Share of rows that an earlier batch had", ("stale",), 0.2, NEVER),
    "gold": View("Share of rows that reach gold", ("gold",), NEVER, 0.1),
    "total": _size("Total {column} in gold", ("gold",), 0.3),
    "missing": View("Share of {column} that is missing", ("completeness",), 0.05, 0.1),
    "missing_alone": View("Share of rows that lack only {column}", ("completeness",), 0.05, NEVER),
    "placeholder": View("Share of {column} that is zero or a placeholder", ("defaults",), 0.05, NEVER),
    "commonest": View("Share of the commonest {column}", ("categories", "defaults"), 0.1, NEVER, natural=True),
    "share": View(
        "Share of {column} that is {value}", ("categories", "recoding", "segments"), 0.05, 0.05, natural=True
    ),
    "below": View("Share of rows with {column} {value}", ("categories", "level", "swap"), 0.08, 0.08, natural=True),
    "above": View("Share of rows with {column} {value}", ("categories", "level", "swap"), 0.08, 0.08, natural=True),
    "at_length": _form("Share of the different values of {column} that {value}", "truncation"),
    "characters": _form("Share of the different values of {column} that {value}", "recoding"),
    "opening": _form("Share of the different values of {column} that {value}"),
    "closing": _form("Share of the different values of {column} that {value}"),
    "digits": _form("Share of the different values of {column} that {value}", "units"),
    "rounding": _form("Share of the values of {column} that {value}", "units", distinct=False),
    "on_the_hour": _form("Share of the values of {column} that {value}", distinct=False),
    "longest": _form("Share of the different values of {column} that {value}", "truncation"),
    "sign": _form("Share of the values of {column} that {value}", distinct=False),
    "extreme": View("Share of the values of {column} that {value}", ("format",), 0.08, NEVER, numbered=True),
    "familiar": View(
        "Share of the different values of {column} that earlier batches had", ("format",), NEVER, 0.2, distinct=True
    ),
    "runs": View("Share of rows that repeat the {column} of the row before", ("order",), 0.1, NEVER),
    "twins": View("Share of rows that repeat another in everything but {column}", ("order",), 0.05, NEVER),
    "recurring": View("Share of rows with the {column} of an earlier row", ("order",), NEVER, 0.15, natural=True),
    "relation": View("How well {by} matches {column} (50% is chance)", ("relations", "swap"), 0.25, 0.1, listed=True),
    "lookup": View("Share of {by} that keep their {column}", ("relations",), NEVER, 0.25, distinct=True, listed=True),
    "length": _size("Average length of {column}", ("format", "truncation"), 0.15),
    "level": _size("Typical {column}", ("level", "units"), 0.2),
    "segment_level": _size("Typical {column} where {by} = {value}", ("level", "units"), 0.4, 8),
    "like_for_like": _size("Typical {column}, compared within each {by}", ("level",), 0.2),
    "metric": View("{by}", ("metric_change",), 0.1, 0.1, "plain"),
    "earliest": _time("Earliest {column}", 1, NEVER),
    "latest": _time("Latest {column}", NEVER, 1),
    "nearly_latest": _time("The {column} by which 95% of the rows have come", NEVER, 1),
}
# The settings of a broader metric apply to these views too.
BROADER: dict[MetricName, MetricName] = {
    "characters": "lowercase", "below": "change", "above": "change", "missing_alone": "missing",
}  # fmt: skip


class Series(NamedTuple):
    """One figure that is followed from batch to batch: a bin of a view of a column."""

    name: MetricName
    column: str | None = None
    by: str | None = None  # a second column: the one that makes the segment, or that goes with this one
    value: str | None = None

    @property
    def view(self) -> View:
        return VIEWS[self.name]

    @property
    def key(self) -> str:
        return ":".join(part for part in self if part is not None)

    @property
    def view_key(self) -> str:
        return self.name if self.column is None else f"{self.name}:{self.column}"

    @property
    def id(self) -> int:
        """Sorted ids keep the bins of one view together."""
        bin_ = int(self.value or 0) if self.view.numbered else bin_id(self.by, self.value)
        return view_id(self.name, self.column) | bin_

    @property
    def columns(self) -> tuple[str, ...]:
        """Those whose cells may be at fault."""
        names = (self.column, self.by) if self.name in ("relation", "lookup") else (self.column,)
        return tuple(name for name in names if name is not None)

    @property
    def segment(self) -> str | None:
        if self.name == "share":
            return f"{self.column}={self.value}"
        return f"{self.by}={self.value}" if self.by and self.value is not None else None


def text_hash(text: str) -> int:
    return crc32(text.encode(errors="replace"))


@lru_cache(maxsize=2**15)
def view_id(name: str, column: str | None) -> int:
    return text_hash(f"{name}:{column}") >> 1 << BIN_BITS


@lru_cache(maxsize=2**15)
def bin_id(*parts: str | None) -> int:
    given = [part for part in parts if part is not None]
    return text_hash(f":{':'.join(given)}") if given else 0
