import json
import os
import random
import re
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

from core.contract import parse_contract
from core.integrations.importers import import_contract
from tests.support.programs import require

GREAT_EXPECTATIONS = "great-expectations==1.25.0"
VALUES, LENGTHS, PAIR = (
    "ExpectColumnValuesTo",
    "ExpectColumnValueLengthsTo",
    {"column_A": "amount", "column_B": "count"},
)
IS_NO = {"type": "comparison", "column": {"name": "code"}, "operator": "==", "parameter": "NO"}
FEW = {"type": "comparison", "column": {"name": "count"}, "operator": "IN", "parameter": [0, 2]}
EXPECTATIONS = [
    (f"{VALUES}NotBeNull", {"column": "code"}),
    (f"{VALUES}BeNull", {"column": "day"}),
    (f"{VALUES}BeBetween", {"column": "amount", "min_value": 0, "max_value": 7.5}),
    (
        f"{VALUES}BeBetween",
        {"column": "amount", "min_value": 0, "max_value": 7.5, "strict_min": True, "strict_max": True},
    ),
    (f"{VALUES}BeInSet", {"column": "code", "value_set": ["NO", "007", "on", "it's"]}),
    (f"{VALUES}BeInSet", {"column": "amount", "value_set": [0, 2, 7.5]}),
    (f"{VALUES}NotBeInSet", {"column": "code", "value_set": ["NO", "007"]}),
    (f"{VALUES}NotBeInSet", {"column": "amount", "value_set": [2, -1.25]}),
    *(
        (f"{VALUES}{verb}Regex", {"column": "code", "regex": regex})
        for verb in ("Match", "NotMatch")
        for regex in (r"\d\d", r"^[A-Z]{2}$", r"^A|n$", r"^\w+$", r"^[\w-]+$", r"(?i)no")
    ),
    (f"{VALUES}MatchRegexList", {"column": "code", "regex_list": ["^A", "7"], "match_on": "any"}),
    (f"{VALUES}MatchRegexList", {"column": "code", "regex_list": ["^A", "7"], "match_on": "all"}),
    (f"{VALUES}NotMatchRegexList", {"column": "code", "regex_list": ["^A", "7"]}),
    (f"{LENGTHS}BeBetween", {"column": "code", "min_value": 3, "max_value": 4}),
    (f"{LENGTHS}Equal", {"column": "code", "value": 3}),
    (f"{VALUES}MatchStrftimeFormat", {"column": "day", "strftime_format": "%Y-%m-%d"}),
    ("ExpectColumnPairValuesAToBeGreaterThanB", PAIR | {"or_equal": True, "ignore_row_if": "either_value_is_missing"}),
    ("ExpectColumnPairValuesToBeEqual", PAIR | {"ignore_row_if": "either_value_is_missing"}),
    (f"{VALUES}BeUnique", {"column": "order id"}),
    ("ExpectCompoundColumnsToBeUnique", {"column_list": ["order id", "count"]}),
    *(
        ("ExpectCompoundColumnsToBeUnique", {"column_list": ["amount", "day"]} | ignoring)
        for ignoring in ({}, {"ignore_row_if": "any_value_is_missing"}, {"ignore_row_if": "never"})
    ),
    *(
        (f"{VALUES}NotBeNull", {"column": "day", "row_condition": condition, "condition_parser": parser})
        for parser, condition in (
            ("pandas", 'code != "NO" & `order id` > 20'),
            ("pandas", "~(amount > 1) | code in ['on', \"it's\"]"),
            ("pandas", "0 <= amount + count < 8 and code.notnull()"),
            ("great_expectations", 'col("amount") >= 2'),
            ("great_expectations", 'col("code").notnull()'),
        )
    ),
    *(
        (f"{VALUES}{verb}", arguments | {"row_condition": {"type": "or", "conditions": [IS_NO, FEW]}})
        for verb, arguments in (
            ("BeBetween", {"column": "amount", "min_value": 1}),
            ("BeInSet", {"column": "code", "value_set": ["007", "on"]}),
            ("MatchRegex", {"column": "day", "regex": "^2025"}),
            ("BeUnique", {"column": "amount"}),
        )
    ),
]
# Each is tried with limits on either side of the table's own figure.
FIGURES = [
    *(
        (f"ExpectColumn{figure}ToBeBetween", {"column": "amount", "min_value": limit})
        for figure, limits in {
            "Mean": (2, 5),
            "Median": (1, 8),
            "Sum": (100, 400),
            "Min": (-2, -1),
            "Max": (7.9, 8.1),
            "Stdev": (3, 5),
            "UniqueValueCount": (4, 6),
            "ProportionOfUniqueValues": (0.05, 0.08),
            "ProportionOfNonNullValues": (0.6, 0.95),
        }.items()
        for limit in limits
    ),
    *(("ExpectColumnMaxToBeBetween", {"column": "amount", "max_value": 8, "strict_max": one}) for one in (False, True)),
    *(("ExpectTableRowCountToBeBetween", {"min_value": 5, "max_value": most}) for most in (90, 89)),
    *(("ExpectColumnDistinctValuesToContainSet", {"column": "code", "value_set": ["on", one]}) for one in ("NO", "SE")),
    *((f"{VALUES}NotBeNull", {"column": "amount", "mostly": share}) for share in (0.6, 0.95)),
    *((f"{VALUES}BeBetween", {"column": "amount", "min_value": 0, "mostly": share}) for share in (0.7, 0.9)),
    *((f"{VALUES}MatchRegex", {"column": "code", "regex": r"\d", "mostly": share}) for share in (0.2, 0.6)),
]


