"""Fits a dataset's own model of wrong cells from reviewers' labels, and judges it on labels that it has not seen."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np

from ...engine.sql import ROW, number_table
from ...model.batch import Batch, History
from ...profiling.sample import read_sample
from .detector import recalled
from .examine import Examined, examine
from .features import matrix
from .judging import FLAGGED
from .learned_fixes import LearnedFix, learn_fixes
from .reading import evidence, table_of
from .sequence import out_of_sequence
from .taught import VERSION, TaughtModel, described, taught_model
from .trees import as_data

TREES, DEEPEST = 60, 14
MOST_LABELS = 300  # of each answer, for one column of one batch; a card may have had a million rows
FEWEST_RIGHT = 15  # a column with fewer right labels is topped up with cells that nothing suspects
FOLDS = 5


@dataclass(frozen=True)
class Label:
    """What a reviewer said of one cell, as it arrived."""

    row: int
    column: str
    wrong: bool
    known: bool = False  # its right value is known
    value: str | None = None  # that value; None for missing
    fresh: bool = True  # it came after the model now in use was trained


@dataclass(frozen=True)
class Example:
    """A cell with its features. One with no label is an ordinary cell of a column that has labels."""

    column: str
    text: str | None
    features: dict[str, float]
    label: Label | None
    sensitive: bool


@dataclass(frozen=True)
class Evaluation:
    """Counts of the cells with fresh labels, each judged by a model that was trained without its row."""

    wrong: int = 0
    right: int = 0
    found_before: int = 0
    found_now: int = 0
    newly_found: int = 0  # wrong cells that were missed before
    false_before: int = 0
    false_now: int = 0
    no_longer_flagged: int = 0  # right cells that were flagged before
    fixed_right_before: int = 0  # wrong cells to which a learned fix gives their right value
    fixed_right_now: int = 0
    fixes: list[str] = field(default_factory=list)  # what it has learned, as sentences


def examples_from(batch: Batch, history: History, labels: Iterable[Label]) -> list[Example]:
    """`batch` has the rows as they arrived, without their corrections."""
    by_column: dict[str, list[Label]] = defaultdict(list)
    for label in labels:
        by_column[label.column].append(label)
    chosen = {name: _some_of_each_answer(own) for name, own in by_column.items() if batch.column(name)}
    if not chosen or not batch.rows:
        return []
    examined = examined_with(batch, history, {label.row for own in chosen.values() for label in own})
    positions, found = {row: at for at, row in enumerate(examined.table.rows.tolist())}, []
    for place, marks in enumerate(examined.sheet):
        own = {positions[label.row]: label for label in chosen.get(marks.field.name, ()) if label.row in positions}
        if not own:
            continue
        unsuspected = np.setdiff1d(np.arange(examined.table.learned), [*marks.wrong, *own])
        cells = np.array([*own, *np.random.default_rng(0).permutation(unsuspected)[:FEWEST_RIGHT]], int)
        features, _, _ = described(examined, place, cells, out_of_sequence(marks.field, examined.table.rows))
        for position, numbers in zip(
            cells.tolist(), matrix(features, list(features), len(cells)).tolist(), strict=True
        ):
            named = {name: number for name, number in zip(features, numbers, strict=True) if number}
            found.append(
                Example(marks.field.name, marks.field.cell(position), named, own.get(position), marks.field.sensitive)
            )
    return found


def examined_with(batch: Batch, history: History, rows: Iterable[int] = ()) -> Examined:
    """The checks' work on the batch's sample, and on any of these rows that the sample lacks."""
    profile, memory = recalled(batch, history)
    sample = evidence(profile)
    others = np.setdiff1d(np.fromiter(rows, np.int64), sample.rows)
    where = f"{ROW} IN (FROM {number_table(batch.con, others, 'BIGINT')})" if len(others) else None
    return examine(
        table_of(profile, memory, sample, read_sample(batch, where, as_text=True) if where else None), memory
    )


def _some_of_each_answer(labels: list[Label]) -> list[Label]:
    groups = ([label for label in labels if label.wrong == wrong] for wrong in (True, False))
    return [label for group in groups for label in group[:: 1 + len(group) // MOST_LABELS]]


def teach(examples: Sequence[Example]) -> dict[str, Any] | None:
    """The model, as plain JSON for `History.taught`. None where no cell has a label."""
    from sklearn.ensemble import ExtraTreesClassifier

    by_column: dict[str, list[Example]] = defaultdict(list)
    for one in examples:
        by_column[one.column].append(one)
    labelled = {name: found for name, own in by_column.items() if (found := [one for one in own if one.label])}
    if not labelled:
        return None
    used = [one for name, own in labelled.items() for one in own + _assumed_right(by_column[name])]
    names = sorted({name for one in used for name in one.features}) + [f"in {name}" for name in labelled]
    grid = np.array(
        [[(one.features | {f"in {one.column}": 1}).get(name, 0) for name in names] for one in used], np.float32
    )
    wrong = np.array([_is_wrong(one) for one in used])
    forest = ExtraTreesClassifier(TREES, max_depth=DEEPEST, max_features=0.3, random_state=0).fit(grid, wrong)
    trees = (
        [
            (feature, threshold, left, right) if left >= 0 else (-1, shares[0] @ forest.classes_ / TREES, 0, 0)
            for feature, threshold, left, right, shares in zip(
                tree.feature, tree.threshold, tree.children_left, tree.children_right, tree.value, strict=True
            )
        ]
        for tree in (one.tree_ for one in forest.estimators_)
    )
    return {
        "version": VERSION,
        "features": names,
        "trees": as_data(trees),
        "columns": {name: _summary(own) for name, own in labelled.items()},
        "fixes": list(map(asdict, _fixes(labelled))),
    }


def _is_wrong(example: Example) -> bool:
    return example.label is not None and example.label.wrong


def _assumed_right(column: list[Example]) -> list[Example]:
    """Reported misses are all wrong, and a model must see sound cells too."""
    lacking = FEWEST_RIGHT - sum(not one.label.wrong and "starting" not in one.features for one in column if one.label)
    is_whole_rows = len(column) - sum(one.label is None for one in column) >= FEWEST_RIGHT and lacking < FEWEST_RIGHT
    return [] if is_whole_rows else [one for one in column if not one.label][: max(0, lacking)]


def _summary(column: list[Example]) -> dict[str, Any]:
    wrong = [one for one in column if _is_wrong(one)]
    return {
        "wrong": len(wrong),
        "overruled": any(one.features.get("starting", 0) >= FLAGGED and not _is_wrong(one) for one in column),
    }


def _fixes(labelled: Mapping[str, list[Example]]) -> list[LearnedFix]:
    """A fix may quote values, so a sensitive column learns none."""
    corrections: dict[str, list[tuple[str, str | None]]] = defaultdict(list)
    right: dict[str, set[str]] = defaultdict(set)
    for one in (one for own in labelled.values() for one in own if not one.sensitive):
        if one.label and one.text is not None and not one.label.wrong:
            right[one.column].add(one.text)
        elif one.label and one.text is not None and one.label.known and one.label.value != one.text:
            corrections[one.column].append((one.text, one.label.value))
    return learn_fixes(corrections, right)


def evaluate(examples: Sequence[Example], current: dict[str, Any] | None = None) -> Evaluation:
    """Cross-validates `teach`, beside the model now in use: `current`, or else the starting model."""
    mistakes = Counter[int]()
    for label in (one.label for one in examples if one.label and one.label.fresh):
        mistakes[label.row] += label.wrong
    rows = sorted(mistakes, key=lambda row: (mistakes[row], row))  # so that each fold has its share of them
    fold_of = {row: at % FOLDS for at, row in enumerate(rows)}
    folds = [fold_of.get(one.label.row) if one.label else None for one in examples]
    tested: list[Example] = []
    outcomes = [np.empty((2, 0), bool)]
    for fold in range(min(FOLDS, len(rows))):
        model = taught_model(teach([one for one, own in zip(examples, folds, strict=True) if own != fold]))
        part = [one for one, own in zip(examples, folds, strict=True) if own == fold and one.label and one.label.fresh]
        outcomes.append(_outcomes(model, part))
        tested += part
    (now, fixed_now), (before, fixed_before) = np.hstack(outcomes), _outcomes(taught_model(current), tested)
    wrong = np.array(list(map(_is_wrong, tested)), bool)
    counts = [wrong, ~wrong, wrong & before, wrong & now, wrong & now & ~before]
    counts += [~wrong & before, ~wrong & now, ~wrong & before & ~now, fixed_before, fixed_now]
    whole = taught_model(teach(examples))
    own = [fix for fix in whole.fixes if whole.columns[fix.column]["wrong"]] if whole else []
    sentences = [f"In {fix.column}, {fix.sentence}" for fix in own]
    parts: list[Any] = [*(int(mask.sum()) for mask in counts), sentences]
    return Evaluation(*parts)


def _outcomes(model: TaughtModel | None, examples: list[Example]) -> np.ndarray:
    """Which cells it flags, and to which of them a learned fix gives the right value."""
    flags, fixed = _flags(model, examples), []
    for one, is_flagged in zip(examples, flags.tolist(), strict=True):
        fix = model.fix_for(one.column, one.text, is_flagged) if model else None
        is_known = one.label is not None and one.label.wrong and one.label.known
        fixed.append(bool(fix and is_known and one.label and fix.apply(one.text or "") == one.label.value))
    return np.array([flags, fixed], bool)


def _flags(model: TaughtModel | None, examples: list[Example]) -> np.ndarray:
    chances = np.array([one.features.get("starting", 0) for one in examples], float)
    for column in {one.column for one in examples} if model else ():
        assert model
        own = [at for at, one in enumerate(examples) if one.column == column]
        features = {name: np.array([examples[at].features.get(name, 0) for at in own]) for name in model.features}
        is_judged = model.looks_for_more(column) | (chances[own] > 0)
        chances[own] = np.where(is_judged, model.probability(column, {**features}, chances[own]), 0)
        chances[[at for at in own if model.fix_for(column, examples[at].text, False)]] = 1
    return chances >= FLAGGED
