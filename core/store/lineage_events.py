"""OpenLineage events that are yet to be sent, and the facts of a batch that go into them."""

import json
from typing import Any, NamedTuple

from ..engine.sql import Connection, scalar
from .database import insert

Json = dict[str, Any]


class Fired(NamedTuple):
    rule: str
    columns: list[str]
    variant: str
    holds: bool  # it keeps rows out of gold


def fired_rules(db: Connection, batch: int) -> list[Fired]:
    found = db.execute(f"""SELECT rule, columns, variant, bool_or(holds <> 'nothing') FROM findings
        WHERE batch = {int(batch)} GROUP BY ALL ORDER BY ALL""").fetchall()
    return [Fired(*row) for row in found]


def column_profiles(db: Connection, batch: int) -> dict[str, Json]:
    return json.loads(scalar(db, f"SELECT profile FROM profiles WHERE batch = {int(batch)}") or "{}").get("columns", {})


def queue_events(db: Connection, batch: int, events: list[Json]) -> None:
    insert(db, "lineage_events", [{"batch": batch, "events": json.dumps(events)}])


def waiting_events(db: Connection) -> dict[int, list[Json]]:
    """By batch. Those that a server has refused most often come last, so that they hold up no others."""
    found = db.execute("SELECT batch, events FROM lineage_events ORDER BY attempts, batch").fetchall()
    return {batch: json.loads(events) for batch, events in found}


def note_attempt(db: Connection, batch: int, sent: bool) -> None:
    change = "DELETE FROM lineage_events" if sent else "UPDATE lineage_events SET attempts = attempts + 1"
    db.execute(f"{change} WHERE batch = {int(batch)}")