def imported(write, *expectations):
    suite = {"name": "orders", "expectations": [{"type": f"expect_{kind}", "kwargs": kw} for kind, kw in expectations]}
    return import_contract(write("suite.json", json.dumps(suite)))


def test_the_same_rows_fail_as_in_great_expectations(workspace, tmp_path, write):
    chance = random.Random(1)
    cells = {
        "order id": range(60),
        "count": [0, 2, 3],
        "amount": [-1.25, 0, 2, 7.5, 8, None],
        "code": ["NO", "007", "on", "AB-17", "xAB12y", "Zoë", "it's", "a\nno", None],
        "day": ["2025-03-04", "2025-3-4", "04/03/2025", "2025-02-30", None],
    }
    table = pd.DataFrame({name: chance.choices(values, k=90) for name, values in cells.items()})
    table.to_csv(tmp_path / "table.csv", index=False)
    write("expectations.json", json.dumps(EXPECTATIONS + FIGURES))
    uv = [require("uv"), "run", "-q", "--isolated", "--no-project", "--python", sys.executable]
    # Its patterns are Python's on pandas 2, and on pandas 3 without PyArrow, which it does not install.
    command = [*uv, "--with", GREAT_EXPECTATIONS, Path(__file__).with_name("run_great_expectations.py"), tmp_path]
    env = os.environ | {"GX_ANALYTICS_ENABLED": "false", "DO_NOT_TRACK": "1"}
    done = subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    verdicts = json.loads(done.stdout)
    for passes in (True, False):  # a suite of the figures that are within their limits, and one of the others
        places = range(len(EXPECTATIONS) + (not passes), len(verdicts), 2)
        assert {verdicts[place]["passed"] for place in places} == {passes}
        each = [json.loads((tmp_path / f"{place}.json").read_text())["expectations"][0] for place in places]
        result = import_contract(write("figures.json", json.dumps({"expectations": each})))
        failures = workspace.check(tmp_path / "table.csv", parse_contract(result.text)).failures
        assert (result.left_out, len(failures)) == ([], 0 if passes else len(places)), result.text
    for place, (kind, arguments) in enumerate(EXPECTATIONS):
        result, theirs = import_contract(tmp_path / f"{place}.json"), verdicts[place]["rows"]
        assert 0 < len(theirs) < len(table)
        assert not result.left_out
        if "Unique" in kind:  # each value's first row passes, as the import says
            assert "first row" in result.differences[0]
            repeats = table.iloc[[row - 1 for row in theirs]].duplicated(
                arguments.get("column_list") or arguments["column"]
            )
            theirs = [row for row in theirs if repeats[row - 1]]
        failures = workspace.check(tmp_path / "table.csv", parse_contract(result.text)).failures
        ours = sorted(
            {row for failure in failures if failure.rule != "type" or "Format" in kind for row in failure.rows}
        )
        assert ours == theirs, result.text


