"""Cells that are wrong by the standard of their own column."""

import random
from datetime import date, timedelta

import pytest

from tests.cells.tables import fixes_of

RNG = random.Random(1)
WEIGHTS = [f"{RNG.uniform(1, 40):.1f}" for _ in range(200)]
FRACTIONS = [f"0.{RNG.randrange(10, 99)}" for _ in range(200)]
SALARIES = [str(RNG.randrange(9_000, 180_000)) for _ in range(200)]
PHONES = [f"{RNG.randrange(200, 999)}-555-{RNG.randrange(10_000):04}" for _ in range(200)]
ZIPS = [f"{RNG.randrange(1000, 30_000):05}" for _ in range(200)]
CODES = [f"AB-{RNG.randrange(2000, 8000)}" for _ in range(200)]
EMAILS = [f"user{n}@example.com" for n in range(200)]
DAYS = [date(2025, 3, 1) + timedelta(n % 60) for n in range(200)]
ISO = list(map(str, DAYS))
STATUSES = ["shipped"] * 150 + ["pending"] * 40 + ["cancelled"] * 10
COUNTRIES = ["Ireland"] * 120 + ["Austria"] * 50 + ["Côte d'Ivoire"] * 30
STREETS = [f"{n + 1} {('Mill', 'Church', 'Station')[n % 3]} Street" for n in range(200)]


@pytest.mark.parametrize(
    ("usual", "odd", "verdict"),
    [
        (STATUSES, "SHIPPED", ("variant_spelling", "shipped")),
        (STATUSES, "shiped", ("misspelling", "shipped")),
        (STATUSES, "pendnig", ("misspelling", "pending")),
        (STATUSES, "cancellled", ("misspelling", "cancelled")),
        (STATUSES, "n/a", ("placeholder", None)),
        (["yes", "no"] * 100, "yse", ("misspelling", "yes")),
        (COUNTRIES, "Cote d'Ivoire", ("variant_spelling", "Côte d'Ivoire")),
        (COUNTRIES, "CÃ´te d'Ivoire", ("garbled_text", "Côte d'Ivoire")),
        (COUNTRIES, "Trinidad &amp; Tobago", ("garbled_text", "Trinidad & Tobago")),
        (COUNTRIES, "Cura\ufffdao", ("garbled_text",)),
        (STREETS, "7 Mill Stret", ("misspelling", "7 Mill Street")),
        (STREETS, "900 MILL STREET", ("variant_spelling", "900 Mill Street")),
        (WEIGHTS, "12.5 kg", ("stray_unit", "12.5")),
        (WEIGHTS, "12500 g", ("stray_unit",)),
        (WEIGHTS, "12,5", ("stray_format", "12.5")),
        (WEIGHTS, "unknown", ("placeholder", None)),
        (WEIGHTS, "-999", ("placeholder", None)),
        (FRACTIONS, "45%", ("stray_unit", "0.45")),
        (FRACTIONS, "0.45%", ("stray_unit", "0.45")),
        (SALARIES, "$52,000", ("stray_unit", "52000")),
        (SALARIES, "52,000", ("stray_format", "52000")),
        ([f"{n} patients" for n in range(2, 200)], "37 patiemts", ("stray_format", "37 patients")),
        ([f"{n} patients" for n in range(2, 200)], "3x patients", ("stray_format",)),
        ([f"{n} min" for n in range(60, 200)], "1 hr. 30 min.", ("stray_format", "90 min")),
        (PHONES, "(212) 555 0147", ("stray_format", "212-555-0147")),
        (PHONES, "212-555-01", ("stray_format",)),
        (ZIPS, "2134", ("stray_format", "02134")),
        (CODES, "ab-1234", ("variant_spelling", "AB-1234")),
        (CODES, "AB-12x4", ("stray_format",)),
        (EMAILS, "user7 at example.com", ("stray_format", "user7@example.com")),
        (EMAILS, "user7.example.com", ("stray_format",)),
        (ISO, "March 9, 2025", ("stray_format", "2025-03-09")),
        (ISO, "25/04/2025", ("stray_format", "2025-04-25")),
        (ISO, "09/03/2025", ("stray_format", "2025-03-09")),  # September is out of the column's range
        (ISO, "03/04/2025", ("stray_format",)),
        (ISO, "1900-01-01", ("placeholder", None)),
    ],
)
def test_an_odd_value_gets_its_verdict(usual, odd, verdict):
    assert fixes_of({"x": [*usual, odd]}) == {(len(usual), "x"): verdict}


