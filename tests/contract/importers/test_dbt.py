import pytest

from core import WinnowError
from core.contract.loading import as_contract, parse_contract, read_yaml
from core.integrations.importers import import_contract, import_contracts
from tests.support.examples import blocks, run_shell

ROWS = "a,b,code,Unit Price\n1,1,AB,5\n1,,A7,0\n1,,B7,\n,,x,-1\n,,AB,2\n2,5,AB,3\n"
PROJECT = {
    "dbt_project.yml": """
name: shop
model-paths: [transform]
models:
  shop:
    +meta: {owner: data@example.com}
    old: {+enabled: false}
data_tests:
  shop:
    staging:
      +severity: warn
      drafts: {+enabled: false}
    marts:
      accepted_values_orders_v2_state__new__paid: {+enabled: false}
""",
    "transform/marts/schema.yml": """
models:
  - name: orders
    latest_version: 2
    data_tests: [{not_null: {column_name: total}}]
    columns:
      - {name: id, data_type: text, data_tests: [not_null]}
      - {name: fax, data_tests: [unique]}
      - {name: state, data_tests: [{accepted_values: {values: [new, paid]}}]}
    versions:
      - v: 1
      - v: 2
        columns:
          - {include: all, exclude: [fax]}
          - name: id
            data_type: integer
          - name: customer
            data_tests: [{relationships: {to: "source('raw', 'customers')", field: id}}]
      - v: 3
        data_tests: []
        columns: [{include: [id]}]
  - name: customers
    columns:
      - name: last_order
        data_tests:
          - relationships: {to: "ref('orders', v=1)", field: id}
          - relationships: {to: "ref('archive')", field: id}
  - {name: archive, columns: [{name: id, data_tests: [unique]}]}
  - {name: paused, columns: [{name: id, data_tests: [unique]}]}
""",
    "transform/staging/sources.yml": """
sources:
  - name: raw
    tables:
      - name: customers
        columns:
          - name: id
            data_tests: [not_null, {unique: {config: {severity: error}}}]
""",
    "transform/staging/drafts/schema.yml": "models: [{name: draft, columns: [{name: id, data_tests: [unique]}]}]",
    **{f"transform/marts/{name}.sql": "select 1" for name in ("orders_v1", "orders_v2", "orders_v3", "customers")},
    "transform/marts/paused.sql": "{{ config(materialized='table', enabled=false) }} select 1",
    "transform/old/archive.sql": "select 1",
    "transform/staging/drafts/draft.sql": "select 1",
    "tests/no_refunds.sql": "select 1",
    "dbt_packages/other/models/schema.yml": "models: [{name: theirs}]",
}


@pytest.fixture
def project(tmp_path):
    for name, text in PROJECT.items():
        (tmp_path / "shop" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "shop" / name).write_text(text, encoding="utf-8")
    return tmp_path / "shop"


def imported(write, test):
    return import_contract(write("schema.yml", f"models:\n  - name: t\n    data_tests:\n      - {test}"))


def test_a_whole_project(project, tmp_path):
    done = run_shell(blocks("importing.md", "sh")[1], tmp_path)
    contracts = {path.stem: read_yaml(path.read_text(encoding="utf-8")) for path in (tmp_path / "contracts").iterdir()}
    columns = {
        "orders_v1": """{id: {type: text, required: true}, fax: {unique: true}, state: {allowed: [new, paid]},
            total: {required: true}}""",
        "orders": """{id: {type: integer, required: true}, total: {required: true},
            customer: {references: {dataset: raw.customers, column: id}}}""",
        "orders_v3": "{id: {type: text, required: true}}",
        "customers": "{last_order: {references: {dataset: orders_v1, column: id}}}",
        "raw.customers": "{id: {unique: true}}",
        "draft": "",
    }
    assert {name: one.get("columns") for name, one in contracts.items()} == {
        name: read_yaml(text) for name, text in columns.items()
    }
    assert as_contract(tmp_path / "contracts" / "orders.yaml").owner == ("data@example.com",)
    left_out = [line.removeprefix("Not carried over: ") for line in done.stderr.splitlines() if line.startswith("Not")]
    assert [line.split(". ")[0].rstrip(".") for line in left_out] == [
        "orders: accepted_values on state: it is disabled",
        "customers: relationships on last_order: archive is disabled",
        "draft: unique on id: it is disabled",
        "raw.customers: not_null on id: severity: warn only warns",
        "no_refunds.sql: a singular test is a query",
        "archive: it is disabled",
        "paused: it is disabled",
    ]


def test_one_file_has_its_projects_settings(project):
    assert "severity: warn" in import_contract(project / "transform/staging/sources.yml").left_out[0]
    assert import_contract(project, "orders_v2").dataset == "orders"


def test_nothing_is_overwritten_and_a_bad_file_stops_no_other(project, tmp_path):
    (project / "transform" / "bad.yml").write_text("models: [", encoding="utf-8")
    assert "bad.yml is not valid YAML" in import_contracts(project, tmp_path / "to").left_out[0]
    (tmp_path / "to" / "orders.yaml").unlink()
    (tmp_path / "to" / "draft.yaml").write_text("hold: none", encoding="utf-8")
    with pytest.raises(WinnowError, match=r"draft\.yaml is there already"):
        import_contracts(project, tmp_path / "to")
    assert not (tmp_path / "to" / "orders.yaml").exists()


def test_each_table_gets_a_file_of_its_own_inside_the_folder(write, tmp_path):
    written = import_contracts(write("schema.yml", "models: [{name: ../a}, {name: B}, {name: b}]"), tmp_path / "to")
    assert list(written.contracts) == [tmp_path / "to" / name for name in ("_a.yaml", "B.yaml", "b-2.yaml")]


