import json
import random

import pandas as pd
import pytest
import xlsxwriter

from core.contract import parse_contract
from core.detectors.rules import compile_rules, evaluate
from core.detectors.rules.nearest import Speller
from core.engine.sql import connect
from core.errors import ContractError
from core.model.rows import read_rows, unstored
from core.sources import open_source, read_columns

# A column's rules, the values that pass, and the values that fail with the rule that they fail.
CELLS = [
    ("required: true", ["a", "NA", "0"], {"": "required", "  ": "required"}),
    ("required: true, type: integer", ["0"], {"NA": "required", "null": "required", "x": "type"}),
    ("type: integer, min: 5", ["5", " 7 ", "6.0", ""], {"4.6": "type", "12 EUR": "type", "4": "min"}),
    ("type: float, max: 9", ["9", "1e-3", "NaN"], {"inf": "type", "9.01": "max"}),
    ("type: boolean", ["true", "FALSE"], {"maybe": "type"}),
    ("greater_than: 0, less_than: 1", ["0.000001", "0.999"], {"0": "greater_than", "1.0": "less_than"}),
    ("min: 2025-01-01", ["2025-01-01"], {"2024-12-31": "min", "2025-02-30": "type"}),
    ("max: '2025-01-01T12:00Z'", ["2025-01-01T13:00+01:00"], {"2025-01-01T12:00-01:00": "max"}),
    ("type: date, format: YYYY-MM-DD", ["2025-06-02", ""], {"06/03/2025": "format", "2025-6-2": "format"}),
    ("allowed: [NO, 007, café]", ["NO", " 007 ", "cafe\u0301", ""], {"7": "allowed", "no": "allowed"}),
    ("type: integer, allowed: [1, 2]", ["1", "2.0"], {"3": "allowed", "x": "type"}),
    ("standard: iso4217", ["MAD", "EUR"], {"EURO": "standard", "usd": "standard"}),
    ("standard: iso3166", ["NA", "GB", "FRA"], {"UK": "standard"}),
    (r"pattern: 'a|\d{3}'", ["a", "007", ""], {"a007": "pattern", "7": "pattern"}),
    ("unique: true", ["01", "1", "", ""], {" 01": "unique"}),
]


@pytest.fixture
def check(workspace, write, tmp_path):
    def failures(data, contract, name="in.csv", **options):
        report = workspace.check(write(name, data), parse_contract(contract, tmp_path), **options)
        assert report.passed == (not report.failures)
        return {(one.rule, one.column): one.rows for one in report.failures}

    return failures


@pytest.mark.parametrize(("rules", "good", "bad"), CELLS, ids=[case[0] for case in CELLS])
def test_each_bad_cell_fails_one_rule(check, rules, good, bad):
    expected = {}
    for row, rule in enumerate(bad.values(), len(good) + 1):
        expected.setdefault((rule, "c"), []).append(row)
    contract = f"min_rows: 0\ncolumns: {{c: {{{rules}}}}}"
    assert check("n,c\n" + "".join(f"1,{value}\n" for value in [*good, *bad]), contract) == expected
    assert check("n,c\n", contract) == {}


def test_in_a_combined_key_missing_equals_missing_and_parts_stay_apart(check):
    assert check("a,b\nK,\nK,\nx,yz\nxy,z\n", "rules: [{unique: [A, b]}]") == {("unique", None): [2]}


def test_unique_agrees_with_pandas_on_random_tables(workspace):
    rng = random.Random(7)
    for _ in range(5):
        table = pd.DataFrame({name: rng.choices([None, "a", "b", "ab", "1:a"], k=40) for name in "xy"})
        (failure,) = workspace.check(table, {"rules": [{"unique": ["x", "y"]}]}).failures
        assert failure.rows == list(table.index[table.duplicated()] + 1)


def test_times_a_nanosecond_apart_are_different_keys(workspace):
    times = pd.DataFrame({"at": pd.to_datetime([10**18 + step for step in (0, 1, 999, 1000, 1)], unit="ns")})
    assert workspace.check(times, {"columns": {"at": {"unique": True}}}).failures[0].rows == [5]


