"""One batch under examination: what has changed in it, and which of that the findings so far explain."""

from __future__ import annotations

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pyarrow as pa

from ...contract.monitors import MonitorName, MonitorSetting, tuning
from ...model.batch import Batch
from ...model.findings import Cause, Finding, Severity
from ...profiling.encoding import EncodedColumn
from ...sources.columns import TIMES
from .calendar import AROUND, nearest_special
from .judging import NEXT_TO_NONE, Judgement
from .lessons import Lessons
from .limits import BORDERLINE
from .measures import HISTORY_DEPTH
from .measuring import Table, measure
from .past import MONTHLY, Past
from .profile import Profile
from .readings import Reading
from .segments import rows_in
from .series import VIEWS, Series
from .volume import ROWS, Volume
from .wording import sentence, value_words

STARK = 2  # times the significance that alerts: such a change is no side effect of having other rows
UNDONE = 1.3  # the most that may be left of a stark change, once its cause is undone
EXAMPLES, ORDINARY_EXAMPLES = 4, 3
_MAY_BE_LIFE = ("other", "missing_values", "default_values", "broken_relation", "volume_spike")
_SAME_TOPIC = {"digits": "rounding", "below": "above", "commonest": "share", "missing_alone": "missing"}
# These follow from any change that makes rows more alike.
_OF_WHOLE_ROWS = ("repeated", "twins", "gold")
LASTING = 3  # batches, after which a change in the rows is no longer new


