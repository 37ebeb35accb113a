"""Each source's last run, and when its next is due."""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from ...contract import Contract
from ...engine.sql import Connection
from ...store.database import digest, insert, records, stored_time
from ..failures import follow_failure
from ..timetable import Timetable

RETRY = timedelta(minutes=5)


@dataclass(frozen=True)
class SourceState:
    """It holds no address."""

    dataset: str
    connection: str | None  # None for a source that was set up by its address
    reads: str | None  # a table's name, or a pattern of files
    schedule: str
    last_run: datetime | None
    last_success: datetime | None
    next_run: datetime | None  # None when it is due at once
    rows: int  # that the last run stored
    error: str | None
    publishes: bool
    publish_error: str | None


def source_states(db: Connection, contracts: dict[str, Contract]) -> dict[str, SourceState]:
    runs = {one["dataset"]: one for one in records(db, "FROM source_runs")}
    unpublished = dict(db.execute("SELECT dataset, error FROM publications").fetchall())
    states = {}
    for name, contract in contracts.items():
        if not (source := contract.source):
            continue
        run, timetable = runs.get(name, {}), Timetable.of(contract)
        ran, succeeded = (run.get(one) and run[one].replace(tzinfo=UTC) for one in ("ran_at", "succeeded_at"))
        due = timetable.after(ran) if ran and run["settings"] == _settings(contract) else None
        due = min(due, ran + RETRY) if due and ran and run["error"] else due
        ran, succeeded, due = (one and one.astimezone(contract.zone) for one in (ran, succeeded, due))
        reads = "a query" if source.query else source.table or source.files
        states[name] = SourceState(
            name, source.connection, reads, timetable.schedule, ran, succeeded, due, run.get("rows", 0),
            run.get("error"), contract.publish is not None, unpublished.get(name) if contract.publish else None,
        )  # fmt: skip
    return states


def record_run(
    db: Connection, state: SourceState, contract: Contract, started: datetime, rows: int, error: str | None
) -> list[int]:
    """Returns the card that tells of a failure."""
    succeeded = state.last_success if error else started
    db.execute("DELETE FROM source_runs WHERE dataset = ?", [state.dataset])
    times = {"ran_at": stored_time(started), "succeeded_at": succeeded and stored_time(succeeded)}
    facts = {"dataset": state.dataset, "settings": _settings(contract), "rows": rows, "error": error}
    insert(db, "source_runs", [facts | times])
    return follow_failure(db, state.dataset, "source_failed", state.error, error)


def _settings(contract: Contract) -> str:
    return digest(contract.source and contract.source.model_dump(exclude_none=True))
