"""Each dataset's last scheduled run, and its last publication. Times are as the store keeps them."""

from dataclasses import asdict, dataclass
from datetime import datetime

from ..engine.sql import Connection, scalar
from .database import digest, insert, records


@dataclass(frozen=True)
class SourceRun:
    dataset: str
    settings: str
    ran_at: datetime
    succeeded_at: datetime | None
    rows: int
    error: str | None


@dataclass(frozen=True)
class Publication:
    dataset: str
    owner: str
    tried_at: datetime
    state: str | None = None
    error: str | None = None


def source_runs(db: Connection) -> dict[str, SourceRun]:
    return {one["dataset"]: SourceRun(**one) for one in records(db, "FROM source_runs")}


def save_source_run(db: Connection, run: SourceRun) -> None:
    db.execute("DELETE FROM source_runs WHERE dataset = ?", [run.dataset])
    insert(db, "source_runs", [asdict(run)])


def publications(db: Connection) -> dict[str, Publication]:
    return {one["dataset"]: Publication(**one) for one in records(db, "FROM publications")}


def save_publication(db: Connection, publication: Publication) -> None:
    db.execute("DELETE FROM publications WHERE dataset = ?", [publication.dataset])
    insert(db, "publications", [asdict(publication)])


def open_failures(db: Connection, dataset: str, rule: str) -> dict[int, int]:
    """Each open finding of that rule, with its card."""
    query = "SELECT id, card FROM findings WHERE dataset = ? AND rule = ? AND status = 'open'"
    return dict(db.execute(query, [dataset, rule]).fetchall())


def latest_revision(db: Connection, dataset: str) -> int:
    """The latest that can have moved any of the dataset's rows."""
    tables = " UNION ALL ".join(f"SELECT dataset, revision FROM {one}" for one in ("batches", "findings", "decisions"))
    return scalar(db, f"SELECT coalesce(max(revision), 0) FROM ({tables}) WHERE dataset = ?", [dataset])


def history_digest(db: Connection, dataset: str) -> str:
    """What a revision does not show: pruning, and that a restored workspace uses its revisions a second time."""
    query = """SELECT max(scanned_at), count(kept), (SELECT max(decided_at) FROM decisions WHERE dataset = $1)
        FROM batches WHERE dataset = $1"""
    return digest(db.execute(query, [dataset]).fetchall())
