"""A pull's changes as one file for the scan: batch after batch, each key's versions oldest first, then deletions."""

import json
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

import pyarrow.parquet as pq

from ...contract import name_key
from ...engine.sql import ROW, ident, literal, scalar
from ...pipeline.batching import Part
from ...sources import parquet_relation
from ...sources.databases.spooling import traits_of
from ...sources.strings import STATED_TRAITS
from ...store.batches import remembered_columns
from .periods import CLOCK, Cut, Rhythm, cut
from .pull import Changes, Pull
from .settling import settling_columns
from .unseen import KEY

_SLOT, _PLACE = "_winnow_slot", "_winnow_place"


@dataclass(frozen=True)
class StagedRows:
    file: Path
    parts: list[Part]  # none if nothing is new
    tombstones: range


def staged_rows(pull: Pull, changes: Changes, rhythm: Rhythm | None) -> StagedRows:
    con, zone = pull.con, pull.contract.zone
    rows = parquet_relation(changes.file)
    rows = f"(FROM {rows} SEMI JOIN {changes.new} USING ({ROW}))" if changes.new else rows
    latest = max((one.age[0] for one in pull.last.batches), default=None)
    if rhythm and rhythm.history:
        con.execute(f"SET GLOBAL TimeZone = {literal(zone.key)}")  # a time with no offset is the contract's
        name = pull.selection.column(rhythm.history, list(changes.source.columns))
        rows = f"(SELECT *, try_cast({ident(name)} AS TIMESTAMPTZ) AS {CLOCK} FROM {rows})"
    plan = cut(con, rows, changes.updates, rhythm, latest) if rhythm else Cut([(datetime.now(UTC), "first")])
    sizes = dict(con.execute(f"SELECT {plan.number} AS slot, count(*) FROM {rows} GROUP BY slot").fetchall())
    kept, last = sum(sizes.values()), len(plan.slots) - 1
    deleted = scalar(con, f"SELECT count(*) FROM {changes.deleted}") if changes.deleted else 0
    sizes[last] = sizes.get(last, 0) + deleted
    unwatched = _unwatched(pull, changes, rows, kept, plan, rhythm)
    parts = [Part(time, sizes[n], role, unwatched[n]) for n, (time, role) in enumerate(plan.slots) if sizes.get(n)]
    tombstones = range(kept + 1, kept + deleted + 1)
    if not parts or not (changes.new or changes.order or deleted or len(parts) > 1):
        return StagedRows(changes.file, parts, tombstones)

    cells = ", ".join(map(ident, changes.source.columns))
    place = f"row_number() OVER (ORDER BY {changes.order}, {ROW})" if changes.order else ROW
    sides = [f"SELECT {cells}, {plan.number} AS {_SLOT}, {place} AS {_PLACE} FROM {rows}"] if kept else []
    sides += [_tombstones(pull, changes, last + 1, alone=not kept)] if deleted else []
    file, traits = changes.file.with_name("changes.parquet"), json.dumps(traits_of(pq.read_schema(changes.file)))
    con.execute(f"""COPY (SELECT {cells} FROM ({" UNION ALL BY NAME ".join(sides)}) ORDER BY {_SLOT}, {_PLACE})
        TO {literal(file)} (FORMAT parquet, KV_METADATA {{{STATED_TRAITS.decode()}: {literal(traits)}}})""")
    return StagedRows(file, parts, tombstones)


def _unwatched(
    pull: Pull, changes: Changes, rows: str, count: int, plan: Cut, rhythm: Rhythm | None
) -> list[tuple[str, ...]]:
    """For each slot, the columns that are unlike those of a batch of new rows that is read on time."""
    columns = changes.source.columns
    if not (rhythm and rhythm.history):
        return [()] * len(plan.slots)
    fresh, settling = rhythm.timetable.batch_time(*rhythm.last_period), tuple[str, ...]()
    if any(time < fresh and role == "first" for time, role in plan.slots):
        spelt = {name_key(name): name for name in columns}
        watermark = spelt.get(name_key(pull.selection.watermark or ""))
        settling = settling_columns(pull.con, rows, count, columns, spelt[name_key(rhythm.history)], watermark)
    return [tuple(columns) if role == "updates" else settling * (time < fresh) for time, role in plan.slots]


def _tombstones(pull: Pull, changes: Changes, slot: int, alone: bool) -> str:
    """Rows with only a key. With no other row to tell, the columns keep the types that they had."""
    stored = {name_key(one.source): one.source_type for one in remembered_columns(pull.last.own_batches)}
    places = {name_key(name): place for place, name in enumerate(pull.contract.key, 1)}
    cells = [
        f"({f'{KEY}[{places[key]}]' if key in places else 'NULL'})::{stored.get(key, sql_type)} AS {ident(name)}"
        for name, sql_type in changes.source.columns.items()
        if (key := name_key(name)) in places or alone
    ]
    return f"SELECT {', '.join(cells)}, {slot} AS {_SLOT}, 0 AS {_PLACE} FROM {changes.deleted}"
