"""A dataset with a `source` for each table of a database, or each family of files in a folder."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ...contract import Contract, as_contract, parse_contract
from ...contract.editing import Set, edited_text
from ...contract.sources import checked_schedule, without_secret
from ...errors import OutageError, SourceError, WinnowError
from ...formatting import listed
from ...pipeline.batching import checked_name
from ...review.recheck import recheck
from ...sources.databases.base import Database, TableName
from ...store.contracts import current_contracts, save_contract
from ...store.database import Store
from ...store.reference_copies import current_values, server_references
from ..connections import connection_key, connections
from ..folders import DATE, Folder
from ..places import Place
from .candidates import Candidate, candidates, matching, reads
from .choosing import Choice, choose


@dataclass
class Added:
    """What was chosen for one table or family of files."""

    dataset: str
    reads: str
    outcome: str = "added"  # or exists, changed or skipped
    load: str | None = None
    key: list[str] = field(default_factory=list)
    watermark: str | None = None
    history: str | None = None
    references: dict[str, str] = field(default_factory=dict)  # a column, to its parent dataset
    note: str | None = None


@dataclass(frozen=True)
class Offer:
    name: str
    is_view: bool
    dataset: str | None  # the one that watches it already


def place_named(source: str) -> Place:
    if connection_key(source) in connections() and not Path(source).exists():
        return Place.at(None, connection_key(source))
    try:
        return Place.at(without_secret(source))
    except ValueError as error:
        raise WinnowError(f"That address holds a secret: {error}.") from None


def add_matching(store: Store, place: Place, patterns: Sequence[str], schedule: str | None, who: str) -> list[Added]:
    schemas = {pattern.partition(".")[0] if "." in pattern else None for pattern in patterns} or {None}
    found = {one.name: one for schema in schemas for one in candidates(place, schema)}
    label = database.label if (database := place.database()) else Folder(place).label
    return _add(store, place, matching(list(found.values()), patterns, label), schedule, who)


def offers(store: Store, connection: str) -> list[Offer]:
    place = Place.at(None, connection)
    with _address_hidden(place):
        found = candidates(place)
    with store.session() as db:
        contracts = current_contracts(db)
    return [Offer(one.name, bool(one.table and one.table.is_view), _watcher(contracts, place, one)) for one in found]


def add_offered(store: Store, connection: str, names: Sequence[str], schedule: str | None, who: str) -> list[Added]:
    place = Place.at(None, connection)
    with _address_hidden(place):
        found = {one.name: one for one in candidates(place)}
        if unknown := [name for name in names if name not in found]:
            raise WinnowError(f"{place.label} has no table {listed(unknown)} now. Choose again.")
        return _add(store, place, [found[name] for name in dict.fromkeys(names)], schedule, who)


def add_contract(store: Store, path: Path, who: str) -> Added:
    """A contract that was written by hand, for a new dataset or in place of a dataset's own."""
    contract = as_contract(path)
    if not (source := contract.source):
        raise WinnowError(f"The contract {path} has no `source`. Add one, or give it to `winnow scan` with a file.")
    name = checked_name(contract.dataset or (source.table or "").rpartition(".")[2] or path.stem)
    with store.transaction() as db:
        if is_new := name not in current_contracts(db):
            save_contract(db, name, contract, who, given=True)
    if not is_new:
        for reference in server_references(contract):
            current_values(store, reference)
        recheck(store, name, contract, who, given=True, preview=False)
    facts = (contract.load, list(contract.key), source.watermark, source.history)
    return Added(name, source.table or source.files or path.name, "added" if is_new else "changed", *facts)


@contextmanager
def _address_hidden(place: Place) -> Iterator[None]:
    try:
        yield
    except WinnowError as error:
        raise type(error)(place.hidden(str(error))) from None


def _watcher(contracts: dict[str, Contract], place: Place, candidate: Candidate) -> str | None:
    return next((name for name, contract in contracts.items() if reads(contract, place, candidate)), None)


