"""Cells that contradict the other rows with the same key, and blanks that those rows can fill."""

from collections import defaultdict
from dataclasses import dataclass, replace

import numpy as np

from ...sources import NUMBERS
from .blanks import blanks_are_normal
from .corrected_column import Settled
from .differences import is_damaged, is_honest_neighbour, is_power_of_ten_apart
from .subgroups import of_one_kind
from .table import BLANK
from .verdicts import RIGHT, Fault, Verdict, certainty, corrected
from .votes import Link

CLEAR_MAJORITY = 0.66
MANY_VALUES = 8


@dataclass(frozen=True)
class Proposal:
    link: Link
    verdict: Verdict
    standing: int  # how many more of the row's cells bear out its key than contradict it
    is_suspect: bool  # the cell looks wrong by itself too


class Ballot:
    """All the links' votes on every row."""

    def __init__(self, columns: list[Settled], links: list[Link]) -> None:
        self.columns, self.links = columns, links
        self.fields = [column.field for column in columns]
        rows = len(columns[0].codes)
        self.borne_out: dict[int, np.ndarray] = defaultdict(lambda: np.zeros(rows, np.int16))  # by key
        self.contradicted: dict[int, np.ndarray] = defaultdict(lambda: np.zeros(rows, np.int16))
        self.backed: dict[int, np.ndarray] = defaultdict(lambda: np.zeros(rows, bool))  # by dependent
        for link in links:
            keys, values = columns[link.key].codes, columns[link.dependent].codes
            decided = ((link.votes >= 2) & (2 * link.votes > link.voters))[keys] & (values != BLANK)
            agrees = decided & (link.winner[keys] == values)
            self.borne_out[link.key] += agrees
            self.contradicted[link.key] += decided & ~agrees
            self.backed[link.dependent] |= agrees

    def proposals(self, dependent: int) -> dict[int, Proposal]:
        column = self.columns[dependent]
        open_cells = ~self.backed[dependent]
        blank = (column.field.codes == BLANK) & (column.marks.cells == RIGHT)
        if blank.any() and blanks_are_normal(column.field, self.fields):
            open_cells &= ~blank
        options = defaultdict(list)
        for link in self.links:
            if link.dependent == dependent:
                keys = self.columns[link.key].codes
                clear = (link.votes >= CLEAR_MAJORITY * np.maximum(1, link.voters))[keys]
                for position in np.flatnonzero(open_cells & clear & (link.winner[keys] != column.codes)).tolist():
                    if proposal := self._propose(link, position):
                        options[position].append(proposal)
        differing = np.array([position for position in options if column.codes[position] != BLANK], int)
        for position in differing[of_one_kind(differing, column.field, self.fields)].tolist():
            del options[position]
        return {position: _strongest(found) for position, found in options.items()}

    def _votes_needed(self, link: Link) -> float:
        """To overrule a well-formed value. A yes or no often goes with a key without following from it."""
        key, column = self.columns[link.key], self.columns[link.dependent]
        if (
            len(column.counts) >= MANY_VALUES
            and column.field.column.kind == "text"
            and key.field.column.kind == "integer"
        ):
            return 3
        if not key.field.names_things or len(key.counts) < 4:
            return np.inf
        if len(column.counts) < MANY_VALUES:
            return 4
        return 2 if link.agreeing >= 200 and link.error <= 0.03 else 3

    def _propose(self, link: Link, position: int) -> Proposal | None:
        key, column = self.columns[link.key], self.columns[link.dependent]
        group, own = key.codes[position], column.codes[position]
        votes, voters, winner = int(link.votes[group]), int(link.voters[group]), int(link.winner[group])
        others_against = int(self.contradicted[link.key][position]) - int(own != BLANK)
        standing = int(self.borne_out[link.key][position]) - others_against
        if standing < 0:
            return None  # a row that differs in several cells has another key, or is another thing of the same name
        text, usual = column.field.text(position), column.shown(winner)
        plain = column.fix(own), column.fix(winner)
        damaged = (
            text is not None and (own == BLANK or column.counts[own] <= 3) and is_damaged(column.field, text, usual)
        )
        if own == BLANK or text is None:
            enough = damaged or (link.strict and votes >= (1 if link.error <= 0.005 and link.agreeing >= 100 else 2))
        elif damaged:
            enough = votes >= 2 and (link.strict or votes >= 4)
        else:
            enough = link.strict and votes >= self._votes_needed(link)
            enough &= (standing > 0 or not others_against) and voters - votes <= 1 + max(0.1, 3 * link.error) * voters
            enough = enough and not is_honest_neighbour(column.field, *plain, voters - votes, link.error)
        if not enough:
            return None
        fault = _fault(text, usual, column.marks.at(position), damaged)
        if own != BLANK and column.field.column.kind in NUMBERS and is_power_of_ten_apart(*plain):
            fault = Fault.slipped_decimal
        detail = f"{votes:,} of {voters + int(own == BLANK):,} rows with this {key.field.name} say {usual}"
        confidence = min(1 - link.error / votes, certainty(votes + 5, voters + 5 - int(own != BLANK)))
        verdict = corrected(fault, column.fix(winner), detail, confidence, key.field.name)
        if own != BLANK:
            verdict = replace(verdict, segment=f"{key.field.name}={key.shown(group)}")
        return Proposal(link, verdict, standing, damaged or own == BLANK)


def mark_contradictions(columns: list[Settled], links: list[Link]) -> None:
    if not links:
        return
    ballot = Ballot(columns, links)
    judged = {link.dependent for link in links if not columns[link.dependent].field.governed}
    proposals = {dependent: ballot.proposals(dependent) for dependent in sorted(judged)}
    for dependent, found in proposals.items():
        for position, proposal in found.items():
            rival = proposals.get(proposal.link.key, {}).get(position)
            mutual = rival is not None and rival.link.key == dependent
            if verdict := _between(proposal, rival, columns) if rival and mutual else proposal.verdict:
                columns[dependent].marks.mark(position, verdict)


def _strongest(options: list[Proposal]) -> Proposal:
    best = max(options, key=lambda one: (one.standing, one.verdict.confidence))
    if any(one.verdict.fix != best.verdict.fix and one.standing == best.standing for one in options):
        return replace(best, verdict=best.verdict.doubted("but other rows differ"))
    return best


def _between(own: Proposal, rival: Proposal, columns: list[Settled]) -> Verdict | None:
    """Two cells each say that the other is wrong. Where nothing tells which, one is reported with no fix."""
    if (own.is_suspect, own.standing) != (rival.is_suspect, rival.standing):
        return own.verdict if (own.is_suspect, own.standing) > (rival.is_suspect, rival.standing) else None
    if own.link.dependent < own.link.key:
        return None
    other = columns[own.link.key].field.name
    return own.verdict.doubted(f"though {other} may be the wrong one")


def _fault(text: str | None, usual: str, earlier: Verdict | None, damaged: bool) -> Fault:
    if earlier and earlier.fault == Fault.misplaced_value:
        return earlier.fault
    if text is None or (earlier and earlier.fault == Fault.placeholder):
        return Fault.unexpected_blank
    if damaged:
        return Fault.variant_spelling if text.casefold() == usual.casefold() else Fault.misspelling
    return Fault.contradiction
