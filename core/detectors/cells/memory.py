"""What a dataset's earlier batches held, kept small."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np

from ...profiling.encoding import EncodedColumn, combined
from ...profiling.placeholders import is_marker
from ...profiling.sample import Sample
from ...profiling.table import TableProfile
from .majority import may_be_key, related_columns, vote, worth_a_vote
from .shapes import shapes_of
from .table import LONG_HAD, Past

MOST_VALUES, VALUES_A_COLUMN, SHAPES_A_COLUMN, LONGEST = 5_000, 600, 100, 100
FEWEST_ROWS, FEWEST_BATCHES = 500, 4  # to say what always or never happens
VOTING_ROWS = 20_000  # the latest are enough to learn the dependencies from
RARE = 0.01  # more exceptions than this, batch after batch, are how the data is
CONVENTION = 0.1  # a marker for "no value" in this share of a column is how the column is written


@dataclass(frozen=True)
class Memory:
    past: dict[str, Past] = field(default_factory=dict)
    # The dependencies that held over many batches: key, dependent, and whether strictly. Within one day a customer
    # may seem to decide the invoice; over many days they do not. None where the history cannot say.
    links: list[tuple[str, str, bool]] | None = None
    related: list[tuple[str, str, float]] = field(default_factory=list)  # within the latest batch

    @classmethod
    def of(cls, state: dict[str, Any] | None) -> Self:
        if not state:
            return cls()
        return cls({name: Past(**past) for name, past in state["past"].items()}, state["links"], state["related"])


def remember(profile: TableProfile) -> Memory:
    sample, is_snapshot = profile.past, profile.shape == "snapshot"
    if not sample.columns:
        return Memory()
    # A value on an open card is not normal yet, however often it comes.
    free = ~sample.flagged
    is_long = bool(free.sum() >= FEWEST_ROWS and sample.batches.max() + 1 >= FEWEST_BATCHES)
    texts = [name for name, column in sample.columns.items() if column.column.kind == "text"]
    room, past = min(VALUES_A_COLUMN, MOST_VALUES // max(1, len(texts))), {}
    for name, column in sample.columns.items():
        kept = 0 if name in profile.batch.contract.sensitive else room
        written = _texts(column, sample, kept, is_snapshot) if name in texts else {}
        blanks = int((column.codes[free] < 0).sum())
        past[name] = Past(int(free.sum()), blanks, always_filled=is_long and not blanks, **written)
    # Snapshots repeat their mistakes, which would make them look like real exceptions.
    if len(sample) < FEWEST_ROWS or is_snapshot:
        return Memory(past)
    names, codes = list(sample.columns), [column.codes[-VOTING_ROWS:] for column in sample.columns.values()]
    keys = [may_be_key(profile.roles[name]) for name in names]
    links = (vote(codes, VOTING_ROWS, *pair) for pair in worth_a_vote(related_columns(codes, keys)))
    latest = sample.batches[-VOTING_ROWS:] == sample.batches[-1]
    related = related_columns([column[latest] for column in codes], keys)
    return Memory(
        past,
        [(names[link.key], names[link.dependent], link.strict and link.error <= RARE) for link in links if link],
        [(names[key], names[other], round(strength, 3)) for key, other, strength in related],
    )


def _texts(column: EncodedColumn, sample: Sample, room: int, is_snapshot: bool) -> dict[str, Any]:
    values, codes, batches = column.values.tolist(), column.codes, int(sample.batches.max()) + 1
    counts = sample.unflagged_counts(column)
    commonest = [code for code in np.argsort(-counts, kind="stable")[:room].tolist() if counts[code] >= 2]
    commonest = [code for code in commonest if len(values[code]) <= LONGEST]
    settled = _conventions(column, sample)
    if is_snapshot:
        # What one row said day after day is no evidence against what it says now: that is an update.
        pairs = combined([codes, sample.batches])
        shared = set(codes[(pairs >= 0) & (np.bincount(pairs + 1)[pairs + 1] >= LONG_HAD)].tolist())
        settled += [values[code] for code in commonest if code not in shared]
        commonest = [code for code in commonest if code in shared]
    shapes, shape_codes = np.unique(np.array(shapes_of(values), object), return_inverse=True)
    rows = np.bincount(shape_codes, counts).astype(int)
    seen = np.unique(shape_codes[codes[codes >= 0]] * batches + sample.batches[codes >= 0]) // batches
    is_usual = (np.bincount(seen, minlength=len(shapes)) >= max(FEWEST_BATCHES, batches // 2)) | (rows >= LONG_HAD)
    tally = Counter(dict(zip(shapes.tolist(), rows.tolist(), strict=True)))
    return {
        "values": {values[code]: int(counts[code]) for code in commonest},
        "shapes": dict((+tally).most_common(SHAPES_A_COLUMN)),
        "usual_shapes": sorted(shapes[is_usual].tolist(), key=lambda shape: -tally[shape])[:SHAPES_A_COLUMN],
        "settled": settled,
    }


def _conventions(column: EncodedColumn, sample: Sample) -> list[str]:
    """Its common markers for "no value". A card has asked about them once, and that is enough."""
    common = np.flatnonzero(column.counts >= CONVENTION * len(sample))
    return [value for value in column.values[common].tolist() if is_marker(value)]
