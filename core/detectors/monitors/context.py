"""One batch under examination: its readings, and which of them the findings so far explain."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import Any

from ...contract.monitors import MonitorName, MonitorSetting, tuning
from ...model.batch import Batch
from ...model.findings import Finding, Severity
from ...sources.columns import NUMBERS, TIMES
from .association import PAIRS
from .baseline import Point, middle
from .calendar import AROUND, nearest_special
from .gauges import KINDS, Gauge
from .past import Past
from .profile import Profile
from .readings import Reading, take_reading
from .sample import Cells

WINDOW = 56  # batches in a baseline
STRAYED = 3  # standard deviations beyond which an incident is taken to have touched a metric


class MonitorContext:
    def __init__(self, batch: Batch, sample: dict[str, Cells], profile: Profile, past: Past) -> None:
        self.batch, self.sample, self.profile, self.past = batch, sample, profile, past
        self.seasons = past.seasons(batch.time)
        self.special = nearest_special(batch.contract, batch.time.date())
        self.readings: dict[Gauge, Reading | None] = {}
        self.findings: list[Finding] = []
        self.explained_columns: set[str] = set()
        self.explained_keys: set[str] = set()
        self.other_rows = False  # rows have newly been lost or added, so the batch is no fair sample

    @cached_property
    def watched(self) -> list[str]:
        """The columns whose values should stay alike from batch to batch."""
        return [
            name
            for name, cells in self.sample.items()
            if cells.column.kind not in TIMES and cells.present and not self.past.follows_clock(name)
        ]

    def open_columns(self, kinds: Sequence[str] = (), among: Iterable[str] | None = None) -> Iterator[str]:
        """Those that no finding explains yet."""
        for name in self.watched if among is None else among:
            if name not in self.explained_columns and (not kinds or self.sample[name].column.kind in kinds):
                yield name

    def points(self, gauge: Gauge, most: int = WINDOW) -> list[Point]:
        found, key = [], gauge.key
        for one in reversed(self.past.profiled):
            if key not in one.tainted and (measured := gauge.read(one.profile)):
                found.append(Point(gauge.scaled(measured[0]), one.seasons, measured[1], key in one.rejected))
                if len(found) == most:
                    break
        return found[::-1]

    def alike(self, points: Sequence[Point]) -> list[Point]:
        """Those from the same weekday or, within days, from the same hour of a working day or a weekend."""
        cycle = slice(1, 2) if self.past.intraday else slice(1)
        return [point for point in points if point.seasons[cycle] == self.seasons[cycle]]

    def read(self, gauge: Gauge) -> Reading | None:
        """None where the metric does not apply, or its history is too short."""
        if gauge not in self.readings:
            self.readings[gauge] = None
            if measured := gauge.read(self.profile):
                noise = gauge.kind.noise
                if gauge.name in ("level", "segment_level"):
                    spreads = [usual["spread"] for usual in self.past.usual(gauge.column or "") if "spread" in usual]
                    noise = middle(spreads or [1]) / (2 if gauge.by else 1)
                points = self.points(gauge, len(self.past.profiled) if self.past.intraday else WINDOW)
                self.readings[gauge] = take_reading(gauge, *measured, points, self.seasons, noise)
        return self.readings[gauge]

    def setting(self, monitor: MonitorName, gauge: Gauge) -> MonitorSetting:
        return tuning(self.batch.contract.monitors, monitor, gauge.name, gauge.column)

    def is_tuned(self, monitor: MonitorName, gauge: Gauge) -> bool:
        """The owner's own limits replace the monitor's second thoughts."""
        return bool(self.setting(monitor, gauge).model_fields_set & {"threshold", "min_change"})

    def bar(self, monitor: MonitorName, gauge: Gauge, min_change: float | None = None) -> tuple[float, float]:
        """The significance and the size that an alert needs."""
        tuned = self.setting(monitor, gauge)
        usual_change = gauge.kind.min_change if min_change is None else min_change
        return tuned.threshold or gauge.kind.threshold, usual_change if tuned.min_change is None else tuned.min_change

    def grade(
        self, monitor: MonitorName, reading: Reading | None, sign: int = 0, min_change: float | None = None
    ) -> Severity | None:
        """`high` when significant and large, `low` when as significant and half as large. `sign` picks a direction."""
        if reading is None or reading.gauge.key in self.explained_keys or reading.shift * sign < 0:
            return None
        threshold, size = self.bar(monitor, reading.gauge, min_change)
        # Once a shift has lasted, less is needed to say that it goes on; otherwise its card would come and go.
        ease = 0.6 if abs(reading.z) >= 0.6 * threshold and len(self.past.running(reading.gauge.key)) >= 2 else 1
        if abs(reading.z) < ease * threshold:
            return None
        if abs(reading.change) >= ease * size:
            return "high"
        tuned = self.setting(monitor, reading.gauge).min_change is not None
        return "low" if abs(reading.change) >= size / 2 and not tuned else None

    def main_gauges(self, name: str) -> list[Gauge]:
        """A column's charted metrics."""
        kind, gauges = self.sample[name].column.kind, [Gauge("missing", name)]
        if kind == "timestamp":
            return [*gauges, Gauge("earliest", name), Gauge("latest", name)]
        if name not in self.watched:
            return gauges
        gauges += [Gauge("change", name), Gauge("placeholder", name), Gauge("commonest", name)]
        if kind in NUMBERS and self.past.is_measure(name):
            gauges += [Gauge("level", name), Gauge("total", name)]
        if basket := self.profile["baskets"].get(name):
            gauges.append(Gauge("like_for_like", name, basket["by"]))
        return gauges + ([Gauge("length", name), Gauge("lowercase", name)] if kind == "text" else [])

    def detailed_gauges(self) -> Iterator[Gauge]:
        """The metrics of single values, segments and pairs of columns, which are read only on suspicion."""
        for name, cells in self.sample.items():
            yield Gauge("missing_alone", name)
            yield from [Gauge("nearly_latest", name)] if cells.column.kind == "timestamp" else []
        for name in self.watched:
            column = self.profile["columns"][name]
            yield from (Gauge("share", name, value=value) for value in self.common_values(name))
            lengths = column.get("lengths", {})
            yield from (Gauge("at_length", name, value=length) for length in lengths if lengths[length] >= 0.1)
        for by, segments in self.profile["segments"].items():
            yield from (Gauge("segment_level", m, by, value) for value in segments for m in self.profile["measures"])
        yield from self.weakened_relations

    def common_values(self, name: str) -> list[str]:
        """The values that fill a fair share of a column, now or in the past."""
        profiles = [] if name in self.batch.contract.sensitive else [self.profile, *self.past.landmarks]
        columns = [column for profile in profiles if (column := profile["columns"].get(name))]
        return list({text: 0 for c in columns for text, count in c["top"] if count >= max(3, 0.01 * c["present"])})

    @cached_property
    def weakened_relations(self) -> list[Gauge]:
        now, then = self.profile["relations"], [profile["relations"] for profile in self.past.landmarks]
        pairs = {(by, name): 0 for one in then for by in one if by in now for name in one[by] if name != PAIRS}
        return [
            Gauge("relation", name, by)
            for by, name in pairs
            if now[by].get(name, 0) <= 0.8 * middle([one.get(by, {}).get(name, 0) for one in then]) - 0.1
        ]

    def report(
        self,
        monitor: MonitorName,
        cause: str,
        severity: Severity,
        readings: Sequence[Reading],
        columns: Sequence[str] = (),
        *,
        whole_batch: bool = False,
        metrics: Sequence[str] | None = None,
        **parts: Any,
    ) -> None:
        """Adds a finding, unless it is muted. Either way, later monitors leave alone what it explains."""
        lead = readings[0]
        touched = self._touched(readings, columns, whole_batch)
        self.explained_keys.update(reading.gauge.key for reading in (touched if severity == "high" else readings))
        if severity == "high":
            self.explained_columns.update(columns)
            self.other_rows |= whole_batch and len(self.past.running(lead.gauge.key)) < 3
        settings = [self.setting(monitor, Gauge(lead.gauge.name, name)) for name in columns] or [
            self.setting(monitor, lead.gauge)
        ]
        if all(setting.mute for setting in settings):
            return
        evidence: dict[str, Any] = {"metric": lead.gauge.key, "points": [reading.sentence for reading in readings[1:4]]}
        evidence |= parts.pop("evidence", {})
        shown = {reading.gauge.by for reading in readings[:4]} | {evidence.get("segment", {}).get("column")}
        evidence["mentions"] = sorted(name for name in shown if name and name not in columns)
        finding = Finding(
            tier=3,
            type="batch",
            rule=monitor,
            columns=tuple(columns),
            cause=cause,
            severity=settings[0].severity or severity,
            metrics=tuple(metrics or (reading.gauge.key for reading in touched)),
            evidence=evidence,
            reason=parts.pop("reason", lead.sentence),
            count=parts.pop("count", self.batch.rows),
            **parts,
        )
        finding.features = self._features(finding, lead, touched)
        self.findings.append(finding)

    def _touched(self, readings: Sequence[Reading], columns: Sequence[str], whole_batch: bool) -> list[Reading]:
        gauges = [Gauge("gold"), *(g for name in self.sample for g in self.main_gauges(name)), *self.detailed_gauges()]
        if whole_batch:
            gauges += [Gauge("rows"), Gauge("repeated"), Gauge("overlap")]
            # Other rows make for other figures, but what strays only later is news of its own.
            if running := self.past.running(readings[0].gauge.key):
                onset = {key for flag in running[-3:] for key in flag.metrics}
                gauges = [g for g in gauges if g.key in onset or g.name == "total"] if len(running) >= 3 else gauges
        else:
            gauges = [g for g in gauges if g.name == "gold" or g.column in columns or g.by in columns]
        strayed = [
            r for g in gauges if (r := self.read(g)) and abs(r.z) >= STRAYED and g.key not in self.explained_keys
        ]
        return list({reading.gauge: reading for reading in [*readings, *strayed]}.values())

    def _features(self, finding: Finding, lead: Reading, touched: list[Reading]) -> dict[str, float]:
        strongest = dict.fromkeys(KINDS, 0.0)
        for reading in touched:
            strongest[reading.gauge.name] = max(strongest[reading.gauge.name], reading.z, key=abs)
        features = {f"z_{name}": math.asinh(z) / 3 for name, z in strongest.items()}
        features |= {
            f"signature_{finding.cause}": 1.0,
            "significance": math.asinh(abs(lead.z)) / 3,
            "effect": min(3.0, abs(lead.shift)),
            "share_of_rows": min(1.0, finding.count / max(1, self.batch.rows)),
            "batch_size": math.log10(1 + self.batch.rows) / 6,
            "history": min(1.0, len(lead.points) / WINDOW),
            "calendar_nearness": 1 - self.special[0] / (AROUND + 1) if self.special else 0.0,
            "lasted": min(1.0, len(self.past.running(lead.gauge.key)) / 7),
            "metrics_touched": math.log1p(len(touched)) / 4,
            "repairable": float(finding.repair is not None or finding.withdraws),
        }
        return {name: round(value, 4) for name, value in features.items()}
