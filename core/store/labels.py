"""The cells that owners have called wrong or right, for the models that learn from them."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from ..engine.sql import Connection
from .database import insert
from .state import state_sql

if TYPE_CHECKING:
    import pyarrow as pa


def record_checked(db: Connection, decision: int, rows: Mapping[int, Sequence[int]], columns: Sequence[str]) -> None:
    """Says that an owner has looked at these columns of each batch's rows: what the decision left alone is right."""
    lines = [{"batch": batch, "rows": list(numbers), "columns": list(columns)} for batch, numbers in rows.items()]
    insert(db, "checked_rows", [line | {"decision": decision} for line in lines])


def labelled_cells(db: Connection, dataset: str) -> pa.Table:
    """One line for each labelled cell, from corrections and from decisions on cards that stand.

    batch, row, column  the cell
    wrong               whether the value that arrived is wrong
    known               whether its right value is known: false where a wrong row was removed or left as it is
    value               that right value, as plain text; NULL for missing, and where the cell is right
    rule, tier          of the finding that was decided; `correction` where an owner corrected or confirmed it
    decision            the latest that labels it

    A cell that was given a new value stays wrong when a later correction confirms the new value. A keep teaches
    nothing, and neither does a repeated row, whose cells are sound.
    """
    return db.sql(f"""{state_sql(dataset)}, said AS (
            SELECT o.batch, o.row, o."column", true AS wrong, true AS known, o.value, f.rule, f.tier, o.decision
            FROM live_outcomes o JOIN live_findings f ON f.id = o.finding WHERE o.effect = 'set'
            UNION ALL
            SELECT a.batch, a.row, a."column", o.verdict = 'accept', false, NULL, f.rule, f.tier, o.decision
            FROM live_outcomes o JOIN live_anomalies a USING (finding, row) JOIN live_findings f ON f.id = a.finding
            WHERE o.effect IN ('drop', 'release') AND o.verdict IN ('accept', 'reject') AND a."column" NOTNULL
                AND f.rule <> 'unique' AND a.action IS DISTINCT FROM 'drop'
            UNION ALL
            SELECT batch, row, unnest(columns), false, false, NULL, 'correction', 1, decision FROM (
                SELECT decision, batch, unnest(rows) AS row, columns FROM checked_rows
                WHERE decision IN (SELECT id FROM live_decisions)
            )
        )
        FROM said QUALIFY row_number() OVER (PARTITION BY batch, row, "column" ORDER BY known DESC, decision DESC) = 1
        ORDER BY batch, row, "column" """).to_arrow_table()
