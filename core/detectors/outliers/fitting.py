"""Learns a dataset's checks, and keeps them in its fitted state between refits."""

from __future__ import annotations

import json
from typing import Any

import numpy as np
import pandas as pd

from ...contract import name_key
from ...engine.sql import BATCH, HELD
from ...model.batch import Batch, History
from ...sources import TIMES
from .calibration import choose
from .candidates import Plan, plan_of, planned_trials, searched_trials
from .checks import Check, check_from_json
from .sample import FEWEST_ROWS, Sample, family

_VERSION = 1
_ROWS = 50_000
_CELLS = 1_000_000
_ENOUGH_HISTORY = 200  # rows
_STATE_BYTES = 1_000_000
_EARLY_SEARCHES = (1, 2, 4, 7, 14)
_REFIT_EVERY = 7  # batches; limits and pairings are learned again
_SEARCH_EVERY = 28  # and so is which columns predict which


def current_checks(batch: Batch, history: History) -> list[Check]:
    """The checks that apply to this batch, refitted if that is due."""
    state: Any = history.fitted.get("outliers")
    count, families = len(history.batches), {column.name: family(column) for column in batch.columns}
    if not _is_fresh(state, count, _REFIT_EVERY):
        limit = min(_ROWS, max(500, _CELLS // max(1, len(batch.columns))))
        past = history.rows(limit) if count else pd.DataFrame()
        if len(past) < _ENOUGH_HISTORY:
            return _learn(_with_batch(past, batch, limit), batch, vetted=False)
        plans = state["plans"] if _is_fresh(state, count, _SEARCH_EVERY) else None
        checks = _learn(past, batch, vetted=True, plans=plans)
        state = history.fitted["outliers"] = {
            "version": _VERSION,
            "batches": count,
            "families": families,
            "plans": [plan_of(check) for check in checks if check.inputs] if plans is None else plans,
            "checks": _within_size([check.to_json() for check in checks]),
        }
    steady = {name for name, kind in families.items() if state["families"].get(name) == kind}
    named = {name_key(name) for rule in batch.contract.outliers for name in rule.measures}
    stored = map(check_from_json, state["checks"])
    return [check for check in stored if steady.issuperset(check.columns) and name_key(check.target) not in named]


def _is_fresh(state: Any, count: int, every: int) -> bool:
    due = max(count - count % every, *(early if early <= count else 0 for early in _EARLY_SEARCHES))
    return bool(state) and state.get("version") == _VERSION and due <= state["batches"] <= count


def _with_batch(past: pd.DataFrame, batch: Batch, limit: int) -> pd.DataFrame:
    columns = [column for column in batch.columns if column.kind not in TIMES]
    rows = batch.frame(batch.passing, limit, columns)
    rows = pd.concat([rows, pd.DataFrame({BATCH: -1, HELD: False}, rows.index)], axis=1)
    return pd.concat([past, rows], ignore_index=True) if len(past) else rows


def _learn(frame: pd.DataFrame, batch: Batch, vetted: bool, plans: list[Plan] | None = None) -> list[Check]:
    if len(frame) < FEWEST_ROWS:
        return []
    sample = Sample(frame, batch, vetted)
    trials = searched_trials(sample) if plans is None else planned_trials(sample, plans)
    return [check for check in choose(trials) if check.counts]


def _within_size(checks: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Leaves out the bulkiest checks, if they would make the state slow to read."""
    sizes = np.array([len(json.dumps(check)) for check in checks])
    order = np.argsort(sizes, kind="stable")
    return [checks[place] for place in sorted(order[sizes[order].cumsum() <= _STATE_BYTES])]
