"""Teaching a dataset what its wrong cells look like, and seeing what its decisions have done."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from ..errors import WinnowError
from ..model.cards import Decision, Edit
from .correcting import Correcting

if TYPE_CHECKING:
    from ..learning.cell_scores import CellFigures
    from ..learning.teaching import CellCounts
    from ..learning.versions import Version
    from ..model.teaching import Hindsight, RowToTeach


class Teaching(Correcting):
    def rows_to_teach(self, dataset: str, count: int = 20) -> list[RowToTeach]:
        """The rows of the latest batch whose checking would teach its model most. Only for its owners."""
        from ..pipeline.rows_to_teach import choose_rows

        self._require_owner(dataset)
        return choose_rows(self._store, dataset, count)

    def confirm_rows(self, dataset: str, rows: Sequence[RowToTeach], edits: Sequence[Edit] = ()) -> Decision:
        """Corrects some cells of these rows and labels the others as right, as one decision, all or none."""
        from ..review.corrections import correct_cells, correcting
        from ..store.labels import record_checked

        self._require_owner(dataset)
        if not rows:
            raise WinnowError("There is no row to confirm.")
        checked = defaultdict(list)
        for one in rows:
            checked[one.batch, (*one.cells,)].append(one.row)
        with self._store.transaction() as db:
            if edits:
                decision = correct_cells(self._store, db, dataset, edits, self.user.name, None)
            else:
                with correcting(self._store, db, dataset, self.user.name, None) as now:
                    decision = now.id
            for (batch, columns), numbers in checked.items():
                record_checked(db, decision, {batch: numbers}, columns)
        return self._concluded([decision])[0]

    def cell_labels(self, dataset: str) -> CellCounts:
        """The labelled cells that a retrain would teach the dataset's own model from."""
        from ..learning.teaching import count_cells

        with self._store.session() as db:
            self._named_or_all(dataset)
            return count_cells(db, dataset)

    def cell_models(self, dataset: str | None = None) -> list[Version[CellFigures]]:
        """Each dataset's versions, newest first. Learned fixes quote values, so none shows where any is masked."""
        from ..learning.teaching import cell_versions

        with self._store.session() as db:
            found = [one for name in self._named_or_all(dataset) for one in cell_versions(db, name)]
            masked = {name for name in {str(one.dataset) for one in found} if self._mask(name)}
        return [replace(one, figures=one.figures.without_values()) if one.dataset in masked else one for one in found]

    def disputed_datasets(self) -> list[str]:
        """Those in which someone has rejected a card or reported a miss, the latest first."""
        from ..store.measures import disputed_datasets

        with self._store.session() as db:
            return disputed_datasets(db)

    def replay_alerts(self, dataset: str) -> Hindsight:
        """Which of its rejected alerts, accepted alerts and reported misses would alert under today's limits."""
        from ..learning.replay import replay

        self._named_or_all(dataset)
        return replay(self._store, dataset)
