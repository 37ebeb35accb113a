"""Looking after the workspace itself."""

from __future__ import annotations

from collections.abc import Callable
from datetime import date, datetime
from pathlib import Path
from typing import TYPE_CHECKING

from ..engine.spark.storage import is_uri
from .correcting import Correcting

if TYPE_CHECKING:
    from ..model.cards import Decision
    from ..upkeep.deleting import Deletion
    from ..upkeep.pruning import Pruning
    from ..upkeep.verifying import Verification


class Upkeep(Correcting):
    def verify(self, dataset: str | None = None) -> list[Verification]:
        """Checks the files' checksums, that every layer reads, that each row is in one, and that no key repeats."""
        from ..upkeep.verifying import verify

        self.user.require_admin("verify the workspace")
        self._store.ensure_exists()
        return [verify(self._store, name) for name in self._named_or_all(dataset)]

    def backup(self, to: Path | str) -> Path:
        """Copies the workspace to a new folder, which is itself a workspace."""
        from ..upkeep.backing_up import back_up

        self.user.require_admin("back up the workspace")
        back_up(self._store, target := Path(to).expanduser().resolve())
        return target

    def cluster_folders(self) -> list[str]:
        """The folders outside the workspace in which Spark keeps its rows. A backup has no copy of them."""
        from ..store.batch_facts import storage_folders

        with self._store.session() as db:
            return list(filter(is_uri, storage_folders(db)))

    def prune(self, dataset: str, before: datetime | date | str, confirm: Callable[[Pruning], bool]) -> Pruning:
        """Removes the rows of the batches before a time, gold rows too, if `confirm` agrees to the plan."""
        from ..pipeline.batching import parse_time
        from ..upkeep.pruning import prune

        self.user.require_admin("prune a dataset")
        return prune(self._store, dataset, parse_time(before, self.contract(dataset).zone), confirm)

    def rename(self, old: str, new: str) -> list[str]:
        """Renames a dataset, with all its history. Returns the other datasets whose contracts were changed to match."""
        from ..upkeep.renaming import rename

        self.user.require_admin("rename a dataset")
        return rename(self._store, old, new)

    def delete(self, dataset: str, confirm: Callable[[Deletion], bool]) -> Deletion:
        """Removes a dataset for good, with its rows, cards and decisions, if `confirm` agrees to the plan."""
        from ..upkeep.deleting import delete

        self.user.require_admin("delete a dataset")
        return delete(self._store, dataset, confirm)

    def remove_batch(self, dataset: str, batch: int, note: str | None = None) -> Decision:
        """Discards a batch that should not have been scanned. Its rows stay in bronze, and `undo` brings it back."""
        from ..upkeep.deleting import remove_batch

        self._require_owner(dataset)
        return self._concluded([remove_batch(self._store, dataset, batch, self.user.name, note)])[0]
