"""Tier 3 on one batch: measure it, judge the measures, and then name what was found."""

from __future__ import annotations

from datetime import UTC, datetime
from functools import partial

import numpy as np

from ...contract.monitors import MetricName
from ...model.batch import Metric
from ...model.findings import Finding
from ...sources.columns import NUMBERS
from ..protocol import Context, Detector, State
from . import bursts, categories, completeness, drift, duplicates, lost_rows, shifts, swaps, trends, units
from .business import business
from .context import MonitorContext
from .figures import read_figures
from .fingerprints import SKETCH_SIZE, fingerprint
from .forest import isolation_forest
from .judging import Judgement
from .lessons import Lessons
from .measures import Recorder
from .measuring import Table, measure, segments_of
from .past import Past, still_learning
from .profile import Profile, describe, is_serial, take_census
from .series import Series
from .volume import ROWS, read_volume
from .wording import label

MOST_METRICS = 150
MOST_SCORES, LEAST_SCORE = 12, 0.3  # of the views that came nearest to an alert; a reported miss is looked for in them
_OF_BATCH: tuple[MetricName, ...] = ("gold", "repeated", "overlap")
_CHARTED: tuple[MetricName, ...] = (
    "missing",
    "level",
    "earliest",
    "latest",
    "total",
    "placeholder",
    "commonest",
    "length",
)
# The narrowest causes come first, since each leaves alone what an earlier one has explained.
CAUSES = (
    duplicates.stale,
    duplicates.duplicates,
    swaps.swap,
    lost_rows.lost_segment,
    completeness.truncation,
    categories.recoding,
    bursts.bursts,
    completeness.completeness,
    units.units,
    categories.letter_case,
    completeness.defaults,
    lost_rows.missing_segment,
    lost_rows.volume,
    swaps.relations,
)
UNNAMED = (shifts.unexplained, drift.drift, trends.volume_trends, shifts.gold, isolation_forest)


class Monitors(Detector):
    """It has no fitted state: it learns from the stored profiles, so a decision counts from the next batch."""

    name, label, tier = "batch_monitors", "the batch against its history", 3

    def score(self, context: Context, state: State | None) -> list[Finding]:
        batch, sample = context.batch, context.profile.sample
        past, census = Past(context.history.batches, batch.time), take_census(batch, sample)
        profile = context.measured.profile
        profile |= describe(batch, sample, census) | fingerprint(census, past)
        profile |= {"metrics": batch.metrics} if batch.metrics else {}
        table = _table(context, past, profile)
        found = measure(table, past)
        _add_totals(found, table, profile)
        measures, lessons = found.measures(), Lessons(past.batches)
        profile |= {"views": measures.packed, "measures": table.measures, "serial": table.serial}
        profile["segments"] = {by.name: list(segments_of(by).values()) for by in table.dividers}

        volume = None if batch.late else read_volume(batch.rows, past, batch.contract, lessons)
        judgement = Judgement(measures, table, past, batch.contract, lessons, {*_CHARTED, *_OF_BATCH, "like_for_like"})
        examined = MonitorContext(batch, table, sample.rows, profile, past, lessons, judgement, volume)
        figures = {name: read_figures(name, now, past, batch.contract, lessons) for name, now in batch.metrics.items()}
        if not still_learning(past.batches) and (table.columns or not batch.unwatched):
            for monitor in (*CAUSES, partial(business, figures=figures), *UNNAMED):
                monitor(examined)
                if any(finding.withdraws for finding in examined.findings):
                    break
            profile["scores"] = _scores(examined)
        context.measured.metrics += [*_metrics(examined), *(one.metric for some in figures.values() for one in some)]
        return examined.findings


def _table(context: Context, past: Past, profile: Profile) -> Table:
    batch, shape, roles = context.batch, context.profile.shape, context.profile.roles
    start = batch.time if past.intraday else datetime.combine(batch.time.date(), datetime.min.time())
    numbers = (one for one in context.profile.sample.columns.values() if one.column.kind in NUMBERS and one.present)
    return Table(
        {name: column for name, column in context.profile.sample.columns.items() if name not in batch.unwatched},
        roles,
        batch.contract.sensitive,
        dated={name for name, column in profile["columns"].items() if past.follows_clock(name, column, roles[name])},
        origin=start.replace(tzinfo=UTC).timestamp(),
        updates=shape == "snapshot",
        returns=shape != "log",
        serial=[one.name for one in numbers if roles[one.name] == "measure" and is_serial(one)],
    )


def _add_totals(found: Recorder, table: Table, profile: Profile) -> None:
    rows = profile["rows"]
    found.add("gold", None, profile["gold"] / max(1, rows), rows)
    if "repeated" in profile:
        found.add("repeated", None, profile["repeated"], rows)
    if "overlap" in profile:
        found.add("overlap", None, profile["overlap"], min(rows, SKETCH_SIZE))
    for name, column in profile["columns"].items():
        if column.get("total", 0) > 0 and name in table.columns and table.is_measure(name):
            found.add("total", name, column["total"], rows)


def _scores(context: MonitorContext) -> dict[str, list]:
    """For each view, how near it came to an alert under the usual limits, and its column."""
    readings = sorted([*context.judgement.strayed, *filter(None, [context.volume])], key=lambda one: one.score)
    return {
        series.view_key: [round(one.score * context.lessons.factor(series.view_key, series.column), 2), series.column]
        for one in readings[-MOST_SCORES:]
        if (series := one.series) and one.score >= LEAST_SCORE
    }


def _metrics(context: MonitorContext) -> list[Metric]:
    """Those that findings point to, and the main ones. In a wide table, completeness and levels come first."""
    judged, volume = context.judgement, context.volume
    main = [Series(name) for name in _OF_BATCH]
    views = set(judged.stack.views)
    main += [Series(name, column) for name in _CHARTED for column in context.table.columns if (name, column) in views]
    indexes = np.flatnonzero([name == "like_for_like" for name, _ in judged.stack.views])
    main += filter(None, map(judged.series_at, np.flatnonzero(np.isin(judged.stack.owners, indexes)).tolist()))
    measured = [
        (series, at) for series in main[:MOST_METRICS] if (at := judged.place(series, learned=False)) is not None
    ]
    chosen = dict(measured[: MOST_METRICS - 1])
    chosen |= {series: at for series in context.cited if (at := judged.place(series)) is not None}
    band = (volume.expected, volume.low, volume.high) if volume else ()
    metrics = [Metric(ROWS.key, label(ROWS), context.batch.rows, None, None, *band)]
    for (series, at), (value, *limits) in zip(
        chosen.items(), judged.ranges(list(chosen.values())).tolist(), strict=True
    ):
        name = label(series, context.is_timed(series))
        metrics.append(
            Metric(series.key, name, value, series.column, series.segment, *(limits if judged.judged[at] else ()))
        )
    return metrics
