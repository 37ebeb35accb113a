"""The checks in their order: each value alone, then each cell beside its row, then beside the rows like it.

They only raise suspicions, each with a reason and perhaps a fix. The model decides which cells are wrong.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ...profiling.placeholders import is_default
from .blanks import mark_unexpected_blanks
from .column_checks import ColumnChecks
from .corrected_column import CorrectedColumn
from .dependencies import MajorityVote
from .diagnoses import RIGHT, Marks
from .keys import mark_repeated_keys
from .majority import Dependency, Related, may_be_key, related_columns, vote, worth_a_vote
from .memory import Memory
from .shifted_values import mark_shifted_values
from .table import Field, Table
from .truth_discovery import find_reports, mark_outvoted

DIRTY = 0.002  # with plain mistakes in this share of its cells, a table's looser dependencies are worth a look


@dataclass(frozen=True)
class Examined:
    table: Table
    sheet: list[Marks]  # one for each column
    checks: list[ColumnChecks]
    votes: MajorityVote

    @cached_property
    def slips(self) -> np.ndarray:
        """For each column, the share of its values that are plainly mistyped."""
        return np.array([checks.slips for checks in self.checks])


def examine(table: Table, memory: Memory) -> Examined:
    checks, sheet = [ColumnChecks(field) for field in table.fields], [Marks(field) for field in table.fields]
    for marks, one in zip(sheet, checks, strict=True):
        marks.mark_values(one.firm)
    mark_shifted_values(sheet)
    columns = [CorrectedColumn(marks) for marks in sheet]
    related, known = _dependencies(table, columns, memory)
    if reports := find_reports(columns, related) if table.is_whole else None:
        mark_outvoted(columns, reports)
        known = {pair: strict for pair, strict in known.items() if set(pair).isdisjoint(reports.facts)}
    votes = MajorityVote(columns, _links(table, columns, known))
    votes.withdraw_respellings()
    votes.mark_contradictions()
    if table.is_whole and table.keyless:
        mark_repeated_keys(sheet)
    examined = Examined(table, sheet, checks, votes)
    for marks, one in zip(sheet, checks, strict=True):
        mark_unexpected_blanks(marks, table.fields)
        marks.mark_values(one.suspicions)
    if examined.slips.mean() >= DIRTY:
        votes.mark_disputed()
    for place, position in votes.cleared:
        sheet[place].cells[position] = RIGHT
    return examined


def _dependencies(
    table: Table, columns: list[CorrectedColumn], memory: Memory
) -> tuple[list[Related], dict[tuple[int, int], bool]]:
    """The columns that are related, and the pairs to vote on, each with whether it may overrule a value."""
    places = {field.name: place for place, field in enumerate(table.fields)}
    keys = [may_be_key(field.role) for field in table.fields]
    remembered = {
        (places[key], places[other]): strict
        for key, other, strict in memory.links or ()
        if key in places and other in places and keys[places[key]]
    }
    if memory.links is not None and all(field.past.rows >= table.learned for field in table.fields):
        related = [(places[a], places[b], strength) for a, b, strength in memory.related if a in places and b in places]
        # A loose dependency can only show that a text is a damaged copy, and a new one at that.
        fields = table.fields
        return related, {
            pair: strict for pair, strict in remembered.items() if strict or _has_new_texts(fields[pair[1]])
        }
    related = related_columns([column.codes[: table.learned] for column in columns], keys)
    is_new = [memory.links is None or field.name not in memory.past for field in table.fields]
    return related, {pair: remembered.get(pair, is_new[pair[0]] or is_new[pair[1]]) for pair in worth_a_vote(related)}


def _has_new_texts(field: Field) -> bool:
    return not field.is_regular and field.has_rare_values


def _links(table: Table, columns: list[CorrectedColumn], known: dict[tuple[int, int], bool]) -> list[Dependency]:
    codes = [column.codes for column in columns]
    voiceless = {key: _voiceless(table.fields[key]) for key in {key for key, _ in known}}
    links = (vote(codes, table.learned, key, dependent, voiceless[key]) for key, dependent in known)
    return [link if known[link.key, link.dependent] else replace(link, strict=False) for link in links if link]


def _voiceless(key: Field) -> list[int]:
    return [code for code in key.commonest[:5].tolist() if is_default(key.texts[code].removesuffix(".0"))]
