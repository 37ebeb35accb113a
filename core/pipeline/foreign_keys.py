"""The values that a `references` rule may point at."""

from dataclasses import replace
from typing import Any

from ..contract import Contract, ReadSettings, Reference, name_key, parse_contract
from ..engine.execution import shared_table
from ..engine.sql import Connection, column_types
from ..errors import ContractError, SourceError
from ..formatting import listed
from ..model.rows import key_of, read_rows, text_of, unstored
from ..sources import open_source, read_columns
from ..sources.databases import is_server, selection_of
from ..store.contracts import dataset_zones
from ..store.database import Store
from ..store.reference_copies import copied_values, current_values


class ParentKeys:
    """Loads each reference once, into a table that all of the connection's cursors can read."""

    def __init__(self, store: Store, con: Connection, contract: Contract, dataset: str | None = None) -> None:
        self._store, self._con, self._contract, self._dataset = store, con, contract, dataset
        self._tables: dict[Reference, str] = {}
        self._fetched: dict[Reference, Any] = {}

    def __call__(self, reference: Reference) -> str:
        if reference not in self._tables:
            keys = self._of_dataset(reference) if reference.dataset else self._of_source(reference)
            known = f"SELECT key FROM ({keys}) AS keys(key) WHERE key IS NOT NULL"
            self._tables[reference] = shared_table(self._con, known)
        return self._tables[reference]

    def load_all(self) -> None:
        """Call it outside any session: only this asks a server. Without it, a server's last known values are used."""
        for reference in self._contract.references:
            if is_server(reference.source) and reference not in self._tables:
                self._fetched[reference] = current_values(self._store, reference)
            self(reference)

    def _of_source(self, reference: Reference) -> str:
        try:
            read = ReadSettings(sheet=reference.table)
            source = open_source(self._con, self._values(reference), read, [reference.column])
        except SourceError as error:
            raise ContractError(f"The contract references {reference.source}, which cannot be used. {error}") from None
        return self._keys(unstored(source.relation), source.columns, reference, source.name, source.traits)

    def _values(self, reference: Reference) -> Any:
        if reference in self._fetched:
            return self._fetched.pop(reference)
        if is_server(reference.source):
            return copied_values(self._store, reference)
        path = self._contract.folder / str(reference.source)
        database = selection_of(path)
        return replace(database, table=reference.table).values_of(reference.column) if database else path

    def _of_dataset(self, reference: Reference) -> str:
        from ..store.layers import Layers

        name = str(reference.dataset)
        with self._store.session() as db:
            exists = name in dataset_zones(db)
        if not exists and name != self._dataset:
            raise ContractError(f"The contract references the dataset '{name}', which has no batch. Scan it first.")
        # Silver, since a parent that is merely an outlier still exists.
        parents = Layers(self._store, self._con, name).rows("silver") if exists else None
        if not parents or not parents.columns:
            return "SELECT NULL::VARCHAR"
        types = column_types(self._con, f"FROM {parents.relation}")
        return self._keys(parents.relation, {one: types[one] for one in parents.columns}, reference, name)

    def _keys(self, relation: str, raw: dict[str, str], reference: Reference, parent: str, traits: Any = None) -> str:
        wanted = {name: kind for name, kind in raw.items() if name_key(name) == name_key(reference.column)}
        if not wanted:
            raise ContractError(
                f"The contract references the column {reference.column} of {parent}, which has no such column. "
                f"Its columns are {listed(list(raw), 20)}."
            )
        column, *_ = read_columns(self._con, relation, wanted, parse_contract(""), traits=traits)
        rows = read_rows(self._con, relation, [column])
        spellings = dict.fromkeys((key_of(column), text_of(column)))
        return " UNION ".join(f"SELECT {spelling} FROM {rows.relation}" for spelling in spellings)
