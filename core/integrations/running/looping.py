"""Running the sources again and again."""

import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from datetime import UTC, datetime

from ...errors import log
from ..failures import message_of
from .runner import Run, RunResult

NAP = 0.2  # seconds between looks at the clock
CATCH_UP = 3  # seconds, at the least, between looks at what others have stored: decisions, and new sources
LOOK_ROUND = 60  # seconds between looks for overdue batches, and between tries when the workspace cannot be used


def repeated(run: Run, stopped: Callable[[], bool]) -> Iterator[RunResult]:
    """It outlasts any error, and between runs costs nothing but a look at the store's time stamp."""
    looked = None
    while not stopped():
        is_round = looked is None or time.monotonic() - looked >= LOOK_ROUND
        looked = time.monotonic() if is_round or looked is None else looked
        due, seen = None, _written(run)
        try:
            for result in replace(run, repeating=True, overdue=run.overdue if is_round else "none").results():
                yield result
                if stopped():
                    return
            run = replace(run, now=False)
            due = run.next_due()
        except Exception as error:
            log.warning(message_of(error))
            seen = _written(run)
        ended = time.monotonic()
        while not stopped() and time.monotonic() - looked < LOOK_ROUND:
            time.sleep(NAP)
            if (due and due <= datetime.now(UTC)) or (time.monotonic() - ended >= CATCH_UP and _written(run) != seen):
                break


def _written(run: Run) -> int | None:
    try:
        return run.store.file.stat().st_mtime_ns
    except OSError:
        return None
