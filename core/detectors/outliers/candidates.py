"""The checks worth trying for each column: those that a search suggests, or those that the last search chose."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np

from .calibration import Trial
from .checks import Check, Formula, Range
from .dependencies import DependencyLearner
from .formulas import FormulaSearch
from .ranges import RangeLearner, is_tame
from .sample import Field, TrainingRows
from .scales import Scale, both_scales, natural_scale
from .search import KeySearch

Plan = dict[str, Any]  # a check without what it learned
_SYMMETRIC = 1.2  # the upper half of a bounded amount is at most this many times as wide as the lower
_RELATED_COLUMNS = 40  # the others of a wider table get an overall range alone


def plan_of(check: Check) -> Plan:
    stored = check.to_json()
    shape = {"ratios": check.ratios, "formula": stored["formula"]} if isinstance(check, Range) else {}
    return {"target": check.target, "keys": check.keys} | shape


def searched_trials(sample: TrainingRows) -> Iterator[list[Trial]]:
    """Lists of rivals: a column's ranges, or its dependencies."""
    usable = [field for field in sample.fields.values() if field.numbers is not None or field.repeats]
    related = usable[:_RELATED_COLUMNS]
    keys = KeySearch(sample, [field for field in related if field.may_be_key])
    measures = [field for field in related if field.numbers is not None]
    formulas = [FormulaSearch(sample, measures, product) for product in (False, True)]
    for field in related:
        if field.judged and field.numbers is not None:
            yield _tried(_searched_ranges(sample, field, keys, formulas))
        # Within one batch, it is for the checks on cells to vote on dependencies.
        if field.judged and field.is_label and sample.vetted:
            found = keys.best(field.name, np.where(field.codes < 0, np.nan, field.codes), measure=False)
            yield [DependencyLearner(sample, field, key).trial() for key in found]
    for field in usable[_RELATED_COLUMNS:]:
        if field.judged and field.numbers is not None:
            scale = natural_scale(both_scales(sample, field))
            yield [] if sample.is_all_there_is and is_tame(scale) else _tried([RangeLearner(scale)])


def planned_trials(sample: TrainingRows, plans: list[Plan]) -> Iterator[list[Trial]]:
    measures = {name for name, field in sample.fields.items() if field.numbers is not None}
    for field in sample.fields.values():
        if not field.judged:
            continue
        mine = [plan for plan in plans if plan["target"] == field.name and sample.fields.keys() >= set(plan["keys"])]
        yield [DependencyLearner(sample, field, tuple(plan["keys"])).trial() for plan in mine if "ratios" not in plan]
        if field.name in measures:
            scales = both_scales(sample, field)
            learners = _overall(scales, natural_scale(scales))
            for plan in mine:
                formula = Formula(**plan["formula"]) if plan.get("formula") else None
                if "ratios" in plan and (not formula or measures.issuperset(formula.inputs)):
                    learners.append(RangeLearner(scales[plan["ratios"]], tuple(plan["keys"]), formula))
            yield _tried(learners)


def _searched_ranges(
    sample: TrainingRows, field: Field, keys: KeySearch, formulas: list[FormulaSearch]
) -> list[RangeLearner]:
    scales = both_scales(sample, field)
    scale = natural_scale(scales)
    learners = _overall(scales, scale)
    learners += [RangeLearner(scale, found) for found in keys.best(field.name, scale.values, measure=True)]
    for search in formulas:
        if (scale.ratios or not search.product) and (formula := search.best(field.name)):
            fitting = [scale] if search.product or not scale.ratios else scales.values()
            learners += [RangeLearner(one, (), formula) for one in fitting]
    return learners


def _overall(scales: dict[bool, Scale], natural: Scale) -> list[RangeLearner]:
    """Differences suit a bounded amount, such as a percentage, better than ratios do."""
    low, median, high = np.quantile(natural.known, [0.03, 0.5, 0.97])
    bounded = natural.ratios and high - median < _SYMMETRIC * (median - low)
    return [RangeLearner(scale) for scale in (scales.values() if bounded else [natural])]


def _tried(learners: list[RangeLearner]) -> list[Trial]:
    return [trial for learner in learners if (trial := learner.trial())]
