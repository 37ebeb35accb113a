"""Cells that contradict the other rows with the same key, and blanks that those rows can fill."""

from collections import defaultdict
from dataclasses import dataclass, replace

import numpy as np

from ...model.segments import Segment
from ...profiling.encoding import MISSING
from ...sources import NUMBERS
from .blanks import blanks_are_normal
from .corrected_column import CorrectedColumn
from .diagnoses import RIGHT, Diagnosis, Fault
from .differences import is_damaged, is_honest_neighbour, is_power_of_ten_apart
from .majority import Dependency
from .shapes import tidy
from .subgroups import of_one_kind

CLEAR_MAJORITY = 0.66
CONVENTION = 0.1  # placeholders in more of a column are its way to say "none", and are not to be filled in
MANY_VALUES, MANY_VOTES = 8, 5
DISPUTED = 0.6  # the share of a group that must agree on another value, for the model to be asked about a cell
FEWEST_KEYS = 4  # values that a key must have to overrule another column
WEAK_VOTES = 4  # are needed where the dependency is loose, or its column has few values
PROVEN_ROWS, PROVEN_ERROR = 200, 0.03  # a dependency this well borne out needs only two votes
EXACT_ROWS, EXACT_ERROR = 100, 0.005  # and one this exact fills a blank on a single vote
RESPELLING_ERROR = 0.01  # a dependency with less can show that a supposed slip is a thing of its own
MOST_COPIES = 3  # of a damaged value; one that is commoner is a value in its own right
LEAST_DISSENT, DISSENT_MARGIN = 0.1, 3  # a group may be split by this share, or by this many times the usual error


@dataclass(frozen=True)
class Proposal:
    link: Dependency
    diagnosis: Diagnosis
    standing: int  # how many more of the row's cells bear out its key than contradict it
    is_suspect: bool  # the cell looks wrong by itself too


