"""An owner reports what was missed: single cells, a corrected file, a bad batch."""

import pytest

from core import Edit, User, WinnowError, Workspace
from core.errors import NotAllowedError
from core.store.batches import load_batches
from core.store.history import timeline
from core.store.labels import labelled_cells
from tests.support.datasets import Dataset

CONTRACT = "columns: {id: {unique: true}, amount: {min: 0}}"
ROWS = """id,name,zip,amount,day,note
1,Ada,00501,1234.50,2025-03-04,=1+1
2,Bobb,02134,7.25,2025-03-11,
3,Cy,10001,3.00,2025-04-03,x
"""
HEADER = "winnow_batch,winnow_row,id,name,zip,amount,day,note\n"


@pytest.fixture
def data(workspace):
    dataset = Dataset(workspace, CONTRACT)
    dataset.scan(ROWS)
    return dataset


def labels(workspace):
    with workspace._store.session() as db:
        found = labelled_cells(db, "d").to_pylist()
    return {(one["row"], one["column"]): one["value"] if one["known"] else one["wrong"] for one in found}


@pytest.mark.parametrize("suffix", ["csv", "xlsx", "parquet"])
def test_an_export_that_comes_back_untouched_changes_nothing(workspace, data, tmp_path, suffix):
    workspace.export("d", "gold", file := tmp_path / f"rows.{suffix}", with_ids=True)
    result = workspace.correct("d", file)
    assert (result.changed_cells, result.confirmed_cells, result.refused) == (0, 18, [])
    assert set(labels(workspace).values()) == {False}


def test_changed_cells_reach_gold_and_the_rest_are_labelled_right(workspace, data, write):
    file = write("fixed.csv", "winnow_batch,winnow_row,name,amount\n1,2,Bob,7.25\n1,3,Cy,30\n")
    assert (workspace.correct("d", file, preview=True).changed_cells, workspace.decisions()) == (2, [])
    result = workspace.correct("d", file, note="From the ledger")
    assert result.summary == "Corrected 2 cells in 2 rows, and confirmed 2 cells as right."
    assert data.layer("gold", "name", "amount") == [("Ada", "1234.50"), ("Bob", "7.25"), ("Cy", "30.00")]
    assert labels(workspace) == {(2, "name"): "Bob", (2, "amount"): False, (3, "name"): False, (3, "amount"): "30.00"}
    assert workspace.correct("d", file).changed_cells == 0
    assert labels(workspace)[2, "name"] == "Bob"
    workspace.undo_decisions([one.id for one in workspace.decisions()])
    assert (data.layer("gold", "name")[1], labels(workspace), workspace.cards(status="all")) == ("Bobb", {}, [])


def test_what_a_spreadsheet_does_to_a_file_is_no_correction(workspace, data, write):
    saved = HEADER.replace(",", ";") + (
        "1;1;1;Ada;501;1234,5;04/03/2025;'=1+1\n1;2;2;Bob;2134;7,25;11/03/2025;\n1;3;3;Cy;10001;3;05/04/2025;x\n"
    )
    assert workspace.correct("d", write("saved.csv", saved)).changed_cells == 2
    assert data.layer("gold", "name", "zip", "day")[1:] == [
        ("Bob", "02134", "2025-03-11"),
        ("Cy", "10001", "2025-04-05"),
    ]


def test_a_cell_that_would_break_a_rule_is_refused_and_the_others_are_taken(workspace, data, write):
    file = write("fixed.csv", "winnow_batch,winnow_row,id,name,amount\n1,1,3,Ada,lots\n1,2,2,Bob,-7\n1,9,9,Zed,1\n")
    result = workspace.correct("d", file)
    assert (result.changed_cells, result.confirmed_cells, len(result.refused)) == (1, 0, 4)
    assert "Row 1:2: amount is -7" in result.refused[2]
    assert (data.layer("gold", "name"), data.open_rules()) == (["Ada", "Bob", "Cy"], [])


