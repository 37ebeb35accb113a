"""The stray sensitive values of a dataset's stored batches. Bronze never changes, so each is searched once."""

import re
from collections import defaultdict
from collections.abc import Container, Hashable, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from pathlib import Path

from ..contract import name_key
from ..engine.sql import Connection, connect
from ..profiling.strays import SAMPLE_ROWS, Stray, StrayFinder, is_telling, sample_cells
from ..store.batches import StoredBatch
from ..store.bronze import bronze_relation
from ..store.stored_rows import StoredRows

SAMPLE_BATCHES = 40
_WORD = re.compile(r"\w+")


@dataclass
class _Memory:
    finder: StrayFinder | None = None
    found: dict[Hashable, list[Stray]] = field(default_factory=dict)


@lru_cache(maxsize=64)
def _memory(*_: Hashable) -> _Memory:
    return _Memory()


class StoredStrays:
    def __init__(
        self, folder: Path, batches: Sequence[StoredBatch], hidden: frozenset[str], carded: Sequence[Stray]
    ) -> None:
        """`carded` are those that a scan found."""
        self._folder, self._hidden, self._carded = folder, hidden, carded
        self._batches = [one for one in batches if one.rows and not one.pruned]
        self._pruned = {one.id for one in batches if one.pruned}
        # It learns afresh when a new column comes, and whenever the batches have doubled.
        names = frozenset(column.name for one in self._batches for column in one.reading.columns)
        self._memory = _memory(folder, batches and batches[0].file, hidden, names, len(batches).bit_length())

    @cached_property
    def at_hand(self) -> list[Stray]:
        """Those that need no cluster, which include all that are on cards."""
        return self._search([one.excerpt for one in self._batches])

    def found_with(self, whole: Container[int]) -> list[Stray]:
        """Those at hand, and the others of the batches with these ids."""
        return self._search([one if one.id in whole else one.excerpt for one in self._batches])

    def holds(self, column: str, text: str) -> bool:
        """`column` is as `name_key` spells it."""
        return (column, text) in self._cells or self._finder.recognises(column, text)

    def may_be_in(self, batch: int, columns: Sequence[str]) -> bool:
        """A pruned batch has no rows left to tell."""
        return any(batch in self._pruned or name_key(name) in self.columns.get(batch, ()) for name in columns)

    def are_quoted_in(self, text: str) -> bool:
        return any(value in text for word in _WORD.findall(text) for value in self._by_first_word.get(word, ()))

    @cached_property
    def columns(self) -> dict[int, set[str]]:
        """By batch, the columns that have any."""
        found = defaultdict(set)
        for batch, _, column, _ in self.at_hand:
            found[batch].add(column)
        return dict(found)

    @cached_property
    def _cells(self) -> set[tuple[str, str]]:
        return {(column, value) for _, _, column, value in self.at_hand}

    @cached_property
    def _by_first_word(self) -> dict[str, set[str]]:
        found = defaultdict(set)
        for _, value in self._cells:
            if is_telling(value) and (word := _WORD.search(value)):
                found[word[0]].add(value)
        return found

    def _search(self, batches: Sequence[StoredBatch]) -> list[Stray]:
        known = self._memory.found
        for group in StoredRows.alike([one for one in batches if _key(one) not in known]):
            found = defaultdict(list)
            with connect() as con:
                for stray in self._finder.find(con, bronze_relation(con, self._folder, group), _columns(group)):
                    found[stray[0]].append(stray)
            known |= {_key(one): found[one.id] for one in group}
        return [*self._carded, *(stray for one in batches for stray in known[_key(one)])]

    @property
    def _finder(self) -> StrayFinder:
        if self._memory.finder is None:
            with connect() as con:
                self._memory.finder = StrayFinder(self._sample(con), self._hidden)
        return self._memory.finder

    def _sample(self, con: Connection) -> dict[str, list[str | None]]:
        chosen = [one.excerpt for one in self._batches[:: -(1 + len(self._batches) // SAMPLE_BATCHES)]]
        seen = {column.name for one in chosen for column in one.reading.columns}
        chosen += [group[-1].excerpt for group in StoredRows.alike(self._batches) if _columns(group).keys() - seen]
        share = SAMPLE_ROWS / max(1, sum(one.rows for one in chosen))
        sample: dict[str, list[str | None]] = defaultdict(list)
        for group in StoredRows.alike(chosen):
            relation = bronze_relation(con, self._folder, group)
            for name, cells in sample_cells(con, relation, _columns(group), share).items():
                sample[name] += cells
        return sample


def _key(batch: StoredBatch) -> Hashable:
    return batch.file, batch.excerpted, tuple(column.name for column in batch.reading.columns)


def _columns(group: Sequence[StoredBatch]) -> dict[str, str]:
    return {one.name: one.source for one in group[0].reading.columns}
