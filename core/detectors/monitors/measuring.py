"""Takes the same views of every column of a batch."""

from __future__ import annotations

import math
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from ...contract import ColumnRole
from ...profiling import placeholders
from ...profiling.dependencies import FEWEST_PAIRS, dependencies
from ...profiling.encoding import EncodedColumn
from ...profiling.robust import trimmed_mean
from ...sources.columns import NUMBERS, TIMES
from .forms import forms, lengths
from .lookups import add_familiar, add_lookups
from .measures import Recorder
from .past import Past
from .profile import FEW_VALUES, LONGEST_TEXT
from .series import VIEWS, bin_id

MOST_COUNTED = 2_000  # rows or values behind a share; more would only make trifles significant
SKETCH_POINTS = 100
SMALLEST_VALUE, SMALLEST_SEGMENT = 0.01, 0.025  # of the rows
MOST_RELATED, MOST_DIVIDERS, MOST_SEGMENTS, MOST_MEASURES = 40, 6, 16, 20  # columns, columns, values, columns
FEW_LEVELS = 8  # a measure with no more values than these, such as a rating, makes segments too
_NUMBERS = frozenset(placeholders.NUMBERS)
_DAYS = np.array(placeholders.DAYS, "datetime64[D]").astype(int)
FEWEST_FOR_A_LEVEL = 3  # values in a segment


@dataclass(frozen=True)
class Table:
    """A batch's sample, and what is known of its columns."""

    columns: dict[str, EncodedColumn]
    roles: dict[str, ColumnRole]
    sensitive: Collection[str] = ()
    dated: Collection[str] = ()  # the columns that name the batch's date
    origin: float = 0  # the moment, in seconds, from which its times are counted
    updates: bool = False  # a changed value is an update, as in a snapshot
    returns: bool = False  # the same things are in each batch, and may all grow
    serial: Collection[str] = ()  # the measures whose rows follow on from each other

    @property
    def rows(self) -> int:
        return len(next(iter(self.columns.values())).codes) if self.columns else 0

    @cached_property
    def measures(self) -> list[str]:
        return [name for name in self.columns if self.is_measure(name)][:MOST_MEASURES]

    @cached_property
    def dividers(self) -> list[EncodedColumn]:
        """The columns that split the batch into a few large groups; texts before numbered codes."""
        found = [
            column for name, column in self.columns.items() if name not in self.sensitive and self._divides(column)
        ]
        return sorted(found, key=lambda column: (column.is_numeric, len(column.counts), column.name))[:MOST_DIVIDERS]

    def _divides(self, column: EncodedColumn) -> bool:
        if column.column.kind == "integer":
            return 1 < len(column.counts) <= (FEW_LEVELS if self.is_measure(column.name) else FEW_VALUES)
        few = not column.is_numeric and 1 < len(column.counts) <= column.present / 2
        return few and bool(column.counts.max() >= SMALLEST_SEGMENT * column.present)

    def is_measure(self, name: str) -> bool:
        return self.roles[name] in ("measure", "counter") and self.columns[name].column.kind in NUMBERS

    def numbers(self, name: str) -> np.ndarray:
        """Each row's value, with times as hours from the origin."""
        column = self.columns[name]
        return (column.numbers - self.origin) / 3600 if column.column.kind in TIMES else column.numbers


def measure(table: Table, past: Past, only: Iterable[str] | None = None) -> Recorder:
    """`only` leaves out the other columns' own views."""
    found, names = Recorder(), list(table.columns if only is None else only)
    if not table.rows:
        return found
    blanks = sum(column.codes < 0 for name, column in table.columns.items() if past.usually_filled(name))
    for name in names:
        column = table.columns[name]
        found.add("missing", name, 1 - column.present / table.rows, table.rows)
        if past.usually_filled(name):
            alone = np.count_nonzero((column.codes < 0) & (blanks == 1)) if column.present < table.rows else 0
            found.add("missing_alone", name, alone / table.rows, table.rows)
        if column.present and name not in table.dated:
            _add_values(found, table, column)
            _add_forms(found, column)
            if column.is_numeric:
                _add_sizes(found, table, name)
            if column.column.kind not in TIMES and not table.updates:
                add_familiar(found, column, past)
    _add_twins(found, table)
    _add_segments(found, table, [name for name in table.measures if name in names])
    related = _add_relations(found, table)
    add_lookups(found, table, related, past)
    return found


def _common(column: EncodedColumn) -> np.ndarray:
    codes = column.commonest[:FEW_VALUES]
    return codes[column.counts[codes] >= SMALLEST_VALUE * column.present]


def common_texts(table: Table, name: str) -> Iterator[str]:
    return (table.columns[name].text(code)[:LONGEST_TEXT] for code in _common(table.columns[name]).tolist())


