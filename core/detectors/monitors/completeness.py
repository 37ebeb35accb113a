"""Values that were lost: left empty, filled with a default, or cut short."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ...formatting import day, listed
from ...model.findings import Repair
from ...profiling.encoding import EncodedColumn
from .bursts import is_one_thing
from .context import MonitorContext, edited
from .forms import lengths
from .judging import HANDFUL, SIZEABLE, STRAYED
from .measures import HISTORY_DEPTH
from .measuring import placeholder_codes
from .readings import WORTH_A_LOOK, Reading
from .segments import codes_of, equals, rows_with, segment_of
from .series import Series
from .wording import LONGEST_QUOTE, sentence

TOGETHER = 0.8  # of the rows that one column lacks, the share that another lacks too when one fault blanked both
WITH_IT = 2  # deviations by which all of a column's blanks rise, when those that are alone in their row are no chance
RARELY = 0.2  # of its share now: a value that usually has more is an everyday one, and no default
IN_ONE_RUN = 0.9  # of a value's rows follow one another, when it is stuck rather than a default
_BLANKS = ("missing", "missing_alone", "twins", "relation")


def completeness(context: MonitorContext) -> None:
    # Where cells are often empty together for a reason, as for a cancelled flight, those empty alone tell more.
    graded: dict[str, Reading] = {}
    for one in sorted(context.changes("missing", "missing_alone"), key=lambda one: (one.severity, one.series.name)):
        name = one.series.column or ""
        if (whole := context.read(Series("missing", name))) and whole.z >= WITH_IT:
            graded.setdefault(name, one)
    waiting = sorted(graded, key=lambda name: (graded[name].severity, -graded[name].change))
    while waiting:
        lead, blank = graded[waiting[0]], {name: context.table.columns[name].codes < 0 for name in waiting}
        rows = blank[waiting[0]]
        group = [n for n in waiting if (blank[n] & rows).sum() >= TOGETHER * min(blank[n].sum(), rows.sum())]
        waiting = [name for name in waiting if name not in group]
        columns = [name for name in context.table.columns if name in group]
        where, evidence = segment_of(context.table, rows, columns)
        context.report(
            "completeness", "missing_values", lead.severity or "low", [graded[name] for name in group], columns,
            title=f"{listed(columns)} {'is' if len(columns) == 1 else 'are'} missing far more often than usual{where}",
            fix=f"Find out why {listed(columns)} came empty, and ask for {day(context.batch.time)} again",
            count=context.rows_for(lead.change), evidence=evidence,
        )  # fmt: skip


def defaults(context: MonitorContext) -> None:
    """Zero, UNKNOWN or any other one value fills a column, and the rest of the column is as ever."""
    for name in dict.fromkeys(one.series.column for one in context.changes() if one.shift > 0):
        for reading in context.strayed("placeholder", "share", "commonest", column=name) if name else ():
            column = context.table.columns[name or ""]
            if (
                reading.shift > 0
                and reading.size >= WORTH_A_LOOK
                and (code := _default_in(context, column, reading)) is not None
            ):
                rows = column.codes == code
                excess = rows & (np.random.default_rng(0).random(len(rows)) < reading.change / reading.value)
                if context.is_ordinary([edited(column, excess)], _BLANKS):
                    _report_default(context, reading, column, code)
                break


def _default_in(context: MonitorContext, column: EncodedColumn, reading: Reading) -> int | None:
    known = placeholder_codes(column)
    if reading.series.name == "placeholder":
        return max(known, key=column.counts.__getitem__)
    code = int(codes_of(column, [reading.series.value])[0] if reading.series.value is not None else column.commonest[0])
    if code in known:
        return code
    if context.past.labels(column.name):
        return None
    # A category gains new values by right, a limit piles values up at one end, and a stuck value makes one run.
    share = context.read(Series("share", column.name, value=column.text(code))) or reading
    places = np.flatnonzero(column.codes == code)
    stuck = np.mean(np.diff(places) == 1) >= IN_ONE_RUN and len(places) < column.present
    at_an_end = column.is_numeric and code in (0, len(column.counts) - 1) and len(column.counts) > 1
    odd = share.expected <= RARELY * share.value and context.table.roles[column.name] != "category"
    odd &= len(places) >= HANDFUL and reading.change >= SIZEABLE
    odd &= not is_one_thing(context, column, column.codes == code)
    odd &= context.volume is None or context.volume.z < STRAYED  # a default adds no rows, as a rush of orders does
    return code if odd and not stuck and not at_an_end and reading.severity == "high" else None


def _report_default(context: MonitorContext, reading: Reading, column: EncodedColumn, code: int) -> None:
    name, text, rows = column.name, column.text(code), column.codes == code
    value = "one value" if name in context.table.sensitive else text[:LONGEST_QUOTE] or "blank"
    placeholder = context.read(Series("placeholder", name))
    # Otherwise some of its rows may be real: it has been there before, or no list says that it means nothing.
    certain = (
        code in placeholder_codes(column)
        and placeholder is not None
        and not _has_held(context, column, code, placeholder)
    )
    is_alone = reading.series.name == "placeholder" and placeholder_codes(column) == [code]
    throughout = len(column.counts) == 1
    # Zero in every row may be true, as of a fee that was abolished, and no other row is there to say.
    certain &= not (throughout and column.is_numeric and column.values[code] == 0)
    where, evidence = segment_of(context.table, rows, [name])
    again = f"Ask for {day(context.batch.time)} again: a default of {value} cannot be told from a real {value}"
    severity = min(one.severity or "low" for one in [reading, *context.changes(column=name)])
    context.report(
        "defaults", "default_values", severity, [reading], [name],
        title=f"Looks like a default value: {name} is {value} far more often than usual{where}",
        fix=f"Set {name} to missing where it is {value}" if certain else again,
        repair=Repair(equals(column, [code]), {name: "NULL"}) if certain else None,
        reason=sentence(replace(reading, series=Series("share", name)), value) if is_alone else None,
        rows=rows, count=context.rows_for(reading.change), evidence=evidence,
        flows=throughout,  # a column that has been given up is no reason to hold every row
    )  # fmt: skip


def _has_held(context: MonitorContext, column: EncodedColumn, code: int, placeholder: Reading) -> bool:
    usual, value = context.past.usual(column.name, HISTORY_DEPTH), column.values[code]
    if column.is_numeric and any(one.get("min") is not None and one["min"] <= value <= one["max"] for one in usual):
        return True
    share = context.read(Series("share", column.name, value=column.text(code))) or placeholder
    return share.most > 0 or any(text == column.text(code) for one in usual for text, _ in one["top"])


def truncation(context: MonitorContext) -> None:
    """Texts pile up at one length at the expense of longer ones, and are the openings of the usual ones."""
    for name in dict.fromkeys(
        one.series.column or "" for one in context.changes("at_length", "longest", "length", "share")
    ):
        column, mean = context.table.columns[name], context.read(Series("length", name))
        if column.is_numeric or mean is None or mean.shift >= 0:
            continue
        piled = [one for one in context.strayed("at_length", "longest", "share", column=name) if one.shift > 0]
        if not piled or any(one.shift > 0 for one in context.changes("opening", "characters", column=name)):
            continue
        lead, sizes = piled[0], lengths(column)
        value = lead.series.value or ""
        width = {"share": len(value), "longest": sizes.max()}.get(lead.series.name) or int(value or 0)
        if 0 < width < mean.expected * 2 and _are_openings(context, column, sizes == width, lead):
            rows = rows_with(column, sizes == width)
            where, evidence = segment_of(context.table, rows, [name])
            context.report(
                "truncation", "truncated_values", min(one.severity or "low" for one in context.changes(column=name)),
                [lead, mean], [name],
                title=f"Looks like truncation: {name} is cut off after {width} characters{where}",
                fix=f"Have {name} widened at the source, and ask for {day(context.batch.time)} again",
                rows=rows, count=context.rows_for(rows.mean() * lead.change / lead.value), evidence=evidence,
            )  # fmt: skip


def _are_openings(context: MonitorContext, column: EncodedColumn, cut: np.ndarray, lead: Reading) -> bool:
    """Not so when one new value has come, when values have lost their start, or when a code has become an initial."""
    texts = set(column.values[cut])
    width = len(next(iter(texts), ""))
    known = {text for usual in context.past.usual(column.name, HISTORY_DEPTH) for text, _ in usual["top"]}
    longer = [text for text in known.union(column.values[:2000]) if len(text) > width]
    opens, ends = ((texts - known) & {text[part] for text in longer} for part in (slice(width), slice(-width, None)))
    if lead.series.name == "share":
        return lead.series.value in opens and not (width == 1 and cut.all())
    return len(opens) >= len(ends) and bool(opens or context.table.roles[column.name] != "category")
