"""A batch's things, lined up with their values in the latest batches."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ...engine.sql import BATCH
from ...model.batch import PastBatch
from ...model.segments import Segment
from ...profiling.encoding import EncodedColumn, combined
from ...profiling.sample import PAST_ROWS, Sample, read_sample, sample_of
from ..protocol import Context

TOGETHER = 0.25  # of the things: when so many move at once it is the batch that changed, which the monitors judge
FEW = 3  # things are never a crowd
DEPTH = 28  # batches: four of each weekday
FEWEST_BATCHES = 6
MOST_THINGS = PAST_ROWS  # a cluster leaves no more of a batch on this machine
MOST_CELLS = 10_000_000  # of history; a large panel looks back less far


@dataclass(frozen=True)
class Panel:
    """Arrays of the past have a row for each batch, oldest first, and a column for each row of the batch in hand."""

    today: Sample
    key: list[str]
    past: dict[str, np.ndarray]  # by measure; NaN where the thing had no value
    flagged: np.ndarray
    rows: np.ndarray  # each value's row in its source
    batches: np.ndarray  # and the id of its batch
    ages: np.ndarray  # of each earlier batch, in usual intervals between batches

    def thing(self, position: int) -> Segment:
        columns = [self.today.columns[name] for name in self.key]
        return Segment.of(self.key, [column.text(column.codes[position]) for column in columns])


def read_panel(context: Context) -> Panel | None:
    """None where things do not return, or have too short a past."""
    batch, profile = context.batch, context.profile
    if not profile.key or not 0 < batch.rows <= MOST_THINGS:
        return None
    numeric = [name for name, column in profile.sample.columns.items() if column.is_numeric]
    measures = [name for name in numeric if profile.roles[name] in ("measure", "counter") and name not in profile.key]
    depth = min(DEPTH, MOST_CELLS // (batch.rows * max(1, len(measures))))
    if not measures or min(depth, len(context.history.batches)) < FEWEST_BATCHES:
        return None
    columns = tuple(column for column in batch.columns if column.name in (*profile.key, *measures))
    frame = context.history.recent(depth, [column.name for column in columns])
    earlier = sample_of(frame, columns)
    if not earlier.columns.keys() >= set(profile.key):
        return None
    times = {one.id: one.time.timestamp() for one in context.history.batches}
    # Late rows belong to the time of their batch.
    moments, places = np.unique([times[one] for one in frame[BATCH].unique().to_pylist()], return_inverse=True)
    if len(moments) < FEWEST_BATCHES:
        return None
    today = (
        profile.sample if len(profile.sample) == batch.rows else read_sample(replace(batch, columns=columns), "true")
    )
    ours, theirs = _things(
        [today.columns[name] for name in profile.key], [earlier.columns[name] for name in profile.key]
    )

    def lined_up(values: np.ndarray, blank: float) -> np.ndarray:
        grid = np.full((len(moments), max(ours.max(), theirs.max()) + 2), blank)
        grid[places[earlier.batches], theirs] = values
        grid[:, -1] = blank  # rows with no key are no one thing
        return grid[:, ours]

    past = {name: lined_up(earlier.columns[name].numbers, np.nan) for name in measures if name in earlier.columns}
    flagged = lined_up(earlier.flagged, False)
    # The steps into and out of an incident say nothing of how things move.
    mixed_up = flagged.sum(axis=1) > max(FEW, TOGETHER * len(ours))
    for name, values in past.items():
        alerted = [times[one.id] for one in context.history.batches[-depth:] if _has_alert(one, name)]
        values[mixed_up | np.isin(moments, alerted)] = np.nan
    ages = (batch.time.timestamp() - moments) / np.median(np.diff(moments))
    return Panel(
        today,
        profile.key,
        past,
        flagged,
        lined_up(earlier.rows, 0),
        lined_up(frame[BATCH].to_numpy(), 0),
        np.maximum(ages, 1),
    )


def _has_alert(batch: PastBatch, name: str) -> bool:
    return any(name in flag.columns and flag.is_standing_alert for flag in batch.flags)


def _things(today: list[EncodedColumn], earlier: list[EncodedColumn]) -> tuple[np.ndarray, np.ndarray]:
    """One number for each thing, on both sides."""
    parts = []
    for ours, theirs in zip(today, earlier, strict=True):
        same = (
            pc.index_in(theirs.distinct, ours.distinct)
            if len(ours.distinct)
            else pa.nulls(len(theirs.distinct), "int32")
        )
        parts.append(np.concatenate([ours.codes, np.append(same.fill_null(-1).to_numpy(), -1)[theirs.codes]]))
    things = combined(parts)
    return things[: len(today[0].codes)], things[len(today[0].codes) :]
