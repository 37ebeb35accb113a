"""What a dataset's earlier batches held, kept small and refitted on a schedule."""

from __future__ import annotations

from collections import Counter, defaultdict
from dataclasses import asdict, dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

from ...engine.sql import BATCH, HELD
from ...model.batch import Batch, History
from .shapes import shape_of
from .table import SAMPLE_CELLS, Past
from .votes import find_links, likeness

if TYPE_CHECKING:
    import pandas as pd

KEY = "cells"
ROWS = 20_000
REFIT_EVERY = 32  # batches; before that, whenever their number has doubled
MOST_VALUES, VALUES_A_COLUMN, SHAPES_A_COLUMN, LONGEST = 5_000, 600, 100, 100
FEWEST_ROWS, FEWEST_BATCHES = 500, 4  # to say what always or never happens


@dataclass(frozen=True)
class Memory:
    past: dict[str, Past] = field(default_factory=dict)
    decides: dict[str, list[str]] = field(default_factory=dict)  # for each column tried as a key, those that it decided

    def doubts(self, key: str, dependent: str) -> bool:
        """Within one day a customer may seem to decide the invoice; over many days they do not."""
        return key in self.decides and dependent in self.decides and dependent not in self.decides[key]


def recall(batch: Batch, history: History) -> Memory:
    count = len(history.batches)
    if not count:
        return Memory()
    due = count - count % REFIT_EVERY if count >= REFIT_EVERY else 1 << (count.bit_length() - 1)
    state: Any = history.fitted.get(KEY)
    if not state or state["due"] != due:
        rows = history.rows(min(ROWS, SAMPLE_CELLS // max(1, len(batch.columns))))
        state = {"due": due, **asdict(_fit(batch, rows))}
        history.fitted[KEY] = state
    return Memory({name: Past(**past) for name, past in state["past"].items()}, state["decides"])


def _fit(batch: Batch, rows: pd.DataFrame) -> Memory:
    columns = [column for column in batch.columns if column.name in rows]
    if rows.empty or not columns:
        return Memory()
    # A value on an open card is not normal yet, however often it comes.
    free, batches = ~rows[HELD].to_numpy(bool), rows[BATCH].factorize()[0]
    is_long = bool(free.sum() >= FEWEST_ROWS and batches.max() + 1 >= FEWEST_BATCHES)
    room = min(VALUES_A_COLUMN, MOST_VALUES // max(1, sum(column.kind == "text" for column in columns)))
    past, coded = {}, []
    for column in columns:
        codes, distinct = rows[column.name].factorize()
        coded.append(codes.astype(np.int32))
        texts: dict[str, Any] = {}
        if column.kind == "text" and distinct.inferred_type == "string":
            kept = 0 if column.name in batch.contract.sensitive else room
            texts = _texts(distinct.tolist(), codes, free, batches, kept)
        blanks = int((codes[free] < 0).sum())
        past[column.name] = Past(int(free.sum()), blanks, always_filled=is_long and not blanks, **texts)
    # Snapshots repeat their mistakes, which would make them look like real exceptions.
    if len(rows) < FEWEST_ROWS or batch.contract.load in ("snapshot", "upsert"):
        return Memory(past)
    decides: dict[str, list[str]] = {column.name: [] for column in columns}
    for link in find_links(coded, len(rows), list(likeness(coded))):
        if link.strict:
            decides[columns[link.key].name].append(columns[link.dependent].name)
    return Memory(past, decides)


def _texts(values: list[str], codes: np.ndarray, free: np.ndarray, batches: np.ndarray, room: int) -> dict[str, Any]:
    counts = np.bincount(codes[free] + 1, minlength=len(values) + 1)[1:]
    commonest = [code for code in np.argsort(-counts, kind="stable")[:room].tolist() if counts[code] >= 2]
    shapes, shape_counts = list(map(shape_of, values)), Counter[str]()
    for shape, count in zip(shapes, counts.tolist(), strict=True):
        shape_counts[shape] += count
    batches_with = defaultdict(set)
    for code, batch in set(zip(codes.tolist(), batches.tolist(), strict=True)):
        if code >= 0:
            batches_with[shapes[code]].add(batch)
    often = max(FEWEST_BATCHES, (batches.max() + 1) // 2)
    return {
        "values": {values[code]: int(counts[code]) for code in commonest if len(values[code]) <= LONGEST},
        "shapes": dict((+shape_counts).most_common(SHAPES_A_COLUMN)),
        "usual_shapes": sorted(
            shape for shape, seen in batches_with.items() if len(seen) >= often or shape_counts[shape] >= 3
        )[:SHAPES_A_COLUMN],
    }
