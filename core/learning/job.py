"""One retrain at a time, in any process, with progress that any other can read."""

import json
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from typing import Literal

from filelock import FileLock, Timeout

from ..errors import WinnowError
from ..store.database import Store
from .retraining import Progress, Retraining, retrain
from .teaching import Reader

PATIENCE = 1  # seconds; someone who only looks at the lock holds it for an instant


@dataclass(frozen=True)
class JobState:
    status: Literal["running", "done", "failed"]
    who: str
    message: str  # the step in hand, the result or the error
    share: float = 0.0


class Job:
    """The system frees the lock when its process dies, so a job that was killed is never taken for a running one."""

    def __init__(self, store: Store) -> None:
        self._store, self._file = store, store.folder / "locks" / "retrain.json"
        self._lock = FileLock(self._file.with_suffix(".lock"), thread_local=False)

    def state(self) -> JobState | None:
        """Of the latest retrain."""
        if (state := self._read()) and state.status == "running":
            with suppress(Timeout), self._lock.acquire(blocking=False):
                state = self._read()  # it may have ended meanwhile
                if state and state.status == "running":
                    message = "The last retrain was cut short. The workspace is sound: retrain again."
                    return replace(state, status="failed", message=message)
        return state

    def run(self, who: str, progress: Progress, read: Reader) -> Retraining:
        self._begin(who)
        return self._finish(who, progress, read)

    def start(self, who: str, read: Reader) -> None:
        """In the background. It has begun by the time that this returns."""

        def work() -> None:
            with suppress(Exception):  # its state tells of the failure
                self._finish(who, lambda share, step: None, read)

        self._begin(who)
        threading.Thread(target=work, name="winnow-retrain", daemon=True).start()

    @contextmanager
    def excluded(self) -> Iterator[None]:
        """Keeps a retrain from running, for a rollback. The last one's result is no longer news."""
        self._acquire()
        try:
            yield
            self._file.unlink(missing_ok=True)
        finally:
            self._lock.release()

    def _acquire(self) -> None:
        with self._store.explained():
            try:
                self._lock.acquire(timeout=PATIENCE)
            except Timeout:
                raise WinnowError("A retrain is already running in this workspace. Wait for it to finish.") from None

    def _begin(self, who: str) -> None:
        self._acquire()
        try:
            self._write(JobState("running", who, "Reading the decisions"))
        except BaseException:
            self._lock.release()
            raise

    def _finish(self, who: str, progress: Progress, read: Reader) -> Retraining:
        written = 0.0

        def report(share: float, step: str) -> None:
            nonlocal written
            progress(share, step)
            if time.monotonic() - written > 0.2:
                written = time.monotonic()
                self._write(JobState("running", who, step, share))

        try:
            result = retrain(self._store, who, report, read)
            self._write(JobState("done", who, result.summary, 1.0))
            return result
        except WinnowError as error:
            self._write(JobState("failed", who, str(error)))
            raise
        except Exception as error:
            advice = "Run `winnow retrain` with WINNOW_DEBUG=1, and report what it prints."
            self._write(JobState("failed", who, f"The retrain met an unexpected {type(error).__name__}. {advice}"))
            raise
        finally:
            self._lock.release()

    def _read(self) -> JobState | None:
        try:
            return JobState(**json.loads(self._file.read_text(encoding="utf-8")))
        except (FileNotFoundError, ValueError):  # a power cut can leave it empty
            return None

    def _write(self, state: JobState) -> None:
        with self._store.explained():
            unfinished = self._file.with_suffix(".new")
            unfinished.write_text(json.dumps(vars(state)), encoding="utf-8")
            unfinished.replace(self._file)
