"""The ways in which dates and times are written, and the SQL that reads them."""

from dataclasses import dataclass

from ..engine.sql import literal, literals
from .columns import Column
from .date_formats import MONTHS, parse_format
from .patterns import GAP, extracted, matches, naming, replaced
from .plain import ISO_DAY, OFFSET
from .sqltypes import WALL_CLOCKS, ZONED

_NAME = "(?i:" + "|".join(f"{month[:3]}(?:{month[3:]})?" for month in MONTHS) + r"|Sept)\.?"
_WEEKDAY = r"(?:(?i:Mon|Tue|Wed|Thu|Fri|Sat|Sun)[A-Za-z]{0,6}\.?,? )?"
_ORDINAL, _YEAR = r"\d\d?(?:st|nd|rd|th|\.)?", r"(?:[12]\d{3}|9999|\d\d)"
ZONE = rf"{GAP}?(?:(?:UTC|GMT){OFFSET}?|{OFFSET})"
_MERIDIEM = rf"{GAP}?[AaPp]\.?[Mm]\.?"
_TEXT = "_text"


@dataclass(frozen=True)
class Style:
    """One way to write a day, which a time of day may follow."""

    pattern: str
    fields: str  # its numbers and month name, as strptime reads them with a space between
    sentence: str


_NUMERIC = rf"\d\d?(?:/\d\d?/|-\d\d?-|\. ?\d\d?\. ?){_YEAR}"
STYLES = {
    "iso": Style(ISO_DAY, "%Y %m %d", ""),
    "year_first": Style(r"[1-9]\d{3}(?:/\d\d?/|\.\d\d?\.)\d\d?", "%Y %m %d", "year first"),
    "day_first": Style(_NUMERIC, "%d %m %Y", "day first"),
    "month_first": Style(_NUMERIC, "%m %d %Y", "month first"),
    "day_name": Style(rf"{_WEEKDAY}{_ORDINAL}[-/ ]?{_NAME},?[-/ ]?{_YEAR}", "%d %b %Y", "with month names"),
    "name_day": Style(rf"{_WEEKDAY}{_NAME}[-/ ]{_ORDINAL}(?:, ?|[-/ ]){_YEAR}", "%b %d %Y", "with month names"),
}
# Numbers that are dates only where a contract says so: each one's pattern and sentence.
COUNTS = {
    "compact": (r"(?:19|2[01])\d\d[01]\d[0-3]\d(?:T?\d{6})?", "as YYYYMMDD"),
    "serial": (r"[1-7]\d{4}(?:[.,]\d+)?", "as spreadsheet serials"),
    "serial_1904": (r"[1-7]\d{4}(?:[.,]\d+)?", "as spreadsheet serials from 1904"),
    "epoch": (r"[1-3]\d{9}(?:\d{3})?(?:\.0)?", "as Unix times"),
}


def _fraction(sql_type: str) -> str:
    return r"\d{1,9}" if sql_type.endswith("_NS") else r"\d{1,6}"


def clock_pattern(sql_type: str = ZONED, places: str = "") -> str:
    """What may follow the day in a value that the type holds exactly."""
    places = places or f"{_fraction(sql_type)}0*"
    if sql_type == "DATE":
        clock = rf"0?0:00(?::00(?:[.,]0+)?)?|12:00(?::00)?{GAP}?[Aa]\.?[Mm]\.?"
    else:
        rest = rf":\d\d(?::\d\d(?:[.,]{places})?)?"
        clock = rf"\d\d?{rest}|(?:0?[1-9]|1[0-2]){rest}{_MERIDIEM}"
    zone = "" if sql_type in WALL_CLOCKS else f"(?:{ZONE})?"
    return f"(?:(?:T|,? +|,? at )(?:{clock}){zone})?"


def _day(fields: str, named: bool) -> str:
    """The day at the start of a well-formed text."""
    spaced = _TEXT
    if named:
        spaced = replaced(
            replaced(_TEXT, f"^{_WEEKDAY}|(\\d)(?:st|nd|rd|th)", r"\1"), "([A-Za-z]{3})[A-Za-z]*", r" \1 "
        )
    part = r"([A-Za-z]{3}|\d+)" if named else r"(\d+)"
    spaced = replaced(spaced, rf"^\W*{part}\W+{part}\W+(\d+).*", r"\1 \2 \3")
    formats = [fields] if fields.startswith("%Y") else [fields.replace("%Y", "%y"), fields]
    return f"try_strptime({spaced}, [{literals(formats)}])::DATE"


def _clock(sql_type: str) -> str:
    """The time and offset at the end of a well-formed text, as ISO 8601 has them after the day."""
    if sql_type == "DATE":
        return "''"
    hour = f"try_cast({extracted(_TEXT, '([0-9][0-9]?):', 1)} AS INTEGER)"
    morning, evening = (matches(_TEXT, rf".*:\d\d(?:[.,]\d+)?{GAP}?[{half}]\.?[Mm].*") for half in ("Aa", "Pp"))
    hour = f"lpad(({hour} % if({morning} OR {evening}, 12, 100) + if({evening}, 12, 0))::VARCHAR, 2, '0')"
    rest = extracted(f"replace({_TEXT}, ',', '.')", rf":\d\d(?::\d\d(?:\.{_fraction(sql_type)})?)?")
    offset = extracted(replaced(_TEXT, "UTC$|GMT$", "Z"), f":.*?({OFFSET})$", 1)
    return f"coalesce(' ' || {hour} || {rest}{f' || {offset}' if sql_type.startswith(ZONED) else ''}, '')"