class MajorityVote:
    """All the links' votes on every row."""

    def __init__(self, columns: list[CorrectedColumn], links: list[Dependency]) -> None:
        self.columns, self.links = columns, links
        self.fields = [column.field for column in columns]
        self.cleared: list[tuple[int, int]] = []  # the columns and positions of cells that their rows vouch for
        rows = len(columns[0].codes)
        self.borne_out: dict[int, np.ndarray] = defaultdict(lambda: np.zeros(rows, np.int16))  # by key
        self.contradicted: dict[int, np.ndarray] = defaultdict(lambda: np.zeros(rows, np.int16))
        self.backed: dict[int, np.ndarray] = defaultdict(lambda: np.zeros(rows, bool))  # by dependent
        for link in links:
            keys, values = columns[link.key].codes, columns[link.dependent].codes
            decided = ((link.votes >= 2) & (2 * link.votes > link.voters))[keys] & (values != MISSING)
            agrees = decided & (link.winner[keys] == values)
            self.borne_out[link.key] += agrees
            self.contradicted[link.key] += decided & ~agrees
            self.backed[link.dependent] |= agrees

    def proposals(self, dependent: int) -> dict[int, Proposal]:
        column = self.columns[dependent]
        open_cells = ~self.backed[dependent]
        blank = (column.field.codes == MISSING) & (column.marks.cells == RIGHT)
        if blank.any() and blanks_are_normal(column.field, self.fields):
            open_cells &= ~blank
        if len(stand_ins := column.marks.with_fault(Fault.placeholder)) > CONVENTION * len(blank):
            open_cells[stand_ins] = False
        options = defaultdict(list)
        for link in self.links:
            if link.dependent == dependent:
                keys = self.columns[link.key].codes
                clear = (link.votes >= CLEAR_MAJORITY * np.maximum(1, link.voters))[keys]
                for position in np.flatnonzero(open_cells & clear & (link.winner[keys] != column.codes)).tolist():
                    if proposal := self._propose(link, position):
                        options[position].append(proposal)
        differing = np.array([position for position in options if column.codes[position] != MISSING], int)
        for position in differing[of_one_kind(differing, column.field, self.fields)].tolist():
            del options[position]
        return {position: _strongest(found) for position, found in options.items()}

    def _votes_needed(self, link: Dependency) -> float:
        """To overrule a well-formed value. A yes or no often goes with a key without following from it."""
        key, column = self.columns[link.key], self.columns[link.dependent]
        if key.field.role == "time_of_day" or len(key.counts) < FEWEST_KEYS:
            return np.inf
        if len(column.counts) < MANY_VALUES:
            return WEAK_VOTES
        return 2 if link.agreeing >= PROVEN_ROWS and link.error <= PROVEN_ERROR else 3

    def _propose(self, link: Dependency, position: int) -> Proposal | None:
        key, column = self.columns[link.key], self.columns[link.dependent]
        group, own = key.codes[position], column.codes[position]
        votes, voters, winner = int(link.votes[group]), int(link.voters[group]), int(link.winner[group])
        others_against = int(self.contradicted[link.key][position]) - int(own != MISSING)
        standing = int(self.borne_out[link.key][position]) - others_against
        if key.marks.cells[position] != RIGHT and standing < 1:
            return None  # the key is itself a guess
        if standing < 0:
            return None  # a row that differs in several cells has another key, or is another thing of the same name
        text, usual = column.field.cell(position), column.shown(winner)
        if column.field.column.kind in NUMBERS and own != MISSING and tidy(usual) == "0":
            return None  # a count that is mostly 0 need not stay so
        plain = column.fix(own), column.fix(winner)
        damaged = (
            text is not None
            and (own == MISSING or column.counts[own] <= MOST_COPIES)
            and is_damaged(column.field, text, usual)
        )
        if own == MISSING or text is None:
            enough = damaged or (
                link.strict and votes >= (1 if link.error <= EXACT_ERROR and link.agreeing >= EXACT_ROWS else 2)
            )
        elif damaged:
            enough = votes >= 2 and (link.strict or votes >= WEAK_VOTES)
        else:
            enough = link.strict and votes >= self._votes_needed(link)
            enough &= (standing > 0 or not others_against) and voters - votes <= 1 + max(
                LEAST_DISSENT, DISSENT_MARGIN * link.error
            ) * voters
            enough = enough and not is_honest_neighbour(column.field, *plain, voters - votes, link.error)
        if not enough:
            return None
        fault = _fault(text, usual, column.marks.at(position), damaged)
        if own != MISSING and column.field.column.kind in NUMBERS and is_power_of_ten_apart(*plain):
            fault = Fault.slipped_decimal
        diagnosis = replace(self._diagnosis(link, position, fault), obvious=votes >= MANY_VOTES)
        return Proposal(link, diagnosis, standing, damaged or own == MISSING)

    def _diagnosis(self, link: Dependency, position: int, fault: Fault) -> Diagnosis:
        key, column = self.columns[link.key], self.columns[link.dependent]
        group, is_blank = key.codes[position], bool(column.codes[position] == MISSING)
        votes, rows, winner = int(link.votes[group]), int(link.voters[group]) + is_blank, int(link.winner[group])
        detail = f"{votes:,} of {rows:,} rows with this {key.field.name} say {column.shown(winner)}"
        segment = None if is_blank else Segment.of([key.field.name], [key.fix(group)])
        return Diagnosis(
            fault, detail, "set", column.fix(winner), (key.field.name,), segment, support=votes / (rows + 1)
        )

    def mark_contradictions(self) -> None:
        columns = self.columns
        judged = {link.dependent for link in self.links if link.error or self._has_gaps(link.dependent)}
        proposals = {place: self.proposals(place) for place in sorted(judged) if not columns[place].field.governed}
        for dependent, found in proposals.items():
            for position, proposal in found.items():
                rival = proposals.get(proposal.link.key, {}).get(position)
                mutual = rival is not None and rival.link.key == dependent
                if diagnosis := _between(proposal, rival, columns) if rival and mutual else proposal.diagnosis:
                    earlier = columns[dependent].marks.at(position)
                    columns[dependent].marks.mark(
                        position, replace(diagnosis, partner=earlier.partner if earlier else None)
                    )

    def _has_gaps(self, place: int) -> bool:
        """Whether it has cells that did not vote."""
        field = self.fields[place]
        return field.learned < len(field.codes) or bool((self.columns[place].codes == MISSING).any())

    def withdraw_respellings(self) -> None:
        """A supposed slip whose row disagrees with the rows that it would join is a thing of its own."""
        for key, against in self.contradicted.items():
            marks = self.columns[key].marks
            for position in np.flatnonzero((against > self.borne_out[key]) & (marks.cells != RIGHT)).tolist():
                is_backed = key in self.backed and self.backed[key][position]
                is_strict = any(link.strict and link.error < RESPELLING_ERROR for link in self.links if link.key == key)
                if marks.diagnoses[marks.cells[position]].fault == Fault.misspelling and is_strict and not is_backed:
                    marks.cells[position] = RIGHT
                    self.cleared.append((key, position))

    def mark_disputed(self) -> None:
        """The other cells that differ from most of their group. The model says which of them are wrong."""
        for link in sorted(self.links, key=lambda link: link.error):
            keys, column = self.columns[link.key].codes, self.columns[link.dependent]
            clear = ((link.votes >= 2) & (link.votes >= DISPUTED * link.voters))[keys]
            differs = (column.codes != MISSING) & (link.winner[keys] != column.codes) & (column.marks.cells == RIGHT)
            for position in np.flatnonzero(clear & differs).tolist() if not column.field.governed else ():
                column.marks.mark(position, replace(self._diagnosis(link, position, Fault.contradiction), firm=False))

    def features(self, place: int, positions: np.ndarray) -> dict[str, np.ndarray | float]:
        """What the row's keys say of each cell, and what the cell, as a key, says of its row."""
        found: dict[str, np.ndarray | float] = {}
        if place in self.borne_out:
            found |= {
                "key_borne_out": self.borne_out[place][positions],
                "key_contradicted": self.contradicted[place][positions],
            }
        values, options = self.columns[place].codes[positions], []
        for link in (link for link in self.links if link.dependent == place):
            keys = self.columns[link.key].codes[positions]
            is_evidence = (positions < self.fields[place].learned) & (values != MISSING)
            own = np.maximum(0, link.rows_like(keys, values) - is_evidence)
            others, differs = np.maximum(0, link.voters[keys] - is_evidence), link.winner[keys] != values
            standing = self.borne_out[link.key][positions] - self.contradicted[link.key][positions]
            against = differs * link.votes[keys] / (others + 1) * (1 - link.error)
            traits = np.outer([link.error, link.bunching, link.strict, link.agreeing], against > 0)
            options.append([against, own / (others + 1), others, own, standing, *traits])
        if options:
            grid = np.array(options, float)
            strongest = grid[grid[:, 0].argmax(axis=0), :, np.arange(len(positions))].T
            names = ("against", "own_share", "rows", "own_rows", "standing", "error", "bunching", "strict", "agreeing")
            found |= {f"group_{name}": row for name, row in zip(names, strongest, strict=True)}
            found |= {"groups_against": (grid[:, 0] > 0.5).sum(axis=0), "groups_for": (grid[:, 1] > 0.5).sum(axis=0)}
            found["group_support"] = grid[:, 1].max(axis=0)
        return found


