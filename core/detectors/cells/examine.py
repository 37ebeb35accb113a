"""The checks in their order: each value alone, then each cell beside its row, then beside the rows like it."""

from dataclasses import dataclass, replace

import numpy as np

from .blanks import mark_unexpected_blanks
from .corrected_column import Settled
from .dates import stray_dates
from .dependencies import mark_contradictions
from .encoding import garbled_texts
from .formats import stray_formats
from .keys import mark_repeated_keys
from .memory import Memory
from .numbers import stray_numbers
from .placeholders import placeholders, sentinels
from .shifted_values import mark_slides
from .spelling import stray_capitals, variant_spellings
from .subgroups import beside
from .table import BLANK, Field, Table
from .truth_discovery import find_reports, mark_outvoted
from .typos import misspellings, misspelt_truths
from .verdicts import Marks, Verdict
from .votes import Link, find_links, likeness

NEW_NORMAL = 0.2  # so many odd values with no fix are a change in the batch, which the monitors report


@dataclass(frozen=True)
class Examined:
    sheet: list[Marks]  # one for each column
    links: list[Link]


def examine(table: Table, memory: Memory) -> Examined:
    sheet = [Marks(field, _judge_values(field, table.fields)) for field in table.fields]
    mark_slides(sheet)
    columns = [Settled(marks) for marks in sheet]
    codes, names = [column.codes for column in columns], [field.name for field in table.fields]
    alike = list(likeness([column[: table.learned] for column in codes]))
    reports = find_reports(columns, alike) if table.is_whole else None
    if reports:
        mark_outvoted(columns, reports)
        alike = [pair for pair in alike if pair[1] not in reports.facts and pair[0] not in reports.facts]
    links = [
        replace(link, strict=False) if memory.doubts(names[link.key], names[link.dependent]) else link
        for link in find_links(codes, table.learned, alike)
    ]
    mark_contradictions(columns, links)
    if table.is_whole and table.keyless:
        mark_repeated_keys(sheet)
    for marks in sheet:
        mark_unexpected_blanks(marks, table.fields)
    return Examined(sheet, links)


def _judge_values(field: Field, fields: list[Field]) -> dict[str, Verdict]:
    """Where several checks fault one value, the later one knows better."""
    if field.governed or not len(field.distinct):
        return {}
    found = sentinels(field)
    if field.from_text:
        if field.column.kind == "text":
            found |= stray_formats(field) | stray_capitals(field) | variant_spellings(field) | garbled_texts(field)
            fixed = {value for value, verdict in found.items() if verdict.fix in field.tally}
            slips = misspellings(field, fixed)
            found |= {value: slip for value, slip in slips.items() if not _is_another(value, slip, field, fields)}
        elif field.column.kind == "boolean":
            found |= misspelt_truths(field)
        found |= stray_numbers(field) | stray_dates(field) | placeholders(field)
    unfixed = [value for value, verdict in found.items() if not verdict.action and value in field.places]
    if sum(field.counts[field.places[value]] for value in unfixed) > max(3, NEW_NORMAL * field.learned):
        found = {value: verdict for value, verdict in found.items() if verdict.action}
    return {
        value: _followed(verdict, found)
        for value, verdict in found.items()
        if not field.past.has_long_had(value) and verdict.fix != value
    }


def _followed(verdict: Verdict, found: dict[str, Verdict]) -> Verdict:
    """A fix that is itself to be fixed goes all the way."""
    further = found.get(verdict.fix or "")
    return replace(verdict, fix=further.fix) if further and further.action else verdict


def _is_another(value: str, slip: Verdict, field: Field, fields: list[Field]) -> bool:
    """Whether the rest of its rows shows a supposed slip to be a thing of its own, with its own code or price."""
    if value not in field.places or slip.fix not in field.places or len(field.rows_with(slip.fix)) < 4:
        return False
    own, usual = field.rows_with(value), field.rows_with(slip.fix)
    differing = agreeing = 0
    for other in beside(field, fields):
        mine, theirs = np.sort(other.codes[own[:50]]), np.sort(other.codes[usual[:: 1 + len(usual) // 50]])
        my_own, typical = mine[len(mine) // 2], theirs[len(theirs) // 2]
        if (
            len(own) >= 3
            and my_own != BLANK
            and (mine == my_own).mean() >= 0.8
            and other.counts[my_own] <= 1.3 * len(own)
        ):
            differing += 1
        elif typical != BLANK and (theirs == typical).mean() >= 0.75 and other.counts[typical] <= 0.6 * field.learned:
            agreeing += typical in mine
            differing += typical not in mine
    return differing > agreeing
