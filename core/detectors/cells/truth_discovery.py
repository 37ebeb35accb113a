"""Tables in which several sources report on the same things, and disagree.

A plain majority favours whichever mistake was copied most. So each source's vote is weighed by its record: the share
of its cells that match the outcome, where a blank or malformed cell is a miss. Outcome and weights settle together.
"""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ...model.segments import Segment
from ...profiling.dependencies import NEIGHBOURS
from ...profiling.encoding import MISSING
from .corrected_column import CorrectedColumn
from .diagnoses import RIGHT, Fault, corrected

FEWEST_SOURCES, MOST_SOURCES = 3, 200
FEWEST_THINGS = 20
ROUNDS = 15
BLEMISHED = 0.05
_SOURCE_NAME = re.compile(r"source|feed|reporter|reported.?by", re.IGNORECASE)
LEAST_WEIGHT = 0.05
SURE = 0.8  # the winner's share of the weight, below which no fix is offered
RELATED, UNDISPUTED = 0.3, 0.85  # strengths of a dependency: between them, a key's rows disagree on a fact
ONCE_EACH = 0.98  # of the rows are the only report of their source on their thing
LEAST_MATCHING = 0.3  # of a column's cells match the outcome, or there is no truth to find
LEAST_SPREAD, SPREAD_A_SOURCE = 10, 3  # of a chi-square over the sources' records, where chance gives 1 a source


@dataclass(frozen=True)
class Reports:
    thing: int
    source: int
    facts: list[int]


def find_reports(columns: list[CorrectedColumn], alike: Sequence[tuple[int, int, float]]) -> Reports | None:
    """A key that nearly decides several many-valued columns, and a column that explains the rows that differ."""
    facts, disputed = defaultdict(list), defaultdict(list)
    for key, other, strength in alike:
        if strength >= RELATED and np.count_nonzero(columns[other].counts) >= FEWEST_THINGS:
            facts[key].append(other)
            if strength < UNDISPUTED:
                disputed[key].append(other)
    for thing in sorted(disputed, key=lambda key: (-len(facts[key]), len(disputed[key]))):
        things = np.count_nonzero(columns[thing].counts)
        if len(disputed[thing]) < 2 or not FEWEST_THINGS <= things <= len(columns[thing].codes) / FEWEST_SOURCES:
            continue
        for source in range(max(0, thing - NEIGHBOURS), min(len(columns), thing + NEIGHBOURS + 1)):
            if source != thing and _reports_once_each(columns[source], columns[thing]):
                reports = Reports(thing, source, facts[thing])
                if _are_sources(columns, reports):
                    return reports
    return None


def _reports_once_each(source: CorrectedColumn, thing: CorrectedColumn) -> bool:
    if source.field.column.kind != "text" or not FEWEST_SOURCES <= len(source.counts) <= MOST_SOURCES:
        return False
    if sum(rows for form, rows in source.field.form_tally.items() if form.startswith("9")) > 0.5 * source.field.filled:
        return False  # periods, over which things do change
    pairs = thing.codes.astype(np.int64) * (len(source.counts) + 1) + source.codes
    return len(np.unique(pairs)) >= ONCE_EACH * len(pairs)


def _are_sources(columns: list[CorrectedColumn], reports: Reports) -> bool:
    """Shops differ on prices too, and rightly. Sources also leave gaps or garble cells, or are called sources."""
    facts = [columns[fact] for fact in reports.facts]
    blemished = np.mean([(fact.codes == MISSING) | (fact.marks.cells != RIGHT) for fact in facts])
    if blemished < BLEMISHED and not _SOURCE_NAME.search(columns[reports.source].field.name):
        return False
    claims, weights = _weighed(columns, reports)
    return sum(one.depend_on_source(weights) for one in claims.values()) >= 2


