"""Reporting what Winnow missed. Each report is a decision: it changes gold, is logged, and can be undone."""

from collections.abc import Sequence
from typing import Any

from ..contract import name_key
from ..model.cards import Correction, Decision, Edit
from ..store.decisions import list_decisions
from .base import WorkspaceBase


class Correcting(WorkspaceBase):
    def correct(self, dataset: str, source: Any, note: str | None = None, preview: bool = False) -> Correction:
        """Takes a file or DataFrame of rows with `winnow_batch` and `winnow_row`, as `export(with_ids=True)` writes.

        Each changed cell is fixed, and each unchanged one is labelled as right. A preview stores nothing.
        """
        from ..review.corrected_file import correct_from_file
        from ..review.recheck import follow_up

        self._require_owner(dataset)
        result = correct_from_file(self._store, dataset, source, self.user.name, note, preview)
        if result.changed_cells and not preview:
            follow_up(self._store, dataset, self.user.name)
        return result

    def correct_cells(self, dataset: str, edits: Sequence[Edit], note: str | None = None) -> Decision:
        """Gives cells their right values, all or none. Each edit names its row and its column."""
        from ..review.corrections import correct_cells

        self._require_owner(dataset)
        with self._store.transaction() as db:
            made = correct_cells(self._store, db, dataset, edits, self.user.name, note)
        return self._concluded([made])[0]

    def report_batch(
        self, dataset: str, batch: int, cause: str | None = None, note: str | None = None, metric: str | None = None
    ) -> Decision:
        """Marks a batch as bad, which takes it out of gold. `metric` is the key of one that shows the fault."""
        from ..review.corrections import report_batch

        self._require_owner(dataset)
        remarks = {"cause": name_key(cause or "") or None, "note": note}
        with self._store.transaction() as db:
            made = report_batch(self._store, db, dataset, batch, metric, self.user.name, **remarks)
        return self._concluded([made])[0]

    def _concluded(self, decisions: Sequence[int]) -> list[Decision]:
        """Decisions that are stored, oldest first, once the datasets that depend on theirs have caught up."""
        from ..review.recheck import follow_up

        with self._store.session() as db:
            made = list_decisions(db, ids=decisions)[::-1]
        for dataset in sorted({one.dataset for one in made}):
            follow_up(self._store, dataset, self.user.name)
        return made
