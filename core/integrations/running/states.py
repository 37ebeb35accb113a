"""Each source's last run, and when its next is due."""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from ...contract import Contract
from ...engine.sql import Connection
from ...store.database import digest, stored_time
from ...store.runs import SourceRun, publications, save_source_run, source_runs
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
    runs, errors = source_runs(db), {name: one.error for name, one in publications(db).items()}
    return {name: _state(name, one, runs.get(name), errors.get(name)) for name, one in contracts.items() if one.source}


def _state(name: str, contract: Contract, run: SourceRun | None, publish_error: str | None) -> SourceState:
    source, timetable = contract.source, Timetable.of(contract)
    assert source

    def local(moment: datetime | None) -> datetime | None:
        return moment and moment.replace(tzinfo=UTC).astimezone(contract.zone)

    due = None
    if run and run.settings == _settings(contract):
        due = timetable.after(ran := run.ran_at.replace(tzinfo=UTC))
        due = min(due, ran + RETRY) if run.error else due
    return SourceState(
        dataset=name,
        connection=source.connection,
        reads="a query" if source.query else source.table or source.files,
        schedule=timetable.schedule,
        last_run=local(run.ran_at) if run else None,
        last_success=local(run.succeeded_at) if run else None,
        next_run=local(due),
        rows=run.rows if run else 0,
        error=run.error if run else None,
        publishes=contract.publish is not None,
        publish_error=publish_error if contract.publish else None,
    )


def record_run(
    db: Connection, state: SourceState, contract: Contract, started: datetime, rows: int, error: str | None
) -> list[int]:
    """Returns the card that tells of a failure."""
    succeeded = state.last_success if error else started
    times = stored_time(started), succeeded and stored_time(succeeded)
    save_source_run(db, SourceRun(state.dataset, _settings(contract), *times, rows, error))
    return follow_failure(db, state.dataset, "source_failed", state.error, error)


def _settings(contract: Contract) -> str:
    return digest(contract.source and contract.source.model_dump(exclude_none=True))
