"""Why a row is in quarantine, or was discarded."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from ..engine.sql import BATCH, ROW, Connection, literal
from ..sources import SET_ASIDE
from .batches import REMOVAL, StoredBatch
from .database import among
from .state import reason_sql, state_sql
from .stored_rows import pull

REASON = "_winnow_reason"
_OF_STANDING = {
    "blocked": "Its batch is blocked",
    "withdrawn": "Its batch was withdrawn",
    "removed": "Its batch was removed",
    "replaced": "A corrected batch replaced its batch",
    "superseded": "A newer snapshot replaced its batch",
}
_OUTDATED = "A later row with the same key replaced or deleted it"


@dataclass(frozen=True)
class Reasons:
    """Tables of what the cards say of single rows and of whole batches, by layer."""

    of_rows: str
    of_batches: str

    @staticmethod
    def read(db: Connection, con: Connection, dataset: str, revision: int | None) -> "Reasons":
        state = state_sql(dataset, revision=revision)
        of_rows = f"""{state}, told AS (
                SELECT 'quarantine' AS layer, a.batch, a.row, NULL::BIGINT AS card, {reason_sql()} AS reason
                FROM open_anomalies a JOIN live_findings f ON f.id = a.finding WHERE f.holds <> 'nothing'
                UNION ALL
                SELECT 'discarded', o.batch, o.row, f.card, {reason_sql()}
                FROM live_outcomes o JOIN live_findings f ON f.id = o.finding
                LEFT JOIN live_anomalies a ON (a.finding, a.row) = (o.finding, o.row) WHERE o.effect = 'drop'
            )
            SELECT layer, batch AS {BATCH}, row AS {ROW}, concat_ws(
                ': ', 'Removed on card ' || min(card), string_agg(DISTINCT said, '; ' ORDER BY said)
            ) AS reason
            FROM (SELECT *, rtrim(reason, '.') AS said FROM told) GROUP BY ALL"""
        of_batches = f"""{state}, told AS (
                SELECT 'quarantine' AS layer, batch, card FROM open_findings WHERE holds = 'batch'
                UNION ALL SELECT if(effect = 'hold', 'quarantine', 'discarded'), o.batch, card
                FROM live_outcomes o JOIN live_findings f ON f.id = o.finding
                WHERE effect IN ('hold', 'withdraw') AND rule <> '{REMOVAL}'
            )
            SELECT layer, batch AS {BATCH}, string_agg(DISTINCT title, '; ' ORDER BY title) AS reason
            FROM told JOIN cards ON cards.id = told.card GROUP BY ALL"""
        return Reasons(pull(db, con, of_rows), pull(db, con, of_batches))

    def added(self, relation: str, layer: str, batches: Sequence[StoredBatch]) -> str:
        """A layer's rows, which have SET_ASIDE, with REASON in its place."""
        standings = defaultdict(list)
        for batch in batches:
            if batch.discarded if layer == "discarded" else batch.standing == "blocked":
                standings[_OF_STANDING[batch.standing]].append(batch.id)
        cases = " ".join(f"WHEN {among(BATCH, ids)} THEN {literal(text)}" for text, ids in standings.items())
        of_batch = f"CASE {cases} END || coalesce(': ' || whole.reason, '')" if cases else "NULL"
        if layer == "quarantine":
            reason = f"concat_ws('; ', {of_batch}, own.reason)"
        else:
            reason = f"coalesce({SET_ASIDE}, own.reason, {of_batch}, {literal(_OUTDATED)})"
        return f"""(SELECT placed.* EXCLUDE ({SET_ASIDE}), {reason} AS {REASON} FROM {relation} placed
            LEFT JOIN (FROM {self.of_rows} WHERE layer = '{layer}') own USING ({BATCH}, {ROW})
            LEFT JOIN (FROM {self.of_batches} WHERE layer = '{layer}') whole USING ({BATCH}))"""
