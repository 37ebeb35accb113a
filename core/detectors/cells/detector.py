"""Finding a batch's wrong cells."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from ...model.batch import Batch, History
from ...model.findings import Finding
from .cards import Cells, findings_of, wrong_cells
from .examine import Examined, examine
from .memory import Memory, recall
from .screen import suspect_rows
from .table import encode, learning_condition, text_rows

if TYPE_CHECKING:
    import pyarrow as pa

SUSPECTS_AT_ONCE = 200_000


def find_wrong_cells(batch: Batch, history: History) -> list[Finding]:
    """Cells that the rest of the batch, or the dataset's history, shows to be wrong, with a fix where one is sure."""
    if not batch.rows:
        return []
    memory, chosen = recall(batch, history), learning_condition(batch)
    rows = text_rows(batch, chosen)
    table = encode(batch, rows, past=memory.past)
    examined = examine(table, memory)
    found = [cells for marks in examined.sheet for cells in wrong_cells(marks, table.rows)]
    if not table.is_whole:
        found += _beyond_the_sample(batch, memory, rows, examined, chosen)
    return findings_of(found, batch.rows)


def _beyond_the_sample(batch: Batch, memory: Memory, sample: pa.Table, seen: Examined, chosen: str) -> Iterator[Cells]:
    """The same checks on the suspect rows, set beside the sample, which stays the only evidence."""
    import pyarrow as pa

    if not (suspect := suspect_rows(seen)):
        return
    suspects = text_rows(batch, f"({suspect}) AND NOT ({chosen})")
    for start in range(0, len(suspects), SUSPECTS_AT_ONCE):
        rows = pa.concat_tables([sample, suspects.slice(start, SUSPECTS_AT_ONCE)])
        table = encode(batch, rows, len(sample), memory.past)
        for marks in examine(table, memory).sheet:
            yield from wrong_cells(marks, table.rows, len(sample))
