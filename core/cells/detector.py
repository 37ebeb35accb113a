"""Finding a batch's wrong cells."""

from ..batch import Batch, History
from ..findings import Finding
from .examine import examine
from .report import findings_of, wrong_cells
from .table import encode, learning_rows


def find_wrong_cells(batch: Batch, history: History) -> list[Finding]:
    """Cells that the rest of the batch, or the dataset's history, shows to be wrong, with a fix where one is sure."""
    if not batch.rows:
        return []
    table = encode(batch, learning_rows(batch))
    return findings_of([cells for marks in examine(table) for cells in wrong_cells(marks, table.rows)], batch.rows)
