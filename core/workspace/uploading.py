"""Files that come from the dashboard, whose users may have no access to the server itself."""

from __future__ import annotations

from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING

from ..contract import ContractLike, as_contract
from ..errors import WinnowError
from .editing import Editing
from .scanning import Scanning

if TYPE_CHECKING:
    from ..model.uploads import ScanJob, Timing
    from ..pipeline.scan import Progress
    from ..pipeline.scan_jobs import ScanJobs
    from ..queries.preview import Preview


class Uploading(Scanning, Editing):
    def preview(
        self, source: Path, contract: ContractLike | None = None, suggest: bool = True, dataset: str | None = None
    ) -> Preview:
        """How a file reads under a contract's `read:` settings, its profile, and rules that it suggests.

        With `dataset`, it is read as that dataset's next batch would be.
        """
        from ..queries.preview import preview

        self.user.require_admin("add data")
        return preview(self._store, source, as_contract({} if contract is None else contract), suggest, dataset)

    def start_scan(self, id: str, source: Path, dataset: str, timing: Timing, contract: str | None = None) -> None:
        """Scans a copy of a file in the background. A second call with the same `id` does nothing."""
        from ..model.uploads import ScanJob

        self._start(ScanJob(id, dataset, source.name, timing, contract), source)

    def resume_scan(self, id: str) -> None:
        """Goes on with a scan that was cut short."""
        if not (job := self.scan_job(id)) or not job.is_partial:
            raise WinnowError("That scan has nothing left to do.")
        self._start(job, None)

    def abandon_scan(self, id: str) -> None:
        """Forgets a scan that is not running, and its file. The batches that it stored stay."""
        self.user.require_admin("scan data")
        self._jobs().forget(id)

    def scan_job(self, id: str) -> ScanJob | None:
        self.user.require_admin("scan data")
        return self._jobs().get(id)

    def unfinished_scans(self) -> list[ScanJob]:
        """Those that are running, or that stopped part of the way."""
        return self._jobs().unfinished()

    def _start(self, job: ScanJob, source: Path | None) -> None:
        self.user.require_admin("scan data")
        lasting = type(self)(self.folder, replace(self.user, sign_in=None))  # it goes on after a sign-out
        given = None if job.contract is None or job.stored else self.draft_contract(job.dataset, job.contract)

        def work(job: ScanJob, file: Path, progress: Progress) -> None:
            lasting.scan(file, job.dataset, given, progress=progress, **asdict(job.timing))

        with self._store.explained():
            self._jobs().start(job, source, work)

    def _jobs(self) -> ScanJobs:
        from ..pipeline.scan_jobs import ScanJobs

        return ScanJobs(self.folder)
