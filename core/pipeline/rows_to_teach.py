"""The rows of a dataset that are most worth an owner's look, with their cells as they stand."""

from ..detectors.cells.questions import rows_to_teach
from ..engine.sql import ROW, ident
from ..model.teaching import RowToTeach
from ..store.batches import load_batches
from ..store.database import Store
from ..store.rescan import checked_rows, known_cells
from .revisit import can_revisit, revisiting

MOST_BATCHES = 5  # the latest, where one has too few rows that nobody has checked


def choose_rows(store: Store, dataset: str, count: int) -> list[RowToTeach]:
    with store.session() as db:
        batches = [one.id for one in load_batches(db, dataset) if one.standing == "live" and can_revisit(one)]
    chosen: list[RowToTeach] = []
    for batch in batches[::-1][:MOST_BATCHES]:
        if len(chosen) < count:
            chosen += _of_batch(store, dataset, batch, count - len(chosen))
    return chosen


def _of_batch(store: Store, dataset: str, batch: int, count: int) -> list[RowToTeach]:
    with store.session() as db:
        seen, known = checked_rows(db, dataset, batch), known_cells(db, dataset, batch)
    with revisiting(store, dataset, [batch]) as visits:
        for _, rows, history in visits:
            if not (numbers := rows_to_teach(rows, history, seen, count)):
                break
            names, flagged = [column.name for column in rows.columns], {row: set[str]() for row in numbers}
            for row, column, finding in zip(
                *known.select(["row", "column", "finding"]).to_pydict().values(), strict=True
            ):
                if finding and column and row in flagged:
                    flagged[row].add(column)
            query = f"SELECT {', '.join([ROW, *map(ident, names)])} FROM {rows.text} WHERE {ROW} IN {numbers}"
            lines = zip(*(column.to_pylist() for column in rows.gather(query, ROW).columns), strict=True)
            return [
                RowToTeach(batch, row, dict(zip(names, cells, strict=True)), frozenset(flagged[row]))
                for row, *cells in lines
            ]
    return []
