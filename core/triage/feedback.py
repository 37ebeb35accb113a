"""What reviewers have said, applied to every detector's findings alike.

A reject says that a value is normal in its column and segment, whichever check doubted it. An accept says that a
fix is right for that value.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..contract import Contract, name_key
from ..engine.sql import ROW, ident, number_table
from ..model.batch import Lesson
from ..model.findings import Finding, anomaly_table
from ..profiling.sample import typed_view
from ..profiling.table import TableProfile
from ..sources import NUMBERS
from .anomalies import free_detail, narrowed, rows_of, with_fixes
from .holding import UNREADABLE

NEAR = 0.4  # a rejected amount also clears those within this share of it, or less in a column that varies little
_APART, _NONE = "\x1f", "\x1e"

Cells = tuple[str | None, ...]


def is_muted(contract: Contract, rule: str, columns: Sequence[str]) -> bool:
    """Whether `monitors:` silences a learned check on all these columns. A later setting overrides an earlier one."""

    def muted(column: str | None) -> bool:
        settings = [
            one.mute
            for one in contract.monitors
            if "mute" in one.model_fields_set and not (one.monitor or one.metric)
            if one.column is None or (column is not None and name_key(one.column) == name_key(column))
            if (named := getattr(one, "rule", None)) == rule or (named is None and one.column)
        ]
        return bool(settings) and settings[-1]

    return all(map(muted, columns)) if columns else muted(None)


class Feedback:
    def __init__(self, profile: TableProfile, lessons: Sequence[Lesson]) -> None:
        self._profile, self._lessons = profile, lessons

    def apply(self, findings: Sequence[Finding]) -> list[Finding]:
        return [taught for finding in findings if (taught := self._taught(finding))]

    def _taught(self, finding: Finding) -> Finding | None:
        learned = not finding.written and finding.rule not in (*UNREADABLE, "unique")
        learned = learned and (finding.type == "record" or finding.tier == 3)
        if learned and (audible := self._unmuted(finding)) is not finding:
            return audible and self._taught(audible)
        on_cells = finding.anomalies is not None and finding.tier < 3 and finding.rule not in ("unique", "no_day")
        if not on_cells or finding.earlier_batch or not self._lessons:
            return finding
        # A fix that rests on other cells of its row says nothing of the next row with that value.
        if not finding.evidence.get("mentions"):
            finding = self._with_accepted_fixes(finding)
        return finding if finding.written else narrowed(finding, ~self._called_normal(finding))

    def _unmuted(self, finding: Finding) -> Finding | None:
        contract = self._profile.batch.contract
        if not contract.monitors:
            return finding
        if is_muted(contract, finding.rule, finding.columns):
            return None
        muted = [name for name in finding.columns if is_muted(contract, finding.rule, [name])]
        if not muted or finding.anomalies is None or finding.tier == 3:
            return finding
        return narrowed(finding, ~pc.is_in(finding.anomalies["column"], pa.array(muted)).to_numpy())

    @cached_property
    def _accepted(self) -> dict[str, str | None]:
        """Each value that reviewers have always fixed in one way."""
        fixes: dict[str, set[str | None]] = defaultdict(set)
        for one in self._lessons:
            if one.verdict == "accept" and one.column and one.value is not None and not one.segment.cells:
                fixes[one.column + _APART + one.value].add(one.fix)
        return {key: found.pop() for key, found in fixes.items() if len(found) == 1}

    def _with_accepted_fixes(self, finding: Finding) -> Finding:
        assert finding.anomalies is not None
        if not self._accepted:
            return finding
        keys = pc.binary_join_element_wise(finding.anomalies["column"], finding.anomalies["value"], _APART)
        positions = pc.index_in(keys, pa.array(list(self._accepted))).fill_null(-1).to_numpy()
        donors = anomaly_table(
            range(len(self._accepted)),
            action="set",
            fix=list(self._accepted.values()),
            detail="a reviewer accepted this fix for the same value before",
        )
        return replace(finding, anomalies=with_fixes(finding.anomalies, donors, positions, free_detail(finding)))

    @cached_property
    def _rejected(self) -> dict[tuple[str, ...], list[Cells]]:
        """By a column and its segment's columns: the values that were called normal together."""
        rejected = defaultdict(list)
        for one in self._lessons:
            names = (one.column or "", *one.segment.columns)
            if one.verdict == "reject" and all(map(self._profile.batch.column, names)):
                rejected[names].append((one.value, *one.segment.values))
        return rejected

    def _called_normal(self, finding: Finding) -> np.ndarray:
        """A mask of the anomalies that a reject covers. Two checks may blame different cells of one rejected pair."""
        assert finding.anomalies is not None
        normal, rows = np.zeros(len(finding.anomalies), bool), finding.anomalies["row"].to_numpy()
        involved = {*finding.columns, *finding.evidence.get("mentions", ())}
        for names, rejected in self._rejected.items():
            blamed = [name for name in names if name in finding.columns and (name == names[0] or names[0] in involved)]
            if blamed:
                concerned = pc.is_in(finding.anomalies["column"], pa.array(blamed)).to_numpy()
                normal |= concerned & np.isin(rows, self._matching(rows_of([finding]), names, rejected))
        return normal

    def _matching(self, rows: np.ndarray, names: Sequence[str], rejected: Sequence[Cells]) -> np.ndarray:
        """Those of the rows whose cells are as in a rejected row: as written, or near it in an amount."""
        batch = self._profile.batch
        listed = f"{ROW} IN (FROM {number_table(batch.con, rows, 'BIGINT')})"
        views = [typed_view(column) for name in names if (column := batch.column(name))]
        written = batch.gather(f"SELECT {ROW}, {', '.join(map(ident, names))} FROM {batch.text} WHERE {listed}", ROW)
        typed = batch.gather(f"SELECT {ROW}, {', '.join(views)} FROM {batch.arrived} WHERE {listed}", ROW)
        found = pc.is_in(_joined(written.columns[1:]), _joined(_arrays(rejected))).to_numpy()
        return written[0].to_numpy()[found | self._near(names, typed.columns[1:], _arrays(rejected))]

    def _near(self, names: Sequence[str], cells: Sequence[pa.ChunkedArray], rejected: list[pa.Array]) -> np.ndarray:
        columns = [self._profile.sample.columns[name] for name in names]
        numeric = [place for place, column in enumerate(columns) if column.column.kind in NUMBERS]
        others = [place for place in range(len(names)) if place not in numeric]
        values = np.array([cells[place].to_numpy() for place in numeric]).reshape(len(numeric), len(cells[0])).T
        levels = np.array([list(map(_number, rejected[place].to_pylist())) for place in numeric])
        levels = levels.reshape(len(numeric), len(rejected[0])).T
        reaches = np.zeros_like(levels)
        for at, place in enumerate(numeric):
            column = columns[place]
            # A number that sorts rows into a few segments is a name for one, not a level.
            is_level = self._profile.roles[names[place]] in ("measure", "counter") and not (
                place and _few(column.counts)
            )
            if is_level and column.present:
                reaches[:, at] = _reach(levels[:, at], column.numbers)
        ours, theirs = (_joined([side[at] for at in others], len(side[0])) for side in (cells, rejected))
        segments = theirs.unique()
        ours, theirs = (pc.index_in(side, segments).fill_null(-1).to_numpy() for side in (ours, theirs))
        near = np.zeros(len(values), bool)
        for segment in np.unique(ours[ours >= 0]):
            rows, taught = np.flatnonzero(ours == segment), np.flatnonzero(theirs == segment)
            for at in taught[_distinct_levels(levels[taught], reaches[taught])]:
                near[rows] |= np.isclose(values[rows], levels[at], rtol=1e-14, atol=reaches[at]).all(axis=1)
        return near


