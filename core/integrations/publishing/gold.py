"""Gold at one revision, in the few types that every target has, and how it differs from an earlier one."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from ...contract import name_key
from ...engine.execution import materialize, stream
from ...engine.sql import Connection, column_types, ident, scalar
from ...sources.databases.base import PIECE_CELLS
from ...sources.sqltypes import ZONED, as_text, kind_of, short_name
from ...store.database import Store
from ...store.layers import Layers

Kind = Literal["integer", "decimal", "float", "boolean", "date", "timestamp", "zoned", "text"]
_PLAIN: dict[str, str] = {"integer": "BIGINT", "timestamp": "TIMESTAMP", "zoned": ZONED}
_COPIES = "_winnow_copies"
MOST_CHANGED = 0.5  # of the rows: past this, writing them all is quicker


@dataclass(frozen=True)
class Delta:
    """Delete the rows that have these keys, then insert these rows."""

    keys: str | None
    rows: str


class Gold:
    def __init__(self, store: Store, con: Connection, dataset: str, revision: int, key: Sequence[str]) -> None:
        self.con, self._store, self._dataset = con, store, dataset
        self._raw, self._raw_types = self._at(revision)
        self.types = {name: self._plain_type(name, sql_type) for name, sql_type in self._raw_types.items()}
        spelt = {name_key(name): name for name in self.types}
        self.key = [spelt[name_key(name)] for name in key] if all(name_key(one) in spelt for one in key) else []

    @cached_property
    def rows(self) -> str:
        return materialize(self.con, self._cast(self._raw, self._raw_types))

    @cached_property
    def count(self) -> int:
        return scalar(self.con, f"SELECT count(*) FROM {self.rows}")

    def kind(self, name: str) -> Kind:
        return "zoned" if self.types[name] == ZONED else kind_of(self.types[name])

    def fits(self, name: str, sql_type: str, relation: str | None = None, own_type: str | None = None) -> bool:
        """Whether every value of a column survives that type."""
        back = f"try_cast(try_cast({ident(name)} AS {sql_type}) AS {own_type or self.types[name]})"
        changed = f"SELECT 1 FROM {relation or self.rows} WHERE {back} IS DISTINCT FROM {ident(name)} LIMIT 1"
        return not scalar(self.con, changed)

    def pieces(self, cells: Sequence[str], relation: str) -> Iterator[list[tuple]]:
        result = self.con.execute(f"SELECT {', '.join(cells)} FROM {relation}")
        return iter(lambda: result.fetchmany(max(1, PIECE_CELLS // len(cells))), [])

    def since(self, revision: int) -> Delta | None:
        """None where all the rows must be written. Rows are compared by value, so a new snapshot is a small change."""
        con, (raw, types) = self.con, self._at(revision)
        if types.keys() != self.types.keys():
            return None
        cells, key = ", ".join(map(ident, self.types)), ", ".join(map(ident, self.key))
        sides = f"SELECT *, 1 AS {_COPIES} FROM {self.rows} UNION ALL SELECT *, -1 FROM ({self._cast(raw, types)})"
        changed = materialize(
            con,
            f"SELECT {cells}, sum({_COPIES}) AS {_COPIES} FROM ({sides}) GROUP BY {cells} HAVING sum({_COPIES}) <> 0",
        )
        keyless = " OR ".join(f"{ident(name)} IS NULL" for name in self.key) if self.key else f"{_COPIES} < 0"
        if scalar(con, f"SELECT count(*) > {2 * MOST_CHANGED * self.count} OR bool_or({keyless}) FROM {changed}"):
            return None
        if not self.key:
            return Delta(None, f"(SELECT {cells} FROM (SELECT *, unnest(range({_COPIES}::BIGINT)) FROM {changed}))")
        keys = materialize(con, f"SELECT DISTINCT {key} FROM {changed}")
        return Delta(keys, f"(FROM {self.rows} SEMI JOIN {keys} USING ({key}))")

    def _at(self, revision: int) -> tuple[str, dict[str, str]]:
        rows = Layers(self._store, self.con, self._dataset, revision).rows("gold")
        if not rows.columns:
            return "", {}
        relation = stream(self.con, f"SELECT {', '.join(map(ident, rows.columns))} FROM {rows.relation}")
        return relation, column_types(self.con, f"FROM {relation}")

    def _plain_type(self, name: str, sql_type: str) -> str:
        """Text for what is too wide or too fine for the usual type."""
        kind = "zoned" if short_name(sql_type).startswith(ZONED) else kind_of(sql_type)
        if kind not in _PLAIN:
            return {"text": "VARCHAR", "float": "DOUBLE"}.get(kind, sql_type)
        is_wider = sql_type.endswith(("_NS", "HUGEINT", "UBIGINT"))
        return "VARCHAR" if is_wider and not self.fits(name, _PLAIN[kind], self._raw, sql_type) else _PLAIN[kind]

    def _cast(self, relation: str, types: dict[str, str]) -> str:
        def cell(name: str, wanted: str) -> str:
            through_text = wanted == "VARCHAR" or types[name] == "FLOAT"  # or 0.1 would become 0.10000000149
            return f"try_cast({as_text(ident(name), types[name]) if through_text else ident(name)} AS {wanted})"

        return f"SELECT {', '.join(f'{cell(*one)} AS {ident(one[0])}' for one in self.types.items())} FROM {relation}"