@pytest.mark.parametrize(
    ("usual", "rare"),
    [
        (STATUSES, "returned"),
        (COUNTRIES, "Iceland"),
        (COUNTRIES, "Australia"),
        (["USD"] * 150 + ["EUR"] * 50, "AUD"),
        (["US"] * 100 + ["FR"] * 60 + ["DE"] * 40, "NA"),
        (["Grade A"] * 150 + ["Grade B"] * 50, "Grade C"),
        (["A+"] * 150 + ["B+"] * 50, "A-"),
        (["Box of 12"] * 150 + ["Box of 24"] * 50, "Box of 18"),
        (["verified"] * 200, "unverified"),
        (["Garage"] * 120 + ["Street"] * 80, "None"),
        (["AC-1001"] * 150 + ["AC-2002"] * 50, "AC-1002"),
        ([str(536_000 + n // 4) for n in range(200)], "C536012"),
        ([f"INV-{n}" for n in range(800, 1000)], "INV-1000"),
        ([f"{n} days" for n in range(2, 200)], "1 day"),
        (FRACTIONS, "6.05e-05"),
        (SALARIES, "99999"),
    ],
)
def test_a_rare_value_is_not_an_error(usual, rare):
    assert fixes_of({"x": [*usual, rare]}, "columns: {x: {type: text}}") == {}


@pytest.mark.parametrize("style", ["{}%", "${}.00", "{} kg", "<{}m"])
def test_one_convention_throughout_is_not_wrong(style):
    assert fixes_of({"x": [style.format(n % 90 + 2) for n in range(200)]}) == {}


def test_a_unit_in_many_spellings_is_taken_off():
    spellings = ["oz", "oz.", "ounce", "OZ. can"]
    found = fixes_of({"x": [f"{12 + n % 3}.0 {spellings[n % 4]}" for n in range(60)]})
    assert found == {(n, "x"): ("stray_unit", f"{12 + n % 3}.0") for n in range(60)}


def test_a_rival_unit_gets_no_fix():
    assert fixes_of({"weight_kg": [*WEIGHTS, "12 lb"]}) == {(200, "weight_kg"): ("stray_unit",)}


def test_a_date_in_a_text_column_is_rewritten_in_its_style():
    days = [*(f"{day:%d %b %Y}" for day in DAYS), "2025-03-09"]
    assert fixes_of({"x": days}, "columns: {x: {type: text}}") == {(200, "x"): ("stray_format", "09 Mar 2025")}


def test_similar_names_are_left_alone_where_rare_names_are_many():
    rare = {"".join(RNG.choices("bcdfghklnprstv", k=6)).title() for _ in range(300)}
    assert fixes_of({"x": ["Maria"] * 40 + ["Daniel"] * 30 + ["Mario", "Daniela", *sorted(rare)]}) == {}


def test_a_near_miss_with_details_of_its_own_is_another_thing():
    cities = ["Portland"] * 60 + ["Sacramento"] * 70 + ["Albuquerque"] * 70 + ["Cortland"]
    states = ["OR"] * 60 + ["CA"] * 70 + ["NM"] * 70
    assert fixes_of({"city": cities, "state": [*states, "NY"]}) == {}
    assert fixes_of({"city": cities, "state": [*states, "OR"]}) == {(200, "city"): ("misspelling", "Portland")}


@pytest.mark.parametrize("rule", ["allowed: [shipped]", "pattern: '[a-z]+'"])
def test_a_column_under_a_written_rule_is_left_to_it(rule):
    assert fixes_of({"x": [*STATUSES, "SHIPPED"]}, f"columns: {{x: {{{rule}}}}}") == {}


def test_a_slip_in_a_boolean_column():
    found = fixes_of({"x": ["yes", "no"] * 20 + ["yse"]}, "columns: {x: {type: boolean}}")
    assert found == {(40, "x"): ("misspelling", "true")}


def test_digits_are_not_regrouped():
    assert fixes_of({"x": [*PHONES, "21255-50147"]}) == {(200, "x"): ("stray_format",)}
