"""How a source's columns are named and typed in each of its batches."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from ..contract import Contract, name_key
from ..engine.sql import ROW, Connection, ident
from ..model.rows import data_rows
from ..sources import TIMES, Column, Source, read_columns
from ..store.batches import StoredBatch, remembered_columns


@dataclass
class ColumnReader:
    source: Source
    contract: Contract
    renames: Mapping[str, str]  # accepted earlier: the dataset's name, by the `name_key` of the source's
    clock: Column | None = None  # the column by which the source is split into days
    _conventions: list[Column] = field(default_factory=list)

    def __post_init__(self) -> None:
        # A rename lapses when the old name is back, or when the contract has come to know the new one.
        listed, taken = set(map(name_key, self.contract.named_columns)), set(map(name_key, self.source.columns))
        self._names: dict[str, str] = {}
        for raw in self.source.columns:
            name = self.renames.get(name_key(raw), raw)
            self._names[raw] = raw if name_key(raw) in listed or name_key(name) in taken else name
            taken.add(name_key(self._names[raw]))

    def split_by(self, con: Connection, clock: Column, known: Sequence[Column]) -> None:
        """One day alone cannot show whether 03/04 is March or April; the whole source can."""
        whole = self._read(con, self.source.relation, known)
        self._conventions = [one for one in whole if one.declared or one.kind in TIMES]
        self.clock = replace(clock, name=next(one.name for one in whole if one.source == clock.source))

    def read(self, con: Connection, relation: str, earlier: Sequence[StoredBatch]) -> tuple[Column, ...]:
        remembered = {name_key(one.name): one for one in [*self._conventions, *remembered_columns(earlier)]}
        return self._read(con, relation, [*remembered.values()])

    def _read(self, con: Connection, relation: str, remembered: Sequence[Column]) -> tuple[Column, ...]:
        source, names = self.source, self._names
        relation = data_rows(relation, source.extras, tombstones=True)
        if any(raw != name for raw, name in names.items()):
            cells = (f"{ident(raw)} AS {ident(name)}" for raw, name in names.items())
            relation = f"(SELECT {', '.join([ROW, *source.extras, *cells])} FROM {relation})"
        types = {names[raw]: sql_type for raw, sql_type in source.columns.items()}
        traits = {names[raw]: trait for raw, trait in source.traits.items() if raw in names}
        columns = read_columns(con, relation, types, self.contract, remembered, traits=traits)
        return tuple(
            one if one.source == raw else replace(one, source=raw) for raw, one in zip(names, columns, strict=True)
        )
