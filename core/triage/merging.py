"""One fix for each cell, and one card for each learned doubt."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa

from ..model.findings import Finding
from .anomalies import free_detail, has_fix, narrowed, same_cells, with_field, with_fixes


def deduplicate(earlier: Sequence[Finding], new: Sequence[Finding]) -> list[Finding]:
    """All the findings so far. A learned finding gives way to an earlier one on the same cell, and leaves its fix."""
    kept = list(earlier)
    for raised in new:
        finding: Finding | None = raised
        for position, other in enumerate(kept):
            if finding and _share_columns(finding, other):
                kept[position], finding = _reconciled(other, finding)
        if finding:
            kept.append(finding)
    return kept


def _share_columns(finding: Finding, other: Finding) -> bool:
    if finding.anomalies is None or other.anomalies is None or {"unique", "no_day"} & {finding.rule, other.rule}:
        return False
    return not set(finding.columns).isdisjoint(other.columns)


def _reconciled(first: Finding, second: Finding) -> tuple[Finding, Finding | None]:
    assert first.anomalies is not None and second.anomalies is not None
    in_first = same_cells(second.anomalies, first.anomalies)
    if (in_first < 0).all():
        return first, second
    in_second = same_cells(first.anomalies, second.anomalies)
    lacking = ~has_fix(first.anomalies) & has_fix(second.anomalies)[in_second]
    fixed = with_fixes(first.anomalies, second.anomalies, np.where(lacking, in_second, -1), free_detail(first))
    if not first.written:  # the surer of two learned checks decides whether the row is held
        theirs = second.anomalies["probability"].to_numpy()[in_second]
        ours = first.anomalies["probability"].to_numpy()
        surer = np.where(in_second >= 0, np.maximum(ours, np.nan_to_num(theirs)), ours)
        fixed = with_field(fixed, "probability", pa.array(surer, from_pandas=True))
    mentions = {*first.evidence.get("mentions", ()), *second.evidence.get("mentions", ())}
    first = replace(
        first, anomalies=fixed, evidence=first.evidence | ({"mentions": sorted(mentions)} if mentions else {})
    )
    if not second.written:
        return first, narrowed(second, in_first < 0)
    return first, replace(second, anomalies=with_fixes(second.anomalies, fixed, in_first, free_detail(second)))
