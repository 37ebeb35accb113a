"""Changes that no named cause accounts for. Their card says what changed, and shows it."""

from __future__ import annotations

import string
from itertools import takewhile

import numpy as np

from ...model.findings import Severity
from .context import STARK, MonitorContext
from .judging import SIZEABLE, STRAYED
from .measures import HISTORY_DEPTH
from .readings import Reading
from .segments import rows_in, segment_of
from .series import Series
from .wording import LONGEST_QUOTE, headline, sentence

CHECK = "Check whether the change is real"
NEW_MIX = 0.15  # of the rows: a category that gains less is only worth a look, since new ones do come
SIDE_EFFECT = 0.6  # of the strongest column's blame: a column with less is taken to have moved with it
AS_WHOLE = 0.7  # of a segment's shift
AS_VARIED = 0.85
PRECEDENTS = 2
CLOCKS_CHANGE = (3, 4, 9, 10, 11)  # the months in which they do so, somewhere
MOST_COLUMNS = 5
YOUNG = 14  # batches


def unexplained(case: MonitorContext) -> None:
    found = [one for one in case.changes() if one.series.column and one.series.name != "total"]
    found = [one for one in found if _is_news(case, one)]
    # Late rows are no fair sample. Where a whole column has moved, its segments have nothing to add.
    moved = {one.series.column for one in found if one.series.name == "level" and one.severity == "high"}
    graded = {
        one: _severity(case, one)
        for one in found
        if not (case.batch.late and one.series.view.natural)
        and not (one.series.by and one.series.value and _is_as_whole(case, one, moved))
    }
    before = [
        flag for batch in case.past.on_time[-1:] for flag in batch.flags if flag.cause == "other" and flag.columns
    ]
    before = [flag for flag in before if flag.severity != "low" and flag.rule != "metric_change"]
    # A change that goes on keeps to its card. Whatever else moved shares one.
    for flag in [*before, None]:
        open_ = set(case.changes())
        ours = [one for one in graded if one in open_ and (flag is None or set(one.series.columns) & set(flag.columns))]
        if not ours:
            continue
        severity = min(graded[one] for one in ours)
        ours = sorted((one for one in ours if graded[one] == severity), key=lambda one: -_telling(one))
        _report(case, severity, ours, flag.columns if flag else _blamed(case, ours), flag.variant if flag else None)


def _is_news(case: MonitorContext, reading: Reading) -> bool:
    """One amount among many may come or go."""
    if reading.series.name == "share" and case.table.is_measure(reading.series.column or ""):
        return reading.tuned or abs(reading.change) >= SIZEABLE
    return reading.series.name != "extreme" or _piles_up(case, reading)


def _piles_up(case: MonitorContext, extreme: Reading) -> bool:
    """Not so when a value that is always common merely happens to be the batch's last."""
    column, rows = case.table.columns[extreme.series.column or ""], rows_in(case.table, extreme.series)
    share = case.read(Series("share", column.name, value=column.text(column.codes[rows][0])))
    return share is None or share.value > 2 * share.expected


def _is_as_whole(case: MonitorContext, part: Reading, moved: set[str | None]) -> bool:
    whole = case.read(Series("level", part.series.column)) if part.series.column in moved else None
    return whole is not None and whole.shift / part.shift > AS_WHOLE


def _telling(reading: Reading) -> float:
    """Of changes that are all beyond doubt, the plainest comes first: a form that is new, or one that has gone."""
    series, new = reading.series, reading.shift > 0 and not reading.most
    vague = series.name in ("familiar", "relation", "lookup", "commonest", "length", "at_length", "characters")
    return min(reading.significance, STARK) * (1 + new / 2 - vague / 3) + reading.significance / 1000


def _blamed(case: MonitorContext, readings: list[Reading]) -> tuple[str, ...]:
    blame: dict[str, float] = {}
    for one in readings:
        for name in one.series.columns:
            blame[name] = blame.get(name, 0) + min(one.significance, STARK) / len(one.series.columns)
    # Where some segments rise as others fall, their labels are as suspect as the measure.
    ways = {(one.series.column, one.series.by, one.shift > 0) for one in readings if one.series.name == "segment_level"}
    blame |= {by: blame[name] for name, by, up in ways if name and by and (name, by, not up) in ways}
    chosen = sorted(blame, key=lambda name: -blame[name])[:MOST_COLUMNS]
    chosen = [name for name in chosen if blame[name] >= SIDE_EFFECT * max(blame.values())]
    return tuple(name for name in case.table.columns if name in chosen or name in readings[0].series.columns)


def _severity(case: MonitorContext, reading: Reading) -> Severity:
    """Real life moves figures too: on holidays, at times that are new to the feed, and as labels move on."""
    series, column = reading.series, case.table.columns[reading.series.column or ""]
    if reading.tuned or reading.severity != "high":
        return reading.severity or "low"
    usual = case.past.usual(column.name, HISTORY_DEPTH)
    a_label = len(column.counts) == 1 and all(one["distinct"] == 1 for one in usual[-YOUNG:])
    a_newcomer = series.name == "share" and abs(reading.change) < NEW_MIX and reading.value > 0
    other_crowd = case.volume and (not case.volume.familiar or case.volume.z >= STRAYED)
    unlike_times = case.days_from_special <= 1 or reading.points < YOUNG or other_crowd
    of_the_mix = series.view.natural or reading.value * reading.most > 0
    only_order = series.name == "runs" and any(_newly_sorted(case, one) for one in case.strayed("runs"))
    doubtful = (
        of_the_mix and unlike_times and reading.significance < (2 if series.view.natural else 1) * STARK
    ) or _gained_a_digit(case, reading)
    seen_before = series.view.natural and reading.precedents >= PRECEDENTS
    return (
        "low"
        if a_label or a_newcomer or seen_before or only_order or doubtful or _is_summer_time(case, reading)
        else "high"
    )