def test_a_value_for_a_column_that_its_batch_lacks_is_refused(workspace, write):
    data = Dataset(workspace)
    data.scan("id\n1\n")
    data.scan("id,name\n2,Bob\n")
    result = workspace.correct("d", write("fixed.csv", "winnow_batch,winnow_row,name\n1,1,Ada\n2,1,Rob\n"))
    assert (result.changed_cells, result.refused) == (1, ["Row 1:1: its batch has no column name."])


def test_an_old_download_does_not_put_a_fixed_value_back(workspace, data, tmp_path):
    workspace.export("d", "gold", file := tmp_path / "old.csv", with_ids=True)
    workspace.correct_cells("d", [Edit("Bob", "Name", (1, 2))])
    assert "name was Bobb until card" in workspace.correct("d", file).refused[0]
    assert data.layer("gold", "name")[1] == "Bob"


@pytest.mark.parametrize(
    ("text", "refusal"),
    [
        ("id,name\n1,Ada\n", "needs the columns winnow_batch and winnow_row"),
        ("winnow_batch,winnow_row,nmae\n1,1,Ada\n", "no column nmae"),
        ("winnow_batch,winnow_row,name\n1,1,Ada\n,,New\n", "cannot add rows"),
        ("winnow_batch,winnow_row,name\n1,1,Ada\n1,1,Eve\n", "row 1:1 twice"),
        ("winnow_batch,winnow_row,name\n7,1,Ada\n", "no such row"),
    ],
)
def test_a_file_that_cannot_be_used_says_why(workspace, data, write, text, refusal):
    with pytest.raises(WinnowError, match=refusal):
        workspace.correct("d", write("bad.csv", text))
    assert workspace.decisions() == []


def test_correcting_a_held_cell_releases_its_row(workspace, data):
    data.scan("id,name,zip,amount,day,note\n4,Di,10001,-5,2025-04-04,\n")
    with pytest.raises(WinnowError, match="below the minimum"):
        workspace.correct_cells("d", [Edit("-6", "amount", (2, 1))])
    with pytest.raises(NotAllowedError):
        Workspace(workspace.folder, User("guest", "viewer")).correct_cells("d", [Edit("5", "amount", (2, 1))])
    made = workspace.correct_cells("d", [Edit("5", "amount", (2, 1))])
    assert (made.summary, data.ids()[0], data.open_rules()) == ("Corrected: 1 row fixed.", [1, 2, 3, 4], [])
    workspace.undo(made.card)
    assert (data.ids()[1], data.open_rules()) == ([4], ["min"])


def test_decisions_on_cards_are_labels_too(workspace):
    data = Dataset(workspace, "columns: {colour: {allowed: [red, blue]}}")
    data.scan("id,colour\n1,RED\n2,mauve\n3,teal\n4,pink\n")
    data.decide("reject", "allowed", rows=[(1, 3)])
    data.decide("keep", "allowed", rows=[(1, 4)])
    data.decide("accept", "allowed")
    assert labels(workspace) == {(1, "colour"): "red", (2, "colour"): True, (3, "colour"): False}


def test_a_batch_marked_as_bad_leaves_gold_and_is_a_flag_for_the_monitors(workspace, data):
    def flags():
        with workspace._store.session() as db:
            past = timeline(db, "d", workspace.contract("d"), load_batches(db, "d"))
        return [(one.rule, one.cause, one.metrics, one.verdict) for batch in past for one in batch.flags]

    made = workspace.report_batch("d", 1, cause="Test data", metric="rows")
    assert (made.summary, data.ids()) == ("Marked as bad: 3 rows discarded.", [[], [], [1, 2, 3]])
    assert flags() == [("reported_miss", "test_data", ("rows",), "accept")]
    with pytest.raises(WinnowError, match="already out of gold"):
        workspace.report_batch("d", 1)
    workspace.undo_decisions(made.id)
    assert (data.ids()[0], flags(), workspace.cards(status="all")) == ([1, 2, 3], [], [])
