"""Runs that a button starts. They go on in a thread, since any click would stop the page's own script."""

import threading
from collections.abc import Sequence
from pathlib import Path

from core import WinnowError, Workspace
from core.errors import log

_waiting: dict[threading.Thread, tuple[Path, set[str]]] = {}


def start_run(workspace: Workspace, datasets: Sequence[str]) -> None:
    if not (names := set(datasets) - running(workspace)):
        return

    def work() -> None:
        try:
            workspace.run(sorted(names), now=True, progress=lambda result: names.discard(result.dataset))
        except WinnowError as error:
            log.warning(str(error))
        finally:
            del _waiting[thread]

    thread = threading.Thread(target=work, daemon=True)
    _waiting[thread] = workspace.folder, names
    thread.start()


def running(workspace: Workspace) -> set[str]:
    return {name for folder, names in list(_waiting.values()) if folder == workspace.folder for name in list(names)}
