"""Rules that hold for some rows only."""

import random

import pandas as pd
import pytest

from core.contract import parse_contract
from core.errors import ContractError
from tests.support.datasets import Dataset

ZIPS = r"""columns:
  zip:
    required: true
    when:
      - {where: "country = 'US'", pattern: '\d{5}'}
      - {where: "country = 'NL'", pattern: '\d{4} [A-Z]{2}'}
"""


@pytest.fixture
def check(workspace, write):
    def failures(data, contract):
        report = workspace.check(write("in.csv", data), parse_contract(contract))
        return [(one.rule, one.rows) for one in report.failures]

    return failures


@pytest.mark.parametrize(
    ("rules", "values", "rule"),
    [
        ("required: true", ("x", ""), "required"),
        ("min: 0", ("1", "-1"), "min"),
        ("max: 2025-01-01", ("2025-01-01", "2025-01-02"), "max"),
        ("allowed: [a]", ("a", "b"), "allowed"),
        ("standard: iso4217", ("EUR", "EURO"), "standard"),
        ("pattern: a+", ("aa", "b"), "pattern"),
        ("unique: true, required: true", ("a", "a"), "unique"),
    ],
)
def test_a_rule_skips_rows_where_its_condition_is_false_or_unknown(check, rules, values, rule):
    good, bad = values
    data = f"c,state\n{bad},off\n{good},on\n{bad},on\n{bad},off\n{bad},\n"
    assert check(data, f"columns: {{c: {{{rules}, where: \"State = 'on'\"}}}}") == [(rule, [3])]


def test_one_column_has_rules_under_several_conditions(check):
    data = "country,zip\nUS,02134\nUS,1234 AB\nNL,1234 AB\nNL,02134\nIE,x\nIE,\n"
    assert check(data, ZIPS) == [("required", [6]), ("pattern", [2]), ("pattern", [4])]


def test_a_limit_under_a_condition_gives_the_other_rows_no_type(check):
    data = "field,value\nage,40\nname,Ada\nage,-1\nname,Bo\nage,old\ntown,Ayr\n"
    assert check(data, "columns: {value: {min: 0, where: \"field = 'age'\"}}") == [("min", [3, 5])]


def test_conditional_rules_agree_with_pandas(workspace):
    rng = random.Random(3)
    table = pd.DataFrame({name: rng.choices(range(4), k=60) for name in "abc"})
    contract = {"rules": [{"sql": "a < b", "where": "c > 1"}, {"unique": ["a", "b"], "where": "c = 0"}]}
    chosen = table[table.c == 0]
    wrong = [table.index[(table.c > 1) & (table.a >= table.b)], chosen.index[chosen.duplicated(["a", "b"])]]
    assert [one.rows for one in workspace.check(table, contract).failures] == [list(rows + 1) for rows in wrong]


@pytest.mark.parametrize(
    ("rules", "cause"),
    [
        ("required: true, where: a IN (SELECT 1)", "condition .* has a subquery"),
        ("required: true, where: a > avg(a)", "many rows"),
        ("required: true, where: a + 1", "Write a condition"),
        ("required: true, where: z = 1", "names z, which is not a column"),
        ("when: [{required: true}]", "needs a where"),
        ("when: [{where: a > 0, type: text}]", "about the whole column"),
        ("when: [{where: a > 0, min: 1}, {where: a > 0, max: 5}]", "given twice"),
    ],
)
def test_a_bad_condition_is_refused(check, rules, cause):
    with pytest.raises(ContractError, match=cause):
        check("a\n1\n", f"columns: {{a: {{{rules}}}}}")


def test_each_condition_has_its_own_card_and_its_own_proposal(workspace):
    data = Dataset(workspace, ZIPS)
    for day in range(3):
        data.scan(f"country,zip\nUS,x{day}\nNL,y{day}\n")
        (card,) = [one for one in workspace.cards("d") if "'NL'" in one.title]
        workspace.decide("reject", card.id)
    assert [one.title for one in workspace.cards("d")] == [
        "zip does not always have the expected form (where country = 'US')"
    ]
    (proposal,) = workspace.proposals()
    assert [one.pattern for one in parse_contract(proposal.text).columns["zip"].when] == [r"\d{5}", None]


def test_a_conditional_key_is_unique_across_batches(workspace):
    data = Dataset(workspace, "columns: {email: {unique: true, where: active}}")
    data.scan("id,email,active\n1,a,true\n2,b,false\n3,b,false\n")
    data.scan("id,email,active\n4,a,true\n5,b,true\n6,a,false\n")
    assert data.ids() == [[1, 2, 3, 5, 6], [4], []]


def test_a_fix_that_brings_a_row_under_a_condition_checks_it(workspace):
    contract = "columns: {state: {allowed: [new, shipped]}, sent: {required: true, where: \"state = 'shipped'\"}}"
    data = Dataset(workspace, contract)
    data.scan("id,state,sent\n1,SHIPPED,\n2,new,\n3,shipped,x\n")
    data.decide("accept", "allowed")
    assert (data.ids(), data.open_rules()) == ([[2, 3], [1], []], ["required"])
    assert (data.recheck(contract).released, data.open_rules()) == (0, ["required"])