def placeholder_codes(column: EncodedColumn) -> list[int]:
    if column.column.kind in TIMES:
        return np.flatnonzero(np.isin(column.values // 86400, _DAYS)).tolist()
    # One that is not among the commonest values fills too few rows to matter.
    codes = _common(column)
    test = _NUMBERS.__contains__ if column.is_numeric else _is_default
    return [code for code, value in zip(codes.tolist(), column.values[codes].tolist(), strict=True) if test(value)]


_is_default = lru_cache(maxsize=4096)(placeholders.is_default)


def _add_values(found: Recorder, table: Table, column: EncodedColumn) -> None:
    name, present, counts = column.name, column.present, column.counts
    found.add("placeholder", name, sum(counts[code] for code in placeholder_codes(column)) / present, present)
    found.add("commonest", name, counts[column.commonest[0]] / present, present)
    if present > 1:
        codes = column.codes[column.codes >= 0]
        found.add("runs", name, np.count_nonzero(codes[1:] == codes[:-1]) / (present - 1), present)
    if not table.is_measure(name):
        found.add("recurring", name, 1 - len(counts) / present, present)
    if column.column.kind not in TIMES and name not in table.sensitive:
        codes = _common(column)
        codes = codes[counts[codes] > (len(counts) > present / 2)]  # among many values, one that came once is no news
        texts = [column.text(code)[:LONGEST_TEXT] for code in codes.tolist()]
        found.add_bins("share", name, counts[codes] / present, present, [bin_id(text) for text in texts])


def _add_forms(found: Recorder, column: EncodedColumn) -> None:
    # A zero has no sign and no decimal places, and has a view of its own.
    counts = (column.counts * (column.values != 0) if column.is_numeric else column.counts).astype(np.float32)
    rows, values = int(counts.sum()), int(np.count_nonzero(counts))
    for name, bins in forms(column).items() if rows else ():
        if VIEWS[name].distinct:
            found.add_bins(name, column.name, np.add.reduce(bins, axis=1, dtype=np.int32) / values, values)
        else:
            found.add_bins(name, column.name, bins @ counts / rows, rows)
    if not column.is_numeric and (length := lengths(column).sum() / len(counts)):
        found.add("length", column.name, length, len(column.counts))


def _thinned(values: np.ndarray) -> np.ndarray:
    return values[:: 1 + len(values) // MOST_COUNTED]


def _add_sizes(found: Recorder, table: Table, name: str) -> None:
    column = table.columns[name]
    ordered = np.sort(table.numbers(name))[: column.present]
    found.sketches[f"order:{name}"] = ordered[
        ((np.arange(SKETCH_POINTS) + 0.5) * len(ordered)).astype(int) // SKETCH_POINTS
    ]
    if column.column.kind == "timestamp":
        found.add("earliest", name, ordered[0], column.present)
        found.add("latest", name, ordered[-1], column.present)
        found.add("nearly_latest", name, ordered[int(0.95 * len(ordered))], column.present)
    elif table.is_measure(name) and len(sizes := np.abs(ordered[ordered != 0])):
        # A change of unit multiplies the geometric mean exactly.
        found.add("level", name, math.exp(trimmed_mean(np.log(sizes))), len(sizes))


def log_sizes(numbers: np.ndarray) -> np.ndarray:
    """NaN for a missing value or a zero."""
    return np.log(np.where(numbers == 0, np.nan, np.abs(numbers)))


def row_prints(table: Table) -> np.ndarray:
    """For each column, a hash of each row's other cells; and last, of all its cells."""
    codes = np.array([column.codes for column in table.columns.values()])
    parts = codes * np.random.default_rng(0).integers(2**62, size=(len(codes), 1))
    whole = parts.sum(axis=0)
    return np.vstack([whole - parts, whole])


def _add_twins(found: Recorder, table: Table) -> None:
    if 1 < len(table.columns) <= MOST_RELATED:
        prints = np.sort(row_prints(table), axis=1)
        *repeats, whole = np.count_nonzero(prints[:, 1:] == prints[:, :-1], axis=1).tolist()
        for name, count in zip(table.columns, repeats, strict=True):
            found.add("twins", name, (count - whole) / table.rows, table.rows)


@lru_cache(maxsize=MOST_DIVIDERS)
def segments_of(by: EncodedColumn) -> dict[int, str]:
    large = (code for code in by.commonest[:MOST_SEGMENTS].tolist() if by.counts[code] >= SMALLEST_SEGMENT * by.present)
    return {code: by.text(code)[:LONGEST_TEXT] for code in large}


def _add_segments(found: Recorder, table: Table, measures: list[str]) -> None:
    all_sizes = ((name, log_sizes(table.columns[name].numbers)) for name in measures)
    logs = {name: (1.0 * ~np.isnan(sizes), np.nan_to_num(sizes)) for name, sizes in all_sizes}
    for by in table.dividers if measures else ():
        segments = segments_of(by)
        codes, bins = list(segments), [bin_id(by.name, text) for text in segments.values()]
        for name, (known, sizes) in logs.items():
            counts, sums = (np.bincount(by.codes + 1, part, len(by.counts) + 1)[1:][codes] for part in (known, sizes))
            for at in np.flatnonzero(counts >= FEWEST_FOR_A_LEVEL).tolist() if name != by.name else ():
                found.add_entry("segment_level", name, bins[at], sums[at] / counts[at], counts[at])


def _add_relations(found: Recorder, table: Table) -> dict[str, dict[str, float]]:
    """For each column, how well it tells each other one."""
    varied = [one for one in table.columns.values() if one.present - one.counts.max(initial=0) >= FEWEST_PAIRS]
    varied = varied[:MOST_RELATED]
    ordered = [one.is_numeric and table.roles[one.name] not in ("identifier", "category") for one in varied]
    told = dependencies([_thinned(one.codes) for one in varied], ordered, evenly=True)
    names, related = [one.name for one in varied], {}
    bins = [bin_id(name) for name in names]
    # The share of pairs that can show anything of a column that is often empty, or mostly one value.
    informative = np.array(
        [(one.present / table.rows) ** 2 * min(1, 3 - 3 * one.counts.max() / one.present) for one in varied]
    )
    for name, strengths, pairs in zip(names, told.strengths, told.pairs.tolist(), strict=True):
        if pairs >= FEWEST_PAIRS:
            related[name] = dict(zip(names, strengths.tolist(), strict=True))
            # As the chance that two neighbours agree, which is even where there is no relation, it is a share.
            for at in np.flatnonzero(pairs * informative >= FEWEST_PAIRS).tolist():
                found.add_entry("relation", name, bins[at], (1 + related[name][names[at]]) / 2, pairs * informative[at])
    return related
