"""Turns suspect rows into findings: one for each column and kind of fault, with a sentence for each row."""

from __future__ import annotations

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ...engine.sql import ROW
from ...model.findings import Finding, anomaly_table
from ...model.segments import Segment
from .attribution import MISMATCHED, SLIPPED, UNUSUAL, Culprit, Judge
from .cells import plain, segment_of
from .certainty import DISPUTED, probability
from .checks import Range, Row
from .scoring import Suspects
from .sentences import brief_detail, detail

_EXPLAINED = 3000  # rows that break the same checks; more are one fault, and share one explanation
_TITLES = {
    UNUSUAL: "{column} is far outside its usual range",
    SLIPPED: "{column} has its decimal point in the wrong place",
    MISMATCHED: "{column} does not fit the rest of its row",
}
_FIXES = {
    SLIPPED: "Move the decimal point back",
    UNUSUAL: "Set {column} to the value that the rest of its row implies, where there is just one",
}


@dataclass
class _Draft:
    """A finding, while its rows are gathered."""

    explained: list[dict[str, Any]] = field(default_factory=list)
    tables: list[pa.Table] = field(default_factory=list)
    mentions: set[str] = field(default_factory=set)
    peers: dict[Segment, dict[str, Any]] = field(default_factory=dict)
    weights: Counter[Segment] = field(default_factory=Counter)
    sizes: list[float] = field(default_factory=list)
    alarms: float = 0.0

    def note(self, row: Row, culprit: Culprit, rows: int) -> Segment:
        """Records the evidence for some rows like this one, and gives its segment."""
        check, others = culprit.check, _others(culprit)
        segment = segment_of(others, row)
        self.mentions.update(others)
        self.alarms = max(self.alarms, check.alarms)
        if isinstance(check, Range) and check.target == culprit.column and (band := check.band(row)):
            self.peers[segment] = {"segment": segment.label, "low": band.low, "usual": band.usual, "high": band.high}
            self.weights[segment] += rows
            if band.usual and 0 < (ratio := abs(row[check.target] / band.usual)) < np.inf:
                self.sizes.append(abs(np.log10(ratio)))
        return segment

    def explain(self, row: Row, culprit: Culprit) -> None:
        repair = culprit.repair
        self.explained.append({
            "row": row[ROW],
            "value": plain(row[culprit.column]),
            "segment": self.note(row, culprit, 1),
            "detail": detail(row, culprit),
            "action": repair and "set",
            "fix": repair and plain(repair.value),
            "probability": probability(row, culprit),
        })  # fmt: skip

    def explain_alike(self, cells: pa.Table, row: Row, culprit: Culprit) -> None:
        self.note(row, culprit, len(cells))
        others = _others(culprit)
        segments = [
            Segment.of(others, one) for one in zip(*(_texts(cells[name]).to_pylist() for name in others), strict=True)
        ]
        self.tables.append(
            anomaly_table(
                cells[ROW],
                column=culprit.column,
                value=_texts(cells[culprit.column]),
                segment=segments or None,
                detail=brief_detail(culprit),
                probability=probability(row, culprit),
            )
        )

    def _withhold_disputed_fixes(self) -> None:
        """Where a segment's suspects all agree with one another, it may be the history that is out of date."""
        said: dict[Segment, list[dict[str, Any]]] = defaultdict(list)
        for one in self.explained:
            said[one["segment"]].append(one)
        for alike in said.values():
            if len(alike) > 1 and len({one["value"] for one in alike}) == 1:
                for one in alike:
                    one.update(action=None, fix=None, probability=min(one["probability"], DISPUTED))

    def finding(self, column: str, rule: str, batch_rows: int) -> Finding:
        if self.explained:
            if rule != SLIPPED:
                self._withhold_disputed_fixes()
            fields = {name: [one[name] for one in self.explained] for name in self.explained[0]}
            self.tables.append(anomaly_table(column=column, **fields))
        anomalies = pa.concat_tables(self.tables).sort_by("row")
        fixable = 1 - anomalies["action"].null_count / len(anomalies)
        return Finding(
            tier=2,
            type="record",
            rule=rule,
            columns=(column,),
            cause="broken_relation" if rule == MISMATCHED else "outlier",
            title=_TITLES[rule].format(column=column),
            reason="{value} {detail}",
            fix=_FIXES.get(rule, _FIXES[UNUSUAL]).format(column=column) if fixable else None,
            anomalies=anomalies,
            evidence={
                "mentions": sorted(self.mentions),
                "peers": [self.peers[segment] for segment, _ in self.weights.most_common(5)],
            },
            features={
                "share": len(anomalies) / batch_rows,
                "fixable_share": fixable,
                "expected_share": self.alarms,
                "powers_of_ten": float(np.median(self.sizes)) if self.sizes else 0.0,
            },
        )


def learned_findings(suspects: Suspects, judge: Judge, batch_rows: int) -> list[Finding]:
    drafts: dict[tuple[str, str], _Draft] = defaultdict(_Draft)
    for rows in _same_breaks(suspects.broken):
        broken = [judge.checks[place] for place in np.flatnonzero(suspects.broken[rows[0]])]
        if not broken:
            continue
        cells = suspects.cells.take(rows)
        if len(rows) <= _EXPLAINED:
            for row in cells.to_pylist():
                for culprit in judge.culprits(row, broken):
                    drafts[culprit.column, culprit.rule].explain(row, culprit)
            continue
        (row,) = cells.slice(0, 1).to_pylist()
        for culprit in judge.culprits(row, broken):
            rule = UNUSUAL if culprit.rule == SLIPPED else culprit.rule
            drafts[culprit.column, rule].explain_alike(cells, row, culprit)
    return [drafts[key].finding(*key, batch_rows) for key in sorted(drafts)]


def _same_breaks(broken: np.ndarray) -> list[np.ndarray]:
    """The rows, in groups that break the same checks."""
    packed = np.ascontiguousarray(np.packbits(broken, axis=1))
    patterns = pa.FixedSizeBinaryArray.from_buffers(
        pa.binary(packed.shape[1]), len(packed), [None, pa.py_buffer(packed)]
    )
    codes = patterns.dictionary_encode().indices.to_numpy()
    return np.split(np.argsort(codes, kind="stable"), np.bincount(codes).cumsum()[:-1])


def _others(culprit: Culprit) -> list[str]:
    return [name for name in culprit.check.columns if name != culprit.column]


def _texts(cells: pa.ChunkedArray) -> pa.Array:
    """As `plain` gives them, for many cells at once."""
    texts = cells.cast(pa.string()).combine_chunks()
    if pa.types.is_floating(cells.type):
        long = pc.or_(pc.match_substring(texts, "e"), pc.greater(pc.binary_length(texts), 15))
        redone = pa.array(map(plain, cells.filter(long).to_pylist()), pa.string())
        return pc.replace_with_mask(texts, long, redone)
    return texts
