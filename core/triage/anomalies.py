"""Small operations on a finding's table of anomalies."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..model.findings import Finding

FIX_FIELDS = ("action", "fix", "confidence")


def rows_of(findings: Iterable[Finding]) -> np.ndarray:
    """The distinct rows that the findings name."""
    rows = [finding.anomalies["row"].to_numpy() for finding in findings if finding.anomalies is not None]
    ordered = np.sort(np.concatenate([np.empty(0, np.int64), *rows]), kind="stable")  # np.unique takes 50 times as long
    return ordered[np.diff(ordered, prepend=-1) > 0]


def narrowed(finding: Finding, keep: np.ndarray) -> Finding | None:
    """The finding with just some of its anomalies, or None if that is none."""
    if keep.all() or not keep.any():
        return finding if keep.any() else None
    assert finding.anomalies is not None
    anomalies = finding.anomalies.filter(keep)
    return replace(finding, anomalies=anomalies, count=len(anomalies["row"].unique()))


def _by_column(anomalies: pa.Table) -> Iterator[tuple[str, np.ndarray]]:
    for name in anomalies["column"].unique().drop_null().to_pylist():
        yield name, np.flatnonzero(pc.equal(anomalies["column"], name).fill_null(False).to_numpy())


def same_cells(anomalies: pa.Table, others: pa.Table) -> np.ndarray:
    """For each anomaly, the position of another on the same cell, or -1."""
    matches = np.full(len(anomalies), -1)
    theirs = dict(_by_column(others))
    for name, ours in _by_column(anomalies):
        if name in theirs:
            found = pc.index_in(anomalies["row"].take(ours), others["row"].take(theirs[name]).combine_chunks())
            found = found.fill_null(-1).to_numpy()
            matches[ours[found >= 0]] = theirs[name][found[found >= 0]]
    return matches


def has_fix(anomalies: pa.Table) -> np.ndarray:
    return anomalies["action"].is_valid().to_numpy()


def with_fixes(anomalies: pa.Table, donors: pa.Table, positions: np.ndarray, evidence: bool = True) -> pa.Table:
    """Each anomaly whose position is not -1 takes that donor's fix."""
    chosen = positions >= 0
    if not chosen.any():
        return anomalies
    given = donors.take(positions.clip(min=0))
    for name in (*FIX_FIELDS, *["detail"] * evidence):
        anomalies = with_field(anomalies, name, pc.if_else(chosen, given[name], anomalies[name]))
    return anomalies


def with_field(anomalies: pa.Table, name: str, values: pa.Array) -> pa.Table:
    return anomalies.set_column(anomalies.column_names.index(name), name, values)


def free_detail(finding: Finding) -> bool:
    """The reason does not need the anomalies' detail, which can then hold the evidence for a fix."""
    return "{detail}" not in finding.reason
