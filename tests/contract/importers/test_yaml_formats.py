import json
from textwrap import dedent, indent

import pytest

from core import WinnowError
from core.contract.loading import parse_contract, read_yaml
from core.integrations.importers import import_contract
from tests.support.examples import blocks, run_shell
from tests.support.programs import winnow

DBT = """
sources:
  - name: raw
    config: {loaded_at_field: loaded_at, freshness: {error_after: {count: 12, period: hour}}}
    tables:
      - name: orders
        config: {meta: {owner: payments@example.com}}
        tests:
          - dbt_utils.unique_combination_of_columns: {combination_of_columns: [id, code]}
          - dbt_utils.expression_is_true: {expression: "amount >= fee"}
          - dbt_utils.expression_is_true: {expression: "amount < (select max(x) from limits)"}
        columns:
          - name: id
            data_type: bigint
            constraints: [{type: primary_key}]
          - name: customer
            tests:
              - relationships: {to: "source('raw', 'customers')", field: id}
              - not_null: {config: {where: "code = 'on'"}}
          - name: code
            tests:
              - accepted_values: {values: [007, on, NO]}
              - not_null: {severity: warn}
              - my_own_test
          - name: amount
            data_type: numeric(10, 2)
            data_tests:
              - dbt_utils.accepted_range: {arguments: {min_value: 0, inclusive: false}}
              - dbt_expectations.expect_column_values_to_be_between: {max_value: "{{ var('most') }}"}
              - {test_name: dbt_expectations.expect_column_values_to_be_between, max_value: 99.50}
"""
FROM_DBT = """
dataset: orders
owner: payments@example.com
freshness: {column: loaded_at, max_age: 12h}
columns:
  id: {type: integer, required: true, unique: true}
  customer:
    references: {dataset: customers, column: id}
    when: [{where: code = 'on', required: true}]
  code: {allowed: [007, on, NO]}
  amount: {type: decimal, greater_than: 0, max: 99.50}
rules: [{unique: [id, code]}, {sql: amount >= fee}]
"""
ODCS = """
apiVersion: v3.1.0
kind: DataContract
team: {members: [{username: ana@example.com, role: Owner}, {username: bob, role: Analyst}]}
slaProperties:
  - {property: latency, value: 4, unit: d, element: orders.booked}
  - {property: frequency, value: 1, unit: days}
  - {property: retention, value: 3, unit: y}
schema:
  - name: orders
    quality: [{metric: rowCount, mustBeBetween: [100, 120]}, {type: sql, query: SELECT 1, mustBe: 1}]
    properties:
      - {name: Order number, physicalName: id, logicalType: integer, primaryKey: true, required: true}
      - name: iban
        logicalType: string
        classification: restricted
        logicalTypeOptions: {maxLength: 34, pattern: "^[A-Z]{2}"}
        relationships: [{to: accounts.iban}]
        quality: [{metric: nullValues, mustBeLessThan: 1, unit: percent}]
      - {name: booked, logicalType: date, physicalType: timestamp}
      - name: amount
        logicalType: number
        logicalTypeOptions: {minimum: 0, exclusiveMinimum: true, exclusiveMaximum: 100, multipleOf: 5}
      - name: unit
        quality:
          - {metric: invalidValues, arguments: {validValues: [kg, NO, null]}, mustBe: 0}
          - {metric: missingValues, arguments: {missingValues: [null, '', N/A]}, mustBe: 0}
"""
FROM_ODCS = """
dataset: orders
owner: [ana@example.com]
key: [id]
expect_every: 1d
freshness: {column: booked, max_age: 4d}
min_rows: 101
columns:
  id: {type: integer, required: true}
  iban:
    type: text
    sensitive: true
    pattern: '(?s:.*)(?:^[A-Z]{2})(?s:.*)'
    references: {dataset: accounts, column: iban}
  booked: {type: timestamp}
  amount: {type: decimal, greater_than: 0, less_than: 100}
  unit: {allowed: [kg, NO], required: true}
rules:
  - sql: length("iban"::VARCHAR) <= 34
  - sql: NOT ("unit"::VARCHAR IN ('N/A'))
metrics:
  - name: "iban: nullValues in percent"
    sql: 100 * count(*) FILTER (NOT ("iban" IS NOT NULL)) / nullif(count(*), 0)
    less_than: 1
  - {name: rows, sql: count(*), max: 119}
"""