def test_the_other_rules_run_when_a_column_is_missing(check):
    found = check("a\n-1\n", "columns: {a: {min: 0}, b: {}}\nrules: [{sql: a < b}, {unique: [a, b]}]")
    assert found == {("missing_column", "b"): [], ("min", "a"): [1]}


def test_json_rows_that_lack_a_required_key_are_a_shape_anomaly(check):
    rows = "".join(json.dumps(row) + "\n" for row in ({"n": 1, "pay": 9}, {"n": 2}, {"n": 3, "pay": None}))
    found = check(rows, "columns: {pay: {required: true}}", "in.jsonl")
    assert found == {("missing_column", "pay"): [2], ("required", "pay"): [3]}


@pytest.mark.parametrize(
    ("value", "zone", "fresh"),
    [
        ("2025-05-09T08:00:00Z", "UTC", True),
        ("2025-05-09T12:00:00+05:00", "UTC", False),
        ("2025-05-09T09:00:00", "UTC", True),
        ("2025-05-09T09:00:00", "Europe/Paris", False),
        ("", "UTC", False),
    ],
)
def test_freshness_is_the_newest_value_against_the_batchs_time(check, value, zone, fresh):
    contract = f"timezone: {zone}\nfreshness: {{column: at, max_age: 2h}}"
    assert (not check(f"n,at\n1,{value}\n", contract, at="2025-05-09T10:00Z")) == fresh


def test_references_match_numbers_by_value_and_texts_as_written(check, write):
    write("parents.csv", "code,n\n007,1.0\n,2.5\n")
    contract = "columns:\n" + "".join(
        f"  {c}: {{references: {{source: parents.csv, column: {c}}}}}\n" for c in ("code", "n")
    )
    assert check("code,n\n007,1\n7,2\n,\n", contract) == {("references", "code"): [2], ("references", "n"): [2]}


@pytest.mark.parametrize(
    ("sql", "data", "rows"),
    [
        ("a <= b", "1,2\n10,9\n,3\n", [2]),
        ('A < "unit cost" -- a comment', "1,2\n3,2\n", [2]),
        ("a // b > 0", "4,2\n4,0\n", [2]),
        ("a IS NOT NULL OR b IS NOT NULL", "1,\n,\n", [2]),
        ("a::INTEGER > 0", "x,1\n5,1\n", [1]),
        ("a > 0", "1,1\n2,1\nx,1\ny,1\n-1,1\n", [3, 4, 5]),
        ("a > b", ",1\n", []),
        ("abs(a + 1 - b * 2) < 0.01", "1,1\n2,1\n", [2]),
        (
            "b BETWEEN a AND a + INTERVAL 2 DAY AND year(a) = 2025",
            "2025-01-01,2025-01-03\n2025-01-01,2025-01-04\n",
            [2],
        ),
        ("date_diff('hour', a, b) < extract(hour FROM a)", "2025-01-01T01:00Z,2025-01-01T09:00Z\n", [1]),
        ("CASE WHEN a = 'x' THEN length(b) = 2 ELSE regexp_matches(b, '^z') END", "x,ab\ny,ab\n", [2]),
        ("nullif(a, 0) IS NOT NULL AND b::VARCHAR LIKE '1%'", "0,1\n1,1\n", [1]),
    ],
)
def test_a_sql_rule_finds_rows_where_it_is_false_or_cannot_be_computed(check, sql, data, rows):
    second = "Unit_Cost" if "unit" in sql else "b"
    found = check(f"a,{second},n\n" + data.replace("\n", ",1\n"), json.dumps({"rules": [{"sql": sql}]}))
    assert found == ({("sql", None): rows} if rows else {})