def _few(counts: np.ndarray) -> bool:
    return 2 * len(counts) <= counts.sum()


def _reach(levels: np.ndarray, numbers: np.ndarray) -> np.ndarray:
    low, usual, high = np.quantile(numbers[~np.isnan(numbers)], [0.025, 0.5, 0.975])
    reach = np.minimum(NEAR * np.abs(levels), np.maximum(high - low, NEAR * np.abs(levels - usual)))
    return np.nan_to_num(reach, posinf=0)


def _distinct_levels(levels: np.ndarray, reaches: np.ndarray) -> np.ndarray:
    """A card of a million rows may have been rejected, so one level stands for those that are very close to it."""
    if not levels.shape[1]:
        return np.zeros(1, int)
    octaves = np.floor(np.log2(np.where(reaches > 0, reaches, 1)))
    coarse = np.where(reaches > 0, np.round(levels / 2**octaves * 8), levels)
    return np.unique(np.nan_to_num(np.hstack([octaves, coarse])), axis=0, return_index=True)[1]


def _arrays(rows: Sequence[Cells]) -> list[pa.Array]:
    return [pa.array(cells, pa.string()) for cells in zip(*rows, strict=True)]


def _joined(columns: Sequence[pa.Array], length: int = 0) -> pa.Array:
    texts = [column.cast(pa.string()).fill_null(_NONE) for column in columns]
    return pc.binary_join_element_wise(*texts, _APART) if texts else pa.chunked_array([pa.repeat("", length)])


def _number(text: str | None) -> float:
    try:
        return float(text or "")
    except ValueError:
        return np.nan