@pytest.mark.parametrize(
    ("kind", "arguments", "words"),
    [
        ("column_values_to_be_unique", {"mostly": 0.9}, "mostly: 0.9 .* add {columns: {a: {unique: true}}}"),
        ("column_values_to_not_be_null", {"severity": "warning"}, "only warns"),
        ("column_values_to_not_be_null", {"row_condition": "b.str.len() > 1"}, "row_condition has b.str.len"),
        ("column_values_to_not_be_null", {"row_condition": "b > @low"}, "cannot translate"),
        ("column_values_to_not_be_null", {"treat_as_null": ["-"]}, "nothing like its treat_as_null"),
        ("column_values_to_be_of_type", {"type_": "int", "row_condition": "b > 1"}, "one type, for all its rows"),
        ("column_values_to_match_regex", {"regex": "a(?=b)"}, "lookarounds"),
        ("column_values_to_be_between", {"min_value": {"$PARAMETER": "low"}}, "not plain values"),
        ("column_values_to_be_between", {"min_value": 2, "max_value": 1}, "contradicts"),
        ("column_values_to_be_of_type", {"type_": "GEOMETRY"}, "no type like GEOMETRY"),
        ("column_values_to_match_strftime_format", {"strftime_format": "%j"}, "not a date format"),
        ("column_values_to_be_increasing", {}, "no rule like it"),
    ],
)
def test_what_is_left_out_is_listed(write, kind, arguments, words):
    result = imported(write, (kind, {"column": "a"} | arguments))
    (line,) = result.left_out
    assert re.match(f"expect_{kind} on a: .*{words}", line)
    assert not parse_contract(result.text).columns


def test_two_rules_of_one_kind_both_hold(write, workspace):
    result = imported(
        write,
        *(("column_values_to_be_between", {"column": name, "min_value": low}) for name, low in (("n", 0), ("N", 2))),
        *(("column_values_to_be_in_set", {"column": "t", "value_set": values}) for values in (["a", "b"], ["b", "c"])),
        ("column_values_to_not_be_in_set", {"column": "n", "value_set": [9]}),
    )
    report = workspace.check(write("t.csv", "n,t\n1,b\n2,a\n2,c\n2,b\n,\n"), parse_contract(result.text))
    assert sorted(row for failure in report.failures for row in failure.rows) == [1, 2, 3]


def test_a_spark_condition_keeps_its_texts_and_names(write, workspace):
    condition = {"row_condition": '`the kind` = "it\'s"', "condition_parser": "spark"}
    result = imported(write, ("column_values_to_not_be_null", {"column": "n"} | condition))
    report = workspace.check(write("t.csv", "the kind,n\nit's,\nother,\nit's,1\n"), parse_contract(result.text))
    assert [failure.rows for failure in report.failures] == [[1]]


@pytest.mark.parametrize(("least", "passed"), [("2025-03-05", True), ("2025-03-06", False)])
def test_an_aggregate_of_dates(write, workspace, least, passed):
    result = imported(write, ("column_max_to_be_between", {"column": "day", "min_value": least}))
    assert (
        workspace.check(write("t.csv", "day\n2025-03-04\n2025-03-05\n"), parse_contract(result.text)).passed == passed
    )


def test_a_time_may_lack_its_leading_zeros(write, workspace):
    format = {"column": "at", "strftime_format": "%m/%d/%Y %I:%M %p"}
    result = imported(write, ("column_values_to_match_strftime_format", format))
    table = write("t.csv", "at\n3/4/2025 9:05 PM\n03/04/2025 09:05 AM\n2025-03-04 21:05\n")
    assert [failure.rows for failure in workspace.check(table, parse_contract(result.text)).failures] == [[3]]
    assert "two digits for minutes" in result.differences[0]


@pytest.mark.parametrize(
    ("kind", "arguments", "failing"),
    [
        ("column_values_to_match_like_pattern_list", {"like_pattern_list": ["A%", "%7"]}, [4]),
        ("column_values_to_match_like_pattern_list", {"like_pattern_list": ["A%", "%7"], "match_on": "all"}, [1, 3, 4]),
        ("column_values_to_not_match_like_pattern_list", {"like_pattern_list": ["A%", "%7"]}, [1, 2, 3]),
    ],
)
def test_lists_of_like_patterns(write, workspace, kind, arguments, failing):
    result = imported(write, (kind, {"column": "code"} | arguments))
    (failure,) = workspace.check(write("t.csv", "code\nAB\nA7\nB7\nx\n"), parse_contract(result.text)).failures
    assert failure.rows == failing


def test_a_query_for_unexpected_rows_and_quantiles(write, workspace):
    query = {"unexpected_rows_query": "SELECT *\nFROM {batch}\nWHERE n > 8;"}
    ranges = {"column": "n", "quantile_ranges": {"quantiles": [0.5, 1], "value_ranges": [[2, 2], [None, 8]]}}
    suite = [("unexpected_rows_expectation", query), ("expect_column_quantile_values_to_be_between", ranges)]
    path = write("suite.json", json.dumps({"expectations": [{"type": kind, "kwargs": kw} for kind, kw in suite]}))
    report = workspace.check(write("t.csv", "id,n\n1,1\n2,2\n3,9\n4,\n"), parse_contract(import_contract(path).text))
    assert sorted((failure.rule, failure.rows) for failure in report.failures) == [("metric", []), ("sql", [3])]
