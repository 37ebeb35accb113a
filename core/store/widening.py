"""Batches whose columns differ in name or type, as one relation. No value changes on the way."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from ..contract import name_key
from ..engine.execution import collect, union
from ..engine.sql import BATCH, ROW, Connection, ident, literal, scalar
from ..model.rows import decimal_text
from ..sources import NUMBERS, TIMES, common_type
from ..sources.sqltypes import kind_of, short_name


class Cell(NamedTuple):
    name: str
    sql: str
    sql_type: str | None  # None for a column with no values


class Piece(NamedTuple):
    """Rows that were all read alike."""

    relation: str
    cells: Sequence[Cell]
    timezone: str = "UTC"


class _Values(NamedTuple):
    """One piece's part of a column."""

    piece: Piece
    sql: str
    sql_type: str

    def cast(self, wider: str) -> str:
        if "TZ" in wider and kind_of(self.sql_type) in TIMES and "TZ" not in self.sql_type:
            clock = f"{self.sql}::{wider.replace('TZ', '')}"
            return f"timezone({literal(self.piece.timezone)}, {clock})"
        if (self.sql_type, wider) == ("FLOAT", "DOUBLE"):
            return f"{self.sql}::VARCHAR::DOUBLE"  # 0.1 stays 0.1
        return decimal_text(self.sql, self.sql_type) if wider == "VARCHAR" else f"{self.sql}::{wider}"

    def survive(self, con: Connection, wider: str) -> bool:
        back = f"try_cast(try_cast({self.sql} AS {wider}) AS {self.sql_type})"
        changed = f"SELECT 1 FROM {self.piece.relation} WHERE {self.sql} IS DISTINCT FROM {back} LIMIT 1"
        return not scalar(con, f"FROM {collect(con, changed)}")


def widened(
    con: Connection, pieces: Sequence[Piece], spellings: Iterable[str], extras: Sequence[str] = ()
) -> tuple[str, tuple[str, ...]]:
    """A relation with BATCH, ROW, every column and the extras; and the columns' names, spelt as in `spellings`."""
    names = {name_key(cell.name): cell.name for piece in pieces for cell in piece.cells}
    names |= {key: name for name in spellings if (key := name_key(name)) in names}
    columns = [
        {
            name_key(cell.name): _Values(piece, cell.sql, short_name(cell.sql_type))
            for cell in piece.cells
            if cell.sql_type
        }
        for piece in pieces
    ]
    types = {key: _type_for(con, [own[key] for own in columns if key in own]) for key in names}

    def selected(piece: Piece, own: dict[str, _Values]) -> str:
        cells = [
            f"{own[key].cast(types[key]) if key in own else f'NULL::{types[key]}'} AS {ident(name)}"
            for key, name in names.items()
        ]
        return f"SELECT {', '.join([BATCH, ROW, *cells, *extras])} FROM {piece.relation}"

    return union(con, list(map(selected, pieces, columns))), tuple(names.values())


def _type_for(con: Connection, parts: Sequence[_Values]) -> str:
    """Where no type holds all that the batches' types could, one usually holds the values that are there."""
    types = {part.sql_type for part in parts}
    common = common_type(types) if types else "VARCHAR"
    if len(types) < 2:
        return common
    if common.endswith("_NS"):  # nanoseconds reach only from 1677 to 2262
        candidates = [common, common.removesuffix("_NS")]
    elif common == "VARCHAR" and all(kind_of(one) in NUMBERS for one in types):
        candidates = ["DOUBLE"]
    else:
        return common

    def holds(wider: str) -> bool:
        # The zone is left out of the trial, since a wall clock that the zone skips would not come back.
        return all(part.survive(con, wider if "TZ" in part.sql_type else wider.replace("TZ", "")) for part in parts)

    return next(filter(holds, candidates), "VARCHAR")
