"""A series and its change, in plain words."""

from __future__ import annotations

import math

from ...formatting import number, percent
from .forms import words_for
from .readings import Reading
from .series import Series

LONGEST_QUOTE = 40
UNRELATED = 0.56  # see `measuring._add_relations`
# What the rows in a bin do, where the view's name says it all.
_ROWS_THAT = {
    "repeated": "repeat another row",
    "overlap": "are in an earlier batch too",
    "gold": "reach gold",
    "missing": "lack {column}",
    "missing_alone": "lack {column} and nothing else",
    "placeholder": "have zero or a placeholder for {column}",
    "commonest": "have one and the same {column}",
    "share": "have {column} = {value}",
    "below": "have {column} {value}",
    "above": "have {column} {value}",
    "runs": "have the same {column} as the row before",
    "recurring": "have the same {column} as an earlier row",
    "twins": "repeat another row in everything but {column}",
}


def clock(hours: float) -> str:
    """A time that is counted from the batch's midnight."""
    days, minutes = divmod(round(hours * 60), 1440)
    other_day = f", {abs(days):,} day{'s' * (abs(days) > 1)} {'later' if days > 0 else 'earlier'}" if days else ""
    return f"{minutes // 60:02}:{minutes % 60:02}{other_day}"


def value_words(series: Series, timed: bool = False) -> str:
    """`timed` says that the column holds times, which are counted in hours."""
    if series.view.numbered:
        return words_for(series)
    if series.name not in ("below", "above"):
        return (series.value or "")[:LONGEST_QUOTE] or "blank"
    edge = float(series.value or 0)
    if timed:
        return f"{'before' if series.name == 'below' else 'after'} {clock(edge)}"
    return f"{series.name} {edge:,.0f}" if 1e5 <= abs(edge) < 1e15 else f"{series.name} {edge:,.6g}"


def label(series: Series, timed: bool = False) -> str:
    return series.view.label.format(column=series.column, by=series.by, value=value_words(series, timed))


def roughly(rows: float) -> int:
    """To two significant digits."""
    return int(float(f"{rows:.2g}"))


def said(series: Series, value: float) -> str:
    return percent(max(0, value)) if series.view.scale == "share" else number(value)


def doing(series: Series, what: str) -> tuple[str, str]:
    """Who is counted in a share, and what they do."""
    if series.name in _ROWS_THAT:
        return "rows", _ROWS_THAT[series.name].format(column=series.column, value=what)
    values = f"{'different ' * series.view.distinct}values of {series.column}"
    return values, what


def _usually(share: float, verb: str = "do") -> str:
    how_many = "almost none" if share < 0.005 else "nearly all" if share > 0.995 else f"about {percent(share)}"
    return f"usually {how_many} {verb}"


def sentence(reading: Reading, what: str) -> str:
    """`what` is the bin, as `value_words` gives it."""
    series, value, expected = reading.series, reading.value, reading.expected
    column, by = series.column, series.by
    if series.name == "relation":
        if value > expected:
            return f"Rows with the same {column} now have the same {by} far more often than usual."
        how = "do not match at all" if value < UNRELATED else "match far less often"
        return f"{column} usually goes with {by}. In this batch they {how}."
    if series.name == "lookup":
        changed = f"{column} has changed for {percent(1 - value)} of the commonest values of {by}"
        return f"{changed}; {_usually(1 - expected, 'change')}."
    if series.name == "familiar":
        known = f"Only {percent(value)}" if value else "None"
        return f"{known} of the different values of {column} were in earlier batches; {_usually(expected, 'are')}."
    if series.view.scale == "share":
        who, does = doing(series, what)
        verb = "are" if does.startswith("are ") else "do"
        now = f"{percent(value)} of the {who} {does}" if value else f"None of the {who} {does}"
        past = "were" if verb == "are" else "did"
        before = f"none {past} before" if not reading.most else f"all {past} before" if reading.least >= 1 else None
        return f"{now}; {before or _usually(expected, verb)}."
    if series.name == "nearly_latest":
        return f"Few rows have {column} after {clock(value)}; they usually go on until about {clock(expected)}."
    if series.view.scale == "hours":
        verb = "starts at" if series.name == "earliest" else "ends at"
        return f"{column} {verb} {clock(value)}; about {clock(expected)} is usual."
    if series.name == "like_for_like":
        return f"For the same {by}, {column} is {compared(value, expected)}."
    subject = {
        "length": f"The average length of {column}",
        "total": f"The total of {column} in gold",
        "segment_level": f"Where {by} = {what}, a typical {column}",
    }.get(series.name, f"A typical {column}")
    return f"{subject} is {number(value)}; about {number(expected)} was expected."


def compared(value: float, expected: float) -> str:
    ratio = value / expected if expected else math.inf
    if not 0 < ratio < math.inf:
        return "higher than usual" if value > expected else "lower than usual"
    if ratio >= 2:
        return f"{number(float(f'{ratio:.2g}'))} times its usual size"
    return f"{percent(abs(ratio - 1))} {'higher' if ratio > 1 else 'lower'} than usual"


def headline(reading: Reading, what: str) -> str:
    """With no figure of this batch in it, since the card may grow."""
    series, up = reading.series, reading.shift > 0
    column, by = series.column, series.by
    if series.name in ("relation", "lookup"):
        return f"{column} goes with {by} {'far more' if up else 'far less'} than usual"
    if series.name == "familiar":
        return f"{column} is full of values that it has not had before"
    if series.view.scale == "share":
        who, does = doing(series, what)
        amount = "Far more" if up else "Far fewer" if reading.value else "No"
        return f"{amount} {who.removeprefix('different ')} {'than usual ' * (amount != 'No')}{does}"
    if series.view.scale == "hours":
        return f"The times in {column} {'start later' if up else 'end earlier'} than usual"
    if series.name == "length":
        return f"The values of {column} are {'longer' if up else 'shorter'} than usual"
    return f"{column} is {'higher' if up else 'lower'} than usual" + (f" where {by} = {what}" if series.segment else "")
