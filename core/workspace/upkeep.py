"""Looking after the workspace itself."""

from __future__ import annotations

from collections.abc import Callable
from datetime import date, datetime
from pathlib import Path
from typing import TYPE_CHECKING

from ..engine.spark.storage import is_uri
from .base import WorkspaceBase

if TYPE_CHECKING:
    from ..upkeep.pruning import Pruning
    from ..upkeep.verifying import Verification


class Upkeep(WorkspaceBase):
    def verify(self, dataset: str | None = None) -> list[Verification]:
        """Checks each batch's file against its checksum, and that bronze = gold + quarantine + discarded."""
        from ..upkeep.verifying import verify

        self.user.require_admin("verify the workspace")
        return [verify(self._store, name) for name in self._named_or_all(dataset)]

    def backup(self, to: Path | str) -> Path:
        """Copies the workspace to a new folder, which is itself a workspace."""
        from ..upkeep.backing_up import back_up

        self.user.require_admin("back up the workspace")
        back_up(self._store, target := Path(to).expanduser().resolve())
        return target

    def cluster_folders(self) -> list[str]:
        """The folders outside the workspace in which Spark keeps its rows. A backup has no copy of them."""
        with self._store.session() as db:
            places = db.execute("SELECT storage FROM batches").fetchall()
        return sorted({place.rpartition("/")[0] for (place,) in places if is_uri(place)})

    def prune(self, dataset: str, before: datetime | date | str, confirm: Callable[[Pruning], bool]) -> Pruning:
        """Removes the rows of the batches before a time, gold rows too, if `confirm` agrees to the plan."""
        from ..pipeline.batching import parse_time
        from ..upkeep.pruning import prune

        self.user.require_admin("prune a dataset")
        return prune(self._store, dataset, parse_time(before, self.contract(dataset).zone), confirm)
