"""What to do with rows for a time that already has a batch."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import time
from pathlib import Path
from typing import Literal
from zoneinfo import ZoneInfo

from ..engine.execution import count_rows, materialize_beside, repartition, union
from ..engine.sql import ROW, Connection
from ..errors import BatchConflictError
from ..formatting import counted
from ..model.rows import data_rows, raw_digest
from ..sources import SET_ASIDE, Source
from ..store.batches import StoredBatch
from ..store.bronze import digest_sum, stored_digests
from .batching import Arrival

Mode = Literal["append", "replace"] | None


@dataclass(frozen=True)
class Repeats:
    con: Connection
    folder: Path
    source: Source
    stored: Sequence[StoredBatch]
    pruned_digests: Mapping[int, int]
    mode: Mode
    force: bool

    def resolve(self, arrival: Arrival) -> Arrival | StoredBatch:
        """The arrival as it is to be stored, or the batch that already holds it."""
        arrival, undated = self._aligned(arrival), arrival.role == "undated"
        earlier = [
            one
            for one in self.stored
            if not one.void
            and one.role != "deletions"
            and (one.role == "undated" if undated else one.time == arrival.time)
            if (one.role == "undated") == undated
        ]
        if not earlier:
            return arrival
        total = sum(one.data_rows for one in earlier)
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
            usable = any(one.data_rows and one.standing in ("live", "superseded") for one in earlier)
            return replace(gained, role="late", extends=True) if usable else replace(arrival, role="replacement")
        if self.mode == "append":
            return replace(arrival, role="late")
        raise BatchConflictError(
            f"Batch {earlier[0].id} already holds other rows for {arrival.time.isoformat()}. "
            "Add --append if these are late rows, or --replace if they correct that batch."
        )

    def equals(self, arrival: Arrival, batches: Sequence[StoredBatch]) -> bool:
        comparable = arrival.rows == sum(one.data_rows for one in batches) and not any(one.pruned for one in batches)
        return comparable and not self._beyond(arrival, batches).rows

    def _aligned(self, arrival: Arrival) -> Arrival:
        """A day that was stored before the contract changed its time zone is still that day."""
        zone, clock = arrival.time.tzinfo, arrival.time.replace(tzinfo=None)
        for one in self.stored:
            then = ZoneInfo(one.reading.timezone)
            if then != zone and one.time.astimezone(then).replace(tzinfo=None) == clock and clock.time() == time():
                return replace(arrival, time=one.time.astimezone(zone))
        return arrival

    def _after_pruning(self, arrival: Arrival, earlier: Sequence[StoredBatch], total: int) -> Arrival | StoredBatch:
        """Only a sum of the rows' digests is left to compare, which is enough for a backfill to be run again."""
        sums = [
            self.pruned_digests.get(one.id)
            if one.pruned
            else digest_sum(self.con, stored_digests(self.con, self.folder, one))
            for one in earlier
        ]
        own = digest_sum(self.con, self._digests(arrival))
        if own in sums or (None not in sums and arrival.rows == total and own == sum(filter(None, sums))):
            return (
                replace(arrival, role="replacement")
                if self.mode == "replace" and arrival.role != "undated"
                else earlier[0]
            )
        if arrival.role == "undated":
            return earlier[0] if None in sums and arrival.rows == total else arrival
        if self.mode:
            return replace(arrival, role="replacement" if self.mode == "replace" else "late")
        known = "had other rows" if None not in sums or arrival.rows != total else "cannot be compared with these rows"
        raise BatchConflictError(
            f"Batch {earlier[0].id}, for {arrival.time.isoformat()}, was pruned and {known}. "
            "Add --append if these are late rows, or --replace to store the batch again."
        )

    def _replacing(self, arrival: Arrival, earlier: Sequence[StoredBatch], total: int) -> Arrival | StoredBatch:
        if self.equals(arrival, earlier) and all(one.standing in ("live", "superseded") for one in earlier):
            return earlier[0]
        good = sum(one.data_rows for one in earlier if one.standing in ("live", "superseded"))
        standing = good or earlier[-1].data_rows
        if arrival.rows * 2 <= standing and standing and not self.force:
            raise BatchConflictError(
                f"This would replace the {counted(standing, 'row')} of {arrival.time.isoformat()} with "
                f"{arrival.rows:,}. Add --force if that is meant, or use --append for late rows."
            )
        return replace(arrival, role="replacement")

    def _beyond(self, arrival: Arrival, batches: Sequence[StoredBatch]) -> Arrival:
        """The arrival's rows that the batches do not hold, counting each repeat. Those that are set aside go along."""
        con = self.con
        contents = [f"SELECT content FROM {stored_digests(con, self.folder, one)}" for one in batches]
        new, old = repartition(con, [f"FROM {self._digests(arrival)}", f"FROM {union(con, contents)}"], by=["content"])
        gained = f"""SELECT {ROW} FROM {new}
            LEFT JOIN (SELECT content, count(*) AS copies FROM {old} GROUP BY content) USING (content)
            QUALIFY row_number() OVER (PARTITION BY content ORDER BY {ROW}) > coalesce(copies, 0)"""
        table = materialize_beside(con, gained, arrival.relation)
        rows, chosen = repartition(con, [f"FROM {arrival.relation}", f"FROM {table}"], by=[ROW])
        aside = f"{SET_ASIDE} IS NOT NULL" if arrival.set_aside else "false"
        relation = f"(FROM {rows} WHERE {aside} OR {ROW} IN (SELECT {ROW} FROM {chosen}) ORDER BY {ROW})"
        return replace(arrival, relation=relation, rows=count_rows(con, table), entire=False)

    def _digests(self, arrival: Arrival) -> str:
        content = raw_digest(self.source.columns, self.source.extras)
        return f"(SELECT {ROW}, {content} AS content FROM {data_rows(arrival.relation, self.source.extras)})"
