"""What an owner is asked to check, and what a dataset's decisions have done to its limits."""

from dataclasses import dataclass
from datetime import datetime

from ..formatting import counted


@dataclass(frozen=True)
class RowToTeach:
    batch: int
    row: int
    cells: dict[str, str | None]
    flagged: frozenset[str]  # the columns that are on an open card


@dataclass(frozen=True)
class Outcome:
    batch: int
    time: datetime
    alerts_now: bool


@dataclass(frozen=True)
class Hindsight:
    """Batches whose alert was rejected, that were reported as missed, and whose alert was accepted."""

    false_alarms: list[Outcome]
    misses: list[Outcome]
    incidents: list[Outcome]

    @property
    def spared(self) -> int:
        return sum(not one.alerts_now for one in self.false_alarms)

    @property
    def caught(self) -> int:
        return sum(one.alerts_now for one in self.misses)

    @property
    def lost(self) -> int:
        return sum(not one.alerts_now for one in self.incidents)

    @property
    def sentence(self) -> str | None:
        """None while there is no false alarm or miss to tell of."""
        parts = [f"spared {self.spared} of {counted(len(self.false_alarms), 'false alarm')}"] * bool(self.false_alarms)
        if len(self.misses) == 1:
            parts.append(f"{'caught' if self.caught else 'still missed'} the one that you reported")
        elif self.misses:
            parts.append(f"caught {self.caught} of the {len(self.misses)} that you reported")
        parts += [f"missed {counted(self.lost, 'real incident')}"] * bool(self.lost and parts)
        return f"Today's limits would have {', and '.join(parts)}." if parts else None
