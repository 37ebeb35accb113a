"""Finding rows in a layer, and downloading just those."""

from __future__ import annotations

from collections.abc import Collection
from pathlib import Path
from typing import TYPE_CHECKING

from ..model.cards import RowId
from .exporting import Exporting

if TYPE_CHECKING:
    import pandas as pd


class Searching(Exporting):
    def search_rows(
        self,
        dataset: str,
        layer: str,
        text: str = "",
        batch: int | None = None,
        limit: int = 200,
        offset: int = 0,
        decision: int | None = None,
        only: Collection[RowId] | None = None,
    ) -> tuple[pd.DataFrame, int]:
        """Some rows in which a cell or the reason holds a text, newest first, and how many there are in all.

        `decision` keeps to the rows that it decided, and `only` to those that it lists.
        """
        from ..queries.searching import matching, page_of

        with self._layer(dataset, layer, batch, with_ids=True, here=False) as (con, query):
            return page_of(con, matching(self._store, con, query, text, decision, only), limit, offset)

    def export_found(
        self,
        dataset: str,
        layer: str,
        to: Path,
        text: str = "",
        batch: int | None = None,
        decision: int | None = None,
        with_ids: bool = False,
    ) -> int:
        """Writes all the rows that `search_rows` finds, as `export` would, and returns their number."""
        from ..queries.searching import in_order, matching
        from ..writers import write_table

        if not text.strip() and decision is None:
            return self.export(dataset, layer, to, batch, with_ids)
        with self._layer(dataset, layer, batch, with_ids=True, here=False) as (con, query):
            return write_table(con, in_order(con, matching(self._store, con, query, text, decision), with_ids), to)
