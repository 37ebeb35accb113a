"""A dataset's layout: each column's role, and whether its batches are a log, a panel or snapshots."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from ..contract import ColumnRole, Contract, name_key
from .encoding import EncodedColumn, combined
from .roles import role_of, stated_role
from .sample import Sample

# log: each batch has new events. panel: the same things come in each batch, so each has its own series.
# snapshot: a row stands for a thing as it is now, so a changed value is an update.
Shape = Literal["log", "panel", "snapshot"]

ONCE_A_BATCH = 0.99  # of the rows, for columns to be a key; the rest may be repeats by mistake
RETURNING = 0.9  # of a batch's keys were in the batch before; a log's regulars come and go more than that
NEVER_FALLS, OFTEN_RISES = 0.95, 0.5  # of a counter's steps
FEWEST_STEPS = 20  # to call a measure a counter: a random walk passes once in 50,000 tries
MOST_KEY_COLUMNS = 12  # that are tried
LATEST_BATCHES = 10  # that the key is looked for in


@dataclass(frozen=True)
class Layout:
    roles: dict[str, ColumnRole] = field(default_factory=dict)
    shape: Shape = "log"
    key: list[str] = field(default_factory=list)  # the columns that say which thing a row is about, where things return


def learn_layout(past: Sample, contract: Contract, share: float = 1.0) -> Layout:
    """`share` is how much of its batches the sample has."""
    roles = {name: role_of(column, contract) for name, column in past.columns.items() if column.present}
    key = _key(past, roles, contract, share)
    things = combined([past.columns[name].codes for name in key]) if key else None
    for name, role in roles.items():
        column = past.columns[name]
        if role != "measure" or not column.is_numeric or stated_role(column, contract):
            continue
        if name in key:
            roles[name] = "identifier"
        elif _counts_up(column, past.batches, things):
            roles[name] = "counter"
    return Layout(roles, shape_of(contract, key), key)


def shape_of(contract: Contract, key: Sequence[str]) -> Shape:
    return "snapshot" if contract.load in ("snapshot", "upsert") else "panel" if key else "log"


def _key(past: Sample, roles: dict[str, ColumnRole], contract: Contract, share: float) -> list[str]:
    """The fewest columns whose values come once in a batch, and again in the next."""
    if not len(past) or not past.batches[-1]:
        return []
    recent = past.batches > past.batches[-1] - LATEST_BATCHES
    batches = past.batches[recent]
    codes = {
        name: column.codes[recent]
        for name, column in past.columns.items()
        if roles.get(name, "time") not in ("time", "time_of_day") and column.present >= ONCE_A_BATCH * len(past)
        if not column.is_numeric or column.step == 1
    }

    def unique(names: Sequence[str]) -> bool:
        return bool(names) and combined([batches, *(codes[name] for name in names)]).max() + 1 >= needed

    def returns(names: Sequence[str]) -> bool:
        seen = combined([codes[name] for name in names]).astype(np.int64) * (batches[-1] + 1) + batches
        return bool(np.isin(seen[batches > batches[0]] - 1, seen).mean() >= RETURNING * share)

    needed = ONCE_A_BATCH * len(batches)
    if stated := [name for name in codes if name_key(name) in map(name_key, contract.key)]:
        return stated if unique(stated) and returns(stated) else []
    # The likeliest come last: names and codes before plain numbers, and those with many values before those with few.
    ranked = sorted(codes, key=lambda name: _fitness(past.columns[name], roles[name]))
    key = [name for name in ranked[-MOST_KEY_COLUMNS:] if len(past.columns[name].distinct) > 1 and returns([name])]
    if not unique(key):
        return []
    for name in list(key):
        if unique(rest := [other for other in key if other != name]):
            key = rest
    return key if returns(key) else []


def _fitness(column: EncodedColumn, role: ColumnRole) -> tuple[bool, int, bool, str]:
    return role != "measure", len(column.distinct), not column.is_numeric, column.name


def _counts_up(column: EncodedColumn, batches: np.ndarray, things: np.ndarray | None) -> bool:
    """Each thing's value never falls from one batch to the next. In a log, the middle value always rises."""
    if things is None:
        parts = np.split(column.codes, np.flatnonzero(np.diff(batches)) + 1)[-FEWEST_STEPS:]
        steps = np.diff([np.sort(known)[len(known) // 2] for part in parts if len(known := part[part >= 0])])
        return bool(len(steps) >= FEWEST_STEPS / 2 and np.mean(steps > 0) >= NEVER_FALLS)
    order = np.argsort(things, kind="stable")
    steps = np.diff(column.numbers[order])[np.diff(things[order]) == 0]
    steps = steps[~np.isnan(steps)]
    return bool(len(steps) >= FEWEST_STEPS and np.mean(steps >= 0) >= NEVER_FALLS and np.mean(steps > 0) >= OFTEN_RISES)
