"""Deciding a column of dates' convention and type from its values."""

import re

from .columns import Convention, Kind
from .date_formats import parse_format
from .dates import COUNTS, STYLES, ZONE, clock_pattern, sure_styles
from .evidence import Ambiguity, Hints, Interpretation, Values, commonest, few, tally
from .patterns import compiled
from .sqltypes import ZONED

_FIELDS = re.compile(r"(\d\d?)([-/.]) ?(\d\d?)[-/.] ?(\d{4}|\d\d)(?!\d)", re.ASCII)
_NANOSECONDS = re.compile(r":\d\d[.,]\d{6}0*[1-9]")
_YEAR, _NANOSECOND_YEARS = re.compile(r"\b\d{4}\b", re.ASCII), range(1678, 2262)
_NAMED = ["day_name", "name_day"]
_CLEAR_MAJORITY = 4  # to one, between values that can only be day first and those that can only be month first


def read_dates(values: Values, shapes: Values, hints: Hints) -> Interpretation:
    """The best reading of the values as dates or timestamps."""
    total = sum(shapes.values())
    styled = [(style, text, weight) for text, weight in shapes.items() if (style := _style(text, hints))]
    winner = commonest(tally([("day_name" if style in _NAMED else style, weight) for style, _, weight in styled]))
    styles = _NAMED if winner == "day_name" else [winner or "iso"]
    convention: Convention = {key: hints.usual[key] for key in hints.usual.keys() & {"day_first"}}
    fitting = [(text, weight) for style, text, weight in styled if style in styles]
    doubt = None
    if written := hints.stated.get("format"):
        convention["format"] = written
        styles = sure_styles(hints.stated.get("day_first")) + [style for style in styles if style in COUNTS]
        fitting = [(text, weight) for _, text, weight in styled]
    elif winner == "day_first":
        day_first, doubt = _order(values, hints)
        styles = ["day_first", "month_first"] if day_first is None else ["day_first" if day_first else "month_first"]
        convention |= {} if day_first is None else {"day_first": day_first}
    elif winner.startswith("serial"):
        styles = [winner, "iso"]  # a workbook's cells, of which only some are formatted as dates
    if styles != ["iso"]:
        convention["dates"] = styles
    kind = _kind(fitting, hints, total)
    zoned = winner == "epoch" or any(compiled(f":.*{ZONE}$").search(text) for text, _ in fitting)
    zoned = zoned or bool(written and parse_format(str(written)).zoned)
    sql_type = "DATE" if kind == "date" else ZONED if zoned else "TIMESTAMP"
    if kind == "timestamp" and _needs_nanoseconds(values, fitting):
        sql_type += "_NS"
    return Interpretation(
        kind, sql_type, convention, sum(weight for _, weight in fitting) / total if total else 1, doubt
    )


def _needs_nanoseconds(values: Values, fitting: list[tuple[str, float]]) -> bool:
    """Their type has few years, so it is taken only if it loses fewer values than it saves."""
    if not (finer := sum(weight for text, weight in fitting if _NANOSECONDS.search(text))):
        return False
    years = ((_YEAR.search(text), weight) for text, weight in values.items())
    return finer > sum(weight for year, weight in years if year and int(year[0]) not in _NANOSECOND_YEARS)


def _style(text: str, hints: Hints) -> str | None:
    clock = clock_pattern(places=r"\d+") if hints.kind else clock_pattern()
    for name, style in STYLES.items():
        if compiled(style.pattern + clock).fullmatch(text):
            is_code = not hints.kind and re.fullmatch(r"\d+([-.])\d+\1\d\d", text) and name == "day_first"
            return None if is_code else name  # 1.2.10 is a version, and 20-11-45 a sort code
    if hints.kind:
        return next((name for name, (pattern, _) in COUNTS.items() if _is_count(name, pattern, text, hints)), None)
    return None


def _is_count(name: str, pattern: str, text: str, hints: Hints) -> bool:
    if name.startswith("serial") and (name == "serial_1904") != ("since_1904" in hints.traits):
        return False
    allowed = hints.declared or name.removesuffix("_1904") in str(hints.usual.get("dates", ""))
    return allowed and bool(compiled(pattern).fullmatch(text))


def _kind(fitting: list[tuple[str, float]], hints: Hints, total: float) -> Kind:
    if hints.kind and (hints.kind == "timestamp" or (hints.declared and "or_times" not in hints.stated)):
        return hints.kind
    timed = [weight for text, weight in fitting if ":" in text]
    return "timestamp" if timed and not (hints.kind and few(sum(timed), total)) else "date"


def _order(values: Values, hints: Hints) -> tuple[bool | None, Ambiguity | None]:
    """Whether the day comes first; None while nothing has shown it."""
    if "day_first" in hints.stated:
        return bool(hints.stated["day_first"]), None
    dates = [(match, weight) for text, weight in values.items() if (match := _FIELDS.match(text))]
    votes = {True: 0.0, False: 0.0}
    unsure = None
    for match, weight in dates:
        first, second = int(match[1]), int(match[3])
        if 1 <= min(first, second) <= 12 < max(first, second) <= 31:
            votes[first > second] += weight
        elif first != second and min(first, second) > 0 and max(first, second) <= 12:
            unsure = unsure or match
    winner, usual = votes[True] >= votes[False], hints.usual.get("day_first")
    if isinstance(usual, bool) and (winner == usual or not votes[winner] or few(votes[winner], sum(values.values()))):
        return usual, None
    if votes[winner] and (not unsure or votes[winner] >= _CLEAR_MAJORITY * votes[not winner]):
        return winner, _year_doubt([match for match, _ in dates]) if winner else None
    if not unsure:
        return None, None
    if unsure[2] == "." and not votes[False]:
        return True, None  # no country puts the month first in a dotted date
    settings = "Set read: {day_first: true} or read: {day_first: false}"
    return None, Ambiguity(unsure.string, "day_first", f"could have its day or its month first. {settings}")


def _year_doubt(dates: list[re.Match[str]]) -> Ambiguity | None:
    """In 25/04/03, 25/04/04 and 25/04/05, the part that stays the same is likely the year."""
    firsts, lasts = {match[1] for match in dates}, {match[4] for match in dates}
    if len(firsts) < len(lasts) and all(len(last) == 2 and 1 <= int(last) <= 31 for last in lasts):
        settings = "Set read: {day_first: true}, or give the column a format such as YY/MM/DD"
        return Ambiguity(dates[0].string, "day_first", f"could have its day or its year first. {settings}")
    return None
