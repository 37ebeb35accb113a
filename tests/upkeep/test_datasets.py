"""Renaming and deleting a dataset, and removing one batch."""

import duckdb
import pandas as pd
import pytest

from core import WinnowError
from tests.support.datasets import Dataset

CHILD = "dataset: orders\ncolumns:\n  customer: {references: {dataset: d, column: id}}  # must exist\n"


@pytest.fixture
def shop(workspace):
    data = Dataset(workspace, "dataset: d\nkey: [id]\nload: append\ncolumns: {id: {min: 0}}\n")
    data.scan("id\n1\n2\n-3\n")
    data.decide("keep", "min")
    workspace.scan(pd.DataFrame({"customer": [1, 9]}), contract=data.parsed(CHILD), at="2025-03-01")
    return data


def test_a_renamed_dataset_keeps_its_history_and_its_children(shop):
    workspace = shop.workspace
    assert (workspace.rename("d", "customers"), workspace.datasets()) == (["orders"], ["customers", "orders"])
    assert workspace.contract("orders").text == CHILD.replace("dataset: d,", "dataset: customers,")
    assert (workspace.contract("customers").dataset, len(workspace.decisions("customers"))) == ("customers", 1)
    (result,) = workspace.scan(pd.DataFrame({"id": [2, 9, 10]}), "customers", at="2025-03-02")
    assert (result.quarantined, list(workspace.rows("orders")["customer"])) == (1, [1, 9])
    assert all(one.ok for one in workspace.verify())
    with pytest.raises(WinnowError, match="already a dataset named 'orders'"):
        workspace.rename("customers", "orders")


def test_deleting_asks_spares_a_parent_and_leaves_nothing(shop):
    workspace = shop.workspace
    with pytest.raises(WinnowError, match="named in the contract of orders"):
        workspace.delete("d", lambda plan: True)
    plan = workspace.delete("orders", lambda plan: False)
    assert (plan.done, plan.batches, plan.rows, plan.cards, len(workspace.datasets())) == (False, 1, 2, 1, 2)
    workspace.delete("orders", lambda plan: True)
    assert (workspace.datasets(), shop.ids()[0], workspace.verify()[0].ok) == (["d"], [1, 2, -3], True)
    workspace.delete("d", lambda plan: True)
    assert [path for name in ("bronze", "keys") for path in (workspace.folder / name).rglob("*.*")] == []
    with duckdb.connect(workspace.folder / "store.duckdb", read_only=True) as db:
        tables = [name for (name,) in db.execute("SHOW TABLES").fetchall()]
        assert [name for name in tables if db.execute(f"FROM {name}").fetchall()] == ["meta", "retired_ids"]
    assert shop.scan("id\n1\n").batch == 3  # a link to a deleted batch must not lead to another


def test_removing_a_wrong_file_unblocks_its_dataset_and_can_be_undone(workspace):
    data = Dataset(workspace, "columns: {amount: {min: 0}}")
    data.scan("id,amount\n1,5\n", day=1)
    wrong = data.scan("id,colour\n7,red\n", day=2)
    removal = workspace.remove_batch("d", wrong.batch)
    assert (workspace.status("d")[0].ok, data.open_rules(), data.ids()) == (True, [], [[1], [], [7]])
    workspace.undo(removal.card)
    assert (workspace.status("d")[0].blocked, data.ids()) == (True, [[1], [7], []])
    workspace.remove_batch("d", wrong.batch)
    assert (data.scan("id,amount\n2,5\n", day=2).outcome, data.ids()[0], data.open_rules()) == ("stored", [1, 2], [])


def test_removing_a_snapshot_brings_back_the_one_before(workspace):
    data = Dataset(workspace, "load: snapshot")
    data.scan("id\n1\n")
    workspace.remove_batch("d", data.scan("id\n2\n").batch)
    assert (data.ids(), [one.standing for one in workspace.batches("d")]) == ([[1], [], [2]], ["live", "removed"])
    with pytest.raises(WinnowError, match="removed already"):
        workspace.remove_batch("d", 2)
    workspace.remove_batch("d", 1)
    assert [reason.text for reason in workspace.status("d")[0].reasons] == ["It has no batch."]