@pytest.mark.parametrize(
    ("sql", "cause"),
    [
        ("a IN (SELECT 1)", "it has a subquery"),
        ("a > avg(a)", "avg works on many rows"),
        ("a > lag(a) OVER ()", "it has a window"),
        ("a > random()", "random depends on more than the row"),
        ("now() > '2020-01-01'", "now depends on more than the row"),
        ("age(a::TIMESTAMP) > INTERVAL 1 DAY", "reads the clock"),
        ("a < year(current_date)", "reads the clock"),
        ("ago(INTERVAL 1 DAY) IS NULL", "ago depends on more than the row"),
        ("current_setting('threads') > 0", "depends on more than the row"),
        ("true FROM range(3)", "more than an expression"),
        ("true; SELECT 1", "more than an expression"),
        ("a >", "cannot run"),
        ("nope(a)", "no function nope"),
        ("a + 1", "Write a condition"),
        ("z > 0", "names z, which is not a column"),
    ],
)
def test_sql_that_is_not_a_condition_on_one_row_is_refused(check, sql, cause):
    with pytest.raises(ContractError, match=f"'mine'.*{cause}"):
        check("a\n1\n", json.dumps({"rules": [{"name": "mine", "sql": sql}]}))


@pytest.mark.parametrize(
    ("rules", "cause"),
    [
        ("pattern: '(a'", "pattern of a is not valid"),
        ("pattern: x, allowed: [x, y]", "contradicts its allowed value 'y'"),
        ("references: {source: nope.csv, column: a}", "nope.csv"),
        ("references: {source: in.csv, column: z}", "no such column"),
        ("references: {dataset: nope, column: a}", "Scan it first"),
    ],
)
def test_a_rule_that_cannot_run_is_refused(check, rules, cause):
    with pytest.raises(ContractError, match=cause):
        check("a\n1\n", f"columns: {{a: {{{rules}}}}}")


def test_all_row_rules_share_one_scan(write):
    class Recording:
        def __init__(self, con):
            self.con, self.queries = con, []

        def execute(self, query, *parameters):
            self.queries.append(query)
            return self.con.execute(query, *parameters)

    contract = parse_contract("columns: {a: {required: true, min: 0, max: 9}, b: {allowed: [x], pattern: x}}")
    con = connect()
    source = open_source(con, write("in.csv", "a,b\n-1,y\n"), contract.read)
    columns = read_columns(con, source.relation, source.columns, contract)
    rows = read_rows(Recording(con), unstored(source.relation), columns)
    rules = compile_rules(contract, rows, parents=None).row_rules
    rows.con.queries.clear()
    assert sorted(one.rule.name for one in evaluate(rows, rules)) == ["allowed", "min", "pattern"]
    assert sum(source.relation in query or rows.relation in query for query in rows.con.queries) == 1


@pytest.mark.parametrize(
    ("value", "allowed", "fix"),
    [
        ("usd", ["USD", "EUR"], "USD"),
        ("bleu", ["red", "blue"], "blue"),
        ("In-Store", ["in store", "web"], "in store"),
        ("mauve", ["red", "blue"], None),
        ("USS", ["USD", "EUR"], None),
        ("bald", ["bold", "bale"], None),
        ("A-", ["A+", "A"], None),
        ("unconfirmed", ["confirmed"], None),
        ("plan 3", ["plan 2"], None),
        ("Ab", ["AB", "ab"], None),
    ],
)
def test_a_fix_is_offered_only_where_one_value_is_near(value, allowed, fix):
    assert Speller(allowed, {}, spelling=True).guess(value).value == fix


def test_a_list_of_words_mends_a_typo_though_its_column_is_named_for_a_thing(workspace):
    contract = {"columns": {"channel": {"allowed": ["web", "mobile", "branch"]}}}
    workspace.scan(pd.DataFrame({"channel": ["moblie", "brnach"]}), "d", contract)
    assert [one.fix["value"] for one in workspace.anomalies()] == ["mobile", "branch"]


def test_an_identifier_never_moves_to_a_similar_one(workspace):
    contract = {"columns": {"account_id": {"allowed": ["ALPHA", "OMEGA"]}}}
    workspace.scan(pd.DataFrame({"account_id": ["ALPHB", "omega"]}), "d", contract)
    assert [one.fix for one in workspace.anomalies()] == [None, {"action": "set", "value": "OMEGA"}]


