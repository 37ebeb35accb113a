"""A source, opened as one relation."""

from dataclasses import dataclass
from pathlib import Path

from ..sql import RESERVED_PREFIX

MALFORMED = f"{RESERVED_PREFIX}malformed"  # the whole line of a row that does not split into the header's fields
ABSENT = f"{RESERVED_PREFIX}absent"  # the raw columns whose key a JSON row lacks


@dataclass(frozen=True)
class Source:
    name: str  # for messages
    relation: str  # a table or view: ROW, the raw columns, then the extras
    columns: dict[str, str]  # each raw column's DuckDB type
    notes: tuple[str, ...] = ()  # how it was read
    parquet: Path | None = None  # the one file that holds exactly the raw columns
    extras: tuple[str, ...] = ()  # which of MALFORMED and ABSENT the relation has
