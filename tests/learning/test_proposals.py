"""Proposed changes to written rules."""

import json

import pytest

from core import User, WinnowError, Workspace
from tests.support.datasets import Dataset
from tests.support.programs import winnow

CONTRACT = """# Payments
columns:
  amount:   {type: decimal, max: 100}   # the old limit
  channel:
    allowed: [web, atm]  # ask before adding
"""


def reject_thrice(dataset, rule, texts):
    for text in texts:
        assert dataset.workspace.proposals() == []
        dataset.scan(text)
        dataset.decide("reject", rule)
    return dataset.workspace.proposals()


@pytest.fixture
def payments(workspace):
    dataset = Dataset(workspace, CONTRACT)
    reject_thrice(dataset, "max", [f"amount,channel\n{amount},web\n" for amount in (120, 150.5, 130)])
    return dataset


def test_a_rule_is_relaxed_only_on_approval_and_its_held_rows_move_on(payments, workspace):
    assert payments.scan("amount,channel\n140,web\n900,web\n").quarantined == 2
    listed = winnow(payments.folder, "proposals").stdout
    assert "+  amount:   {type: decimal, max: 150.5}   # the old limit" in listed
    (proposal,) = workspace.proposals()
    done = json.loads(winnow(payments.folder, "proposals", "--approve", proposal.id, "--json").stdout)
    assert (done["released"], done["still_held"]) == (1, 1)
    assert workspace.contract("d").text == CONTRACT.replace("100", "150.5")
    assert workspace.proposals() == []
    assert payments.scan("amount,channel\n141,web\n").quarantined == 0  # though the pipeline passes its old file


def test_a_bound_stops_short_of_a_real_problem_and_a_stale_diff_is_refused(payments, workspace):
    (seen,) = workspace.proposals()
    payments.scan("amount,channel\n140,web\n")
    payments.decide("accept", "max")
    assert workspace.proposals()[0].summary == "Allow values up to 130.0"
    with pytest.raises(WinnowError, match="no proposed change"):
        workspace.approve(seen.id)


def test_undo_and_declining_each_withdraw_the_proposal(payments, workspace):
    workspace.undo(3)
    assert workspace.proposals() == []
    workspace.decide("reject", 3)
    workspace.decline(workspace.proposals()[0].id)
    assert (workspace.proposals(), workspace.contract("d").text) == ([], CONTRACT)


@pytest.mark.parametrize(
    ("before", "rule", "rows", "after"),
    [
        ("columns: {a: {allowed: [x]}}", "allowed", ["NO", '"p, q"', "NO"], 'columns: {a: {allowed: [x, NO, "p, q"]}}'),
        ("columns: {a: {greater_than: 0}}", "greater_than", ["0", "-2", "-1"], "columns: {a: {min: -2}}"),
        ("read: {decimal: ','}\ncolumns: {a: {max: 1}}", "max", ['"1.234,5"', "2", "3"], "max: 1234.5}}"),
        ("columns: {a: {max: 2025-01-01}}", "max", ["2025-01-05", "2025-02-01", "2025-01-09"], "max: 2025-02-01}}"),
        ("columns: {a: {required: true, type: text}}", "required", ["", "", ""], "columns: {a: {type: text}}"),
        ("rules:\n- {sql: a > 5}\n- {sql: b > 0}", "sql", ["1", "2", "3"], "rules:\n- {sql: b > 0}"),
        ("min_rows: 5 # or so", "min_rows", ["1", "2", "3"], "min_rows: 1 # or so"),
    ],
)
def test_each_kind_of_rule_gets_its_own_change(workspace, before, rule, rows, after):
    texts = [f"a,b\n{row},{day}\n" for day, row in enumerate(rows, 1)]
    (proposal,) = reject_thrice(Dataset(workspace, before), rule, texts)
    assert proposal.text.endswith(after)


def test_a_viewer_sees_no_proposal_that_could_quote_a_sensitive_value(workspace):
    dataset = Dataset(workspace, "columns: {a: {allowed: [x], sensitive: true}}")
    assert reject_thrice(dataset, "allowed", [f"a\nsecret{day}\n" for day in range(3)])
    assert Workspace(workspace.folder, User("someone@example.com", "viewer")).proposals() == []
