"""What the report for BI tools takes from the store: names, counts and times, and no row value."""

import pyarrow as pa

from ..engine.sql import Connection
from .cards import snoozed_sql
from .state import HELD_ANOMALIES, state_sql


def report_facts(db: Connection) -> dict[str, pa.Table]:
    """`arrivals` has a row for each batch, `blanks` for each of its columns. Times are UTC."""
    queries = {
        "arrivals": f"""{state_sql(None)}, flagged AS (
                SELECT batch AS id, count(DISTINCT row) AS flagged FROM open_anomalies
                ANTI JOIN {HELD_ANOMALIES} USING (batch, row)
                ANTI JOIN (FROM live_outcomes WHERE effect = 'drop') USING (batch, row) GROUP BY batch
            )
            SELECT id, dataset, time, rows, set_aside, kept NOTNULL AS pruned, role, scanned_at,
                coalesce(flagged, 0) AS flagged
            FROM batches LEFT JOIN flagged USING (id)""",
        "blanks": """SELECT batch AS id, (profile ->> '$.rows')::BIGINT AS cells,
                unnest(json_keys(profile, '$.columns')) AS name,
                unnest((profile -> '$.columns.*.missing')::BIGINT[]) AS missing
            FROM profiles""",
        "findings": f"""SELECT f.dataset, f.time, f.batch, f.card, f.tier, f.type, f.rule, f.severity, f.status,
                f.count, f.holds, array_to_string(f.columns, ', ') AS column_names, f.cause AS raised_cause,
                c.cause, c.assignee, c.snoozed_until
            FROM findings f JOIN (
                SELECT id, cause, assignee, if({snoozed_sql()}, snoozed_until, NULL) AS snoozed_until FROM cards
            ) c ON c.id = f.card WHERE f.status <> 'undone'""",
        "decisions": """SELECT d.id, d.dataset, card, verdict, who, decided_at, raised_at, cards.cause
            FROM standing_decisions d JOIN cards ON cards.id = card WHERE verdict IN ('accept', 'reject', 'keep')""",
    }
    return {name: db.sql(query).to_arrow_table() for name, query in queries.items()}