def _add(store: Store, place: Place, chosen: Sequence[Candidate], schedule: str | None, who: str) -> list[Added]:
    """It reads only samples. The first run reads the rows."""
    try:
        schedule = schedule and checked_schedule(schedule)
    except ValueError as error:
        raise WinnowError(f"The schedule: {error}.") from None
    database = place.database()
    choices = {one.name: _choice(database, one.table) for one in chosen if database and one.table}
    with store.transaction() as db:
        contracts, added = current_contracts(db), {}
        for one in chosen:
            if exists := _watcher(contracts, place, one):
                added[one.name] = Added(exists, one.name, "exists")
            elif isinstance(choice := choices.get(one.name), str):
                added[one.name] = Added(one.dataset, one.name, "skipped", note=choice)
            else:
                taken = {*contracts, *(other.dataset for other in added.values())}
                added[one.name] = Added(_free_name(one, place, taken), one.name)
        parent_of = _parents(place, chosen, added, contracts, choices)
        for one in chosen:
            if (result := added[one.name]).outcome == "added":
                choice = choices.get(one.name)
                settings = _settings(one, place, choice if isinstance(choice, Choice) else None, result, parent_of)
                settings |= {"schedule": schedule} if schedule else {}
                text = edited_text("", *(Set((name,), value) for name, value in settings.items()))
                save_contract(db, result.dataset, parse_contract(text, store.folder), who, given=False)
    return list(added.values())


def _choice(database: Database, table: TableName) -> Choice | str:
    """Or why the table cannot be read. Each has a transaction of its own, since a refusal ends it."""
    try:
        with database.opened() as reader:
            return choose(reader, table)
    except OutageError:
        raise
    except SourceError as error:
        return str(error)


def _free_name(candidate: Candidate, place: Place, taken: set[str]) -> str:
    """A dataset that is there already is never given another table's rows."""
    home = place.connection or Path(place.address.partition("?")[0]).stem
    schema = candidate.table.schema if candidate.table and not candidate.table.visible else home
    name = checked_name(candidate.dataset)
    options = [name, f"{schema}_{name}", *(f"{schema}_{name}_{number}" for number in range(2, len(taken) + 3))]
    return checked_name(next(one for one in options if one not in taken))


ParentOf = Callable[[str, str], tuple[str, Sequence[str]] | None]


def _parents(
    place: Place,
    chosen: Sequence[Candidate],
    added: dict[str, Added],
    contracts: dict[str, Contract],
    choices: dict[str, Choice | str],
) -> ParentOf:
    """Finds the dataset and key of a table that is watched, now or since earlier."""

    def parent_of(schema: str, table: str) -> tuple[str, Sequence[str]] | None:
        for one in chosen:
            same = one.table and (one.table.schema, one.table.name.casefold()) == (schema, table.casefold())
            if same and isinstance(choice := choices[one.name], Choice):
                return added[one.name].dataset, choice.key
        spellings = [Candidate(one, one, {"table": one}) for one in (f"{schema}.{table}", table)]
        found = (name for one in spellings for name, old in contracts.items() if reads(old, place, one))
        return (name, contracts[name].key) if (name := next(found, None)) else None

    return parent_of


def _settings(
    candidate: Candidate, place: Place, choice: Choice | None, result: Added, parent_of: ParentOf
) -> dict[str, Any]:
    """The contract, which `result` is filled in to describe."""
    source = {"connection": place.connection} if place.connection else {"address": candidate.address(place)}
    source |= candidate.settings
    if choice is None:
        if DATE in candidate.name:
            return {"source": source}
        result.load = "snapshot"
        return {"source": source, "load": result.load}
    result.load, result.key = choice.load, list(choice.key)
    result.watermark, result.history = choice.watermark, choice.history
    source |= {name: column for name in ("watermark", "history") if (column := getattr(choice, name))}
    columns = {}
    for column, schema, table, parent_column in choice.foreign_keys:
        parent, key = parent_of(schema, table) or (None, ())
        # In a history, a row may point at one of its own table that comes in a later batch.
        if parent and (parent_column or len(key) == 1) and not (parent == result.dataset and choice.history):
            columns[column] = {"references": {"dataset": parent, "column": parent_column or key[0]}}
            result.references[column] = parent
    settings = {"source": source, "load": result.load, "key": result.key, "columns": columns}
    return {name: value for name, value in settings.items() if value} | ({"min_rows": 0} if choice.is_empty else {})
