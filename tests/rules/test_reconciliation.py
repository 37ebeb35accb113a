"""A metric that must equal another table's."""

import sqlite3
from contextlib import closing

import pytest

from core import User, Workspace
from core.contract import parse_contract
from tests.support.datasets import Dataset

ADD_UP = """metrics:
  - {name: lines add up, sql: sum(total), by: id, within: 0.01, equals: {dataset: lines, sql: sum(qty * price), by: of}}
"""
ORDERS = "id,total\n1,10\n2,20\n3,30\n"
LINES = "of,qty,price\n1,2,4.00\n1,1,2.01\n2,1,15.00\n4,1,1.00\n"


@pytest.fixture
def lines(workspace, write):
    def scan(text, day=1, contract="", **options):
        return workspace.scan(
            write("lines.csv", text), "lines", parse_contract(contract), f"2025-03-{day:02}", **options
        )

    return scan


def groups(data):
    return [tuple(one.values()) for one in data.card("reconciliation").evidence["groups"]["rows"]]


def test_the_card_lists_the_groups_that_differ_and_follows_them_until_they_agree(workspace, lines):
    lines(LINES)
    data = Dataset(workspace, ADD_UP)
    result, card = data.scan(ORDERS), data.card("reconciliation")
    assert (result.gold, result.cards, card.severity, card.anomalous_record_count) == (3, [card.id], "high", 3)
    assert groups(data) == [("3", 30, None, 30), ("2", 20, 15, 5), ("4", None, 1, -1)]
    lines("of,qty,price\n3,3,10\n2,1,5\n", append=True)
    assert (data.card("reconciliation").id, groups(data)) == (card.id, [("4", None, 1, -1)])
    data.scan("id,total\n4,1\n")
    assert (data.open_rules(), data.card("reconciliation", "closed").id) == ([], card.id)


def test_a_side_that_is_one_batch_behind_is_no_alert_until_it_has_come(workspace, lines):
    data = Dataset(workspace, ADD_UP)
    data.scan("id,total\n1,10\n")
    assert (data.card("reconciliation").severity, "could not" in data.card("reconciliation").title) == ("low", True)
    lines("of,qty,price\n1,1,10\n")
    assert data.open_rules() == []
    data.scan("id,total\n2,20\n3,30\n")
    assert data.card("reconciliation").severity == "low"
    lines("of,qty,price\n2,1,20\n", day=2)
    assert (data.card("reconciliation").severity, groups(data)) == ("high", [("3", 30, None, 30)])


def test_a_gap_that_was_answered_is_not_raised_again_unless_it_changes(workspace, lines):
    lines(LINES)
    data = Dataset(workspace, ADD_UP)
    data.scan(ORDERS)
    data.decide("accept", "reconciliation")
    lines("of,qty,price\n2,1,1\n", append=True)
    assert (groups(data), len(data.layer("gold", "id"))) == ([("2", 20, 16, 4)], 3)


def test_held_rows_count_and_decisions_and_contracts_move_the_card(workspace, lines):
    lines("of,qty,price\n1,1,10\n2,1,20\n3,1,30\n")
    limit = "columns: {total: {max: 25}}\n"
    data = Dataset(workspace, limit + ADD_UP)
    data.scan(ORDERS)
    assert data.open_rules() == ["max"]
    data.decide("accept", "max")
    assert groups(data) == [("3", None, 30, -30)]
    data.recheck(limit)
    assert data.open_rules() == []


def test_one_card_lasts_through_snapshots(workspace, lines):
    lines(LINES)
    data = Dataset(workspace, "load: snapshot\n" + ADD_UP)
    (card,) = data.scan(ORDERS).cards
    assert (data.scan(ORDERS.replace("20", "15")).cards, len(groups(data))) == ([card], 2)


@pytest.mark.parametrize(("within", "differs"), [("0", True), ("9%", True), ("10%", False), ("6", False)])
def test_a_total_is_compared_with_its_source(workspace, tmp_path, within, differs):
    with closing(sqlite3.connect(tmp_path / "shop.db")) as database:
        database.executescript("CREATE TABLE t (Total REAL); INSERT INTO t VALUES (0.1), (0.2), (65.7)")
    equals = "{source: shop.db, table: t}"
    data = Dataset(workspace, f"metrics: [{{name: m, sql: sum(total), within: {within}, equals: {equals}}}]")
    data.scan(ORDERS)
    assert (groups(data) if differs else data.open_rules()) == ([("", 60, 66, -6)] if differs else [])


def test_a_comparison_that_cannot_run_is_a_card_and_stops_no_scan(workspace, write):
    data = Dataset(workspace, "metrics: [{name: m, sql: count(*), by: id, equals: {source: other.csv}}]")
    assert data.scan(ORDERS).gold == 3
    assert data.card("reconciliation").title == "m: d could not be compared with other.csv"
    write("other.csv", "id\n1.0\n2\n3\n4\n")
    data.scan("id,total\n4,1\n")
    assert data.open_rules() == []


@pytest.mark.parametrize(
    ("ours", "theirs", "seen"),
    [
        ("columns: {total: {sensitive: true}}\n", "", None),
        ("", "columns: {price: {sensitive: true}}", ("1", 77, "•••", "•••")),
        ("", "columns: {of: {sensitive: true}}", ("•••", 77, 4321, -4244)),
    ],
)
def test_sensitive_values_of_either_side_stay_hidden(workspace, lines, ours, theirs, seen):
    lines("of,qty,price\n1,1,4321\n", contract=theirs)
    Dataset(workspace, ours + ADD_UP).scan("id,total\n1,77\n")
    viewer = Dataset(Workspace(workspace.folder, User("v@example.com", "viewer")))
    assert groups(viewer) == [seen] if seen else viewer.card("reconciliation").evidence == {}
