"""Sudden changes that fit no narrower signature: in relations, levels, the mix of categories, and gold."""

from __future__ import annotations

import math
from collections import Counter

from ...contract.monitors import MonitorName
from ...formatting import day, listed, number, percent
from ...model.findings import Severity
from ...sources.columns import NUMBERS
from .baseline import middle
from .context import MonitorContext
from .gauges import Gauge
from .profile import FEW_VALUES
from .readings import Reading
from .units import jumped_segments

CHECK = "Check whether the change is real. If it is here to stay, reject this card"


def relations(case: MonitorContext) -> None:
    """Each column looks as ever, but no longer goes with the rest of its row."""
    sound = set(case.open_columns(among=case.sample))
    readings = [case.read(gauge) for gauge in case.weakened_relations if {gauge.column, gauge.by} <= sound]
    broken = [
        reading
        for reading in readings
        if reading and case.grade("relations", reading, -1) == "high" and _has_snapped(reading)
        if not any(case.setting("relations", Gauge("relation", name)).mute for name in _ends(reading))
    ]
    if not broken:
        return
    blame: Counter[str] = Counter()
    for reading in broken:
        blame.update(dict.fromkeys(_ends(reading), round(-100 * reading.change)))
    columns = [name for name in case.sample if blame[name] == max(blame.values())]
    broken = sorted((r for r in broken if set(_ends(r)) & set(columns)), key=lambda reading: reading.change)
    others = list(dict.fromkeys(name for r in broken for name in _ends(r) if name != columns[0]))
    lead = broken[0]
    case.report(
        "relations", "broken_relation", "high", broken, columns,
        title=f"Looks like mixed-up rows: {columns[0]} no longer goes with {listed(others, 3)}",
        reason=f"{lead.gauge.by} usually tells {percent(min(1, lead.expected))} of {lead.gauge.column}, "
        f"and in this batch {percent(lead.value)}.",
        fix=f"Check the join or sort that fills {listed(columns)}, and ask for {day(case.batch.time)} again",
    )  # fmt: skip


def _ends(reading: Reading) -> tuple[str, str]:
    return reading.gauge.column or "", reading.gauge.by or ""


