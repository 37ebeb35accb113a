"""One column of a batch beside the batches before it, row by row."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ..engine.sql import BATCH, ROW, connect, literal
from ..errors import WinnowError
from ..model.rows import value_of
from ..sources import NUMBERS
from ..store.batches import load_batches
from ..store.database import Store
from ..store.stored_rows import StoredRows, pull

if TYPE_CHECKING:
    import pandas as pd

BASELINE_BATCHES = 14
SAMPLE_ROWS = 10_000  # of the batch, and as many of its baseline
MOST_FLAGGED = 300


def read_spread(store: Store, dataset: str, batch: int, column: str, by: str | None, timezone: str) -> pd.DataFrame:
    """`value` and `segment` for a sample of rows. `baseline` marks earlier batches' rows, and `card` the outliers.

    Outliers are listed apart from the sample (`sampled` tells which is which), so that they do not skew it.
    """
    import pandas as pd

    with connect(timezone) as con:
        with store.session() as db:
            stored = load_batches(db, dataset)
            chosen = next((one for one in stored if one.id == batch), None)
            if chosen is None:
                raise WinnowError(f"{dataset} has no batch {batch}. Choose another.")
            alerted = f"""SELECT batch FROM findings WHERE dataset = {literal(dataset)} AND tier = 3
                AND severity <> 'low' AND status IN ('open', 'accepted', 'kept')"""
            odd = {one for (one,) in db.execute(alerted).fetchall()}
            sound = [one for one in stored if one.standing in ("live", "superseded") and one.id not in odd]
            sound = [one for one in sound if not one.pruned]
            earlier = [one for one in sound if one.time < chosen.time][-BASELINE_BATCHES:]
            rows = StoredRows(store, con, dataset, [one.excerpt for one in (*earlier, chosen)])
            outliers = f"""SELECT a.batch AS {BATCH}, row AS {ROW}, min(card) AS _winnow_card
                FROM anomalies a JOIN findings f ON f.id = a.finding
                WHERE a.batch = {chosen.id} AND tier = 2 AND status <> 'undone' AND "column" = {literal(column)}
                GROUP BY ALL ORDER BY 2 LIMIT {MOST_FLAGGED}"""
            flagged = pull(db, con, outliers)
        numeric = any(one.name == column and one.kind in NUMBERS for one in chosen.reading.columns)
        shares = [SAMPLE_ROWS / max(1, SAMPLE_ROWS, count) for count in (chosen.rows, sum(b.rows for b in earlier))]
        share = f"CASE WHEN {BATCH} = {chosen.id} THEN {shares[0]} ELSE {shares[1]} END"
        sampled = f"hash({ROW}) <= {2**64}::DOUBLE * {share}"  # as an excerpt is chosen
        frames = []
        for _, typed in rows.groups():
            cells = {one.name: value_of(one) for one in typed.columns}
            value = f"try_cast({cells.get(column, 'NULL')} AS {'DOUBLE' if numeric else 'VARCHAR'})"
            query = f"""SELECT {value} AS value, {cells.get(by or "", "NULL")}::VARCHAR AS segment,
                    {BATCH} <> {chosen.id} AS baseline, {sampled} AS sampled, _winnow_card AS card
                FROM {typed.relation} LEFT JOIN {flagged} USING ({BATCH}, {ROW})
                WHERE {sampled} OR _winnow_card NOTNULL"""
            frames.append(con.execute(query).df())
    return pd.concat(frames, ignore_index=True)
