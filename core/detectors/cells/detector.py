"""Finding a batch's wrong cells."""

import json
from collections.abc import Iterator
from dataclasses import asdict
from functools import partial

import pyarrow as pa

from ...model.batch import Batch, History
from ...model.findings import Finding
from ...profiling.encoding import MISSING, EncodedColumn
from ...profiling.sample import Sample, read_sample, sample_condition
from ...profiling.table import TableProfile
from ..protocol import Context, Detector, State
from ..runner import Runner, refitted
from .cards import Cells, findings_of, wrong_cells
from .examine import Examined, examine
from .judging import judge
from .memory import Memory, remember
from .reading import evidence, table_of
from .screen import suspect_rows
from .taught import taught_model

SUSPECTS_AT_ONCE = 200_000


class WrongCells(Detector):
    """Cells that the rest of the batch, or the dataset's history, shows to be wrong, with a fix where one is sure."""

    name, label, tier = "wrong_cells", "wrong cells", 1

    def fit(self, context: Context, previous: State | None) -> State:
        state: State = json.loads(json.dumps(asdict(remember(context.profile))))  # tuples become lists
        return state

    def score(self, context: Context, state: State | None) -> list[Finding]:
        profile, memory = context.profile, Memory.of(state)
        sample = evidence(profile)
        if not len(sample) or not sample.columns:
            return []
        examined = judged(profile, memory, sample)
        found = [cells for marks in examined.sheet for cells in wrong_cells(marks, sample.rows)]
        if not examined.table.is_whole:
            found += _beyond_the_sample(profile, memory, sample, examined)
        return findings_of(found, context.batch.rows)


def judged(profile: TableProfile, memory: Memory, sample: Sample, others: Sample | None = None) -> Examined:
    examined = examine(table_of(profile, memory, sample, others), memory)
    judge(examined, taught_model(profile.history.taught))
    return examined


def recalled(batch: Batch, history: History) -> tuple[TableProfile, Memory]:
    """What a scan would know of the batch and its history, for work outside a scan."""
    context, one = Runner(batch, history).context, WrongCells()
    return context.profile, Memory.of(
        refitted(history, one.name, one.version, one.refit_every, partial(one.fit, context))
    )


def _beyond_the_sample(profile: TableProfile, memory: Memory, sample: Sample, seen: Examined) -> Iterator[Cells]:
    """The same checks on the suspect rows, set beside the sample, which stays the only evidence."""
    batch = profile.batch
    if not (suspect := suspect_rows(seen)):
        return
    suspects = read_sample(batch, f"({suspect}) AND NOT ({sample_condition(batch)})", as_text=True)
    for start in range(0, len(suspects), SUSPECTS_AT_ONCE):
        examined = judged(profile, memory, sample, _part(suspects, slice(start, start + SUSPECTS_AT_ONCE)))
        for marks in examined.sheet:
            yield from wrong_cells(marks, examined.table.rows, len(sample))


def _part(sample: Sample, rows: slice) -> Sample:
    columns = {}
    for name, column in sample.columns.items():
        codes = column.codes[rows]
        columns[name] = EncodedColumn.of(column.column, column.distinct.take(pa.array(codes, mask=codes == MISSING)))
    return Sample(columns, sample.rows[rows], sample.batches[rows], sample.flagged[rows])
