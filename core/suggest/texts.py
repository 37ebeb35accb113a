"""The one rule that best describes a text column: a standard, a list of values, or a pattern."""

import re
from collections import Counter, defaultdict

from ..detectors.cells.shapes import EMAIL, PROSE, outline, pattern_of, shape_of
from ..engine.sql import literal, literals
from ..formatting import counted
from .suggestion import Candidate

FEWEST_VALUES = 20
MOST_ALLOWED = 15
COVERAGE = 0.99
ROWS_A_NEWCOMER = 500  # for each value that is seen once, for a list to be closed
ROWS_A_VALUE = 10  # on average
LONGEST_ALLOWED = 60  # characters; longer values are prose


def text_rule(cell: str, values: Counter[str]) -> Candidate | None:
    """`values` counts the cells that do not look wrong."""
    if values.total() < FEWEST_VALUES:
        return None
    return _standard(cell, values) or _allowed(cell, values) or _pattern(cell, values)


def _standard(cell: str, values: Counter[str]) -> Candidate | None:
    if not all(len(value) <= 3 and value.isupper() for value, _ in values.most_common(3)):
        return None
    import pycountry

    standards = (
        ("iso4217", "currency", {currency.alpha_3 for currency in pycountry.currencies}, 1),
        ("iso3166", "country", {country.alpha_2 for country in pycountry.countries}, 4),  # many pairs are one by chance
    )
    for standard, noun, codes, fewest in standards:
        known = values.keys() & codes
        if len(known) >= fewest and sum(values[code] for code in known) >= COVERAGE * values.total():
            evidence = f"Holds {counted(len(known), f'ISO {noun} code')}."
            return Candidate("standard", standard, evidence, f"count_if({cell} NOT IN ({literals(sorted(codes))}))")
    return None


def _allowed(cell: str, values: Counter[str]) -> Candidate | None:
    # Values seen just once tell how often a new one is to be expected.
    once = sum(count == 1 for count in values.values())
    closed = once <= values.total() / ROWS_A_NEWCOMER and values.total() >= ROWS_A_VALUE * len(values)
    if not closed or not 2 <= len(values) - once <= MOST_ALLOWED or max(map(len, values)) > LONGEST_ALLOWED:
        return None
    if all(re.search(r"\d{3}", value) for value in values):
        return None  # periods and identifiers, of which more will come
    allowed = [value for value, count in values.most_common() if count > 1]
    evidence = f"These fill {counted(values.total() - once, 'row')}."
    return Candidate("allowed", allowed, evidence, f"count_if({cell} NOT IN ({literals(allowed)}))")


def _pattern(cell: str, values: Counter[str]) -> Candidate | None:
    needed = COVERAGE * values.total()
    if sum(count for value, count in values.items() if "@" in value and re.fullmatch(EMAIL, value)) >= needed:
        pattern, evidence = EMAIL, "Holds email addresses."
    else:
        outlines: dict[str, Counter[str]] = defaultdict(Counter)
        for value, count in values.items():
            outlines[outline(shape := shape_of(value))][shape] += count
        form, shapes = max(outlines.items(), key=lambda item: item[1].total())
        is_code = "9" in form or (form == "A" and len(shapes) == 1)
        if shapes.total() < needed or not is_code or form == PROSE or not form.isprintable():
            return None
        usual, count = shapes.most_common(1)[0]
        pattern = pattern_of([usual] if count >= needed else shapes)
        evidence = f"{counted(count if count >= needed else shapes.total(), 'value')} have this form."
    return Candidate("pattern", pattern, evidence, f"count_if(NOT regexp_full_match({cell}, {literal(pattern)}))")
