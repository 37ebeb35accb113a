"""Values that have come under another name."""

from __future__ import annotations

from itertools import permutations

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ...engine.sql import ident, literal
from ...formatting import listed
from ...model.findings import Repair
from ...profiling.encoding import EncodedColumn
from ...profiling.roles import MOST_CATEGORIES
from ...profiling.similarity import abbreviates, fold
from .context import MonitorContext, edited
from .judging import STRAYED
from .lost_rows import has_turnover, vanished
from .measures import HISTORY_DEPTH
from .profile import LONGEST_TEXT
from .readings import WORTH_A_LOOK, Reading
from .segments import codes_of, equals, rows_with
from .series import Series

STRAY = 0.2  # of its share now: a value that has never had more is new
LOST_WITH_THEM = 0.6  # of the vanished values' rows: if the batch is so many short, they were not renamed
MOST_PAIRED = 6
SAME_SHARE = 3.5  # deviations within which a new value's share is that of an old one


def recoding(context: MonitorContext) -> None:
    risen = [one for one in context.strayed("share") if one.shift > 0 and one.most <= STRAY * one.value]
    for name in dict.fromkeys(one.series.column or "" for one in risen):
        column = context.table.columns[name]
        new = {one.series.value or "": one for one in risen if one.series.column == name}
        if context.table.is_measure(name) or not context.past.usual(name):
            continue
        mapping = {} if column.is_numeric else _respelt(context, name, new)
        gone = [one for one in vanished(context, name) if one.series.value not in (None, *mapping.values())]
        unmatched = {text: one for text, one in new.items() if text not in mapping}
        few = context.past.usual(name)[-1]["distinct"] <= MOST_CATEGORIES or any(one.size >= 2 for one in gone)
        renamed = few and not has_turnover(context, name) and _took_their_rows(context, gone, unmatched)
        if renamed and not any(one.most for one in unmatched.values()):
            mapping |= _pair(gone, unmatched)
        if mapping or renamed:
            moved = {text: one for text, one in new.items() if renamed or text in mapping}
            _report(context, column, moved, mapping, gone if renamed else [])


def _respelt(context: MonitorContext, name: str, new: dict[str, Reading]) -> dict[str, str]:
    peaks: dict[str, float] = {}
    for usual in context.past.usual(name, HISTORY_DEPTH):
        for text, count in usual["top"]:
            peaks[text] = max(peaks.get(text, 0), count / usual["present"])
    spellings = {fold(text): text for text in sorted(peaks, key=peaks.__getitem__) if text not in new}
    return {text: spellings[fold(text)] for text in new if fold(text) in spellings}


def _took_their_rows(context: MonitorContext, gone: list[Reading], new: dict[str, Reading]) -> bool:
    """New values have the rows of the vanished ones, rather than a larger share of fewer rows."""
    lost, volume = sum(one.expected for one in gone), context.volume
    if not gone or not lost / 2 <= sum(one.value for one in new.values()) <= 2 * lost:
        return False
    return volume is None or volume.z > -STRAYED or volume.change > -LOST_WITH_THEM * lost


def _pair(gone: list[Reading], new: dict[str, Reading]) -> dict[str, str]:
    """Each new value's old one, where just one pairing fits their spellings or, failing that, their shares."""
    if len(gone) != len(new) or len(gone) > MOST_PAIRED:
        return {}

    def fits(text: str, old: Reading) -> bool:
        gap = np.arcsin(np.sqrt(new[text].value)) - np.arcsin(np.sqrt(old.expected))
        return bool(abs(gap) <= SAME_SHARE * old.deviation)

    pairings = [dict(zip(order, gone, strict=True)) for order in permutations(new)]
    by_spelling = [p for p in pairings if all(abbreviates(text, old.series.value or "") for text, old in p.items())]
    by_share = [p for p in by_spelling or pairings if all(fits(text, old) for text, old in p.items())]
    chosen = by_spelling if len(by_spelling) == 1 else by_share
    return {text: old.series.value or "" for text, old in chosen[0].items()} if len(chosen) == 1 else {}


def _report(
    context: MonitorContext,
    column: EncodedColumn,
    moved: dict[str, Reading],
    mapping: dict[str, str],
    gone: list[Reading],
) -> None:
    name, share, codes = column.name, sum(one.value for one in moved.values()), codes_of(column, list(moved))
    size = share / (context.setting("recoding", Series("share", name)).min_change or Series("share").view.rise)
    # A column with one value that turns to an unrelated one is most often a version, a season or a source.
    label_moved = len(column.counts) == 1 and not any(abbreviates(new, old) for new, old in mapping.items())
    exact = mapping.keys() == moved.keys() and not label_moved and max(map(len, moved)) < LONGEST_TEXT
    rows, repair = np.isin(column.codes, codes), None
    olds = [mapping.get(column.text(code)) for code in column.codes[rows]] if exact else []
    undone = edited(column, rows, np.array(olds, column.values.dtype) if exact else None)
    # Where the new values stay unpaired, the rest of the column must at least have kept its form.
    respelt = exact and all(fold(new) == fold(old) for new, old in mapping.items())
    if size < WORTH_A_LOOK or not (respelt or context.is_ordinary([undone], () if exact else _UPSET_BY_BLANKS)):
        return
    if exact:
        whens = " ".join(f"WHEN {equals(column, [c])} THEN {literal(mapping[column.text(c)])}" for c in codes)
        repair = Repair(equals(column, codes), {name: f"CASE {whens} ELSE {ident(name)}::VARCHAR END"})
    before = list(dict.fromkeys([*mapping.values(), *(one.series.value or "" for one in gone)]))
    now, then = listed(sorted(moved)), listed(sorted(before))
    context.report(
        "recoding", "recoded_values", "high" if size >= 1 and not label_moved else "low", [*moved.values(), *gone],
        [name], title=f"Looks like recoded values: {name} says {now} where it used to say {then}",
        fix=f"Replace {listed([f'{new} with {old}' for new, old in mapping.items()], len(mapping))}" if exact
        else f"Ask what the new values of {name} stand for",
        repair=repair, rows=rows, count=round(share * context.profile["columns"][name]["present"]),
    )  # fmt: skip


_UPSET_BY_BLANKS = ("missing", "missing_alone", "share", "commonest", "runs", "relation", "twins", "above", "below")


def letter_case(context: MonitorContext) -> None:
    """Recoding in a column with too many values to list."""
    for one in context.changes("characters"):
        column = context.table.columns[one.series.column or ""]
        if one.severity != "high" or context.words(one.series) not in ("contain a small letter", "contain a capital"):
            continue
        for recased in (
            (pc.utf8_upper, pc.utf8_lower, pc.utf8_title) if column.name not in context.explained_columns else ()
        ):
            texts = recased(column.distinct)
            if context.is_ordinary(
                [EncodedColumn.of(column.column, texts.take(pa.array(column.codes, mask=column.codes < 0)))]
            ):
                rows = rows_with(column, pc.not_equal(texts, column.distinct).to_numpy(zero_copy_only=False))
                context.report(
                    "recoding", "recoded_values", "high", [one], [column.name],
                    title=f"Looks like recoded values: {column.name} has changed its letter case",
                    fix=f"Ask for {column.name} in its usual letter case",
                    rows=rows, count=context.rows_for(rows.mean()),
                )  # fmt: skip
                break
