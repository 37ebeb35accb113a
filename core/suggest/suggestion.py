"""One rule that the data supports."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Suggestion:
    column: str | None  # None for a key of the whole contract
    key: str  # as a contract spells it: type, required, min...
    value: Any  # plain data
    evidence: str
    would_flag: int = 0  # the rows of the data that fail it


@dataclass(frozen=True)
class Candidate:
    """A rule for one column, before its failures are counted."""

    key: str
    value: Any
    evidence: str
    failures: str  # an SQL aggregate over the typed rows
    on_text: bool = False  # or over their text
