"""Values that were lost: left empty, filled with a default, or cut short."""

from __future__ import annotations

import numpy as np

from ...formatting import day, listed
from ...model.findings import Repair, Severity
from .baseline import middle
from .context import WINDOW, MonitorContext
from .gauges import Gauge
from .profile import LONGEST_TEXT
from .readings import Reading
from .segments import equals, segment_of, shown
from .traits import placeholder_codes

TOGETHER = 0.8  # of the rows that one column lacks, the share that another lacks too when one fault blanked both


def completeness(case: MonitorContext) -> None:
    graded = {name: found for name in case.open_columns(among=case.sample) if (found := _emptier(case, name))}
    waiting = sorted(graded, key=lambda name: (graded[name][1] != "high", -graded[name][0].change))
    while waiting:
        lead, severity = graded[waiting[0]]
        blank = {name: case.sample[name].codes < 0 for name in waiting}
        rows = blank[waiting[0]]
        group = [n for n in waiting if (blank[n] & rows).sum() >= TOGETHER * min(blank[n].sum(), rows.sum())]
        waiting = [name for name in waiting if name not in group]
        columns = [name for name in case.sample if name in group]
        where, evidence = segment_of(case, rows, columns)
        subject = f"{listed(columns, 3)} {'is' if len(columns) == 1 else 'are'}"
        case.report(
            "completeness", "missing_values", severity, [graded[name][0] for name in group], columns,
            title=f"{subject} missing far more often than usual{where}",
            fix=f"Find out why {listed(columns, 3)} came empty, and ask for {day(case.batch.time)} again",
            count=_excess(case, lead), evidence=evidence,
        )  # fmt: skip


def _emptier(case: MonitorContext, name: str) -> tuple[Reading, Severity] | None:
    """Where cells are often empty together for a reason, as for a cancelled flight, those empty alone tell more."""
    reading = case.read(Gauge("missing", name))
    if reading is None or reading.shift <= 0 or reading.gauge.key in case.explained_keys:
        return None
    severity = case.grade("completeness", reading)
    if (
        severity != "high"
        and reading.z >= 2
        and len(reading.points) >= 21
        and not case.is_tuned("completeness", reading.gauge)
    ):
        severity = case.grade("completeness", case.read(Gauge("missing_alone", name)), +1) or severity
    return (reading, severity) if severity else None


def _excess(case: MonitorContext, reading: Reading) -> int:
    return round(reading.change * case.batch.rows)


def placeholders(case: MonitorContext) -> None:
    """Zero, -1, 9999, UNKNOWN and their like, in more rows than usual."""
    for name in case.open_columns(among=case.sample):
        reading, cells = case.read(Gauge("placeholder", name)), case.sample[name]
        if reading is None or not (severity := case.grade("defaults", reading, +1)) or case.past.follows_clock(name):
            continue
        usual = [column.get("placeholders", {}) for column in case.past.usual(name, WINDOW)]
        shares = case.profile["columns"][name]["placeholders"]
        rises = {text: share - middle([one.get(text, 0) for one in usual] or [0]) for text, share in shares.items()}
        code = max(placeholder_codes(cells), key=lambda code: rises[cells.text(code)])
        # Where zeros are everyday values, it takes far more of them to mean a fault.
        if reading.expected > 0.05 and not (reading.z >= 6 and reading.change >= 0.09):
            continue
        genuine = any(cells.text(code) in one for one in usual)
        few = cells.counts[code] < (8 if genuine or len(usual) < WINDOW else 4)
        _report_default(case, "low" if few else severity, reading, code, genuine)


def defaults(case: MonitorContext) -> None:
    """Any other value that suddenly fills a column in which no value usually dominates."""
    for name in case.open_columns():
        reading, cells = case.read(Gauge("commonest", name)), case.sample[name]
        if reading is None or case.grade("defaults", reading, +1) != "high" or reading.value < 2 * reading.expected:
            continue
        code = int(cells.commonest[0])
        share = case.read(Gauge("share", name, value=cells.text(code)[:LONGEST_TEXT]))
        # An order number is the commonest value of its day, and some orders are large.
        leaders = [usual["top"][0][0] for usual in case.past.usual(name) if usual["top"]]
        if reading.expected >= 0.02 and len(set(leaders)) > len(leaders) / 2 and reading.value < 0.9:
            continue
        if share and share.z >= 8 and reading.value >= 1.5 * max(reading.past_values) and cells.counts[code] >= 10:
            # No list says that this value means nothing, so its rows may be real.
            _report_default(case, "high", reading, code, genuine=True)


def _report_default(case: MonitorContext, severity: Severity, reading: Reading, code: int, genuine: bool) -> None:
    name = reading.gauge.column or ""
    cells = case.sample[name]
    value = shown(case, name, cells.text(code))
    where, evidence = segment_of(case, cells.codes == code, [name])
    again = f"Ask for {day(case.batch.time)} again: a default of {value} cannot be told from a real {value}"
    case.report(
        "defaults", "default_values", severity, [reading], [name],
        title=f"Looks like a default value: {name} is {value} far more often than usual{where}",
        fix=again if genuine else f"Set {name} to missing where it is {value}",
        repair=None if genuine else Repair(equals(cells, [code]), {name: "NULL"}),
        count=_excess(case, reading), evidence=evidence,
    )  # fmt: skip


def truncation(case: MonitorContext) -> None:
    """Texts pile up at one length, at the expense of longer ones."""
    for name in case.open_columns(["text"]):
        mean, usual = case.read(Gauge("length", name)), case.past.usual(name)
        if mean is None or mean.shift >= 0 or not usual:
            continue
        lengths = case.profile["columns"][name]["lengths"]
        rises = {n: share - middle([u.get("lengths", {}).get(n, 0) for u in usual]) for n, share in lengths.items()}
        width = max(rises, key=rises.__getitem__)
        reading = case.read(Gauge("at_length", name, value=width)) if rises[width] >= 0.03 else None
        if reading is None or not (severity := case.grade("truncation", reading, +1)):
            continue
        cells = case.sample[name]
        cut = np.array([len(text) == int(width) for text in cells.values])
        if _look_cut(case, name, cut, reading):
            where, evidence = segment_of(case, np.append(cut, False)[cells.codes], [name])
            case.report(
                "truncation", "truncated_values", severity, [reading, mean], [name],
                title=f"Looks like truncation: {name} is cut off after {width} characters{where}",
                fix=f"Have {name} widened at the source, and ask for {day(case.batch.time)} again",
                count=_excess(case, reading), evidence=evidence,
            )  # fmt: skip


def _look_cut(case: MonitorContext, name: str, cut: np.ndarray, reading: Reading) -> bool:
    """Not so when a familiar short value has grown commoner, or one new value has taken over."""
    cells, usual = case.sample[name], case.past.usual(name)
    known = {text for column in usual for text, _ in column["top"]}
    fresh = {cells.values[code]: cells.counts[code] / cells.present for code in np.flatnonzero(cut)}
    fresh = {text: share for text, share in fresh.items() if text not in known}
    if sum(fresh.values()) < 0.6 * reading.change:
        return False
    openings = {text[: int(reading.gauge.value or 0)] for text in known}
    from_known = sum(share for text, share in fresh.items() if text in openings)
    if sum(count for _, count in usual[-1]["top"]) >= 0.9 * usual[-1]["present"]:
        # Where every value is known and has simply become its initial, that is a new code.
        return from_known >= 0.6 * reading.change and (reading.gauge.value != "1" or reading.value < 1)
    return from_known > 0 or max(fresh.values()) < 0.5 * reading.change