def _has_snapped(reading: Reading) -> bool:
    """A loose relation must vanish, and a tight one need only slip. Either must never have been so weak."""
    weakest = sorted(reading.past_values)[len(reading.points) // 40]
    if weakest >= 0.85:
        return reading.value <= 0.7 * weakest
    return reading.value <= 0.4 * weakest and weakest >= 0.15 and len(reading.points) >= 28


def levels(case: MonitorContext) -> None:
    """A measure has jumped, overall or in a segment."""
    found = []
    for name in case.open_columns(among=case.profile["measures"]):
        gauges = [gauge for gauge in case.main_gauges(name) if gauge.name in ("level", "like_for_like")]
        found += _strongest(case, "level", [*gauges, *jumped_segments(case, name, 1.3)])
    _report_shifts(case, "level", found)


def categories(case: MonitorContext) -> None:
    """The mix of a column's values has jumped."""
    found = []
    for name in case.open_columns():
        column = case.profile["columns"][name]
        shift = case.read(Gauge("change", name))
        if shift is None or shift.z < 3:
            continue
        few = column["distinct"] <= FEW_VALUES and column["kind"] not in NUMBERS
        shares = [Gauge("share", name, value=value) for value in case.common_values(name)] if few else []
        named = _strongest(case, "categories", shares)
        found += named or (_strongest(case, "categories", [shift.gauge]) if column["distinct"] > 1 else [])
    _report_shifts(case, "categories", found)


def _strongest(case: MonitorContext, monitor: MonitorName, gauges: list[Gauge]) -> list[tuple[Reading, Severity]]:
    graded = [
        (reading, severity)
        for gauge in gauges
        if (reading := case.read(gauge)) and (severity := case.grade(monitor, reading))
        if not case.setting(monitor, gauge).mute
    ]
    return sorted(graded, key=lambda pair: (pair[1] != "high", -abs(pair[0].z)))[:1]


def _report_shifts(case: MonitorContext, monitor: MonitorName, found: list[tuple[Reading, Severity]]) -> None:
    """Columns that move together share a card; one whose shift began earlier keeps its own."""
    groups: dict[tuple[str, ...], list[tuple[Reading, Severity]]] = {}
    before = [flag for batch in case.past.on_time[-1:] for flag in batch.flags if flag.cause == "drift"]
    for reading, severity in found:
        card = next((f.columns for f in before if reading.gauge.column in f.columns and f.severity == severity), ())
        groups.setdefault(card, []).append((reading, severity))
    for card, group in groups.items():
        group.sort(key=lambda pair: (pair[1] != "high", -abs(pair[0].z)))
        lead, severity = group[0]
        if not card and _is_volatile(case, lead):
            severity = "low"
        moved = {reading.gauge.column for reading, _ in group}
        segment = {"segment": {"column": lead.gauge.by, "value": lead.gauge.value}} if lead.gauge.segment else {}
        columns = card or [name for name in case.sample if name in moved]
        case.report(
            monitor, "drift", severity, [reading for reading, _ in group], columns,
            title=_title(lead), fix=CHECK, evidence=segment,
        )  # fmt: skip
        case.explained_columns.update(name for name in moved if name)


def _is_volatile(case: MonitorContext, reading: Reading) -> bool:
    """Real life moves figures too: on holidays, in young histories, and in metrics that always swing widely."""
    if case.is_tuned(reading.gauge.kind.monitor, reading.gauge):
        return False
    if reading.gauge.name in ("segment_level", "like_for_like"):  # one large customer can move these
        whole = case.read(Gauge("level", reading.gauge.column))
        if whole is None or whole.z * reading.z < 0 or abs(whole.z) < 5:
            return True
    if sum((value - reading.value) * reading.shift >= 0 for value in reading.past_values) >= 2:
        return True  # it has been there before
    if reading.gauge.name == "change" and case.sample[reading.gauge.column or ""].column.kind == "text":
        return True  # as when serial numbers gain a digit
    holiday = case.special is not None and case.special[0] <= 1
    young = len(reading.points) < 14 or not case.alike(reading.points)
    return holiday or young or (reading.deviation > 0.1 and abs(reading.z) < 12)


def _title(reading: Reading) -> str:
    gauge, ratio = reading.gauge, reading.value / max(reading.expected, 1e-300)
    if gauge.name == "share":
        return f"The mix of {gauge.column} has shifted: {gauge.value} is {'commoner' if ratio > 1 else 'rarer'} now"
    if gauge.name == "change":
        return f"The values of {gauge.column} are unlike the usual ones"
    where = f" where {gauge.by} = {gauge.value}" if gauge.segment else ""
    size = f"{percent(abs(ratio - 1))} {'higher' if ratio > 1 else 'lower'} than usual"
    size = f"{number(ratio)} times its usual size" if ratio >= 2 else size
    return f"{gauge.column} has shifted: it is {size}{where}"


def gold(case: MonitorContext) -> None:
    """What is left for use has changed, though what arrived has not. The rules that held the rows raise the alert."""
    if case.findings:
        return
    share = case.read(Gauge("gold"))
    if share and case.grade("gold", share, -1) == "high":
        case.report(
            "gold", "other", "low", [share], count=case.batch.rows - case.profile["gold"],
            title="Far fewer rows than usual reach gold", fix="Decide the cards that hold these rows",
        )  # fmt: skip
        return
    volume = case.read(Gauge("rows"))
    if volume is None or abs(volume.z) >= 3 or case.special:
        return
    for name in case.open_columns(among=case.profile["measures"]):
        total = case.read(Gauge("total", name))
        if total and case.grade("gold", total) == "high" and total.deviation < 0.2 and _moved_per_row(total):
            case.report(
                "gold", "other", "low", [total], [name], fix="Look at the largest values and the held rows",
                title=f"The total of {name} in gold is far {'higher' if total.shift > 0 else 'lower'} than usual",
            )  # fmt: skip


def _moved_per_row(total: Reading) -> bool:
    usual = middle([point.value - math.log(max(1, point.rows)) for point in total.points])
    return abs(math.log(total.value / max(1, total.rows)) - usual) >= abs(total.shift) / 2
