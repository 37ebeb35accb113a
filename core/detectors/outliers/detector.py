"""Rows that break the limits, dependencies and formulas which the dataset's earlier rows kept."""

from __future__ import annotations

import json
from typing import Any

import numpy as np

from ...contract import name_key
from ...engine.sql import BATCH, HELD
from ...model.batch import sample_table
from ...model.findings import Finding
from ...profiling.roles import MOST_CATEGORIES
from ...profiling.sample import Sample, sample_of, stacked
from ..protocol import Context, Detector, State
from .attribution import Judge
from .calibration import choose
from .candidates import Plan, plan_of, planned_trials, searched_trials
from .checks import Check, Dependency, Range, check_from_json
from .mass_violations import excuse_shifts
from .report import learned_findings
from .sample import FEWEST_ROWS, TrainingRows, family
from .scoring import find_suspects

ENOUGH_HISTORY = 200  # rows; with fewer, the batch is judged by its own rows too
STATE_BYTES = 1_000_000  # more would be slow to read for each batch
KNOWN = 3  # unflagged rows, for a category to be no new kind of row
SEARCH_EVERY = 28  # batches; which columns predict which changes more slowly than their limits do


class UnusualRows(Detector):
    name, label, tier = "outliers", "unusual rows", 2
    version, refit_every = 4, 7
    _latest: tuple[State | None, list[Check]] = None, []  # a backfill scores many batches by one state

    def fit(self, context: Context, previous: State | None) -> State | None:
        past, count = context.profile.past, len(context.history.batches)
        if len(past) < ENOUGH_HISTORY:
            return None
        searches = previous is None or count <= SEARCH_EVERY / 2 or previous["searched"] != count // SEARCH_EVERY
        plans = None if searches or previous is None else previous["plans"]
        checks = _learn(context, past, vetted=True, plans=plans)
        return {
            "searched": count // SEARCH_EVERY,
            "families": {column.name: family(column) for column in context.batch.columns},
            "kinds": _kinds(context, past),
            "plans": [plan_of(check) for check in checks if check.inputs] if plans is None else plans,
            "checks": _within_size([check.to_json() for check in checks]),
        }

    def score(self, context: Context, state: State | None) -> list[Finding]:
        batch = context.batch
        if not batch.rows:
            return []
        checks = self._stored(context, state) if state else _learn(context, _with_batch(context), vetted=False)
        if not (checks := [check for check in checks if _applies(check, context)]):
            return []
        texts = {column.name for column in batch.columns if column.kind == "text"}
        kinds = {name: set(known) for name, known in (state["kinds"] if state else {}).items() if name in texts}
        suspects = find_suspects(batch, checks, kinds)
        if not suspects.broken.size:
            return []
        excuse_shifts(suspects, checks, batch.rows, len(context.history.batches))
        return learned_findings(suspects, Judge(checks, kinds), batch.rows) if suspects.broken.any() else []

    def _stored(self, context: Context, state: State) -> list[Check]:
        known, checks = self._latest
        if known is not state:
            self._latest = state, (checks := list(map(check_from_json, state["checks"])))
        steady = {one.name for one in context.batch.columns if state["families"].get(one.name) == family(one)}
        return [check for check in checks if steady.issuperset([*check.columns, *check.exempt])]


def _kinds(context: Context, past: Sample) -> dict[str, list[str]]:
    """For each column of categories, those that the checks have learned from."""
    kinds = {}
    for name, column in past.columns.items():
        is_category = context.profile.roles[name] == "category" and len(column.counts) <= MOST_CATEGORIES
        if is_category and column.column.kind == "text" and name not in context.batch.contract.sensitive:
            kinds[name] = column.values[past.unflagged_counts(column) >= KNOWN].tolist()
    return kinds


def _applies(check: Check, context: Context) -> bool:
    profile = context.profile
    if any(name_key(check.target) in map(name_key, rule.measures) for rule in context.batch.contract.outliers):
        return False
    if isinstance(check, Range) and profile.roles[check.target] != "measure":
        return False
    if profile.shape == "log" or (isinstance(check, Range) and check.formula and check.exact):
        return True
    # A panel's values are judged by each thing's own series. In a snapshot, a thing may change: that is an update.
    by_thing = any(profile.roles[name] != "category" or name in profile.key for name in check.keys)
    return profile.shape == "snapshot" and not (isinstance(check, Dependency) or by_thing or check.exact)


def _with_batch(context: Context) -> Sample:
    batch, limit = context.batch, context.profile.past_rows
    if batch.passing == batch.arrived and not context.history.batches:
        return context.profile.sample
    marks = (f"-1::BIGINT AS {BATCH}", f"false AS {HELD}")
    rows = sample_table(batch.con, batch.passing, batch.columns, limit / batch.rows, marks)
    return sample_of(stacked([context.history.rows(limit), rows]), batch.columns)


def _learn(context: Context, rows: Sample, vetted: bool, plans: list[Plan] | None = None) -> list[Check]:
    if len(rows) < FEWEST_ROWS:
        return []
    sample = TrainingRows(rows, context.profile, vetted)
    trials = searched_trials(sample) if plans is None else planned_trials(sample, plans)
    return [check for check in choose(trials) if check.counts]


def _within_size(checks: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Leaves out the bulkiest checks."""
    sizes = np.array([len(json.dumps(check)) for check in checks])
    order = np.argsort(sizes, kind="stable")
    return [checks[place] for place in sorted(order[sizes[order].cumsum() <= STATE_BYTES])]
