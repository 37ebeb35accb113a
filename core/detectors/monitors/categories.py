"""Values that vanish from a column: under another name, or with their rows."""

from __future__ import annotations

import math
from itertools import permutations

import numpy as np

from ...engine.sql import ident, literal
from ...formatting import counted, day, listed, percent
from ...model.findings import Repair, Severity
from .baseline import FEWEST_POINTS
from .context import WINDOW, MonitorContext
from .gauges import Gauge
from .profile import FEW_VALUES, LONGEST_TEXT
from .readings import Reading
from .sample import Cells
from .segments import equals
from .volume import cut_short

LARGE = 0.05  # of the batch
CATEGORIES = ("text", "boolean", "integer")


def _shares(case: MonitorContext, name: str) -> dict[str, float]:
    cells = case.sample[name]
    return {cells.text(code): cells.counts[code] / cells.present for code in range(len(cells.values))}


def _regulars(case: MonitorContext, name: str) -> list[str]:
    """The values that might be regulars: a quick test, before any history is read."""
    usual, kind = case.past.usual(name), case.sample[name].column.kind
    if not usual or name in case.batch.contract.sensitive or usual[-1]["kind"] != kind:
        return []
    # Whole numbers are codes, rather than counts, when the same few come every time.
    distinct = sorted(column["distinct"] for column in usual)
    is_count = case.past.is_measure(name) and distinct[-1] > 8 and distinct[len(distinct) // 3] < distinct[-1]
    if kind == "integer" and (distinct[-1] > FEW_VALUES or is_count):
        return []
    usual = [column for column in usual if column["kind"] == kind]
    common = [{text for text, count in u["top"] if count >= max(3, 0.005 * u["present"])} for u in usual]
    values = sorted(set().union(*common))
    return [v for v in values if len(v) < LONGEST_TEXT and 2 * sum(v in one for one in common) > len(common)]


def _vanished(case: MonitorContext, name: str) -> list[Reading]:
    """Regular values that are absent, though chance would hardly have left them out. The largest comes first."""
    if not (regulars := _regulars(case, name)):
        return []
    here, found = _shares(case, name), []
    for value in regulars:
        reading = None if value in here else case.read(Gauge("share", name, value=value))
        if reading is None or reading.expected == 0 or reading.gauge.key in case.explained_keys:
            continue
        points = reading.points
        if not (alike := case.alike(points)):
            continue  # the branches may well be shut at such a time
        if len(alike) >= 4 and not all(point.value for point in points if point not in alike):
            points = alike
        shares = sorted(reading.gauge.unscaled(point.value) for point in points)
        least = shares[len(shares) // 25]
        seen_lately = all(point.value for point in [*points[-3:], *alike[-2:]])
        if seen_lately and case.sample[name].present * math.log1p(-min(least, 0.999)) < math.log(0.002):
            found.append(reading)
    return sorted(found, key=lambda reading: -reading.expected)


def _plain(text: str) -> str:
    return "".join(filter(str.isalnum, text.casefold())) or text


def _abbreviates(one: str, other: str) -> bool:
    """UK and United Kingdom, or mob and mobile."""
    shorter, longer = sorted((_plain(one), _plain(other)), key=len)
    letters = iter(longer)
    return shorter[:1] == longer[:1] and all(letter in letters for letter in shorter)


def recoding(case: MonitorContext) -> None:
    for name in case.open_columns(CATEGORIES):
        if not _regulars(case, name):
            continue
        column = case.profile["columns"][name]
        peaks = _peak_shares(case, name)
        shares = {text: count / column["present"] for text, count in column["top"] if count >= 3}
        # A stray that has been seen in a few rows is still new when it fills many.
        new = {text: share for text, share in shares.items() if peaks.get(text, 0) < min(share / 5, 0.02)}
        if not new or len(case.past.usual(name)) < FEWEST_POINTS:
            continue
        spellings = {_plain(text): text for text in sorted(peaks, key=peaks.__getitem__) if text not in new}
        is_text = column["kind"] == "text"
        mapping = {text: spellings[_plain(text)] for text in new if is_text and _plain(text) in spellings}
        gone = [reading for reading in _vanished(case, name) if reading.gauge.value not in mapping.values()]
        unmatched = {text: share for text, share in new.items() if text not in mapping}
        renamed = _renamed(case, gone, unmatched)
        if renamed and column["kind"] == "integer" and _one_factor(list(unmatched), gone):
            continue
        if renamed and not peaks.keys() & unmatched:
            mapping |= _pair(gone, unmatched)
        if mapping or renamed:
            moved = {text: share for text, share in new.items() if renamed or text in mapping}
            _report_recoding(case, name, moved, mapping, gone if renamed else [])


def _peak_shares(case: MonitorContext, name: str) -> dict[str, float]:
    peaks: dict[str, float] = {}
    for usual in case.past.usual(name, WINDOW):
        for text, count in usual["top"]:
            peaks[text] = max(peaks.get(text, 0), count / usual["present"])
    return peaks


def _renamed(case: MonitorContext, gone: list[Reading], new: dict[str, float]) -> bool:
    """New values have taken the rows of the vanished ones, rather than a larger share of fewer rows."""
    lost, volume = sum(reading.expected for reading in gone), case.read(Gauge("rows"))
    if not gone or not 0.5 * lost <= sum(new.values()) <= 2 * lost:
        return False
    return volume is None or volume.z > -3 or volume.change > -0.6 * lost


def _one_factor(new: list[str], gone: list[Reading]) -> bool:
    """Numbers that have all been multiplied alike have changed their unit."""
    old = [float(reading.gauge.value or 0) for reading in gone]
    factors = {round(float(text) / value, 6) for text in new for value in old if value}
    return len(old) > 1 and any(all(f"{value * factor:.15g}" in new for value in old) for factor in factors)


def _pair(gone: list[Reading], new: dict[str, float]) -> dict[str, str]:
    """Each new value's old one, where just one pairing fits their spellings or, failing that, their shares."""
    if len(gone) != len(new) or len(gone) > 6:
        return {}

    def fits(text: str, old: Reading) -> bool:
        return abs(old.gauge.scaled(new[text]) - old.baseline.centre) <= 3.5 * old.baseline.above

    pairings = [dict(zip(order, gone, strict=True)) for order in permutations(new)]
    by_spelling = [p for p in pairings if all(_abbreviates(text, old.gauge.value or "") for text, old in p.items())]
    by_share = [p for p in by_spelling or pairings if all(fits(text, old) for text, old in p.items())]
    chosen = by_spelling if len(by_spelling) == 1 else by_share
    return {text: old.gauge.value or "" for text, old in chosen[0].items()} if len(chosen) == 1 else {}


def _report_recoding(
    case: MonitorContext, name: str, moved: dict[str, float], mapping: dict[str, str], gone: list[Reading]
) -> None:
    cells, share = case.sample[name], sum(moved.values())
    values = [*moved, *mapping.values()]
    readings = [r for value in values if (r := case.read(Gauge("share", name, value=value)))] + gone
    least = case.bar("recoding", Gauge("share", name), LARGE)[1]
    if not readings or share < least / 2:
        return
    # A column with one value that turns to an unrelated one is most often a version, a season or a source.
    label_moved = len(cells.values) == 1 and not any(_abbreviates(new, old) for new, old in mapping.items())
    exact = mapping.keys() == moved.keys() and not label_moved and max(map(len, moved)) < LONGEST_TEXT
    olds = list(dict.fromkeys([*mapping.values(), *(reading.gauge.value or "" for reading in gone)]))
    repair = None
    if exact:
        codes = [code for code in range(len(cells.values)) if cells.text(code) in mapping]
        whens = " ".join(f"WHEN {equals(cells, [c])} THEN {literal(mapping[cells.text(c)])}" for c in codes)
        repair = Repair(equals(cells, codes), {name: f"CASE {whens} ELSE {ident(name)}::VARCHAR END"})
    case.report(
        "recoding", "recoded_values", "high" if share >= least and not label_moved else "low", readings, [name],
        title=f"Looks like recoded values: {name} says {listed(list(moved), 3)} where it used to say {listed(olds, 3)}",
        fix=f"Replace {listed([f'{new} with {old}' for new, old in mapping.items()])}" if exact
        else f"Ask what the new values of {name} stand for",
        repair=repair, count=round(share * case.profile["columns"][name]["present"]),
    )  # fmt: skip


def letter_case(case: MonitorContext) -> None:
    """Recoding in a column with too many values to list."""
    for name in case.open_columns(["text"]):
        reading = case.read(Gauge("lowercase", name))
        if reading and case.profile["columns"][name]["distinct"] > 20 and case.grade("recoding", reading) == "high":
            case.report(
                "recoding", "recoded_values", "high", [reading], [name],
                title=f"Looks like recoded values: {name} has changed its letter case",
                fix=f"Ask for {name} in its usual letter case", count=round(abs(reading.change) * case.batch.rows),
            )  # fmt: skip


def lost_segment(case: MonitorContext) -> None:
    """A missing segment that the volume bears out. It changes every other figure, so it is looked for early."""
    if (volume := case.read(Gauge("rows"))) and volume.z <= -3 and volume.change <= -0.25:
        missing_segment(case, least=-volume.change / 2)


def missing_segment(case: MonitorContext, least: float = 0) -> None:
    if case.batch.late or any(finding.cause == "missing_segment" for finding in case.findings):
        return
    vanished = {name: gone for name in case.open_columns(CATEGORIES) if (gone := _vanished(case, name))}
    if not vanished:
        return
    # A segment takes with it the smaller ones that lie within it.
    name = max(vanished, key=lambda name: sum(reading.expected for reading in vanished[name]))
    gone, volume = vanished[name], case.read(Gauge("rows"))
    share = sum(reading.expected for reading in gone)
    if share < least or _is_other_fault(case, name, gone):
        return
    always_all = len({column["distinct"] for column in case.past.usual(name, 28)}) == 1
    large = gone[0].expected >= case.bar("segments", gone[0].gauge, LARGE)[1] or always_all
    severity: Severity = "high" if large and not (case.special and case.special[0] <= 1) else "low"
    if severity == "low" and share < LARGE / 2:
        return
    values = listed([reading.gauge.value or "" for reading in gone], 3, "or")
    count = round(share * (volume.expected if volume else case.batch.rows))
    case.report(
        "segments", "missing_segment", severity, gone + ([volume] if volume and volume.z < -2 else []), [name],
        whole_batch=severity == "high", count=count,
        title=f"A segment is missing: there are no rows where {name} = {values}",
        reason=f"Such rows usually make up {percent(share)} of a batch.",
        fix=f"Ask for the rows of {day(case.batch.time)} where {name} = {values}: about {counted(count, 'row')}",
        evidence={"segment": {"column": name, "value": values}},
    )  # fmt: skip


def _is_other_fault(case: MonitorContext, name: str, gone: list[Reading]) -> bool:
    if (volume := case.read(Gauge("rows"))) is None:
        return False
    cells, share = case.sample[name], min(0.99, sum(reading.expected for reading in gone))
    beyond = volume.shift - math.log1p(-share)  # the change in volume that these rows do not account for
    if cells.column.kind == "integer" and (beyond > 4 * volume.baseline.below or volume.z > -1):
        return True  # the numbers have moved, and the rows are still there
    if share < 0.5 and beyond < -max(0.25, 3 * volume.baseline.below) and volume.z < -3:
        return True  # far more has gone
    # A file in the order of this column has lost its end.
    return (
        _in_order(cells)
        and (len(gone) > 1 or beyond < -3 * volume.baseline.below or cut_short(case) is not None)
        and share < 0.8
    )


def _in_order(cells: Cells) -> bool:
    """Whether a row's value tells most of its place in the file."""
    places = np.flatnonzero(cells.codes >= 0)
    codes = cells.codes[places]
    if len(cells.values) < 2 or len(cells.values) > len(places) / 5:
        return False
    return bool((np.bincount(codes, places) / cells.counts)[codes].var() >= 0.5 * places.var())
