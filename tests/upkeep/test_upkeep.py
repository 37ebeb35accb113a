import shutil

import duckdb
import pytest

from core import WinnowError, Workspace
from core.errors import StoreError
from core.store import formats
from tests.support.datasets import Dataset

AMOUNTS = "load: append\ncolumns: {id: {unique: true}, amount: {min: 0}}"


@pytest.fixture
def data(workspace):
    data = Dataset(workspace, AMOUNTS)
    data.scan("id,amount,secret\n1,5,x\n2,-1,x\n3,5,x\n")
    data.decide("accept", "min")
    data.scan("id,amount,secret\n4,5,x\n5,-1,x\n")
    return data


def agree(plan):
    return True


def test_verify_counts_the_layers_and_finds_damaged_files(data):
    (sound,) = data.workspace.verify()
    assert (sound.ok, sound.rows) == (True, {"bronze": 5, "gold": 3, "quarantine": 1, "discarded": 1})
    changed, lost = data.workspace.folder.glob("bronze/*/*.parquet")
    changed.write_bytes(changed.read_bytes()[:-1])
    lost.unlink()
    (damaged,) = data.workspace.verify()
    assert not damaged.ok
    assert sorted("missing" in problem for problem in damaged.problems) == [False, True]


@pytest.mark.parametrize("how", ["backup", "move"])
def test_a_copy_is_a_whole_workspace(data, tmp_path, how):
    target = tmp_path / "somewhere else"
    if how == "backup":
        data.workspace.backup(target)
    else:
        shutil.copytree(data.workspace.folder, target)
    shutil.rmtree(data.workspace.folder)
    copy = Dataset(Workspace(target), AMOUNTS)
    copy.workspace.undo(copy.card("min", "accepted").id)
    assert copy.scan("id,amount,secret\n1,5,x\n6,5,x\n", day=3).quarantined == 1
    assert (copy.ids(), copy.workspace.verify()[0].ok) == ([[1, 3, 4, 6], [2, 5, 1], []], True)


def test_a_backup_overwrites_nothing(data, tmp_path):
    for target in (tmp_path, data.workspace.folder / "copy", tmp_path / "no such" / "folder"):
        with pytest.raises(WinnowError, match=r"already exists|inside the workspace|Cannot back up"):
            data.workspace.backup(target)


def test_prune_asks_spares_what_is_under_review_and_keeps_the_keys(data):
    workspace = data.workspace
    plan = workspace.prune("d", "2025-04-01", confirm=lambda plan: False)
    assert (plan.done, plan.batches, plan.gold, plan.spared) == (False, [1], 2, {"under review": 1})
    assert data.ids() == [[1, 3, 4], [5], [2]]
    assert workspace.prune("d", "2025-04-01", agree).done
    assert (data.ids(), workspace.verify()[0].ok) == ([[4], [5], []], True)
    assert (workspace.profile("d", 1)["rows"], len(workspace.decisions())) == (3, 1)
    files = [duckdb.read_parquet(str(file)).columns for file in workspace.folder.glob("bronze/*/*")]
    assert sorted("secret" in columns for columns in files) == [False, True]
    data.scan("id,amount,secret\n1,5,x\n2,5,x\n6,5,x\n")
    assert data.ids() == [[4, 2, 6], [5, 1], []]
    assert data.scan("id,amount,secret\n1,5,x\n2,-1,x\n3,5,x\n", day=1).outcome == "unchanged"
    with pytest.raises(WinnowError, match="pruned"):
        workspace.undo(data.card("min", "accepted").id)


@pytest.mark.parametrize(("load", "pruned"), [("snapshot", [1, 2]), ("upsert", [1])])
def test_prune_keeps_current_rows(workspace, load, pruned):
    data = Dataset(workspace, f"load: {load}\nkey: [k]")
    for rows in ("1,A\n", "2,A\n3,B\n", "4,A\n"):
        data.scan("id,k\n" + rows)
    gold = data.ids()[0]
    assert (workspace.prune("d", "2025-04-01", agree).batches, data.ids()[0]) == (pruned, gold)


def test_a_store_from_a_newer_release_is_refused_by_name(data):
    with duckdb.connect(data.workspace.folder / "store.duckdb") as db:
        db.execute("UPDATE meta SET format = 99")
    with pytest.raises(StoreError, match="format 99, from a newer release"):
        data.workspace.cards()


def test_an_older_store_is_backed_up_and_then_migrated_whole_or_not_at_all(data, monkeypatch):
    old, step = formats.current_format(), "ALTER TABLE cards ADD COLUMN colour VARCHAR"
    monkeypatch.setattr(formats, "MIGRATIONS", [*formats.MIGRATIONS, f"{step}; SELECT error('no')"])
    with pytest.raises(duckdb.Error):
        data.workspace.cards()
    formats.MIGRATIONS[-1] = step
    assert data.ids() == [[1, 3, 4], [5], [2]]
    for file, format in (("store.duckdb", old + 1), (f"backups/store-format-{old}.duckdb", old)):
        with duckdb.connect(data.workspace.folder / file) as db:
            assert db.execute("SELECT format, (SELECT count(*) FROM decisions) FROM meta").fetchall() == [(format, 1)]


def test_a_lost_store_is_not_quietly_replaced_by_an_empty_one(data):
    (data.workspace.folder / "store.duckdb").unlink()
    with pytest.raises(StoreError, match="Restore it from a backup"):
        data.workspace.cards()
