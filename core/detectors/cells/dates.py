"""Dates written unlike the rest of their column. The sources' parser says which day each one is."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass
from datetime import date

from ...sources import TIMES, Column, typed_sql
from ...sources.date_formats import MONTHS
from ...sources.dates import sure_styles
from .diagnoses import Diagnosis, Fault, corrected
from .shapes import LONGEST, outline, shape_of
from .table import Field

CONVENTION = 0.6
FEWEST_VALUES = 8
MOST_YEARS_AWAY = 10  # a stray that reads as a day any further from the rest is damaged, and gets no fix
_PART, _GAP = r"(\d{1,4}|[A-Za-z]{3,9})(?:st|nd|rd|th)?", r"(?:[-/.]|[,.]? )"
SHORTEST_NAME = 3  # characters of a year or a month's name, which no part of a version has
_LAYOUT = re.compile(rf"(?:{_PART}{_GAP}{_PART}{_GAP}{_PART}|\d{{8}})((?:T|,? )\d\d?:\d\d.*)?", re.ASCII)
_DATE_SHAPE = re.compile(
    r"(9999|99?(aa)?|[Aa]{3,9})([-/.]|[,.]? )(99?(aa)?|[Aa]{3,9})([-/.]|[,.]? )(9999|99?)((A|,? )99?:99.*)?"
)


@dataclass(frozen=True)
class WrittenDate:
    parts: re.Match[str]  # three for the day, then the time
    layout: str
    days: dict[bool, date]  # its readings, by whether the day comes before the month


def stray_dates(field: Field) -> dict[str, Diagnosis]:
    if not _may_have_strays(field):
        return {}
    written = _read(field)
    styles: Counter[tuple[str, bool]] = Counter()
    for value, one in written.items():
        styles.update({(one.layout, day_first): field.tally[value] for day_first in one.days})
    if not styles:
        return {}
    (layout, day_first), count = max(sorted(styles.items()), key=lambda style: style[1])
    usual = [one for _, one in sorted(written.items()) if one.layout == layout and day_first in one.days]
    seen, is_text = field.tally.total(), field.column.kind == "text"
    if count < max(FEWEST_VALUES, CONVENTION * seen) or (is_text and not _is_surely_a_date(usual[0].parts)):
        return {}
    detail = f"{count:,} of {seen:,} dates are written like {usual[0].parts[0]}"
    strays = {value: one for value, one in written.items() if one.layout != layout or day_first not in one.days}
    # Where the usual dates never show which part is the day, no other can be rewritten like them.
    is_settled = styles[layout, not day_first] < count or all(len(set(one.days.values())) == 1 for one in usual)
    days = _days_meant(strays, [one.days[day_first] for one in usual]) if is_settled and usual[0].parts[1] else {}
    rewritten = [_like(usual, day_first, day, strays[value]) for value, day in days.items()]
    fixes = dict(zip(days, field.read(rewritten), strict=True)) if days else {}
    return {
        value: corrected(Fault.stray_format, fixes[value], detail)
        if fixes.get(value)
        else Diagnosis(Fault.stray_format, detail if one.days else "the calendar has no such day")
        for value, one in strays.items()
    }


def _may_have_strays(field: Field) -> bool:
    if field.column.kind in TIMES:
        return len({re.split(r"[A ]9:", form)[0] for form in field.form_tally}) > 1
    return field.column.kind == "text" and looks_like_a_date(field.shape_tally.most_common(1)[0][0])


def looks_like_a_date(shape: str) -> bool:
    return bool(_DATE_SHAPE.fullmatch(shape))


def _read(field: Field) -> dict[str, WrittenDate]:
    matches = [match for value in field.tally if len(value) <= LONGEST and (match := _LAYOUT.fullmatch(value))]
    texts = [match[0].removesuffix(match[4] or "") for match in matches]
    conventions = ([*sure_styles(day_first), "compact"] for day_first in (True, False))
    cells = (typed_sql(Column("day", "day", "VARCHAR", "date", "DATE", False, {"dates": one})) for one in conventions)
    rows = field.con.execute(f"SELECT {', '.join(cells)} FROM (SELECT unnest(?::VARCHAR[]) AS day)", [texts]).fetchall()
    return {
        match[0]: WrittenDate(
            match,
            outline(shape_of(re.sub(r"(?<=\d)(st|nd|rd|th)", "", text).lower())) + "Y" * text[:4].isdigit(),
            {day_first: day for day_first, day in zip((True, False), days, strict=True) if isinstance(day, date)},
        )
        for match, text, days in zip(matches, texts, rows, strict=True)
    }


def _is_surely_a_date(parts: re.Match[str]) -> bool:
    """1.2.10 may be a version."""
    return "/" in parts[0] or any(len(part or "") >= SHORTEST_NAME for part in parts.groups()[:3])


def _days_meant(strays: dict[str, WrittenDate], usual: list[date]) -> dict[str, date]:
    """A stray with two readings follows the others of its layout, or else the range of the column."""
    shown: dict[str, set[bool]] = defaultdict(set)
    for one in strays.values():
        if len(one.days) == 1:
            shown[one.layout] |= one.days.keys()
    first, last, meant = min(usual), max(usual), {}
    for value, one in strays.items():
        days = set(one.days.values())
        if len(days) > 1 and len(orders := shown[one.layout]) == 1:
            days = {one.days[min(orders)]}
        if len(days) > 1:
            days = {day for day in days if first <= day <= last}
        if len(days) == 1 and first.year - MOST_YEARS_AWAY <= (day := days.pop()).year <= last.year + MOST_YEARS_AWAY:
            meant[value] = day
    return meant


def _like(usual: list[WrittenDate], day_first: bool, day: date, stray: WrittenDate) -> str:
    """The day in the column's own style, with the stray's time of day."""
    samples = [one.parts for one in usual[:: 1 + len(usual) // 50]]
    model, text, end = samples[0], "", 0
    is_day_first = model[2].isalpha() or (day_first and model[1].isdigit())
    order = "YMD" if len(model[1]) == 4 and model[1].isdigit() else "DMY" if is_day_first else "MDY"
    for group, part in enumerate(order, 1):
        width = min(len(sample[group]) for sample in samples)
        if model[group].isdigit():
            new = f"{ {'Y': day.year % 10**width, 'M': day.month, 'D': day.day}[part]:0{width}}"
        else:
            new = MONTHS[day.month - 1][: 3 if all(len(sample[group]) == 3 for sample in samples) else None]
            new = new.upper() if model[group].isupper() else new.lower() if model[group].islower() else new
        text, end = text + model[0][end : model.start(group)] + new, model.end(group)
    clock = stray.parts[4] or ""
    return text + (model[4][0] + clock.lstrip("T, ") if clock and model[4] and model[4][0] != "," else clock)