def _is_summer_time(case: MonitorContext, reading: Reading) -> bool:
    """Times in UTC move by an hour when the clocks change."""
    if not case.is_timed(reading.series) or case.batch.time.month not in CLOCKS_CHANGE:
        return False
    ends = filter(None, (case.read(Series(name, reading.series.column)) for name in ("earliest", "nearly_latest")))
    return [round(abs(end.shift)) for end in ends] in ([1, 1], [0, 1], [1, 0])


def _newly_sorted(case: MonitorContext, runs: Reading) -> bool:
    """Each value's rows now stand together, and there are as many values as ever."""
    column = case.table.columns[runs.series.column or ""]
    usual = min(case.past.usual(column.name, YOUNG), key=lambda one: abs(one["present"] - column.present), default=None)
    if usual is None or np.count_nonzero(np.diff(column.codes)) > len(column.counts):
        return False
    variety = usual["distinct"] * (column.present / usual["present"]) ** (usual["distinct"] / usual["present"])
    return bool(len(column.counts) >= AS_VARIED * variety)


def _gained_a_digit(case: MonitorContext, reading: Reading) -> bool:
    """As R9999 does when it becomes R10000."""
    column = case.table.columns[reading.series.column or ""]
    if reading.series.name not in ("at_length", "length") or column.is_numeric:
        return False
    longest = max(column.values[:: 1 + len(column.values) // 100], key=len)
    return longest[len(longest.rstrip(string.digits)) :].startswith("10") and not case.changes(
        "opening", column=column.name
    )


def _report(
    case: MonitorContext, severity: Severity, readings: list[Reading], columns: tuple[str, ...], variant: str | None
) -> None:
    lead = next((one for one in readings if set(one.series.columns) & set(columns)), readings[0])
    # Values that are new because all have risen alike are best told as that rise.
    indexes = [one for name in columns for one in case.strayed("like_for_like", column=name)]
    lead = indexes[0] if indexes and lead.series.name in ("familiar", "lookup") and indexes[0].severity else lead
    series, what = lead.series, case.words(lead.series)
    rows = rows_in(case.table, series) if lead.shift > 0 or series.name == "segment_level" else None
    hidden = series.column in case.table.sensitive
    if rows is not None and rows.any() and series.name in ("opening", "closing") and not hidden:
        what = _shared_end(case, lead, rows) or what
    where, evidence = segment_of(case.table, rows if not series.segment else None, columns)
    if series.segment:
        evidence = {"segment": {"column": series.by or series.column, "value": what}}
    share = rows.mean() * min(1, lead.change / lead.value) if rows is not None and lead.shift > 0 else abs(lead.change)
    case.report(
        series.view.monitors[0], "other", severity, [lead, *(one for one in readings if one is not lead)], columns,
        title=headline(lead, what) + where, reason=sentence(lead, what), fix=CHECK, rows=rows, evidence=evidence,
        count=case.rows_for(share if series.view.scale == "share" else 1 if rows is None else rows.mean()),
        **{} if variant is None else {"variant": variant},
    )  # fmt: skip
    case.explained.update(one.series for one in readings)


def _shared_end(case: MonitorContext, reading: Reading, rows: np.ndarray) -> str | None:
    """`start with X-`, where all the values that start with X do."""
    column, way = case.table.columns[reading.series.column or ""], 1 if reading.series.name == "opening" else -1
    texts = [text[::way] for text in column.values[np.unique(column.codes[rows])]]
    ends = zip(min(texts), max(texts), strict=False)
    shared = "".join(first for first, _ in takewhile(lambda pair: pair[0] == pair[1], ends))[:LONGEST_QUOTE][::way]
    return f'{"start" if way > 0 else "end"} with "{shared}"' if len(texts) > 2 and len(shared) > 1 else None


def gold(case: MonitorContext) -> None:
    """What is left for use has changed, though what arrived has not. The rules that held the rows raise the alert."""
    for one in case.changes("gold", "total") if not case.findings else ():
        name, volume = one.series.column, case.volume
        if one.severity != "high":
            continue
        if name is None:
            case.report(
                "gold", "other", "low", [one], count=case.batch.rows - case.profile["gold"],
                title="Far fewer rows than usual reach gold", fix="Decide the cards that hold these rows",
            )  # fmt: skip
            return
        if volume and abs(volume.shift) < abs(one.shift) / 2:
            case.report(
                "gold", "other", "low", [one], [name], fix="Look at the largest values and the held rows",
                title=f"The total of {name} in gold is far {'higher' if one.shift > 0 else 'lower'} than usual",
            )  # fmt: skip