def test_the_latest_version_and_merged_keys(write):
    schema = """
anchors: [&key {data_tests: [unique]}, &whole {data_type: int, data_tests: [not_null]}]
models:
  - name: t
    versions: [{v: 9}, {v: 10, columns: [{name: id, <<: [*key, *whole]}]}]
"""
    assert read_yaml(import_contract(write("schema.yml", schema)).text) == read_yaml(
        "{dataset: t, columns: {id: {type: integer, unique: true}}}"
    )


@pytest.mark.parametrize(
    ("test", "failing"),
    [
        ("not_null: {column_name: b, config: {where: a = 1}}", [2, 3]),
        ("unique: {column_name: code, where: a is not null}", [6]),
        ("not_null: {column_name: a + b}", [2, 3, 4, 5]),
        ("not_null: {column_name: case when a is null then null else 0 end}", [4, 5]),
        ("""dbt_utils.accepted_range: {column_name: '"Unit Price"', min_value: 0}""", [4]),
        ("accepted_values: {column_name: upper(code), values: [AB, X]}", [2, 3]),
        ("dbt_utils.expression_is_true: {expression: a >= b, condition: code = 'AB'}", [6]),
        ("dbt_utils.unique_combination_of_columns: {combination_of_columns: [a, b]}", [3, 5]),
        ("E.compound_columns_to_be_unique: {column_list: [a, b]}", [3]),
        ("E.compound_columns_to_be_unique: {column_list: [a, b], ignore_row_if: any_value_is_missing}", []),
        ("E.column_values_to_not_match_regex_list: {column_name: code, regex_list: [A, 7]}", [2]),
        ("E.column_values_to_not_match_regex_list: {column_name: code, regex_list: [x, 7], match_on: all}", [2, 3, 4]),
        ("E.column_pair_values_A_to_be_greater_than_B: {column_A: a + 1, column_B: b}", [6]),
        ("E.column_pair_values_A_to_be_greater_than_B: {column_A: a, column_B: 1}", [1, 2, 3]),
        ("E.column_values_to_not_be_null: {column_name: b, row_condition: code = 'AB', where: a is null}", [5]),
    ],
)
def test_the_rows_that_fail(write, workspace, test, failing):
    result = imported(write, test.replace("E.", "dbt_expectations.expect_"))
    assert not result.left_out
    report = workspace.check(write("t.csv", ROWS), parse_contract(result.text))
    assert sorted(row for failure in report.failures for row in failure.rows) == failing
    assert report.passed == (not failing)


@pytest.mark.parametrize(
    ("test", "passing", "failing"),
    [
        ("E.column_mean_to_be_between: {column_name: a, group_by: [code], max_value: %s}", 1.5, 1.4),
        ("E.column_quantile_values_to_be_between: {column_name: b, quantile: 0.75, min_value: %s}", 4, 4.1),
        ("E.column_distinct_count_to_be_less_than: {column_name: code, value: %s}", 5, 4),
        ("E.table_row_count_to_be_between: {row_condition: a = 1, min_value: %s}", 3, 4),
        ("E.column_distinct_values_to_equal_set: {column_name: a, value_set: %s}", [1, 2], [1, 2, 3]),
        ("dbt_utils.not_constant: {column_name: b, where: %s}", "a is null", "a = 1"),
        ("dbt_utils.at_least_one: {column_name: b, where: %s}", "a = 1", "a is null"),
        ("dbt_utils.not_null_proportion: {column_name: a, at_least: %s}", 0.6, 0.7),
        ("not_null: {column_name: b, config: {error_if: '%s'}}", ">4", ">= 4"),
    ],
)
def test_aggregates_become_metrics(write, workspace, test, passing, failing):
    for limit, rules in ((passing, []), (failing, ["metric"])):
        result = imported(write, test.replace("E.", "dbt_expectations.expect_") % (limit,))
        report = workspace.check(write("t.csv", ROWS), parse_contract(result.text))
        assert ([failure.rule for failure in report.failures], result.left_out) == (rules, [])


@pytest.mark.parametrize(
    ("test", "words"),
    [
        ("unique: {column_name: a || b}", "is an expression"),
        ("dbt_utils.unique_combination_of_columns: {combination_of_columns: [a, lower(code)]}", "is an expression"),
        ("relationships: {column_name: a, to: ref('x'), field: id::int}", "is an expression"),
        ("not_null: {column_name: a, where: a > current_date}", "reads the clock"),
        ("not_null: {column_name: a, fail_calc: sum(b)}", "nothing like its fail_calc"),
        ("not_null: {column_name: a, severity: \"{{ var('level') }}\"}", "Jinja"),
        ("unique: {column_name: a, error_if: '>3'}", "lets some failures through"),
        ("dbt_utils.recency: {field: at, datepart: day, interval: 1, group_by_columns: [a]}", "group_by_columns"),
        ("dbt_utils.recency: {field: at, datepart: day, interval: 1, where: a = 1}", "cannot be limited to some rows"),
    ],
)
def test_what_is_left_out_is_listed(write, test, words):
    result = imported(write, test)
    assert read_yaml(result.text) == {"dataset": "t"}
    assert words in result.left_out[0]


def test_a_row_count_that_must_equal_another_tables(write, workspace):
    result = imported(write, "dbt_utils.equal_rowcount: {compare_model: ref('other')}")
    workspace.scan(write("other.csv", "a\n1\n"))
    workspace.scan(write("t.csv", ROWS), contract=parse_contract(result.text))
    assert "groups" in next(card for card in workspace.cards() if card.rule == "reconciliation").evidence
