"""What has been asked or answered about stored rows, for a second look at them."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ..engine.sql import Connection, literals
from ..triage.holding import UNREADABLE
from .state import state_sql

if TYPE_CHECKING:
    import pyarrow as pa


def known_cells(db: Connection, dataset: str, batch: int) -> pa.Table:
    """A line for each cell of a batch that is on a card, or that a person has answered.

    row, column  `column` is NULL for a finding on a whole row
    finding      the open one; NULL where a person has answered
    learned      a learned check doubts it on a card of its own, so a second look may take that back
    effect       of a person's answer on a card
    tier, held, action, fix
    """
    return db.sql(f"""{state_sql(dataset, batches=[batch])}
        SELECT a.row, a."column", a.finding, f.tier, f.holds <> 'nothing' AS held, a.action, a.fix,
            NOT f.written AND f.type = 'record' AND c.tier < 3
                AND f.rule NOT IN ({literals([*UNREADABLE, "unique"])}) AS learned
        FROM open_anomalies a JOIN live_findings f ON f.id = a.finding JOIN cards c ON c.id = f.card
        UNION ALL BY NAME
        SELECT row, unnest([a."column", coalesce(o."column", a."column")]) AS "column", o.effect
        FROM live_outcomes o JOIN live_anomalies a USING (finding, row) WHERE o.effect <> 'clear'
        UNION ALL BY NAME
        SELECT row, unnest(columns) AS "column" FROM (
            SELECT unnest(rows) AS row, columns FROM checked_rows
            WHERE batch = {int(batch)} AND decision IN (SELECT id FROM live_decisions)
        )""").to_arrow_table()


def checked_rows(db: Connection, dataset: str, batch: int) -> list[int]:
    """The rows of a batch that an owner has looked at whole."""
    found = db.execute(f"""{state_sql(dataset, "false")} SELECT DISTINCT unnest(rows) FROM checked_rows
        WHERE batch = {int(batch)} AND decision IN (SELECT id FROM live_decisions)""")
    return [row for (row,) in found.fetchall()]
