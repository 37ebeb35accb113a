"""A table that Winnow made and keeps. It bears its owner's mark, and a ledger beside it says which gold it shows."""

from __future__ import annotations

import json
from abc import ABC, abstractmethod
from collections.abc import Sequence
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING, Any, ClassVar

from ...engine.sql import ident
from ...errors import WinnowError

if TYPE_CHECKING:
    from .gold import Delta, Gold

OWN_PREFIX = "_winnow_"
LEDGER = f"{OWN_PREFIX}published"
LEDGER_MARK = "Winnow keeps this list of the tables that it publishes"
KEYS = f"{OWN_PREFIX}keys"
Columns = dict[str, str]  # each one's type in the target


def mark_of(owner: str) -> str:
    return f"Published by Winnow, which overwrites any change. {owner}"


def not_ours(what: str) -> WinnowError:
    return WinnowError(
        f"{what} exists, and this dataset did not create it, so it is left alone. "
        "Publish under another name, or remove it."
    )


class TableTarget(ABC):
    """It is used inside one transaction, which is committed when it is closed."""

    TYPES: ClassVar[dict[str, str]]  # by kind; where a kind is absent, gold's own type is used
    NAME_TYPE = "TEXT"

    def __init__(self, label: str, schema: str | None, name: str, owner: str) -> None:
        self.label, self.schema, self.name, self.owner = label, schema, name, owner
        self._columns: Columns | None = None  # as they were last published

    @abstractmethod
    def opened(self, database: Any) -> AbstractContextManager[TableTarget]: ...

    @abstractmethod
    def execute(self, sql: str, *values: Any) -> list[tuple]:
        """`?` stands for a value."""

    @abstractmethod
    def comment_on(self, name: str) -> str | None:
        """None when nothing has that name."""

    @abstractmethod
    def load(self, name: str, gold: Gold, relation: str, columns: Columns) -> None: ...

    def scalar(self, sql: str, *values: Any) -> Any:
        return next((row[0] for row in self.execute(sql, *values)), None)

    def create(self, name: str, columns: Columns, mark: str) -> None:
        self.execute(f"CREATE TABLE {self.table(name)} ({self.declared(columns)})")
        self.execute(f"COMMENT ON TABLE {self.table(name)} IS '{mark}'")

    def quoted(self, name: str) -> str:
        return ident(name)

    def table(self, name: str) -> str:
        return ".".join(map(self.quoted, filter(None, (None if name == KEYS else self.schema, name))))

    def declared(self, columns: Columns) -> str:
        return ", ".join(f"{self.quoted(name)} {sql_type}" for name, sql_type in columns.items())

    def type_of(self, gold: Gold, name: str) -> str:
        return self.TYPES.get(gold.kind(name), gold.types[name])

    def state(self) -> str | None:
        """The gold that the table shows, if that is known."""
        comments = {name: self.comment_on(name) for name in (self.name, LEDGER)}
        for name, mark in ((self.name, self.owner), (LEDGER, LEDGER_MARK)):
            if (comment := comments[name]) is not None and mark not in comment:
                raise not_ours(f"The table {name} in {self.label}")
        self.exists, self._has_ledger = (comments[name] is not None for name in (self.name, LEDGER))
        if not (self.exists and self._has_ledger):
            return None
        found = self.execute(f"SELECT state, layout FROM {self.table(LEDGER)} WHERE name = ?", self.name)
        self._columns = json.loads(found[0][1]) if found else None
        return found[0][0] if found else None

    def write(self, gold: Gold, since: int | None, state: str) -> None:
        columns = {name: self.type_of(gold, name) for name in gold.types}
        if not self._has_ledger:
            self.create(LEDGER, {"name": self.NAME_TYPE, "state": "TEXT", "layout": self.TYPES["text"]}, LEDGER_MARK)
        self.execute(f"DELETE FROM {self.table(LEDGER)} WHERE name = ?", self.name)
        if list(columns.items()) != list((self._columns or {}).items()):
            self.rebuild(gold, columns, self._columns)
        elif since is None or not (delta := gold.since(since)) or not self._applied(gold, delta, columns):
            self.execute(f"DELETE FROM {self.table(self.name)}")
            self.load(self.name, gold, gold.rows, columns)
        self.execute(f"INSERT INTO {self.table(LEDGER)} VALUES (?, ?, ?)", self.name, state, json.dumps(columns))

    def rebuild(self, gold: Gold, columns: Columns, before: Columns | None) -> None:
        if self.exists:
            self.execute(f"DROP TABLE {self.table(self.name)}")
        self.create(self.name, columns, mark_of(self.owner))
        self.load(self.name, gold, gold.rows, columns)
        if gold.key:
            self.index(gold.key)

    def index(self, key: Sequence[str]) -> None:
        """Not a unique one: an owner may let a repeated key into gold."""
        self.execute(f"CREATE INDEX ON {self.table(self.name)} ({', '.join(map(self.quoted, key))})")

    def delete_keys(self, key: Sequence[str]) -> None:
        cells = ", ".join(map(self.quoted, key))
        self.execute(f"DELETE FROM {self.table(self.name)} WHERE ({cells}) IN (SELECT {cells} FROM {self.table(KEYS)})")

    def create_keys(self, columns: Columns) -> None:
        self.execute(f"CREATE TEMPORARY TABLE {self.table(KEYS)} ({self.declared(columns)})")

    def _applied(self, gold: Gold, delta: Delta, columns: Columns) -> bool:
        """False if the count then shows that the table was not as it was left."""
        if delta.keys:
            key = {name: columns[name] for name in gold.key}
            self.create_keys(key)
            self.load(KEYS, gold, delta.keys, key)
            self.delete_keys(gold.key)
        self.load(self.name, gold, delta.rows, columns)
        return self.scalar(f"SELECT count(*) FROM {self.table(self.name)}") == gold.count
