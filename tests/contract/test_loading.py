from datetime import timedelta

import pytest

from core.contract import as_contract, parse_contract
from core.errors import ContractError


def test_a_value_means_what_its_author_typed():
    rules = parse_contract("columns: {c: {allowed: [NO, 007, on, null, 1.10, 2025-01-01]}}").columns["c"]
    assert rules.allowed == ("NO", "007", "on", "null", "1.10", "2025-01-01")


def test_every_key_is_optional():
    contract = parse_contract("columns:\n  a:\nowner: a@example.com\nexpect_every: 90 min")
    assert (contract.named_columns, contract.owner) == ({"a": None}, ("a@example.com",))
    assert (contract.expect_every, parse_contract("").min_rows) == (timedelta(minutes=90), 1)


@pytest.mark.parametrize(
    ("rules", "kind"),
    [
        ("min: 0", "decimal"),
        ("max: 2025-01-01", "date"),
        ("pattern: x", "text"),
        ("allowed: [01, 02]", "text"),
        ("allowed: [1, 2]", None),
        ("format: YYYY-MM-DD HH:mm", "timestamp"),
    ],
)
def test_rules_imply_a_type(rules, kind):
    assert parse_contract(f"columns:\n  c:\n    {rules}").columns["c"].kind == kind


def test_anchors_share_rules():
    contract = parse_contract("columns:\n  a: &money {type: decimal, min: 0}\n  b: {<<: *money, min: 5}")
    assert (contract.columns["b"].type, contract.columns["b"].min) == ("decimal", "5")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("columns: {a: {requird: true}}", "columns.a: unknown key 'requird'; the nearest known one is 'required'"),
        ("colums: {}", "'colums'; the nearest known one is 'columns'"),
        ("rules: [{sql: a > 0, nmae: x}]", "rules.1: unknown key 'nmae'"),
        ("columns: {a: {min: 5, max: 1}}", "min: 5 contradicts max: 1"),
        ("columns: {a: {greater_than: 5, max: 5}}", "no value can pass both"),
        ("columns: {a: {type: text, min: 0}}", "contradicts the column's type, text"),
        ("columns: {a: {min: 0, allowed: [-1, 2]}}", "allowed value -1 contradicts min"),
        ("columns: {a: {type: integer, allowed: [one]}}", "'one' contradicts the column's type"),
        ("columns: {a: {type: int}}", "'integer'"),
        ("columns: {a: {min: lots}}", "neither a number"),
        ("columns: {a b: {}, A_B: {}}", "are the same column"),
        ("columns: [a, b]", "expected keys with values"),
        ("columns:\n  a: {}\n  a: {}", "'a' twice, again on line 3"),
        ("load: upsert", "needs a key"),
        ("timezone: Mars/Olympus", "not a time zone"),
        ("expect_every: often", "not a length of time"),
        ("freshness: {column: a}", "freshness.max_age: this key is needed"),
        ("a: [", "not valid YAML at line 1"),
        ("just words", "keys with values"),
    ],
)
def test_a_bad_contract_is_refused_with_its_cause(text, message):
    with pytest.raises(ContractError) as refusal:
        parse_contract(text)
    assert message in str(refusal.value)


def test_aliases_cannot_blow_a_contract_up():
    text = "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(12))
    with pytest.raises(ContractError, match="more than 1,000,000 values"):
        parse_contract(text)


def test_a_contract_comes_from_a_file_or_a_mapping(write, tmp_path):
    saved = as_contract(write("c.yaml", b"\xef\xbb\xbfcolumns:\r\n  a: {min: 0}\r\n"))
    assert (saved.columns, saved.folder) == (as_contract({"columns": {"a": {"min": 0}}}).columns, tmp_path)
    with pytest.raises(ContractError, match=r"nope\.yaml: No such file"):
        as_contract(tmp_path / "nope.yaml")


def test_a_merge_key_takes_a_list_in_which_the_first_wins():
    text = "columns:\n  a: &a {min: 0}\n  b: &b {min: 1, max: 9}\n  c: {<<: [*a, *b]}"
    assert parse_contract(text).columns["c"].bounds == {"min": "0", "max": "9"}
