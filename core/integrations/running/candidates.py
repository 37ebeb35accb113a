"""What a database or a folder has to watch."""

from collections.abc import Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path

from ...contract import Contract, name_key
from ...errors import WinnowError
from ...formatting import listed
from ...sources.databases.base import TableName
from ..folders import Folder, family_name, family_of
from ..places import Place
from ..publishing.targets import LEDGER, OWN_PREFIX


@dataclass(frozen=True)
class Candidate:
    """A table or a family of files that could be watched."""

    name: str  # as it is asked for
    dataset: str  # the name that it would like
    settings: dict[str, str]  # its part of `source`
    table: TableName | None = None
    inside: str | None = None  # a Delta table's folder within the one that was given

    def address(self, place: Place) -> str:
        return str(Path(place.address, self.inside)) if self.inside else place.address


def candidates(place: Place, schema: str | None = None) -> list[Candidate]:
    if database := place.database():
        with database.opened() as reader:
            tables = reader.tables(schema)
            published = {
                (ledger.schema, name)
                for ledger in tables
                if ledger.name == LEDGER
                for piece in reader.read(ledger, ["name"])
                for name in piece[0].to_pylist()
            }
        own = (one for one in tables if not one.name.startswith(OWN_PREFIX) and one[:2] not in published)
        return [Candidate(str(one), one.name, {"table": str(one)}, one) for one in sorted(own, key=str)]
    folder = Folder(place)
    families = dict.fromkeys(filter(None, (family_of(one.path) for one in folder.files())))
    if folder.is_file:
        return [Candidate(folder.name, family_name(family_of(folder.name) or folder.name, folder.name), {})]
    found = [Candidate(one, family_name(one, folder.name), {"files": one}) for one in families]
    deltas = folder.delta_tables if place.path and not place.connection else []
    return found + [Candidate(one, one.replace("/", "_"), {}, inside=one) for one in deltas]


def reads(contract: Contract, place: Place, candidate: Candidate) -> bool:
    source = contract.source
    if not source or source.query or (source.connection or "").lower() != (place.connection or "").lower():
        return False
    same_place = place.connection or Place.of(contract, source).address == candidate.address(place)
    return bool(same_place) and (source.table, source.files) == tuple(map(candidate.settings.get, ("table", "files")))


def matching(found: Sequence[Candidate], patterns: Sequence[str], label: str) -> list[Candidate]:
    """A view, or a table's partition, repeats rows that are watched elsewhere, so it must be named in full."""

    def is_wanted(one: Candidate) -> bool:
        names = {one.name, one.dataset, *([f"{one.table.schema}.{one.table.name}"] if one.table else [])}
        if any(name_key(name) == name_key(pattern) for name in names for pattern in patterns):
            return True
        fits = not patterns or any(fnmatchcase(name.lower(), each.lower()) for name in names for each in patterns)
        return fits and not (one.table and one.table.is_view)

    if chosen := list(filter(is_wanted, found)):
        return chosen
    known = f"It has {listed([one.name for one in found], 20)}." if found else "Check the address."
    raise WinnowError(f"{label} has no table or file{' like ' * bool(patterns)}{listed(patterns, word='or')}. {known}")
