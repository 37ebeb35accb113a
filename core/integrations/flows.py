"""Prefect: a task that scans a source, and a flow that scans a folder's new files."""

from collections.abc import Sequence
from datetime import timedelta
from pathlib import Path
from typing import Any

from ..errors import WinnowError, optional
from ..formatting import listed
from ..model.results import ScanResult
from ..store.database import Store
from ..workspace import Workspace
from .arrived_files import mark_scanned, new_files

prefect = optional("prefect", "prefect")
NO_CACHE = optional("prefect.cache_policies", "prefect").NO_CACHE
MOST_ROWS = 100  # in an artifact


class BlockedBatchError(WinnowError):
    """The batch is stored, and waits in quarantine."""


@prefect.task(name="winnow-scan", cache_policy=NO_CACHE)
def scan_task(source: Any, workspace: str | Path | None = None, **options: Any) -> list[ScanResult]:
    """Takes the options of `Workspace.scan`. It fails on a blocked batch, so that the tasks after it do not run."""
    results = Workspace(workspace).scan(source, **options)
    if results:
        _publish(results)
    if blocked := [result for result in results if result.blocked]:
        batches = listed([str(result.batch) for result in blocked])
        raise BlockedBatchError(f"Batch {batches} of {blocked[0].dataset} is blocked. `winnow cards` says why.")
    return results


@prefect.flow(name="winnow-scan-new-files")
def scan_new_files(
    folder: str,
    pattern: str = "*",
    dataset: str | None = None,
    contract: str | None = None,
    workspace: str | None = None,
    quiet_seconds: float = 30,
) -> list[ScanResult]:
    """A blocked or unreadable file fails the flow once the other files are done. An unreadable one is tried again."""
    store = Store(Workspace(workspace).folder)
    results, failures = [], []
    with store.dataset_lock(f"\nfolder {Path(folder).resolve()}"):  # a slow run may meet the next one
        for file in new_files(store, Path(folder), pattern, quiet_seconds):
            try:
                results += scan_task(file.path, workspace, dataset=dataset, contract=contract)
            except WinnowError as error:
                failures.append(f"{Path(file.path).name}: {error}")
                if not isinstance(error, BlockedBatchError):
                    continue
            mark_scanned(store, file)
    if failures:
        raise WinnowError(" ".join(failures))
    return results


def serve_new_files(folder: str | Path, every: timedelta, name: str = "winnow", **parameters: Any) -> None:
    """Runs `scan_new_files` on a schedule, until it is stopped."""
    # Prefect would load this file as a script by default, outside its package.
    by_module = optional("prefect.types.entrypoint", "prefect").EntrypointType.MODULE_PATH
    given = parameters | {"folder": str(folder)}
    scan_new_files.serve(name, interval=every, parameters=given, limit=1, entrypoint_type=by_module)


def _publish(results: Sequence[ScanResult]) -> None:
    """Counts only: Prefect's users may not be allowed to see rows."""
    table = [
        {
            "dataset": result.dataset,
            "batch": result.batch,
            "time": result.batch_time.isoformat(),
            "rows": result.rows,
            "gold": result.gold,
            "quarantined": result.quarantined,
            "outcome": "blocked" if result.blocked else result.outcome,
            "cards": ", ".join(map(str, result.cards)),
        }
        for result in results[-MOST_ROWS:]
    ]
    try:
        optional("prefect.artifacts", "prefect").create_table_artifact(table, "winnow-scan", "What the scan found")
    except Exception as error:  # the batch is stored, and its verdict must not be lost to an outage
        prefect.get_run_logger().warning(f"Could not publish the scan's summary: {type(error).__name__}.")
