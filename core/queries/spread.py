"""One column of a batch beside the batches before it, row by row."""

from __future__ import annotations

from collections.abc import Container, Sequence
from typing import TYPE_CHECKING

from ..engine.sql import BATCH, ROW, connect, literal, sampled
from ..errors import WinnowError
from ..model.cards import RowId
from ..model.rows import value_of
from ..sources import NUMBERS
from ..store.batches import StoredBatch, load_batches
from ..store.database import Store, among
from ..store.measures import alerted_batches, outliers_sql
from ..store.stored_rows import StoredRows, pull

if TYPE_CHECKING:
    import pandas as pd

BASELINE_BATCHES = 14
SAMPLE_ROWS = 10_000  # of the batch, and as many of its baseline
MOST_FLAGGED = 300


def read_spread(
    store: Store, dataset: str, batch: int, column: str, by: str | None, timezone: str, left_out: Container[RowId]
) -> pd.DataFrame:
    """`value` and `segment` for a sample of rows. `baseline` marks earlier batches' rows, and `card` the outliers.

    Outliers are listed apart from the sample (`sampled` tells which is which), so that they do not skew it.
    A timestamp comes as its hour of the day, and a date as its days from its batch's.
    """
    import pandas as pd

    with connect(timezone) as con:
        with store.session() as db:
            stored = load_batches(db, dataset)
            chosen = next((one for one in stored if one.id == batch), None)
            if chosen is None:
                raise WinnowError(f"{dataset} has no batch {batch}. Choose another.")
            odd = alerted_batches(db, dataset)
            sound = [one for one in stored if one.standing in ("live", "superseded") and one.id not in odd]
            sound = [one for one in sound if not one.pruned]
            earlier = [one for one in sound if one.time < chosen.time][-BASELINE_BATCHES:]
            late = [one for one in stored if one.time == chosen.time and one.role == "late" and one.id > chosen.id]
            own = [chosen, *(one for one in late if one.standing == chosen.standing and not one.pruned)]
            rows = StoredRows(store, con, dataset, [one.excerpt for one in (*earlier, *own)])
            is_own = among(BATCH, [one.id for one in own])
            flagged = pull(db, con, outliers_sql([one.id for one in own], column, MOST_FLAGGED))
        kind = next((one.kind for one in chosen.reading.columns if one.name == column), "text")
        shares = [SAMPLE_ROWS / max(SAMPLE_ROWS, sum(one.rows for one in group)) for group in (own, earlier)]
        drawn = f"CASE WHEN {is_own} THEN {sampled(shares[0])} ELSE {sampled(shares[1])} END"
        frames = []
        for _, typed in rows.groups():
            cells = {one.name: value_of(one) for one in typed.columns}
            value = _as_charted(cells.get(column, "NULL"), kind, [*earlier, *own])
            query = f"""SELECT {value} AS value, {cells.get(by or "", "NULL")}::VARCHAR AS segment,
                    NOT ({is_own}) AS baseline, {drawn} AS sampled, _winnow_card AS card, {BATCH}, {ROW}
                FROM {typed.relation} LEFT JOIN {flagged} USING ({BATCH}, {ROW})
                WHERE {drawn} OR _winnow_card NOTNULL"""
            frames.append(con.execute(query).df())
    found = pd.concat(frames, ignore_index=True)
    shown = [place not in left_out for place in zip(found[BATCH], found[ROW], strict=True)]
    return found.loc[shown].drop(columns=[BATCH, ROW])


def _as_charted(cell: str, kind: str, batches: Sequence[StoredBatch]) -> str:
    if kind == "timestamp":
        return f"epoch(try_cast({cell} AS TIMESTAMP)::TIME) / 3600"
    if kind == "date":
        days = " ".join(f"WHEN {one.id} THEN {literal(one.time)}::TIMESTAMPTZ::DATE" for one in batches)
        return f"(try_cast({cell} AS DATE) - CASE {BATCH} {days} END)::DOUBLE"
    return f"try_cast({cell} AS {'DOUBLE' if kind in NUMBERS else 'VARCHAR'})"
