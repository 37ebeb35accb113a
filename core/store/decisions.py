"""The log of who decided what."""

from collections.abc import Collection
from datetime import UTC

from ..engine.sql import Connection
from ..model.cards import Decision
from .contracts import dataset_zones
from .database import among, equal, records


def list_decisions(
    db: Connection, dataset: str | None = None, card: int | None = None, ids: Collection[int] | None = None
) -> list[Decision]:
    """Newest first."""
    found = records(
        db,
        f"""WITH chosen AS (
            FROM decisions WHERE {equal("dataset", dataset)} AND {equal("card", card)} AND {among("id", ids)}
        ),
        theirs AS (FROM outcomes WHERE {among("decision", ids)} AND decision IN (SELECT id FROM chosen)),
        of_rows AS (
            SELECT decision AS id, count_if(fixed) AS fixed, count_if(dropped) AS dropped,
                count_if(released AND NOT fixed AND NOT dropped) AS released
            FROM (
                SELECT decision, bool_or(effect = 'set') AS fixed, bool_or(effect = 'drop') AS dropped,
                    bool_or(effect IN ('release', 'clear')) AS released
                FROM theirs WHERE row IS NOT NULL GROUP BY decision, batch, row
            ) GROUP BY decision
        ),
        of_batches AS (
            SELECT decision AS id, sum(rows) FILTER (effect = 'withdraw') AS withdrawn,
                sum(rows) FILTER (effect IN ('release', 'clear')) AS unblocked
            FROM (
                SELECT DISTINCT decision, batch, effect FROM theirs
                WHERE row IS NULL AND finding IN (SELECT id FROM findings WHERE holds = 'batch')
            ) JOIN batches ON batches.id = batch GROUP BY decision
        ),
        raised AS (SELECT raised_by AS id, list(DISTINCT card ORDER BY card) AS cards FROM findings GROUP BY raised_by)
        SELECT id, dataset, card, verdict, who, decided_at, cause, note,
            id IN (SELECT unnest(undoes) FROM decisions) AS undone, coalesce(fixed, 0)::BIGINT AS fixed,
            greatest(dropped, withdrawn, 0)::BIGINT AS discarded, greatest(released, unblocked, 0)::BIGINT AS released,
            coalesce(raised.cards, []) AS new_cards
        FROM chosen LEFT JOIN of_rows USING (id) LEFT JOIN of_batches USING (id) LEFT JOIN raised USING (id)
        ORDER BY id DESC""",
    )
    zones = dataset_zones(db)
    return [
        Decision(**one | {"decided_at": one["decided_at"].replace(tzinfo=UTC).astimezone(zones[one["dataset"]])})
        for one in found
    ]
