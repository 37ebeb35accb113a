"""The rows that the checks look at."""

from dataclasses import replace

import numpy as np
import pyarrow as pa

from ...profiling.encoding import MISSING, EncodedColumn, encode
from ...profiling.sample import Sample, read_sample
from ...profiling.table import TableProfile
from .memory import Memory
from .table import Field, Past, Table

# A batch up to this size is read whole, since a key's few rows, or a repeat, would seldom all be in a sample.
WHOLE_ROWS, WHOLE_CELLS = 250_000, 3_200_000


def evidence(profile: TableProfile) -> Sample:
    """The rows to learn from: all of them, or the profile's sample."""
    batch = profile.batch
    if len(profile.sample) < batch.rows <= min(WHOLE_ROWS, WHOLE_CELLS // max(1, len(batch.columns))):
        return read_sample(batch, "true", as_text=True)
    return profile.texts


def table_of(profile: TableProfile, memory: Memory, sample: Sample, others: Sample | None = None) -> Table:
    """`others` are further rows, which are judged beside the sample and are no evidence."""
    batch, contract, fields = profile.batch, profile.batch.contract, []
    accepted = {(one.column, one.value) for one in profile.history.lessons if one.verdict == "accept"}
    for name, column in sample.columns.items():
        distinct, codes = _together(column, others.columns[name]) if others else (column.distinct, column.codes)
        rules, past = contract.columns.get(name), memory.past.get(name, Past())
        if accepted and past.settled:  # a fix that was accepted is offered again
            past = replace(past, settled=[value for value in past.settled if (name, value) not in accepted])
        governed = bool(
            rules and (rules.allowed or rules.pattern or rules.standard or rules.references or rules.format)
        )
        role = profile.roles[name]
        fields.append(
            Field(
                column.column,
                distinct,
                codes,
                con=batch.con,
                role=role,
                learned=len(sample),
                past=past,
                governed=governed,
                sensitive=name in contract.sensitive,
            )
        )
    keyed = (
        contract.key
        or any(one.unique for one in contract.columns.values())
        or any(one.unique for one in contract.rules)
    )
    rows = np.r_[sample.rows, others.rows] if others else sample.rows
    return Table(rows, fields, len(sample), len(sample) == batch.rows, not keyed)


def _together(first: EncodedColumn, second: EncodedColumn) -> tuple[pa.Array, np.ndarray]:
    distinct, places = encode(pa.concat_arrays([first.distinct, second.distinct]))
    ours, theirs = (np.append(part, MISSING) for part in np.split(places, [len(first.distinct)]))
    return distinct, np.r_[ours[first.codes], theirs[second.codes]]