@dataclass
class MonitorContext:
    batch: Batch
    table: Table
    row_numbers: np.ndarray  # of the sample's rows
    profile: Profile
    past: Past
    lessons: Lessons
    judgement: Judgement
    volume: Volume | None
    findings: list[Finding] = field(default_factory=list)
    cited: list[Series] = field(default_factory=list)
    explained: set[Series] = field(default_factory=set)
    explained_columns: set[str] = field(default_factory=set)
    other_rows: bool = False  # rows have newly been lost or added, so the batch is no fair sample

    @property
    def days_from_special(self) -> int:
        """To the nearest holiday or event; more than AROUND where none is near, or a batch spans weeks."""
        near = nearest_special(self.batch.contract, self.batch.time.date())
        return near[0] if near and self.past.hours_apart < MONTHLY else AROUND + 1

    def read(self, series: Series) -> Reading | None:
        return self.volume if series == ROWS else self.judgement.read(series)

    def strayed(self, *names: str, column: str | None = None) -> list[Reading]:
        """What is out of the ordinary and not yet explained, the most significant first."""
        return [
            reading
            for reading in self.judgement.strayed
            if (not names or reading.series.name in names) and (column is None or reading.series.column == column)
            if reading.series not in self.explained and self.explained_columns.isdisjoint(reading.series.columns)
        ]

    def changes(self, *names: str, column: str | None = None) -> list[Reading]:
        """Those of them that are worth a finding."""
        return [reading for reading in self.strayed(*names, column=column) if reading.severity]

    def trial(self, table: Table, only: Collection[str] | None = None) -> Judgement:
        return Judgement(
            measure(table, self.past, only).measures(), table, self.past, self.batch.contract, self.lessons
        )

    def is_ordinary(self, edited: Sequence[EncodedColumn], ignoring: Collection[str] = ()) -> bool:
        """Whether these columns would pass, if they stood in place of the batch's own. This tests a cause."""
        names = {column.name for column in edited}
        table = replace(self.table, columns=self.table.columns | {column.name: column for column in edited})
        trial = self.trial(table, names)

        def worst(judgement: Judgement) -> float:
            ours = (one for one in judgement.strayed if one.size >= 1 and names.intersection(one.series.columns))
            return max((one.significance for one in ours if one.series.name not in ignoring), default=0)

        return worst(trial) < (UNDONE if worst(self.judgement) >= STARK * UNDONE else 1)

    def setting(self, monitor: MonitorName, series: Series) -> MonitorSetting:
        return tuning(self.batch.contract.monitors, monitor, series.name, series.column)

    def is_timed(self, series: Series) -> bool:
        return series.column is not None and self.table.columns[series.column].column.kind in TIMES

    def words(self, series: Series) -> str:
        return value_words(series, self.is_timed(series))

    def say(self, reading: Reading) -> str:
        return sentence(reading, self.words(reading.series))

    def report(
        self,
        monitor: MonitorName,
        cause: Cause,
        severity: Severity,
        readings: Sequence[Reading],
        columns: Sequence[str] = (),
        *,
        whole_batch: bool = False,
        rows: np.ndarray | None = None,
        metrics: Sequence[str] | None = None,
        variant: str | None = None,
        **parts: Any,
    ) -> None:
        """Adds a finding, unless it is muted. Either way, later monitors leave alone what it explains.

        `rows` marks those of the sample that show the change, where the first reading's bin does not.
        """
        lead = readings[0]
        # What is only worth a look must not account for an alert.
        others_touched = self._touched(lead, columns, whole_batch)
        touched = [*readings, *(one for one in others_touched if severity != "low" or not _is_stark_damage(one))]
        self.explained.update(reading.series for reading in touched)
        if severity == "high" and not whole_batch:
            self.explained_columns.update(columns)
        self.other_rows |= whole_batch and len(self.past.running(lead.series.view_key)) < LASTING
        settings = [self.setting(monitor, lead.series._replace(column=name)) for name in columns]
        settings = settings or [self.setting(monitor, lead.series)]
        if all(setting.mute for setting in settings):
            return
        others = {_topic(reading): reading for reading in readings[:0:-1] if reading.series != ROWS}
        others.pop(_topic(lead), None)
        shown = [lead, *sorted(others.values(), key=readings.index)[:3]]
        evidence: dict[str, Any] = {"metric": lead.series.key, "points": [self.say(one) for one in shown[1:]]}
        evidence |= self._examples(rows if rows is not None or lead.shift < 0 else rows_in(self.table, lead.series))
        evidence |= parts.pop("evidence", {})
        mentioned = {name for one in shown for name in (one.series.column, one.series.by)}
        mentioned |= {evidence.get("segment", {}).get("column"), *evidence.get("mentions", ())}
        evidence["mentions"] = sorted(name for name in mentioned if name in self.table.columns and name not in columns)
        keys = metrics or [lead.series.key, *(reading.series.view_key for reading in touched)]
        segment, reason = evidence.get("segment"), parts.pop("reason", None) or self.say(lead)
        if segment and lead.series.column and not lead.series.segment:
            reason += f" Nearly all of those are where {segment['column']} = {segment['value']}."
        finding = Finding(
            tier=3,
            type="batch",
            rule=monitor,
            columns=tuple(columns),
            cause=cause,
            severity=settings[0].severity or severity,
            metrics=tuple(dict.fromkeys(keys)),
            variant=f"{segment['column']}={segment['value']}" if variant is None and segment else variant or "",
            evidence=evidence,
            reason=reason,
            count=parts.pop("count", self.batch.rows),
            **parts,
        )
        finding.features = self._features(finding, lead, touched)
        self.findings.append(finding)
        self.cited.append(lead.series)
        beyond_doubt = max(one.significance for one in touched) >= BORDERLINE or finding.repair or finding.withdraws
        goes_on = any(lead.series.view_key in one.excluded for one in self.past.profiled[-1:])
        if severity == "high" and not (beyond_doubt or goes_on) and cause in _MAY_BE_LIFE:
            self.profile.setdefault("borderline", []).append(finding.metrics[0])

    def _touched(self, lead: Reading, columns: Sequence[str], whole_batch: bool) -> list[Reading]:
        strayed = self.strayed()
        if not whole_batch:
            concerned = set(columns)
            return [
                one
                for one in strayed
                if concerned & {one.series.column, one.series.by} or (columns and one.series.name in _OF_WHOLE_ROWS)
            ]
        strayed = [one for one in strayed if one.series.view.natural or not _is_stark_damage(one)]
        strayed += [self.volume] if self.volume else []
        # Other rows make for other figures, but what strays only later is news of its own.
        if len(running := self.past.running(lead.series.view_key)) >= LASTING:
            onset = {key for flag in running for key in flag.metrics}
            return [one for one in strayed if one.series.view_key in onset or one.series.view.natural]
        return strayed

    def _examples(self, rows: np.ndarray | None) -> dict[str, Any]:
        if rows is None or not rows.any():
            return {}
        changed, ordinary = self.row_numbers[rows], self.row_numbers[~rows]
        middle = len(changed) // 2 // EXAMPLES * EXAMPLES  # neighbours, which is how a run of one value shows
        chosen = {
            "changed": changed[middle : middle + EXAMPLES],
            "ordinary": ordinary[:: 1 + len(ordinary) // ORDINARY_EXAMPLES],
        }
        return {"examples": {name: numbers.tolist() for name, numbers in chosen.items()}}

    def _features(self, finding: Finding, lead: Reading, touched: list[Reading]) -> dict[str, float]:
        strongest = dict.fromkeys(VIEWS, 0.0)
        for reading in touched:
            strongest[reading.series.name] = max(strongest[reading.series.name], reading.z, key=abs)
        features = {f"z_{name}": math.asinh(z) / 3 for name, z in strongest.items() if z}
        features |= {
            f"signature_{finding.cause}": 1.0,
            "significance": math.asinh(abs(lead.z)) / 3,
            "effect": min(3.0, abs(lead.shift)),
            "share_of_rows": min(1.0, finding.count / max(1, self.batch.rows)),
            "batch_size": math.log10(1 + self.batch.rows) / 6,
            "history": min(1.0, lead.points / HISTORY_DEPTH),
            "calendar_nearness": 1 - self.days_from_special / (AROUND + 1),
            "lasted": min(1.0, len(self.past.running(lead.series.view_key)) / 7),
            "metrics_touched": math.log1p(len(touched)) / 4,
            "repairable": float(finding.repair is not None or finding.withdraws),
        }
        return {name: round(value, 4) for name, value in features.items()}

    def rows_for(self, share: float) -> int:
        return max(1, round(abs(share) * self.batch.rows))


def _topic(reading: Reading) -> tuple[str, str | None]:
    """A card has one sentence for each."""
    name = reading.series.name
    return _SAME_TOPIC.get(name, name), reading.series.column


def _is_stark_damage(reading: Reading) -> bool:
    """A column has lost values, or holds what it never did. No choice of sound rows brings that about."""
    rose = reading.shift > 0 and reading.series.name not in ("runs", "extreme", *_OF_WHOLE_ROWS)
    return (
        rose
        and reading.score >= STARK
        and reading.series.column is not None
        and reading.most < reading.value * NEXT_TO_NONE
    )


def edited(column: EncodedColumn, rows: np.ndarray, values: Any = None) -> EncodedColumn:
    """The column with other values in some rows; with none, those cells are missing."""
    blank: Any = np.nan if column.is_numeric else None
    cells = np.append(column.values, blank)[column.codes]
    cells[rows] = blank if values is None else values
    return EncodedColumn.of(column.column, pa.array(cells, column.distinct.type, from_pandas=True))
