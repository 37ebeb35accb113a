"""What to do with rows for a time that already has a batch."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import time
from pathlib import Path
from typing import Literal
from zoneinfo import ZoneInfo

from ..contract import name_key
from ..engine.execution import collect, count_rows, is_remote, materialize, repartition, union
from ..engine.sql import ROW, Connection, ident, literal
from ..errors import BatchConflictError
from ..formatting import counted
from ..model.rows import joined, without_trailing_zeros
from ..sources import MALFORMED, Source
from ..store.batches import StoredBatch
from ..store.bronze import bronze_relation
from .batching import Arrival

Mode = Literal["append", "replace"] | None


@dataclass(frozen=True)
class Repeats:
    con: Connection
    folder: Path
    source: Source
    stored: Sequence[StoredBatch]
    zones: Mapping[int, ZoneInfo]  # of each version of the contract
    mode: Mode
    force: bool

    def resolve(self, arrival: Arrival) -> Arrival | StoredBatch:
        """The arrival as it is to be stored, or the batch that already holds it."""
        arrival, undated = self._aligned(arrival), arrival.role == "undated"
        earlier = [
            one
            for one in self.stored
            if one.standing != "replaced" and (one.role == "undated" if undated else one.time == arrival.time)
            if (one.role == "undated") == undated
        ]
        if not earlier:
            return arrival
        total = sum(one.rows for one in earlier)
        if any(one.pruned for one in earlier):
            return self._after_pruning(arrival, earlier, total)
        if self.mode == "replace" and not undated:
            return self._replacing(arrival, earlier, total)
        if same := next((one for one in earlier if self.equals(arrival, [one])), None):
            return same
        gained = self._beyond(arrival, earlier) if undated or arrival.rows >= total else None
        if gained and not gained.rows:
            return earlier[0]
        if gained and undated:
            return gained
        if gained and gained.rows == arrival.rows - total:
            # The rest of a batch that was blocked for being short is of no use without it.
            usable = any(one.rows and one.standing in ("live", "superseded") for one in earlier)
            return replace(gained, role="late", extends=True) if usable else replace(arrival, role="replacement")
        if self.mode == "append":
            return replace(arrival, role="late")
        raise BatchConflictError(
            f"Batch {earlier[0].id} already holds other rows for {arrival.time.isoformat()}. "
            "Add --append if these are late rows, or --replace if they correct that batch."
        )

    def equals(self, arrival: Arrival, batches: Sequence[StoredBatch]) -> bool:
        comparable = arrival.rows == sum(one.rows for one in batches) and not any(one.pruned for one in batches)
        return comparable and not self._beyond(arrival, batches).rows

    def _aligned(self, arrival: Arrival) -> Arrival:
        """A day that was stored before the contract changed its time zone is still that day."""
        zone, clock = arrival.time.tzinfo, arrival.time.replace(tzinfo=None)
        for one in self.stored:
            then = self.zones[one.reading.contract_version]
            if then != zone and one.time.astimezone(then).replace(tzinfo=None) == clock and clock.time() == time():
                return replace(arrival, time=one.time.astimezone(zone))
        return arrival

    def _after_pruning(self, arrival: Arrival, earlier: Sequence[StoredBatch], total: int) -> Arrival | StoredBatch:
        """Only the count is left to compare, which is enough for a backfill to be run again."""
        if arrival.role == "undated":
            return earlier[0] if arrival.rows == total else arrival
        if self.mode:
            return replace(arrival, role="replacement" if self.mode == "replace" else "late")
        if arrival.rows == total:
            return earlier[0]
        raise BatchConflictError(
            f"Batch {earlier[0].id}, for {arrival.time.isoformat()}, was pruned and had another number of rows. "
            "Add --append if these are late rows, or --replace to store the batch again."
        )

    def _replacing(self, arrival: Arrival, earlier: Sequence[StoredBatch], total: int) -> Arrival | StoredBatch:
        if self.equals(arrival, earlier) and all(one.standing in ("live", "superseded") for one in earlier):
            return earlier[0]
        standing = sum(one.rows for one in earlier if one.standing in ("live", "superseded")) or earlier[-1].rows
        if arrival.rows * 2 <= standing and standing and not self.force:
            raise BatchConflictError(
                f"This would replace the {counted(standing, 'row')} of {arrival.time.isoformat()} with "
                f"{arrival.rows:,}. Add --force if that is meant, or use --append for late rows."
            )
        return replace(arrival, role="replacement")

    def _beyond(self, arrival: Arrival, batches: Sequence[StoredBatch]) -> Arrival:
        """The arrival's rows that the batches do not hold, counting each repeat."""
        con, content = self.con, _content(self.source.columns, self.source.extras)
        contents = [
            f"SELECT {_content({c.source: c.source_type for c in one.reading.columns}, one.reading.extras)} AS content "
            f"FROM {bronze_relation(con, self.folder, [one])}"
            for one in batches
        ]
        arrived = f"SELECT {ROW}, {content} AS content FROM {arrival.relation}"
        new, old = repartition(con, [arrived, f"FROM {union(con, contents)}"], by=["content"])
        gained = f"""SELECT {ROW} FROM {new}
            LEFT JOIN (SELECT content, count(*) AS copies FROM {old} GROUP BY content) USING (content)
            QUALIFY row_number() OVER (PARTITION BY content ORDER BY {ROW}) > coalesce(copies, 0)"""
        # Rows that are here stay here, though the batches that they meet may be on a cluster.
        table = materialize(con, gained if is_remote(con, arrival.relation) else f"FROM {collect(con, gained)}")
        rows, chosen = repartition(con, [f"FROM {arrival.relation}", f"FROM {table}"], by=[ROW])
        relation, count = f"(FROM {rows} SEMI JOIN {chosen} USING ({ROW}) ORDER BY {ROW})", count_rows(con, table)
        return replace(arrival, relation=relation, rows=count, entire=False)


def _content(columns: Mapping[str, str], extras: Sequence[str]) -> str:
    """A digest of a raw row, whatever the order of its columns. A missing cell counts as no cell."""

    def cell(name: str, sql_type: str) -> str:
        text = f"nullif(trim({ident(name)}::VARCHAR), '')"
        if sql_type.startswith(("DOUBLE", "FLOAT", "DECIMAL")):
            text = f"nullif({without_trailing_zeros(text)}, 'nan')"
        return f"CASE WHEN {text} IS NOT NULL THEN {joined([literal(name_key(name)), text])} END"

    cells = [cell(name, columns[name]) for name in sorted(columns, key=name_key)]
    return f"md5_number(concat({', '.join([*cells, MALFORMED if MALFORMED in extras else 'NULL'])}))"
