"""Tier 3 on one batch."""

from collections.abc import Sequence
from dataclasses import dataclass

from ...model.batch import Batch, History, Metric, PastBatch
from ...model.findings import Finding
from . import categories, completeness, drift, duplicates, shifts, swaps, trends, units, volume
from .baseline import FEWEST_POINTS
from .context import MonitorContext
from .forest import isolation_forest
from .gauges import Gauge
from .past import Past
from .profile import Profile
from .sample import read_sample
from .survey import survey

MOST_METRICS = 150
# The narrowest signatures come first, since each monitor leaves alone what an earlier one has explained.
MONITORS = (
    duplicates.stale,
    duplicates.duplicates,
    swaps.swap,
    categories.lost_segment,
    completeness.completeness,
    completeness.placeholders,
    completeness.truncation,
    categories.recoding,
    categories.missing_segment,
    volume.volume,
    categories.letter_case,
    units.units,
    completeness.defaults,
    shifts.relations,
    shifts.levels,
    shifts.categories,
    drift.drift,
    trends.volume_trends,
    shifts.gold,
)


@dataclass
class Watch:
    profile: Profile
    metrics: list[Metric]
    findings: list[Finding]


def still_learning(past: Sequence[PastBatch]) -> bool:
    return sum(not (batch.late or batch.blocked) for batch in past) < FEWEST_POINTS


def watch(batch: Batch, history: History) -> Watch:
    past, sample = Past(history.batches, batch.time), read_sample(batch)
    case = MonitorContext(batch, sample.columns, survey(batch, sample, past), past)
    case.readings[volume.ROWS] = volume.read_volume(case)
    gauges = [volume.ROWS, Gauge("gold"), Gauge("repeated"), Gauge("overlap")]
    gauges += [gauge for name in sample.columns for gauge in case.main_gauges(name)]
    if not still_learning(history.batches):
        for monitor in MONITORS:
            monitor(case)
            if any(finding.withdraws for finding in case.findings):
                break
        readings = [reading for gauge in gauges[:MOST_METRICS] if (reading := case.read(gauge))]
        isolation_forest(case, readings, history.fitted, len(history.batches))
    return Watch(case.profile, _metrics(case, gauges), case.findings)


def _metrics(case: MonitorContext, gauges: list[Gauge]) -> list[Metric]:
    """Those that findings point to, and the main ones. In a wide table, completeness and levels come first."""
    cited = {finding.evidence["metric"] for finding in case.findings}
    ranked = sorted(gauges, key=lambda gauge: gauge.column is not None and gauge.name not in ("missing", "level"))
    chosen = dict.fromkeys([*ranked[:MOST_METRICS], *(gauge for gauge in case.readings if gauge.key in cited)])
    metrics = []
    for gauge in chosen:
        if (measured := gauge.read(case.profile)) is None:
            continue
        expected = low = high = None
        if reading := case.read(gauge):
            expected = reading.expected
            if gauge == volume.ROWS:
                low, high = volume.volume_limits(case, reading)
            else:
                low, high = reading.limits(*case.bar(gauge.kind.monitor, gauge))
        metrics.append(Metric(gauge.key, gauge.label, measured[0], gauge.column, gauge.segment, expected, low, high))
    return metrics
