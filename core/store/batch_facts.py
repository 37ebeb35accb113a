"""What the store knows of batches besides how to read them: files, notes, profiles and open cards."""

import json
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any

from ..engine.sql import Connection, literal, literals
from ..model.batch import Metric
from .bronze import Staged
from .database import equal, insert, records


def save_metrics(db: Connection, batch: int, metrics: Sequence[Metric]) -> None:
    insert(db, "metrics", [{"batch": batch} | vars(one) for one in metrics])


def pruned_digests(db: Connection, dataset: str) -> dict[int, int]:
    query = f"SELECT id, digest FROM batches WHERE {equal('dataset', dataset)} AND digest IS NOT NULL"
    return {batch: int(total) for batch, total in db.execute(query).fetchall()}


def open_cards_by_batch(db: Connection, dataset: str) -> dict[int, list[int]]:
    query = f"""SELECT batch, list(DISTINCT card ORDER BY card) FROM findings
        WHERE {equal("dataset", dataset)} AND status = 'open' GROUP BY batch"""
    return dict(db.execute(query).fetchall())


def batch_files(db: Connection, dataset: str) -> list[tuple[int, str, str, int]]:
    """Each batch's id, its file, the file's checksum, and the rows that it has in bronze."""
    listing = "SELECT id, file, checksum, CASE WHEN kept IS NULL THEN rows ELSE 0 END FROM batches"
    return db.execute(f"{listing} WHERE {equal('dataset', dataset)} ORDER BY id").fetchall()


def batch_facts(db: Connection, dataset: str) -> dict[int, dict[str, Any]]:
    """What `save_batch` was told of each batch."""
    cells = "id, source, notes, batch_by, coalesce(failures, []) AS failures"
    return {one.pop("id"): one for one in records(db, f"SELECT {cells} FROM batches WHERE {equal('dataset', dataset)}")}


def latest_profiles(db: Connection, dataset: str, batch: int | None) -> list[tuple[int, datetime, dict[str, Any]]]:
    """The id, time and profile of a batch, by default the latest, and of the one before it."""
    ours = f"FROM batches JOIN profiles ON id = batch WHERE {equal('dataset', dataset)}"
    age = "(coalesce(ranks_at, time), id)"
    upto = "true" if batch is None else f"{age} <= (SELECT {age} {ours} AND id = {int(batch)})"
    found = db.execute(f"SELECT id, time, profile {ours} AND {upto} ORDER BY {age} DESC LIMIT 2").fetchall()
    return [(id, time.replace(tzinfo=UTC), json.loads(profile)) for id, time, profile in found]


def storage_folders(db: Connection) -> list[str]:
    """Where Spark keeps rows, for every dataset."""
    places = db.execute("SELECT DISTINCT storage FROM batches WHERE storage IS NOT NULL").fetchall()
    return sorted({place.rpartition("/")[0] for (place,) in places})


def mark_pruned(db: Connection, batch: int, file: Staged, kept: Sequence[str], digest: int) -> None:
    """The batch's file is now one with just the `kept` columns."""
    db.execute(f"""UPDATE batches SET file = {literal(file.file)}, checksum = {literal(file.checksum)},
        numbered = true, digest = {literal(digest)}, kept = [{literals(kept)}],
        storage = {literal(file.remote.storage) if file.remote else "NULL"} WHERE id = {batch}""")
