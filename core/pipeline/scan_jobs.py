"""Scans of uploaded files, which outlast the page that started them.

Each has a folder in the workspace, with its state and, until it is over, its file. The system frees its lock when the
process dies, so a scan that was cut short is known for one, and can be taken up again.
"""

import re
import shutil
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from filelock import FileLock, Timeout
from pydantic import TypeAdapter

from ..errors import WinnowError, log
from ..model.results import ScanResult
from ..model.uploads import ScanJob

KEPT_SECONDS = 7 * 86_400  # how long a finished scan's link still shows its result
_PATIENCE = 1.0  # seconds; a reader holds the lock for a moment, to see whether it is free
_JOB = TypeAdapter(ScanJob)
Work = Callable[[ScanJob, Path, Callable[[Sequence[ScanResult], int], None]], object]


class ScanJobs:
    def __init__(self, workspace: Path) -> None:
        self._folder = workspace / "scans"

    def all(self) -> list[ScanJob]:
        return [job for file in sorted(self._folder.glob("*/job.json")) if (job := self.get(file.parent.name))]

    def unfinished(self) -> list[ScanJob]:
        """Without what only an admin may read."""
        return [replace(one, contract=None, error=None) for one in self.all() if one.is_partial]

    def get(self, id: str) -> ScanJob | None:
        if (job := self._read(id)) and job.status == "running":
            with suppress(Timeout), self._lock(id).acquire(blocking=False):
                job = self._read(id)  # it may have ended meanwhile
                return replace(job, status="interrupted") if job and job.status == "running" else job
        return job

    def start(self, job: ScanJob, source: Path | None, work: Work) -> None:
        """Does nothing if that scan is running or done. With no `source`, it takes up the file that it has."""
        if (known := self.get(job.id)) and known.status in ("running", "done"):
            return
        self._clear_old()
        file, lock = self._path(job.id) / "file" / job.file, self._lock(job.id)
        file.parent.mkdir(parents=True, exist_ok=True)
        try:
            lock.acquire(timeout=_PATIENCE)
        except Timeout:
            return
        try:
            if source:
                shutil.copyfile(source, file)
            self._write(job := replace(job, status="running", error=None))
            threading.Thread(target=self._run, args=(job, file, work, lock), name="winnow-scan", daemon=True).start()
        except BaseException:
            lock.release()
            raise

    def forget(self, id: str) -> None:
        if (job := self.get(id)) and job.status != "running":
            shutil.rmtree(self._path(id), ignore_errors=True)

    def _run(self, job: ScanJob, file: Path, work: Work, lock: FileLock) -> None:
        def progress(done: Sequence[ScanResult], total: int) -> None:
            nonlocal job
            self._write(job := job.after(done, total))

        try:
            work(job, file, progress)
            job = replace(job, status="done")
        except WinnowError as error:
            job = replace(job, status="failed", error=str(error).replace(str(file), job.file))
        except Exception:
            log.exception("The scan of %s failed", job.file)
            job = replace(job, status="failed", error="Winnow failed unexpectedly. The server's log has the details.")
        try:
            self._write(job)
            if not job.is_partial:
                shutil.rmtree(file.parent, ignore_errors=True)
        finally:
            lock.release()

    def _clear_old(self) -> None:
        for job in self.all():
            with suppress(FileNotFoundError):
                if not job.is_partial and time.time() - self._path(job.id).stat().st_mtime > KEPT_SECONDS:
                    self.forget(job.id)

    def _path(self, id: str) -> Path:
        if not re.fullmatch(r"[\w-]{1,64}", id, re.ASCII):
            raise WinnowError("There is no such scan. Check the link.")
        return self._folder / id

    def _lock(self, id: str) -> FileLock:
        return FileLock(self._path(id) / "job.lock", thread_local=False)

    def _read(self, id: str) -> ScanJob | None:
        try:
            return _JOB.validate_json((self._path(id) / "job.json").read_bytes())
        except FileNotFoundError:
            return None

    def _write(self, job: ScanJob) -> None:
        (draft := self._path(job.id) / "job.new").write_bytes(_JOB.dump_json(job))
        draft.replace(draft.with_name("job.json"))