def _counted(style: str, sql_type: str) -> str:
    """The ISO text of a date that is written as one number."""
    number = f"try_cast(replace({_TEXT}, ',', '.') AS DOUBLE)"
    moment = {
        "compact": f"try_strptime(replace({_TEXT}, 'T', ''), ['%Y%m%d', '%Y%m%d%H%M%S'])",
        "serial": f"TIMESTAMP '1899-12-30' + to_seconds(round({number} * 86400))",  # a serial is only near its second
        "serial_1904": f"TIMESTAMP '1904-01-01' + to_seconds(round({number} * 86400))",
        "epoch": f"epoch_ms(try_cast({number} * if({number} < 1e11, 1000, 1) AS BIGINT))",
    }[style]
    text = f"try({moment})::VARCHAR"
    if sql_type == "DATE":
        return f"nullif({extracted(text, '^(.*) 00:00:00$', 1)}, '')"
    return f"{text} || 'Z'" if style == "epoch" else text


def _iso(styles: list[str], sql_type: str, clock: str) -> str:
    """The ISO text of a value in any of the styles. Given both orders of day and month, they must not disagree."""
    days = {name: _day(STYLES[name].fields, "name" in name) for name in styles if name in STYLES}
    if {"day_first", "month_first"} <= days.keys():
        both = f"list_distinct([{days['day_first']}, {days.pop('month_first')}])"
        days["day_first"] = naming("_days", both, "if(len(_days) = 1, _days[1], NULL)")
    cases = " ".join(f"WHEN {matches(_TEXT, STYLES[name].pattern + clock)} THEN {day}" for name, day in days.items())
    readings = [f"(CASE {cases} END)::VARCHAR || {_clock(sql_type)}"] if days else []
    readings += [
        f"CASE WHEN {matches(_TEXT, COUNTS[name][0])} THEN {_counted(name, sql_type)} END"
        for name in styles
        if name in COUNTS
    ]
    return f"coalesce({', '.join(readings)})"


def date_sql(column: Column, text: str) -> str:
    """The trimmed text as a date or timestamp in the column's convention."""
    sql_type, styles = column.sql_type, column.convention.get("dates")
    iso = _iso(styles if isinstance(styles, list) else ["iso"], sql_type, clock_pattern(sql_type))
    value = f"try_cast({iso} AS {sql_type})"
    if written := column.convention.get("format"):
        stated = parse_format(str(written))
        parsed = f"try_strptime({replaced(_TEXT, 'Z$', '+00') if stated.zoned else _TEXT}, {literal(stated.strptime)})"
        if sql_type == "DATE":
            parsed = naming("_time", parsed, "if(_time = _time::DATE, _time, NULL)")
        value = f"CASE WHEN {matches(_TEXT, stated.pattern)} THEN try_cast({parsed} AS {sql_type}) ELSE {value} END"
    return naming(_TEXT, text, value)


def sure_styles(day_first: object) -> list[str]:
    """Every style that needs no evidence from the rest of a column."""
    orders = {True: ["day_first"], False: ["month_first"], None: ["day_first", "month_first"]}
    return ["iso", "year_first", *orders[day_first if isinstance(day_first, bool) else None], "day_name", "name_day"]


def date_repair_sql(column: Column, text: str) -> str:
    """The ISO text of a value in any style, unless it has two readings."""
    sql_type = "DATE" if column.kind == "date" else ZONED
    day = replaced(_TEXT, clock_pattern(sql_type, places=r"\d+") + f"$|^{_WEEKDAY}", "")
    day = replaced(day, r"^(\d{4})(\d\d)(\d\d)$|(?:st|nd|rd|th)\b|([A-Za-z]{3})[A-Za-z]{0,6}", r"\1 \2 \3 \4 ")
    day = f"trim({replaced(day, '[-/., ]+', ' ')})"
    orders = literals(["%d %m %y", "%d %m %Y", "%Y %m %d", "%d %b %y", "%d %b %Y", "%b %d %y", "%b %d %Y"])
    both = f"[try_strptime(_day, [{orders}]), try_strptime(_day, ['%m %d %y', '%m %d %Y'])]"
    days = naming("_day", day, f"list_distinct(list_filter({both}, lambda _one: year(_one) > 999))")
    only = naming("_days", days, "if(len(_days) = 1, _days[1]::DATE, NULL)")
    iso = naming(_TEXT, text, f"{only} || {_clock(sql_type)}")
    return naming("_iso", iso, f"if(try_cast(_iso AS {sql_type}) IS NULL, NULL, _iso)")
