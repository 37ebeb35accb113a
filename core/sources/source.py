"""A source, opened as one relation."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from ..contract import name_key
from ..engine.sql import RESERVED_PREFIX, ROW, Connection, fresh_name
from ..formatting import listed
from .columns import Traits
from .doubts import Doubt

MALFORMED = f"{RESERVED_PREFIX}malformed"  # the whole line of a row that does not split into the header's fields
ABSENT = f"{RESERVED_PREFIX}absent"  # the raw columns whose key a JSON row lacks
SET_ASIDE = f"{RESERVED_PREFIX}set_aside"  # why a row is no data, such as "A totals row"; NULL for data


@dataclass(frozen=True)
class Source:
    name: str  # for messages
    relation: str  # a table or view: ROW, the raw columns, then the extras
    columns: dict[str, str]  # each raw column's DuckDB type
    notes: tuple[str, ...] = ()  # how it was read
    parquet: Path | None = None  # the one file that holds exactly the raw columns
    extras: tuple[str, ...] = ()  # which of MALFORMED, ABSENT and SET_ASIDE the relation has
    traits: Traits = field(default_factory=dict)  # pass them to `read_columns`
    doubts: tuple[Doubt, ...] = ()  # the choices that were made in reading it, which a setting can change
    has_gaps: bool = False  # ROW passes over rows that were set aside

    def data_only(self) -> "Source":
        """Without the rows that are set aside. The others keep their ROW."""
        if SET_ASIDE not in self.extras:
            return self
        relation = f"(SELECT * EXCLUDE ({SET_ASIDE}) FROM {self.relation} WHERE {SET_ASIDE} IS NULL)"
        return replace(
            self, relation=relation, extras=tuple(one for one in self.extras if one != SET_ASIDE), has_gaps=True
        )


@dataclass(frozen=True)
class Opener:
    """A source that builds its own relation."""

    open: Callable[[Connection], Source]


def unique_names(given: Iterable[str]) -> list[str]:
    """Names that no two columns share, even ignoring case, and that are not Winnow's own."""
    names = [name.replace("\0", "") for name in given]
    names = [name if name.strip() else f"column_{place}" for place, name in enumerate(names, 1)]
    names = [name.lstrip(" _") if name_key(name).startswith(RESERVED_PREFIX) else name for name in names]
    written, taken, repeats = set(map(name_key, names)), set[str](), Counter[str]()
    for place, name in enumerate(names):
        key = name_key(name)
        while name_key(names[place]) in (written if names[place] != name else taken):
            repeats[key] += 1
            names[place] = f"{name}_{repeats[key] + 1}"
        taken.add(name_key(names[place]))
        written.add(name_key(names[place]))
    return names


def renaming_notes(given: Sequence[str], names: Sequence[str]) -> list[str]:
    changed = [f"{old} as {new}" for old, new in zip(given, names, strict=True) if old != new and old.strip()]
    return [f"Renamed columns whose names were taken: {listed(changed)}."] if changed else []


def numbered(con: Connection, table: str, cells: Sequence[str]) -> str:
    """A view of a freshly loaded table, with ROW and then the cells. None of its own columns may be `rowid`."""
    view = fresh_name("source")
    con.execute(f"CREATE TEMP VIEW {view} AS SELECT rowid + 1 AS {ROW}, {', '.join(cells)} FROM {table}")
    return view