@pytest.mark.parametrize("stated", ["", "type: timestamp, "])
@pytest.mark.parametrize(
    ("key", "rows"), [("min", [1]), ("greater_than", [1, 2, 3]), ("max", [4]), ("less_than", [2, 3, 4])]
)
def test_a_date_as_a_limit_on_timestamps_stands_for_its_whole_day(check, stated, key, rows):
    times = "at\n2025-03-03T22:59Z\n2025-03-03T23:00Z\n2025-03-04T22:59Z\n2025-03-04T23:00Z\n"
    assert check(times, f"timezone: Europe/Paris\ncolumns: {{at: {{{stated}{key}: 2025-03-04}}}}") == {
        (key, "at"): rows
    }


@pytest.mark.parametrize(
    ("newer", "fresh"),
    [
        (["2099-01-01T00:00"], False),
        (["9999-12-31T00:00"] * 3, False),
        (["2025-05-09T13:00"], False),
        (["2025-05-09T10:02"], True),
        (["2025-05-09T13:00"] * 2, True),
        (["2099-01-01T00:00", "2025-05-09T09:00"], True),
    ],
)
def test_a_stray_future_time_does_not_make_a_batch_fresh(check, newer, fresh):
    times = "\n".join(["at", *["2025-05-01T09:00"] * 5, *newer])
    assert (not check(times, "freshness: {column: at, max_age: 2h}", at="2025-05-09T10:00Z")) == fresh


@pytest.mark.parametrize(("blocking", "gold"), [(False, 2), (True, 0)])
def test_a_record_that_lacks_a_field_holds_only_itself(workspace, write, blocking, gold):
    records = write("d.jsonl", '{"n": 1, "pay": 9}\n{"n": 2}\n{"n": 3, "pay": 8}\n')
    (result,) = workspace.scan(records, contract={"columns": {"pay": {"required": True, "blocking": blocking}}})
    assert (result.gold, result.blocked) == (gold, blocking)


def test_also_lists_values_that_the_referenced_table_lacks(check, write):
    write("parents.csv", "n\n1\n")
    contract = "columns: {n: {references: {source: parents.csv, column: n, also: [2, x]}}}"
    assert check("n\n1\n2.0\n3\n", contract) == {("references", "n"): [3]}


def test_a_column_with_only_a_role_must_be_there_and_has_no_rule(check):
    contract = "columns: {a: {role: identifier}, b: {role: measure}}"
    assert check("a,n\nx,1\nx,1\n,1\n", contract) == {("missing_column", "b"): []}


def test_cards_show_no_pattern_no_cut_list_and_no_made_up_confidence(workspace):
    columns = {"a": {"pattern": "[A-Z]+"}, "b": {"allowed": list("rstuvwxyz")}, "c": {"format": "YYYY-MM-DD"}}
    table = pd.DataFrame({"a": ["1", "A", "B"], "b": ["q", "r", "s"], "c": ["2025/03/04", "2025-03-05", "2025-03-06"]})
    workspace.scan(table, "d", {"columns": columns})
    found = {one.rule: one for one in workspace.anomalies()}
    assert found["pattern"].reason == "a is 1, which does not have the form that the contract asks for"
    assert found["allowed"].reason == "b is q, which is not one of the 9 allowed values"
    assert (found["format"].fix["value"], found["format"].confidence) == ("2025-03-04", None)


def test_an_upserts_key_may_come_twice_in_check_as_in_a_scan(check):
    assert check("id,v\n1,a\n1,b\n", "load: upsert\nkey: [id]") == {}


def test_a_spreadsheets_error_in_a_text_column_holds_its_row(workspace, tmp_path):
    with xlsxwriter.Workbook(tmp_path / "d.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_column("A1", ["id", 1, 2, 3])
        sheet.write_column("B1", ["name", "Ada", "Bo"])
        sheet.write_formula("B4", "=NA()", None, "#N/A")
    (result,) = workspace.scan(tmp_path / "d.xlsx")
    assert (result.gold, [card.title for card in workspace.cards()]) == (2, ["name has spreadsheet errors"])
