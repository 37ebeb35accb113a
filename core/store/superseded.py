"""The rows of which an upsert has a newer version. They may be most of bronze, so they stay where it is."""

from collections.abc import Sequence

from ..detectors.rules import Unique
from ..engine.execution import materialize, repartition, union
from ..engine.sql import BATCH, ROW
from ..model.rows import Rows
from ..sources import SET_ASIDE
from .batches import StoredBatch
from .stored_rows import StoredRows

RawGroups = Sequence[tuple[list[StoredBatch], str]]  # batches that share a reading, and raw rows of theirs


def upsert_key(live: Sequence[StoredBatch]) -> Sequence[str]:
    return next((one.reading.key for one in reversed(live) if one.reading.load == "upsert"), ())


def outdated_rows(stored: StoredRows, groups: RawGroups, set_apart: str) -> str | None:
    """Of stored rows. `set_apart` lists those that replace no other, such as the held ones."""
    live = sorted((one for group, _ in groups for one in group), key=lambda one: one.age)
    parts = [
        stored.typed(group[0].reading, raw, tombstones=group[0].reading.load == "upsert").without(set_apart)
        for group, raw in groups
    ]
    return older_versions(parts, upsert_key(live), [one.id for one in live])


def older_versions(parts: Sequence[Rows], key: Sequence[str], batches: Sequence[int]) -> str | None:
    """A relation with BATCH and ROW. The later of the batches is the newer, and within a batch the later row."""
    versions = [
        f"""SELECT {BATCH}, {ROW}, {Unique(columns).key()} AS key,
            {f"{SET_ASIDE} IS NULL" if SET_ASIDE in rows.extras else "true"} AS is_data FROM {rows.relation}"""
        for rows in parts
        if (columns := rows.named(key))
    ]
    if not versions:
        return None
    con, ages = parts[0].con, f"(SELECT unnest({[*batches]}) AS {BATCH}, unnest(range({len(batches)})) AS age)"
    (keyed,) = repartition(con, [f"FROM {union(con, versions)} WHERE key IS NOT NULL"], by=["key"])
    newness = f"row_number() OVER (PARTITION BY key ORDER BY age DESC, {ROW} DESC)"
    # A tombstone is discarded whether or not it is the newest.
    older = f"SELECT {BATCH}, {ROW} FROM {keyed} JOIN {ages} USING ({BATCH}) QUALIFY {newness} > 1 AND is_data"
    return materialize(con, older)
