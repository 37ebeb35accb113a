"""A file that came from a browser: when its rows are for, and how its scan is going."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Literal, Self

from .results import ScanResult


@dataclass(frozen=True)
class Timing:
    """As the arguments of `Workspace.scan`."""

    at: datetime | None = None
    batch_by: str | None = None
    replace: bool = False
    append: bool = False
    force: bool = False


@dataclass(frozen=True)
class ScanJob:
    id: str
    dataset: str
    file: str  # its name
    timing: Timing
    contract: str | None  # of a new dataset
    status: Literal["running", "done", "failed", "interrupted"] = "running"
    error: str | None = None
    done: int = 0  # batches
    total: int = 0
    stored: tuple[int, ...] = ()  # the ids of those that were not there before
    rows: int = 0
    gold: int = 0
    held: int = 0
    blocked: int = 0  # batches
    cards: int = 0

    @property
    def is_partial(self) -> bool:
        """The dataset may have only some of the file's rows."""
        return self.status in ("running", "interrupted") or (self.status == "failed" and self.done > 0)

    def after(self, results: Sequence[ScanResult], total: int) -> Self:
        return replace(
            self,
            done=len(results),
            total=total,
            stored=tuple(sorted({*self.stored, *(one.batch for one in results if one.outcome != "unchanged")})),
            rows=sum(one.rows for one in results),
            gold=sum(one.gold for one in results),
            held=sum(one.quarantined for one in results),
            blocked=sum(one.blocked for one in results),
            cards=len({card for one in results for card in one.cards}),
        )
