import pytest

from core import Edit, WinnowError
from tests.support.datasets import Dataset


def test_a_blocking_rule_holds_the_batch_until_it_is_decided(workspace):
    data = Dataset(workspace, "columns: {amount: {min: 0, blocking: true}}")
    assert data.scan("id,amount\n1,5\n2,-7\n").blocked
    assert data.ids() == [[], [1, 2], []]
    assert data.layer("quarantine", "anomaly_reason")[0] == "Its batch is blocked: amount is below the minimum of 0"
    data.decide("accept", "min")
    assert data.ids() == [[1], [], [2]]


def test_an_unblocked_batch_meets_the_keys_that_came_meanwhile(workspace):
    data = Dataset(workspace, "min_rows: 3\nload: append\ncolumns: {k: {unique: true}}")
    data.scan("id,k\n1,A\n2,B\n")
    data.scan("id,k\n3,A\n4,C\n5,D\n")
    data.decide("reject", "min_rows")
    assert data.ids() == [[2, 3, 4, 5], [1], []]


def test_a_renamed_column_is_mapped_back_and_checked(workspace):
    data = Dataset(workspace, "columns: {amount: {type: decimal, min: 0}}")
    data.scan("id,amount\n1,5.5\n")
    assert data.scan("id,total\n2,6\n3,-1\n").blocked
    assert (data.card("missing_column").fix, data.open_rules()) == ("Read total as amount", ["missing_column"])
    card = data.decide("accept", "missing_column").card
    assert (data.layer("gold", "amount"), data.open_rules()) == (["5.5", "6.0"], ["min"])
    assert list(workspace.rows("d").columns) == ["id", "amount"]
    workspace.undo(card)
    assert (data.ids(), data.open_rules()) == ([[1], [2, 3], []], ["missing_column"])


def test_missing_columns_are_one_card_and_accepting_discards_the_batch(workspace):
    data = Dataset(workspace, "columns: {a: {required: true}, b: {required: true}}")
    data.scan("id\n1\n2\n")
    card = data.card("missing_column")
    assert (card.title, card.anomalous_record_count, card.discards) == ("The columns a and b are missing", 2, 2)
    data.decide("accept", "missing_column")
    assert data.ids() == [[], [], [1, 2]]


def test_a_card_about_volume_discards_nothing(workspace):
    data = Dataset(workspace, "min_rows: 3")
    data.scan("id\n1\n")
    data.decide("accept", "min_rows")
    assert data.ids() == [[1], [], []]


def test_a_snapshot_known_to_be_short_never_replaces_the_good_one(workspace):
    data = Dataset(workspace, "load: snapshot\nmin_rows: 2")
    data.scan("id\n1\n2\n")
    data.scan("id\n3\n")
    data.decide("accept", "min_rows")
    assert data.ids() == [[1, 2], [3], []]
    data.scan("id\n4\n5\n")
    assert data.ids() == [[4, 5], [], [1, 2, 3]]


@pytest.mark.parametrize(("load", "gold"), [("snapshot", [4, 5]), ("upsert", [3, 4, 5])])
def test_the_answer_on_how_a_dataset_loads_is_written_and_applied(workspace, load, gold):
    data = Dataset(workspace, "# stock\ncolumns: {k: {unique: true}}")
    data.scan("id,k\n1,A\n2,B\n3,C\n")
    data.scan("id,k\n4,A\n5,B\n")
    question = data.card("unique")
    assert (question.asks_load, question.severity) == (True, "high")
    data.decide("accept", "unique", load=load)
    assert data.ids()[0] == gold
    assert workspace.contract("d").text == f"# stock\ncolumns: {{k: {{unique: true}}}}\nload: {load}\nkey: [k]"
    workspace.undo(question.id)
    assert (data.ids()[:2], workspace.contract("d").load) == ([[1, 2, 3], [4, 5]], None)
    data.decide("accept", "unique", load=load)
    assert data.scan("id,k\n6,A\n7,B\n").cards == []  # though the pipeline still passes the old file


def test_only_a_question_takes_an_answer(workspace):
    data = Dataset(workspace, "columns: {id: {min: 5}}")
    data.scan("id\n1\n")
    with pytest.raises(WinnowError, match="does not ask"):
        data.decide("accept", "min", load="upsert")


def test_a_malformed_row_cannot_move_on_and_stays_whole(workspace):
    data = Dataset(workspace)
    data.scan("id,b\n1,2\n3,4,5\n6,7\n")
    with pytest.raises(WinnowError, match="cannot move on unchanged"):
        data.decide("keep", "malformed_row")
    assert data.layer("quarantine", "malformed_row") == ["3,4,5"]


def test_a_row_that_a_newer_version_has_replaced_is_not_counted_as_let_through(workspace):
    data = Dataset(workspace, "key: [id]\nload: upsert\ncolumns: {amount: {min: 0}}")
    data.scan("id,amount\n1,-1\n2,-2\n3,3\n")
    data.scan("id,amount\n1,10\n3,30\n")
    assert workspace.card_detail(data.card("min").id).prospects.at_most
    kept = data.decide("keep", "min")
    assert (kept.released, kept.discarded, sorted(data.layer("gold", "amount"))) == (1, 1, ["-2", "10", "30"])
    workspace.undo_decisions(kept.id)
    fixed = data.decide("accept", "min", edits=[Edit("5")])
    assert (fixed.fixed, fixed.discarded, sorted(data.layer("gold", "amount"))) == (1, 1, ["10", "30", "5"])
