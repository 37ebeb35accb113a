"""Two columns that have changed places, and a column that no longer goes with the rest of its row."""

from collections import Counter
from dataclasses import replace
from itertools import combinations

from ...engine.sql import ident
from ...formatting import day, listed
from ...model.findings import Repair
from ...profiling.encoding import EncodedColumn
from ...sources.columns import TIMES
from .context import MonitorContext
from .readings import Reading
from .series import Series

MOST_SUSPECTS, MOST_TRIALS = 8, 4
_BETWEEN_COLUMNS = ("relation", "lookup")
_OF_ORDER = ("runs", "twins", "segment_level", "like_for_like", "missing_alone")
DECIDES = 0.98  # of neighbours agree, in a column that a key decides
AS_GUILTY = 0.9  # of the most blame: such columns cannot be told apart


def swap(context: MonitorContext) -> None:
    if context.volume and context.volume.severity == "high":  # other rows can make two columns look like each other
        return
    alerts = [one for one in context.changes() if one.severity == "high"]
    own = [one.series.column for one in alerts if one.series.name not in (*_BETWEEN_COLUMNS, *_OF_ORDER)]
    # Columns with like values, such as where a trip starts and ends, show a swap only in what they go with.
    blame = Counter(name for one in alerts for name in one.series.columns)
    pool = set(own) if len(set(own)) > 1 else set(blame) if not own else set()
    suspects = [name for name, _ in blame.most_common() if name in pool][:MOST_SUSPECTS]
    pairs = [
        pair for pair in combinations(suspects, 2) if _may_hold(context, *pair) and _may_hold(context, *pair[::-1])
    ]
    pairs.sort(key=lambda pair: _misfit(context, *pair) + _misfit(context, *pair[::-1]))
    fitting = []
    for pair in pairs[:MOST_TRIALS]:
        first, second = (context.table.columns[name] for name in context.table.columns if name in pair)
        if context.is_ordinary([_renamed(first, second.name), _renamed(second, first.name)]):
            fitting.append((first.name, second.name))
    for one, other in fitting:
        if context.explained_columns.isdisjoint([one, other]):
            certain = sum(one in pair or other in pair for pair in fitting) == 1
            readings = [reading for reading in alerts if {one, other}.intersection(reading.series.columns)]
            readings = [reading for reading in readings if reading.series.name != "lookup"] or readings
            context.report(
                "swap", "swapped_columns", "high", readings, (one, other),
                title=f"Looks like swapped columns: {one} and {other} hold each other's values",
                reason=f"{one} now looks as {other} usually does, and {other} as {one}. {context.say(readings[0])}",
                fix=f"Swap {one} and {other} back" if certain else "Ask which of the columns were exchanged",
                repair=Repair(assign={one: ident(other), other: ident(one)}) if certain else None,
            )  # fmt: skip


def _renamed(column: EncodedColumn, name: str) -> EncodedColumn:
    return replace(column, column=replace(column.column, name=name))


def _may_hold(context: MonitorContext, name: str, other: str) -> bool:
    """Times and texts are plain to see, so a column holds another's values only if it has them where that one had."""
    now = context.profile["columns"][name]["kind"]
    kinds = (usual["kind"] for usual in context.past.usual(other, 1))
    return all((then in TIMES) == (now in TIMES) and (then != "text" or now == "text") for then in kinds)


def _misfit(context: MonitorContext, name: str, other: str) -> float:
    """How unlike a column is to what another has been, at a glance: this only orders the trials."""
    now, usual = context.profile["columns"][name], context.past.usual(other, 1)
    if not usual or not now["present"]:
        return 3
    then = usual[0]
    variety = abs(now["distinct"] / now["present"] - then["distinct"] / then["present"])
    if now.get("quantiles") and then.get("quantiles"):
        ours, theirs = now["quantiles"]["0.5"], then["quantiles"]["0.5"]
        return variety + abs(ours - theirs) / (abs(ours) + abs(theirs) or 1)
    return variety + (now["kind"] != then["kind"]) + {text for text, _ in now["top"]}.isdisjoint(dict(then["top"])) / 2


def relations(context: MonitorContext) -> None:
    """A column's own values are as ever, but they are in the wrong rows."""
    broken = [one for one in context.changes(*_BETWEEN_COLUMNS) if one.shift < 0 and one.severity == "high"]
    by_luck = [one.series.columns for one in broken if _share_a_key(context, one.series.columns)]
    context.explained.update(Series("relation", *pair) for names in by_luck for pair in (names, names[::-1]))
    broken = [one for one in broken if one.series.columns not in by_luck]
    if not broken:
        return
    blame: Counter[str] = Counter()
    for one in context.strayed(*_BETWEEN_COLUMNS):
        blame.update(dict.fromkeys(one.series.columns, round(-100 * min(0, one.change))))
    suspects = {name: blame[name] for one in broken for name in one.series.columns}
    columns = [
        name for name in context.table.columns if suspects.get(name, 0) >= AS_GUILTY * max(suspects.values()) > 0
    ]
    changed = {one.series.column for one in context.changes() if _is_own(one) and one.severity == "high"}
    if not columns or not changed.isdisjoint(columns):
        return
    broken = [one for one in broken if set(one.series.columns) & set(columns)]
    others = list(dict.fromkeys(name for one in broken for name in one.series.columns if name != columns[0]))
    context.report(
        "relations", "broken_relation", "high", broken, columns,
        title=f"Looks like mixed-up rows: {columns[0]} no longer goes with {listed(others[:3])}",
        fix=f"Check the join or sort that fills {listed(columns)}, and ask for {day(context.batch.time)} again",
    )  # fmt: skip


def _share_a_key(context: MonitorContext, names: tuple[str, ...]) -> bool:
    """Some column decides both as well as ever, so they matched only by the luck of which customers came."""
    by_key = ([context.read(Series("relation", key, name)) for name in names] for key in context.table.columns)
    return any(all(tie and min(tie.value, tie.expected) >= DECIDES for tie in ties) for ties in by_key)


def _is_own(reading: Reading) -> bool:
    """A change that moving the column's values among the rows would not make."""
    name = reading.series.name
    return name not in _BETWEEN_COLUMNS and (name not in _OF_ORDER or (name == "runs" and reading.shift > 0))
