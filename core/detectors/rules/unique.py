"""Uniqueness. Sorted 64-bit hashes find the candidates, and the values themselves confirm them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from ...engine.execution import arrays, collect, repartition, union
from ...engine.sql import BATCH, ROW, Connection, number_table
from ...formatting import listed
from ...model.rows import Rows, joined, key_of, typed_digest, unreadable
from ...sources import MALFORMED
from .base import Rule
from .binding import Condition

if TYPE_CHECKING:
    import numpy as np

MOST_HALVED = 20_000_000  # rows; half a hash sorts twice as fast, and up to here 1 row in 200 shares it by chance


@dataclass(frozen=True)
class Unique(Rule):
    name = "unique"
    cause = "duplicate_load"

    def key(self) -> str:
        """NULL for a row that has no key to compare."""
        key = key_of(self.columns[0])
        if len(self.columns) > 1:
            bad_cell = " OR ".join(unreadable(column) for column in self.columns)
            key = f"CASE WHEN NOT ({bad_cell}) THEN {joined([key_of(column) for column in self.columns])} END"
        return f"CASE WHEN {self.condition.sql} THEN {key} END" if self.condition else key

    def on(self, rows: Rows) -> Unique:
        """The same rule for other rows that have its key, and may be typed differently."""
        condition = self.condition and Condition.of(self.condition.text, rows)
        return replace(self, columns=rows.named(self.names), condition=condition)

    def hashes(self, rows: Rows) -> np.ndarray | None:
        """The keys' hashes, sorted. None where only `shuffled_clashes` can compare them."""
        keys = f"SELECT {self.key()} AS key FROM {rows.well_formed}"
        if not (found := arrays(rows.con, f"SELECT hash(key) AS hash, key NOTNULL AS present FROM ({keys})")):
            return None
        hashes = found["hash"][found["present"]]
        hashes.sort()
        return hashes

    def row_hashes(self, rows: Rows, with_missing: bool) -> tuple[np.ndarray, np.ndarray] | None:
        """The same for each row, in the rows' order; and, `with_missing`, the hash of the rows that have no key."""
        key = f"CASE WHEN {MALFORMED} IS NULL THEN {self.key()} END" if MALFORMED in rows.extras else self.key()
        key = key if with_missing else f"coalesce({key}, {ROW}::VARCHAR)"  # then they must not all look alike
        hashed = "(hash(key) >> 32)::UINTEGER" if rows.size <= MOST_HALVED else "hash(key)"
        each, missing = (
            arrays(rows.con, f"SELECT {hashed} AS hash FROM ({keys}) AS keys(key)")
            for keys in (f"SELECT {key} FROM {rows.relation}", f"SELECT NULL::VARCHAR WHERE {with_missing}")
        )
        return (each["hash"], missing["hash"]) if each and missing else None

    def keyed(self, rows: Rows, candidates: str | None = None, compare: bool = True) -> str:
        """A query for the rows whose key's hash is among the candidates. `compare` is to tell exact repeats."""
        chosen = f"hash({self.key()}) IN (FROM {candidates})" if candidates else f"{self.key()} IS NOT NULL"
        content = typed_digest(rows.columns) if compare else "NULL"
        query = f"""SELECT {BATCH} AS batch, {ROW} AS row, {self.key()} AS key, {self.shown()} AS value,
            {content} AS content FROM {rows.well_formed} WHERE {chosen}"""
        return f"FROM {collect(rows.con, query)}"

    def title(self) -> str:
        return f"Some rows repeat the {listed(self.names, len(self.names))} of an earlier row"

    def reason(self) -> str:
        verb = "is" if len(self.columns) == 1 else "are"
        return f"{listed(self.names, len(self.names))} {verb} {{value}}, as in {{detail}}"


def shuffled_clashes(rule: Unique, ours: Sequence[Rows], theirs: Sequence[Rows]) -> tuple[np.ndarray, ...]:
    """The hashes that our rows repeat, and those that they share with theirs, for more keys than one machine holds."""
    con = ours[0].con

    def hashes(rows: Rows, own: bool) -> str:
        keys = f"SELECT {rule.on(rows).key()} AS key FROM {rows.well_formed}"
        return f"SELECT hash(key) AS hash, {own} AS own FROM ({keys}) WHERE key NOTNULL"

    everyone = union(con, [*(hashes(rows, True) for rows in ours), *(hashes(rows, False) for rows in theirs)])
    (together,) = repartition(con, [f"FROM {everyone}"], by=["hash"])
    clashes = f"""SELECT hash, count_if(own) > 1 AS twice, NOT bool_and(own) AS shared FROM {together}
        GROUP BY hash HAVING count(*) > 1 AND bool_or(own)"""
    found = con.execute(f"FROM {collect(con, clashes)}").fetchnumpy()
    return found["hash"][found["twice"]], found["hash"][found["shared"]]


def candidate_table(con: Connection, hashes: np.ndarray) -> str:
    return number_table(con, hashes, "UBIGINT")


def sharing(hashes: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """The positions of the hashes that occur more than once, or are wanted anyway."""
    import numpy as np

    twice = np.sort(np.concatenate([repeated(np.sort(hashes)), wanted]))
    # A table of their last bits, which mostly fits the processor's cache, rules out nearly all other positions.
    likely = np.zeros(1 << min(26, 6 + len(twice).bit_length()), bool)
    last_bits = len(likely) - 1
    likely[twice & last_bits] = True
    found = np.flatnonzero(np.concatenate([likely.take(some & last_bits) for some in np.array_split(hashes, 200)]))
    return found[twice[twice.searchsorted(hashes[found]).clip(max=len(twice) - 1)] == hashes[found]]


def repeated(hashes: np.ndarray) -> np.ndarray:
    return hashes[1:][hashes[1:] == hashes[:-1]]


def repeats_sql(candidates: str, holders: str | None = None, per_batch: bool = False) -> str:
    """Anomalies for the candidates whose key a holder, or an earlier candidate, has. Both come from `Unique.keyed`."""
    everyone = f"SELECT *, true AS is_candidate FROM ({candidates})"
    if holders:
        everyone += f" UNION ALL BY NAME SELECT *, false AS is_candidate FROM ({holders})"
    scope = "batch, key" if per_batch else "key"
    return f"""
        SELECT batch, row, value, CASE WHEN exact THEN 'drop' END AS action, NULL::VARCHAR AS fix,
            'row ' || original.row || CASE WHEN original.batch <> batch THEN ' of batch ' || original.batch ELSE '' END
                || CASE WHEN exact THEN ', which it repeats exactly' ELSE '' END AS detail,
            NULL::DOUBLE AS confidence, original.batch <> batch AS from_other_batch
        FROM (
            SELECT *, first({{'batch': batch, 'row': row}}) OVER same_key AS original,
                first(content) OVER same_key = content AS exact
            FROM ({everyone})
            WINDOW same_key AS (PARTITION BY {scope} ORDER BY is_candidate, batch, row)
        ) WHERE is_candidate AND key IS NOT NULL AND (original.batch <> batch OR original.row <> row)"""