def _strongest(options: list[Proposal]) -> Proposal:
    best = max(options, key=lambda one: (one.standing, one.diagnosis.support))
    if any(one.diagnosis.fix != best.diagnosis.fix and one.standing == best.standing for one in options):
        return replace(best, diagnosis=best.diagnosis.doubted("but other rows differ"))
    return best


def _between(own: Proposal, rival: Proposal, columns: list[CorrectedColumn]) -> Diagnosis | None:
    """Two cells each say that the other is wrong. Where nothing tells which, one is reported with no fix."""
    if (own.is_suspect, own.standing) != (rival.is_suspect, rival.standing):
        return own.diagnosis if (own.is_suspect, own.standing) > (rival.is_suspect, rival.standing) else None
    if own.link.dependent < own.link.key:
        return None
    other = columns[own.link.key].field.name
    return own.diagnosis.doubted(f"though {other} may be the wrong one")


def _fault(text: str | None, usual: str, earlier: Diagnosis | None, damaged: bool) -> Fault:
    if earlier and earlier.fault == Fault.misplaced_value:
        return earlier.fault
    if text is None or (earlier and earlier.fault == Fault.placeholder):
        return Fault.unexpected_blank
    if damaged:
        return Fault.variant_spelling if text.casefold() == usual.casefold() else Fault.misspelling
    return Fault.contradiction
