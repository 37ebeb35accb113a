"""Uniqueness. Sorted 64-bit hashes find the candidates, and the values themselves confirm them."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from ..rows import Rows, joined, key_of, unreadable, whole_row
from ..sql import BATCH, ROW, Connection, fresh_name, literal
from ..words import listed
from .base import Rule

if TYPE_CHECKING:
    import numpy as np

MOST_LISTED = 200_000  # past this many candidates, comparing every row is cheaper than naming them


@dataclass(frozen=True)
class Unique(Rule):
    name = "unique"
    cause = "duplicate_load"

    def key(self) -> str:
        """NULL for a row that has no key to compare."""
        if len(self.columns) == 1:
            return key_of(self.columns[0])
        bad_cell = " OR ".join(unreadable(column) for column in self.columns)
        return f"CASE WHEN NOT ({bad_cell}) THEN {joined([key_of(column) for column in self.columns])} END"

    def hashes(self, rows: Rows) -> np.ndarray:
        """The keys' hashes, sorted."""
        keys = f"SELECT {self.key()} AS key FROM {rows.well_formed}"
        found = rows.con.execute(f"SELECT hash(key) AS hash, key NOTNULL AS present FROM ({keys})").fetchnumpy()
        hashes = found["hash"][found["present"]]
        hashes.sort()
        return hashes

    def keyed(self, rows: Rows, candidates: str | None = None, compare: bool = True) -> str:
        """A query for the rows whose key's hash is among the candidates. `compare` is to tell exact repeats."""
        chosen = f"hash({self.key()}) IN (FROM {candidates})" if candidates else f"{self.key()} IS NOT NULL"
        content = f"md5_number({whole_row(rows.columns)})" if compare else "NULL"
        return f"""SELECT {BATCH} AS batch, {ROW} AS row, {self.key()} AS key, {self.shown()} AS value,
            {content} AS content FROM {rows.well_formed} WHERE {chosen}"""

    def title(self) -> str:
        return f"Some rows repeat the {listed(self.names)} of an earlier row"

    def reason(self) -> str:
        return f"{listed(self.names)} {'is' if len(self.columns) == 1 else 'are'} {{value}}, as in {{detail}}"


def candidate_table(con: Connection, hashes: np.ndarray) -> str | None:
    """The hashes as a table, or None when there are too many to be worth filtering by."""
    if len(hashes) > MOST_LISTED:
        return None
    table = fresh_name("candidates")
    listing = literal("[" + ",".join(map(str, hashes.tolist())) + "]")
    con.execute(f"CREATE TEMP TABLE {table} AS SELECT unnest({listing}::UBIGINT[]) AS hash")
    return table


def repeated(hashes: np.ndarray) -> np.ndarray:
    return hashes[1:][hashes[1:] == hashes[:-1]]


def repeats_sql(contenders: str, holders: str | None = None, per_batch: bool = False) -> str:
    """Anomalies for the contenders whose key a holder, or an earlier contender, has. Both come from `Unique.keyed`."""
    everyone = f"SELECT *, true AS contends FROM ({contenders})"
    if holders:
        everyone += f" UNION ALL BY NAME SELECT *, false AS contends FROM ({holders})"
    scope = "batch, key" if per_batch else "key"
    return f"""
        SELECT batch, row, value, CASE WHEN exact THEN 'drop' END AS action, NULL::VARCHAR AS fix,
            'row ' || original.row || CASE WHEN original.batch <> batch THEN ' of batch ' || original.batch ELSE '' END
                || CASE WHEN exact THEN ', which it repeats exactly' ELSE '' END AS detail,
            CASE WHEN exact THEN 1.0 END AS confidence, original.batch <> batch AS from_other_batch
        FROM (
            SELECT *, first({{'batch': batch, 'row': row}}) OVER same_key AS original,
                first(content) OVER same_key = content AS exact
            FROM ({everyone})
            WINDOW same_key AS (PARTITION BY {scope} ORDER BY contends, batch, row)
        ) WHERE contends AND key IS NOT NULL AND (original.batch <> batch OR original.row <> row)"""
