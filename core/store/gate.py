"""What the cards say of whether datasets are fit to use, in a fixed number of queries."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import UTC, datetime

from ..engine.sql import Connection
from .card_state import awaited_cards
from .database import equal


@dataclass(frozen=True)
class GateFacts:
    alerts: dict[int, list[int]]  # by batch: its open high and critical cards
    blockers: dict[int, list[int]]  # by batch: the cards that may keep all of it out of gold
    awaited: dict[str, list[int]]  # by dataset: confirmed partial loads whose rows have not come
    source_failures: dict[str, list[int]]
    gaps: dict[str, list[int]]  # open cards for batches that never came
    open_cards: dict[str, int]
    excused: set[tuple[str, datetime]]  # due times for which the owner expects no batch


def read_gate_facts(db: Connection, dataset: str | None, counting: Collection[int]) -> GateFacts:
    """Of one dataset or of all. `counting` has the batches whose rows are, or should be, in gold."""
    ours = equal("dataset", dataset)

    def cards_by(column: str, where: str) -> dict:
        query = f"SELECT {column}, list(DISTINCT card ORDER BY card) FROM findings WHERE {ours} AND {where} GROUP BY 1"
        return dict(db.execute(query).fetchall())

    confirmed = cards_by("batch", "status = 'accepted' AND tier = 3 AND NOT has_rows")
    awaited: dict[str, list[int]] = {}
    for name, card in awaited_cards(db, short) if (short := confirmed.keys() & counting) else ():
        awaited.setdefault(name, []).append(card)
    excused = f"SELECT dataset, time FROM findings WHERE {ours} AND batch IS NULL AND status IN ('rejected', 'kept')"
    failing = "dataset IN (SELECT dataset FROM source_runs WHERE error IS NOT NULL)"
    return GateFacts(
        cards_by("batch", "status = 'open' AND card IN (SELECT id FROM cards WHERE severity <> 'low')"),
        cards_by("batch", "status IN ('open', 'accepted') AND (holds = 'batch' OR withdraws)"),
        awaited,
        cards_by("dataset", f"rule = 'source_failed' AND (status = 'open' OR (status = 'accepted' AND {failing}))"),
        cards_by("dataset", "status = 'open' AND rule = 'missing_batch'"),
        dict(db.execute(f"SELECT dataset, count(*) FROM cards WHERE {ours} AND status = 'open' GROUP BY 1").fetchall()),
        {(name, time.replace(tzinfo=UTC)) for name, time in db.execute(excused).fetchall()},
    )