@pytest.mark.parametrize(
    ("given", "expected", "left_out"),
    [
        (DBT, FROM_DBT, ["severity: warn", "my_own_test", "Jinja", "cannot run"]),
        (ODCS, FROM_ODCS, ["multipleOf", "sql rule", "retention"]),
    ],
    ids=["dbt", "odcs"],
)
def test_every_rule_is_carried_or_listed(write, given, expected, left_out):
    result = import_contract(write("rules.yml", given))
    assert read_yaml(result.text) == read_yaml(expected)
    for words, line in zip(left_out, result.left_out, strict=True):
        assert words in line


def odcs(write, schema):
    return import_contract(
        write("odcs.yml", f"kind: DataContract\nschema:\n  - name: t\n{indent(dedent(schema), '    ')}")
    )


def test_nested_properties_become_dotted_columns(write, workspace):
    result = odcs(
        write,
        """
        properties:
          - name: address
            logicalType: object
            classification: Highly Confidential
            logicalTypeOptions: {required: [town], maxProperties: 2}
            properties: [{name: town}, {name: floor, logicalType: integer, logicalTypeOptions: {minimum: 0}}]
          - {name: cards, logicalType: array, items: {properties: [{name: number, classification: pii}]}}
          - {name: id, classification: Public}
        """,
    )
    addresses = [{"town": "Oslo", "floor": 1}, {"floor": 2}, None, {"town": "Bergen", "floor": -1}]
    rows = write("t.json", json.dumps([{"id": n, "address": one, "cards": [1]} for n, one in enumerate(addresses)]))
    contract = parse_contract(result.text)
    assert sorted(row for failure in workspace.check(rows, contract).failures for row in failure.rows) == [2, 4]
    assert contract.sensitive == {"address.town", "address.floor", "cards"}
    assert any("'Highly Confidential' is taken as sensitive" in line for line in result.differences)
    assert [line.split(" on ")[0] for line in result.left_out] == ["maxProperties", "items", "logicalType"]


@pytest.mark.parametrize(
    ("rule", "passed"),
    [
        ("metric: nullValues, mustBeBetween: [0, 2]", True),
        ("metric: nullValues, mustBeBetween: [1, 3]", False),
        ("metric: nullValues, mustBeLessOrEqualTo: 25, unit: percent", True),
        ("metric: nullValues, mustBeLessThan: 25, unit: percent", False),
        ("metric: invalidValues, arguments: {validValues: [1, 2]}, mustBeLessThan: 2", True),
        ("metric: invalidValues, arguments: {validValues: [1]}, mustBeLessThan: 2", False),
        ("metric: rowCount, mustBeBetween: [3, 5]", True),
        ("metric: rowCount, mustBeBetween: [4, 6]", False),
        ("metric: rowCount, mustBeBetween: [2, 4]", False),
        ("type: sql, query: 'SELECT sum({property}) FROM {object} WHERE id > 1', mustBe: 5", True),
        ("type: sql, query: 'SELECT COUNT(*) FROM {object} WHERE {property} > 2', mustBe: 0", False),
    ],
)
def test_odcs_limits(write, workspace, rule, passed):
    result = odcs(write, f"properties: [{{name: n, quality: [{{{rule}}}]}}]")
    assert not result.left_out
    assert workspace.check(write("t.csv", "id,n\n1,1\n2,2\n3,3\n4,\n"), parse_contract(result.text)).passed == passed


def test_the_pages_example(write, tmp_path):
    write("schema.yml", blocks("importing.md", "yaml")[0])
    write("orders.csv", "id,country\n1,NO\n2,SE\n")
    done = run_shell(blocks("importing.md", "sh")[0], tmp_path)
    assert "all rules pass" in done.stdout
    assert done.stderr.startswith("Differs: unique")
    write("bad.csv", "id,country\n1,DK\n1,SE\n")
    assert "2 rules failed" in winnow(tmp_path, "check", "bad.csv", "--contract", "orders.yaml").stdout


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("", "is not a Great Expectations suite"),
        ("a: [", "not valid YAML"),
        (b"\xff\xfe", "not UTF-8"),
        ('{"expectations": [3]}', "not laid out as"),
        ("models: [{name: a}, {name: b}]", "Choose a or b with --table"),
    ],
)
def test_a_wrong_file_is_named(write, content, words):
    with pytest.raises(WinnowError, match=words):
        import_contract(write("rules.yml", content))
