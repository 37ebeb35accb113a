from decimal import Decimal

import pytest

from core.errors import SourceError
from core.sources import describe_columns
from tests.sources.reading import read_cells, read_query


def numbers(read):
    return [value and Decimal(value) for value in read.values]


@pytest.mark.parametrize("rules", ["", "type: decimal", "min: 0", "type: float"])
@pytest.mark.parametrize(
    "cells",
    [
        ["1250.50", "-5.25", "80"],
        ["1.250,50", "-5,25", "80,00"],
        ["1,250.50", "(5.25)", "80"],
        ["$1,250.50", "($5.25)", "$80.00"],
        ["$ 1,250.50", "$ (5.25)", "$ 80.00"],
        ["US$1250.5", "-US$5.25", "US$80"],
        ["1\u202f250,50\u00a0€", "-5,25 €", "80 €"],
        ["1’250.50", "5.25-", "80"],
        [" 1250.5\t", "\u22125.25", "+80"],
        ["1.2505E+03", "-525e-2", "8.0e1"],
        ["1,2505E+03", "-5,25E+00", "8,0E+01"],
    ],
)
def test_a_consistent_convention_is_read(cells, rules):
    assert numbers(read_cells(cells, rules)) == [Decimal("1250.5"), Decimal("-5.25"), 80]


@pytest.mark.parametrize(
    ("cells", "rules", "right"),
    [
        (["1,23,456.50", "2"], "", ["123456.50", "2.00"]),
        (["1.255", "2.500"], "type: decimal", ["1.255", "2.500"]),
        (["3.0", "4.0"], "", ["3", "4"]),
        (["3.00", "4.00"], "", ["3.00", "4.00"]),
        (["1,250", "80"], "type: integer", ["1250", "80"]),
        (["007", "3.0", "1e3", "4.6", "12 EUR", "inf"], "type: integer", ["7", "3", "1000", None, None, None]),
        (["9" * 30, "1"], "type: integer", ["9" * 30, "1"]),
        (["0.1234567890123456789012", "1e-5"], "", ["0.1234567890123456789012", "0.0000100000000000000000"]),
        (["1e-300", "2.5", "1e200"], "", ["1e-300", "2.5", "1e+200"]),
        (["9007199254740993", "1e999", "1e-999", "0e0"], "type: float", [None, None, None, "0.0"]),
        (["12 EUR", "7,5 EUR", "3 USD"], "type: decimal", ["12.0", "7.5", None]),
        (["kr. 12,50", "kr. -7,00"], "type: decimal", ["12.50", "-7.00"]),
    ],
)
def test_values_are_exact_or_unread(cells, rules, right):
    assert read_cells(cells, rules).values == right


@pytest.mark.parametrize(
    "cells",
    [
        ["00731", "10001"],
        ["90071992547409930001", "90071992547409930002"],
        ["536365"] * 99 + ["C536379"],
        ["22752"] * 99 + ["85123A"],
        ["+33612345678", "+33698765432"],
        ["123 456 789", "987 654 321"],
        ["12E3", "45E1"],
        ["12.0 oz", "16.0 oz"],
        ["0.09%", "0.05%"],
        ["7:10 a.m.", "9:40 p.m."],
        ["(1)", "(2)"],
        ["1.2.10", "1.3.11"],
        ["1,250", "80"],
        ["1", "2", "three"],
    ],
)
def test_what_only_looks_like_numbers_stays_text(cells):
    read = read_cells(cells)
    assert (read.column.kind, read.values) == ("text", cells)


@pytest.mark.parametrize(
    ("odd", "repair"),
    [
        ("1,250.50", "1250.50"),
        ("12,5", "12.5"),
        ("(3.10)", "-3.10"),
        ("$7", "7"),
        ("-1.250,5 €", "-1250.5"),
        ("1$2", None),
        ("(3", None),
        ("1,250", None),
        ("lots", None),
    ],
)
def test_the_odd_value_out_is_unread_and_repaired_if_it_has_one_reading(odd, repair):
    read = read_cells([odd, *["2500.25", "-3.5"] * 40])
    assert (read.column.kind, read.values[0], read.texts[0], read.repairs[0]) == ("decimal", None, odd, repair)


@pytest.mark.parametrize("cells", [["80", "1,250"], ["80", "1.250"]])
def test_a_true_doubt_names_its_row_and_setting(cells):
    with pytest.raises(SourceError, match=rf"'{cells[1]}' in row 2 of column x .*decimal"):
        read_cells(cells, "type: decimal")


def test_a_doubt_is_settled_by_the_setting_the_past_or_a_neighbour():
    assert read_cells(["1.250"], "type: decimal", "read: {decimal: ','}").values == ["1250"]
    assert read_cells(["1.250"], remembered=[read_cells(["2,5"]).column]).values == ["1250.0"]
    assert read_query("SELECT '1.250' AS x, '2,5' AS y").values == ["1250"]


def test_one_stray_comma_does_not_speak_for_other_columns():
    assert read_query("SELECT '1.255' AS x, unnest(['2,5', '3', '4']) AS y").values == ["1.255"] * 3


def test_the_convention_is_described():
    assert describe_columns([read_cells(["1.250,50 €", "(2,00 €)"]).column, read_cells(["1.5"]).column]) == [
        "Read x as numbers with a decimal comma, points between thousands, the currency sign € and brackets for minus."
    ]


@pytest.mark.parametrize(
    "cells",
    [
        ["192.168.101.102", "192.168.100.200", "10.100.100.100"],
        ["1.1", "1.2", "1.10"],
        ["250.0", "250.01", "250.00"],
        ["+100", "100", "200"],
        ["12.345.678", "23.456.789"],
        ["11037"] * 99 + ["12E3"],
        ["0." + "123456789" * 5, "1"],
    ],
)
def test_codes_that_a_number_would_change_stay_text(cells):
    assert read_cells(cells).values == cells


def test_amounts_stay_numbers_though_some_have_a_zero_more():
    assert read_cells([*(f"{n}.05" for n in range(30)), "2.5", "2.50"]).column.kind == "decimal"


@pytest.mark.parametrize(("usual", "last"), [("11037", "12E3"), ("1.1", "1.10")])
def test_a_code_after_the_first_rows_is_noticed(usual, last):
    assert read_query(f"SELECT if(n < 6000, '{usual}', '{last}') AS x FROM range(6001) t(n)").values[-2:] == [
        usual,
        last,
    ]


def test_a_column_named_version_has_no_fractions():
    assert read_query("SELECT unnest(['1.1', '1.12']) AS appVersion").values == ["1.1", "1.12"]


@pytest.mark.parametrize(
    ("cells", "kind"),
    [
        (["1", "2"], "integer"),
        (["1.1", "1.2"], "text"),
        (["1.0", "2.0"], "text"),
        (["+1", "2"], "text"),
        (["1"] * 99 + ["A1"], "text"),
    ],
)
def test_a_key_is_never_retyped(cells, kind):
    read = read_cells(cells, contract="key: x")
    assert (read.column.kind, read.values) == (kind, cells)


def test_a_key_that_was_a_number_goes_on_matching():
    assert read_cells(["5.0"], contract="key: x", remembered=[read_cells(["4"]).column]).values == ["5"]
    assert read_cells(["1.50"], contract="key: x", remembered=[read_cells(["2.25"]).column]).column.kind == "decimal"
