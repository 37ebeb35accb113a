"""One fix for each cell, one card for each learned doubt, and no second asking of what a reviewer has answered."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..model.batch import Lesson
from ..model.findings import Finding, anomaly_table
from .anomalies import has_fix, narrowed, same_cells, with_fixes

_APART, _NONE = "\x1f", "\x1e"


def sift(earlier: Sequence[Finding], new: Sequence[Finding], lessons: Sequence[Lesson]) -> list[Finding]:
    """All the findings so far. A learned finding gives way to an earlier one on the same cell, and leaves its fix."""
    kept = list(earlier)
    for raised in new:
        finding = _taught(raised, lessons) if raised.anomalies is not None else raised
        for position, other in enumerate(kept):
            if finding and _share_columns(finding, other):
                kept[position], finding = _reconciled(other, finding)
        if finding:
            kept.append(finding)
    return kept


def _share_columns(finding: Finding, other: Finding) -> bool:
    if finding.anomalies is None or other.anomalies is None or "unique" in (finding.rule, other.rule):
        return False
    return not set(finding.columns).isdisjoint(other.columns)


def _reconciled(first: Finding, second: Finding) -> tuple[Finding, Finding | None]:
    assert first.anomalies is not None and second.anomalies is not None
    in_first = same_cells(second.anomalies, first.anomalies)
    if (in_first < 0).all():
        return first, second
    in_second = same_cells(first.anomalies, second.anomalies)
    lacking = ~has_fix(first.anomalies) & has_fix(second.anomalies)[in_second]
    fixed = with_fixes(first.anomalies, second.anomalies, np.where(lacking, in_second, -1), _free_detail(first))
    mentions = {*first.evidence.get("mentions", ()), *second.evidence.get("mentions", ())}
    first = replace(
        first, anomalies=fixed, evidence=first.evidence | ({"mentions": sorted(mentions)} if mentions else {})
    )
    if not second.written:
        return first, narrowed(second, in_first < 0)
    return first, replace(second, anomalies=with_fixes(second.anomalies, fixed, in_first, _free_detail(second)))


def _free_detail(finding: Finding) -> bool:
    """The reason does not need the anomalies' detail, which can then hold the evidence for a fix."""
    return "{detail}" not in finding.reason


def _taught(finding: Finding, lessons: Sequence[Lesson]) -> Finding | None:
    assert finding.anomalies is not None
    relevant = [one for one in lessons if one.rule == finding.rule and one.column in (None, *finding.columns)]
    if not relevant or finding.rule == "unique":
        return finding
    cells = [finding.anomalies[name].fill_null(_NONE) for name in ("column", "value", "segment")]
    keys = pc.binary_join_element_wise(*cells, _APART)
    # A fix that rests on other cells of its row says nothing of the next row with that value.
    if not finding.evidence.get("mentions"):
        finding = replace(finding, anomalies=_with_accepted_fixes(finding, keys, relevant))
    if finding.written:
        return finding
    rejected = pa.array([_key(one) for one in relevant if one.verdict == "reject"], pa.string())
    return narrowed(finding, ~pc.is_in(keys, rejected).to_numpy())


def _with_accepted_fixes(finding: Finding, keys: pa.ChunkedArray, lessons: Sequence[Lesson]) -> pa.Table:
    fixes: dict[str, set[str | None]] = defaultdict(set)
    for lesson in lessons:
        if lesson.verdict == "accept" and lesson.value is not None:
            fixes[_key(lesson)].add(lesson.fix)
    agreed = {key: found.pop() for key, found in fixes.items() if len(found) == 1}
    if not agreed:
        return finding.anomalies
    donors = anomaly_table(
        range(len(agreed)),
        action="set",
        fix=list(agreed.values()),
        detail="a reviewer accepted this fix for the same value before",
        confidence=0.99,
    )
    positions = pc.index_in(keys, pa.array(list(agreed))).fill_null(-1).to_numpy()
    return with_fixes(finding.anomalies, donors, positions, _free_detail(finding))


def _key(lesson: Lesson) -> str:
    return _APART.join(_NONE if part is None else part for part in (lesson.column, lesson.value, lesson.segment))