class _Claims:
    """The usable cells of one column. A claim is a thing with a value, and several sources may make it."""

    def __init__(self, columns: list[CorrectedColumn], reports: Reports, fact: int) -> None:
        things, sources, column = columns[reports.thing].codes, columns[reports.source].codes, columns[fact]
        usable = (things != MISSING) & (sources != MISSING) & (column.codes != MISSING)
        width = len(column.counts)
        claims, self.made = np.unique(
            things[usable].astype(np.int64) * width + column.codes[usable], return_inverse=True
        )
        self.things, self.values = claims // width, claims % width
        self.sources, self.unblemished = sources[usable], (column.marks.cells == RIGHT)[usable]

    def winners(self, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each thing's best claim, and that claim's share of the weight."""
        support = np.bincount(self.made, weights[self.sources])
        order = np.lexsort((-support, self.things))
        best = order[np.r_[True, np.diff(self.things[order]) != 0]]
        return best, support[best] / np.bincount(self.things, support)[self.things[best]]

    def matches(self, weights: np.ndarray) -> np.ndarray:
        return np.isin(self.made, self.winners(weights)[0])

    def depend_on_source(self, weights: np.ndarray) -> bool:
        """Whether many cells match the outcome, and the sources differ in that far more than by chance."""
        right = self.matches(weights)
        made, hits = np.bincount(self.sources), np.bincount(self.sources, right)
        rate, active = right.mean(), made > 0
        spread = ((hits - rate * made)[active] ** 2 / made[active]).sum() / max(1e-9, rate * (1 - rate))
        return bool(rate >= LEAST_MATCHING and spread >= LEAST_SPREAD + SPREAD_A_SOURCE * active.sum())


def _weighed(columns: list[CorrectedColumn], reports: Reports) -> tuple[dict[int, _Claims], np.ndarray]:
    """The claims in each column, and each source's weight: the log-odds that one of its cells is right."""
    claims = {fact: _Claims(columns, reports, fact) for fact in reports.facts}
    cells = columns[reports.source].counts * len(claims)
    weights = np.ones(len(cells))
    for _ in range(ROUNDS):
        hits = sum(
            np.bincount(one.sources, one.matches(weights) & one.unblemished, len(cells)) for one in claims.values()
        )
        weights = np.maximum(LEAST_WEIGHT, np.log((hits + 1) / (cells - hits + 1)))
    return claims, weights


def mark_outvoted(columns: list[CorrectedColumn], reports: Reports) -> None:
    claims, weights = _weighed(columns, reports)
    for fact, made in claims.items():
        if not columns[fact].field.governed:
            _mark(columns[fact], columns[reports.thing], made, weights)


def _mark(column: CorrectedColumn, thing: CorrectedColumn, claims: _Claims, weights: np.ndarray) -> None:
    best, shares = claims.winners(weights)
    backers = np.bincount(claims.made)
    order = np.argsort(thing.codes, kind="stable")
    starts = np.searchsorted(thing.codes[order], np.arange(len(thing.counts) + 1))
    for claim, share in zip(best.tolist(), shares.tolist(), strict=True):
        rows = order[starts[claims.things[claim]] : starts[claims.things[claim] + 1]]
        value = int(claims.values[claim])
        if share < SURE or backers[claim] < 2:
            _withdraw_fixes(column, rows)
            continue
        detail = (
            f"{backers[claim]:,} of {len(rows):,} sources for this {thing.field.name} say {column.shown(value)}, "
            f"and they carry {share:.0%} of the trust"
        )
        wrong = rows[column.codes[rows] != value]
        blank = column.field.codes[wrong] == MISSING
        for fault, positions in ((Fault.unexpected_blank, wrong[blank]), (Fault.outvoted, wrong[~blank])):
            if len(positions):
                diagnosis = corrected(fault, column.fix(value), detail, thing.field.name)
                segment = Segment.of([thing.field.name], [thing.fix(claims.things[claim])])
                column.marks.mark(
                    positions, replace(diagnosis, support=share, segment=segment if fault == Fault.outvoted else None)
                )


def _withdraw_fixes(column: CorrectedColumn, rows: np.ndarray) -> None:
    """Tidying a report would vouch for it, though the sources are split."""
    for position in rows.tolist():
        if (diagnosis := column.marks.at(position)) and diagnosis.fix:
            column.marks.mark(position, diagnosis.doubted("and the sources disagree on it"))
