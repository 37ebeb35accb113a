import json
import random

import pyarrow.parquet as pq
import pytest

from core import Edit, User, WinnowError, Workspace
from tests.support.examples import blocks, run_shell


def by_id(path):
    return {(row.pop("winnow_batch"), row.pop("winnow_row")): row for row in pq.read_table(path).to_pylist()}


def test_the_pages_example(workspace, write, tmp_path):
    workspace.scan(
        write("orders.csv", "id,currency\n1,USD\n2,usd\n"), contract={"columns": {"currency": {"allowed": ["USD"]}}}
    )
    run_shell(blocks("downstream.md", "sh")[0], tmp_path)
    assert (tmp_path / "changes.csv").read_text().split() == [
        "winnow_change,winnow_batch,winnow_row,id,currency",
        "added,1,2,2,USD",
    ]
    revision = json.loads((tmp_path / "state.json").read_text())["revision"]
    assert workspace.export_changes("orders", revision, tmp_path / "none.csv").rows == 0


@pytest.mark.parametrize("load", ["append", "upsert"])
def test_a_job_that_applies_the_changes_always_has_gold(workspace, write, tmp_path, load):
    chance, copy, revision, seen = random.Random(3), {}, 0, set()
    contract = {"load": load, "columns": {"amount": {"min": 0}}} | ({"key": ["id"]} if load == "upsert" else {})

    def scan(day, digits):
        rows = "".join(f"{one},{chance.randint(1, 99) / 10**digits}\n" for one in chance.sample(range(4), 3))
        workspace.scan(write("t.csv", f"id,amount\n{rows}9,-1\n"), contract=contract, at=f"2025-03-0{day}")

    def follow():
        nonlocal revision
        revision = workspace.export_changes("t", revision, tmp_path / "changes.parquet").revision
        for key, row in by_id(tmp_path / "changes.parquet").items():
            seen.add(change := row.pop("winnow_change"))
            assert (key in copy) == (change != "added")
            assert (copy.pop(key, None) == row) == (change == "removed")
            copy.update({} if change == "removed" else {key: row})
        workspace.export("t", "gold", tmp_path / "gold.parquet", with_ids=True)
        assert copy == by_id(tmp_path / "gold.parquet")

    scan(1, 1)
    follow()
    workspace.decide("accept", 1, edits=[Edit("1")])
    follow()
    workspace.undo(1)
    workspace.decide("accept", 1, edits=[Edit("2.0625")])
    follow()
    scan(2, 3)
    workspace.undo(1)
    follow()
    assert seen == {"added", "changed", "removed"}


def test_an_export_that_a_decision_overtakes_shows_the_revision_that_it_tells(workspace, write, tmp_path):
    workspace.scan(write("t.csv", "n\n1\n-1\n"), contract={"columns": {"n": {"min": 0}}})

    revision = workspace.revision("t")
    workspace.decide("reject", 1)
    assert workspace.export("t", "gold", tmp_path / "gold.csv", revision=revision) == 1
    assert workspace.export_changes("t", revision, tmp_path / "c.csv").rows == 1
    with pytest.raises(WinnowError, match="no revision 99"):
        workspace.export_changes("t", 99, tmp_path / "c.csv")
    with pytest.raises(WinnowError, match="Only an admin"):
        Workspace(workspace.folder, User("vi", "viewer")).export_changes("t", 0, tmp_path / "c.csv")
