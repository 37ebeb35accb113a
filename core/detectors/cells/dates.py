"""Dates written unlike the rest of their column."""

import re
from collections import Counter, defaultdict
from contextlib import suppress
from dataclasses import dataclass
from datetime import date

from ...sources import TIMES
from .shapes import LONGEST, outline, shape_of
from .table import Field
from .verdicts import Fault, Verdict, certainty, corrected

_MONTHS = "january february march april may june july august september october november december".split()  # noqa: SIM905
_PART, _GAP = r"(\d{1,4}|[A-Za-z]{3,9})(?:st|nd|rd|th)?", r"(?:[-/.]|[,.]? )"
_CLOCK = r"((?:T|,? )\d\d?:\d\d.*)?"
_DATE = re.compile(rf"{_PART}{_GAP}{_PART}{_GAP}{_PART}{_CLOCK}", re.ASCII)
_COMPACT = re.compile(rf"((?:19|20)\d\d)(\d\d)(\d\d){_CLOCK}", re.ASCII)
_TIME = re.compile(r"(?:T|,? )(\d\d?)(:\d\d(?::\d\d(?:\.\d+)?)?) ?([AaPp][Mm])?(Z|[+-]\d\d(?::?\d\d)?)?")
CONVENTION = 0.6
FEWEST_VALUES = 8

Style = tuple[str, str]  # the outline of a date without its time, and the order of its parts


@dataclass(frozen=True)
class Written:
    match: re.Match[str]
    layout: str
    readings: dict[str, date]  # by order of the parts


def stray_dates(field: Field) -> dict[str, Verdict]:
    kind, forms = field.column.kind, field.form_tally
    dated = sum(
        count for form, count in forms.items() if _DATE.fullmatch(re.sub("A?a|A", "May", form).replace(":9", ":99"))
    )
    if kind not in ("text", *TIMES) or (kind in TIMES and len(forms) == 1):
        return {}
    if kind == "text" and dated < max(FEWEST_VALUES, CONVENTION * field.filled):
        return {}
    written = {value: one for value in field.tally if (one := _read(value))}
    styles: Counter[Style] = Counter()
    for value, one in written.items():
        styles.update({(one.layout, order): field.tally[value] for order in one.readings})
    if not styles:
        return {}
    (layout, order), count = styles.most_common(1)[0]
    usual = [one for one in written.values() if one.layout == layout and order in one.readings]
    seen = sum(field.tally.values())
    if count < max(FEWEST_VALUES, CONVENTION * seen) or (kind == "text" and not _is_surely_dates(usual)):
        return {}
    detail = f"{count:,} of {seen:,} dates are written like {usual[0].match[0]}"
    strays = {value: one for value, one in written.items() if one.layout != layout or order not in one.readings}
    # Where the usual dates never show which part is the day, no other can be rewritten like them.
    settled = sum(rows == count for (other, _), rows in styles.items() if other == layout) == 1
    days = _days_meant(strays, [one.readings[order] for one in usual])
    found = {}
    for value, one in strays.items():
        fix = None
        if (day := days.get(value)) and (settled or kind != "text"):
            fix = _like(usual, order, day, one) if kind == "text" else _plain(day, one)
        sure = certainty(count, count + 1)
        found[value] = corrected(Fault.stray_format, fix, detail, sure) if fix else Verdict(Fault.stray_format, detail)
    return found


def _read(value: str) -> Written | None:
    if len(value) > LONGEST or not (match := _DATE.fullmatch(value) or _COMPACT.fullmatch(value)):
        return None
    readings = {}
    for order in ("YMD", "DMY", "MDY"):
        parts = dict(zip(order, match.groups(), strict=False))
        year, month = parts["Y"], parts["M"].lower()
        if len(year) == 4 or (len(year) == 2 and order != "YMD"):
            with suppress(ValueError):
                number = int(month) if month.isdigit() else [name[: len(month)] for name in _MONTHS].index(month) + 1
                century = 0 if len(year) == 4 else 2000 if int(year) < 69 else 1900
                readings[order] = date(century + int(year), number, int(parts["D"]))
    if not readings and not any(len(part) == 4 and part.isdigit() for part in match.groups()[:3]):
        return None
    day = re.sub(r"(?<=\d)(st|nd|rd|th)", "", value[: match.end(3)])
    return Written(match, outline(shape_of(day.lower())), readings)


def _is_surely_dates(usual: list[Written]) -> bool:
    """1.2.10 may be a version."""
    match = usual[0].match
    return "/" in match[0] or any(len(part) >= 3 for part in match.groups()[:3])


def _days_meant(strays: dict[str, Written], usual: list[date]) -> dict[str, date]:
    """A stray with two readings follows the others of its layout, or else the range of the column."""
    shown: dict[str, set[str]] = defaultdict(set)
    for one in strays.values():
        if len(one.readings) == 1:
            shown[one.layout] |= one.readings.keys()
    first, last, meant = min(usual), max(usual), {}
    for value, one in strays.items():
        days = set(one.readings.values())
        if len(days) > 1 and len(orders := shown[one.layout] & one.readings.keys()) == 1:
            days = {one.readings[orders.pop()]}
        if len(days) > 1:
            days = {day for day in days if first <= day <= last}
        if len(days) == 1 and first.year - 10 <= (day := days.pop()).year <= last.year + 10:
            meant[value] = day
    return meant


def _plain(day: date, stray: Written) -> str | None:
    if not stray.match[4]:
        return day.isoformat()
    if not (time := _TIME.fullmatch(stray.match[4])):
        return None
    hour = int(time[1]) % 12 + 12 * (time[3].lower() == "pm") if time[3] else int(time[1])
    return f"{day} {hour:02}{time[2]}{time[4] or ''}"


def _like(usual: list[Written], order: str, day: date, stray: Written) -> str:
    """The day in the column's own style, with the stray's time of day."""
    samples = [one.match for one in usual[:50]]
    model, text, end = samples[0], "", 0
    for group, part in enumerate(order, 1):
        width = min(len(sample[group]) for sample in samples)
        if model[group].isdigit():
            new = f"{ {'Y': day.year % 10**width, 'M': day.month, 'D': day.day}[part]:0{width}}"
        else:
            new = _MONTHS[day.month - 1][: 3 if all(len(sample[group]) == 3 for sample in samples) else None]
            new = new.upper() if model[group].isupper() else new if model[group].islower() else new.title()
        text, end = text + model[0][end : model.start(group)] + new, model.end(group)
    clock = stray.match[4] or ""
    return text + (model[4][0] + clock.lstrip("T, ") if clock and model[4] and model[4][0] != "," else clock)
