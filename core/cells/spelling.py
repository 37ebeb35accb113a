"""Rare spellings of a column's common values."""

from collections import defaultdict

from ..words import counted
from .table import Field
from .verdicts import Fault, Verdict, certainty, corrected


def variant_spellings(field: Field) -> dict[str, Verdict]:
    twins = defaultdict(list)
    for value in field.tally:
        twins[" ".join(value.casefold().split())].append(value)
    found = {}
    for values in twins.values():
        usual = max(values, key=field.tally.__getitem__)
        for value in values:
            count, most = field.tally[value], field.tally[usual]
            if most >= 4 * max(1, count) and not any(map(str.isdigit, value)):
                detail = f"{counted(most, 'row')} say {usual}"
                found[value] = corrected(Fault.variant_spelling, usual, detail, certainty(most, most + count))
    return found
