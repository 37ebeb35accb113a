"""Trained models and their versions. `dataset` is None for the models of cards, which serve the whole workspace."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

from ..engine.sql import Connection, literal, registered, scalar
from .database import insert, next_id, records, stored_time


def _of(dataset: str | None) -> str:
    return "dataset IS NULL" if dataset is None else f"dataset = {literal(dataset)}"


def live_version(db: Connection, dataset: str | None = None) -> int:
    return scalar(db, f"SELECT coalesce(arg_max(version, id), 0) FROM model_switches WHERE {_of(dataset)}")


def stored_versions(db: Connection, dataset: str | None = None) -> list[dict[str, Any]]:
    """Newest first, without their files."""
    return records(db, f"SELECT * EXCLUDE (file) FROM models WHERE {_of(dataset)} ORDER BY version DESC")


def model_file(db: Connection, version: int, dataset: str | None = None) -> bytes | None:
    return scalar(db, f"SELECT file FROM models WHERE {_of(dataset)} AND version = {int(version)}") if version else None


def save_version(db: Connection, version: Mapping[str, Any]) -> None:
    insert(db, "models", [{**version, "trained_at": stored_time()}])


def save_switch(db: Connection, version: int, who: str, dataset: str | None = None) -> None:
    switch = {"id": next_id(db, "model_switches"), "version": version, "who": who, "dataset": dataset}
    insert(db, "model_switches", [switch | {"switched_at": stored_time()}])


def save_opinions(db: Connection, evidence: Mapping[int, Any]) -> None:
    """Replaces the evidence of these cards."""
    import pyarrow as pa

    if evidence:
        table = pa.table({"id": list(evidence), "evidence": [json.dumps(one) for one in evidence.values()]})
        with registered(db, table) as given:
            db.execute(f"UPDATE cards SET evidence = given.evidence FROM {given} given WHERE cards.id = given.id")


def forget_fitted(db: Connection) -> None:
    """At its next scan each detector fits again, on a history that leaves out the accepted incidents."""
    db.execute("DELETE FROM fitted")


def stored_profiles(db: Connection, batches: Sequence[int]) -> dict[int, dict[str, Any]]:
    query = "SELECT batch, profile FROM profiles WHERE batch IN (SELECT unnest(?::BIGINT[]))"
    return {batch: json.loads(profile) for batch, profile in db.execute(query, [list(batches)]).fetchall()}


def undone_since(db: Connection, dataset: str, decision: int) -> bool:
    """Whether something that stood at this decision has been taken back."""
    later = f"dataset = {literal(dataset)} AND id > {int(decision)}"
    return scalar(db, f"SELECT count(*) > 0 FROM decisions WHERE {later} AND list_min(undoes) <= {int(decision)}")
