"""A dataset's own model of wrong cells: from checked rows, through retraining, to new batches."""

import json
import shutil

import pytest

from core import Edit, User, WinnowError, Workspace
from core.errors import NotAllowedError
from tests.learning.parcels import MARK, check_rows, flagged, marked, parcels, scan
from tests.learning.test_retraining import sql
from tests.support.programs import winnow


@pytest.fixture(scope="module")
def _taught(tmp_path_factory):
    workspace = Workspace(tmp_path_factory.mktemp("taught") / "workspace")
    assert not flagged(workspace, scan(workspace, 1).batch)
    rows, _ = check_rows(workspace)
    result = workspace.retrain()
    assert (result.outcome, [one.outcome for one in result.datasets]) == ("too_few", ["promoted"])
    return workspace.folder, {one.row for one in rows}


@pytest.fixture
def taught(_taught, tmp_path):
    """One batch, of which 20 rows are checked, and model 1 live."""
    workspace = Workspace(shutil.copytree(_taught[0], tmp_path / "workspace"))
    workspace.checked = _taught[1]
    return workspace


def finds(workspace, day, dataset="parcels"):
    return set(flagged(workspace, scan(workspace, day, dataset).batch, dataset))


def test_twenty_rows_teach_it_to_find_and_fix_their_like_in_the_next_batch(taught):
    (version,) = taught.cell_models()
    figures, wrong = version.figures, len(marked(parcels(1)) & taught.checked)
    assert (version.labels, figures.wrong, figures.found_before, figures.false_now) == (80, wrong, 0, 0)
    assert figures.newly_found >= wrong - 1 and MARK.strip() in figures.fixes[0]
    found = flagged(taught, scan(taught, 2).batch)
    assert set(found) == marked(parcels(2))
    assert all(one.fix["value"] + MARK == one.value for one in found.values())


def test_another_dataset_with_the_same_columns_is_untouched(taught):
    assert finds(taught, 2, "other") == set()
    assert [one.dataset for one in taught.retrain().datasets] == ["parcels"]


def test_a_rollback_takes_the_model_out_of_scans_and_can_bring_it_back(taught):
    assert (taught.roll_back(dataset="parcels"), finds(taught, 2)) == (0, set())
    with pytest.raises(WinnowError, match="no model 2 of parcels"):
        taught.roll_back(2, "parcels")
    assert (taught.roll_back(1, "parcels"), finds(taught, 3)) == (1, marked(parcels(3)))


def test_a_second_version_is_judged_only_on_labels_that_the_first_has_not_seen(taught):
    assert [one.outcome for one in taught.retrain().datasets] == ["unchanged"]
    rows, _ = check_rows(taught)
    assert taught.checked.isdisjoint(one.row for one in rows)
    (again,) = taught.retrain().datasets
    figures = again.version.figures
    assert (again.outcome, again.version.labels, figures.wrong + figures.right) == ("not_promoted", 160, 80)
    assert [one.status for one in taught.cell_models()] == ["not better", "live"]


def test_one_reported_miss_is_learned_though_nothing_could_test_it(workspace):
    scan(workspace, 1)
    row = min(marked(parcels(1)))
    workspace.correct_cells("parcels", [Edit("Ashford", "depot", (1, row))])
    (taught,) = workspace.retrain().datasets
    assert (taught.outcome, taught.version.figures.improved, "did as well as" in taught.message) == (
        "promoted",
        "",
        True,
    )
    assert scan(workspace, 2).quarantined == 0


def test_undoing_the_corrections_unteaches_it_at_the_next_retrain(taught):
    taught.undo_decisions([taught.decisions()[0].id])
    assert [one.outcome for one in taught.retrain().datasets] == ["withdrawn"]
    assert finds(taught, 2) == set()


def test_the_model_follows_a_rename_and_goes_with_a_delete(taught):
    taught.rename("parcels", "post")
    assert finds(taught, 2, "post") == marked(parcels(2))
    taught.delete("post", lambda plan: True)
    assert (finds(taught, 3, "post"), taught.cell_models()) == (set(), [])


def test_a_damaged_model_stops_no_scan_and_is_replaced(taught):
    sql(taught, "UPDATE models SET file = file[:50]")
    assert "Model 1 of parcels no longer loads" in scan(taught, 2).notes[-1]
    assert [one.outcome for one in taught.retrain().datasets] == ["promoted"]
    assert taught.model_trouble("parcels") is None


def test_a_viewer_sees_no_value_that_it_learned(taught):
    taught.recheck("parcels", {"columns": {"depot": {"sensitive": True}}})
    scan(taught, 2)
    viewer = Workspace(taught.folder, User("someone@example.com", "viewer"))
    seen = viewer.cell_models(), viewer.retraining(), viewer.cards(), list(viewer.anomalies())
    assert all(seen) and MARK.strip() not in repr(seen)
    for act in (
        viewer.rows_to_teach,
        lambda name: viewer.recheck(name, gold=True),
        lambda name: viewer.roll_back(0, name),
    ):
        with pytest.raises(NotAllowedError):
            act("parcels")


def test_rows_with_a_value_that_is_refused_are_not_confirmed_either(taught):
    before, rows = taught.cell_labels("parcels"), taught.rows_to_teach("parcels")
    with pytest.raises(WinnowError, match="heavy"):
        taught.confirm_rows("parcels", rows, [Edit("heavy", "weight", (rows[0].batch, rows[0].row))])
    assert taught.cell_labels("parcels") == before


def test_a_second_look_raises_the_like_once_and_can_be_undone(taught):
    expected = marked(parcels(1)) - taught.checked
    preview = taught.recheck("parcels", gold=True, preview=True)
    assert (preview.flagged, preview.decision, flagged(taught, 1)) == (len(expected), None, {})
    result = taught.recheck("parcels", gold=True)
    assert (set(flagged(taught, 1)), len(result.new_cards)) == (expected, 1)
    assert taught.recheck("parcels", gold=True).decision is None
    assert taught.verify()[0].ok
    taught.undo_decisions([result.decision])
    assert (flagged(taught, 1), taught.verify()[0].rows["gold"]) == ({}, 200)


def test_what_a_second_look_takes_back_is_no_longer_listed_until_that_is_undone(taught):
    (card,) = taught.recheck("parcels", gold=True).new_cards
    listed = list(taught.anomalies(card=card))
    taught.roll_back(dataset="parcels")
    result = taught.recheck("parcels", gold=True)
    assert (result.cleared, list(taught.anomalies(card=card)), taught.count_anomalies(card=card)) == (
        len(listed),
        [],
        0,
    )
    taught.undo_decisions([result.decision])
    assert list(taught.anomalies(card=card)) == listed


@pytest.mark.parametrize("verdict", ["reject", "keep", "accept"])
def test_a_second_look_asks_nothing_that_a_person_has_answered(taught, verdict):
    taught.decide(verdict, taught.recheck("parcels", gold=True).new_cards)
    assert taught.recheck("parcels", gold=True).flagged == 0


def test_a_second_look_raises_nothing_on_a_discarded_row(taught):
    batch = scan(taught, 2, contract={"columns": {"weight": {"max": 25}}}).batch
    cards = {card.rule: card.id for card in taught.cards()}
    taught.roll_back(dataset="parcels")
    taught.recheck("parcels", gold=True)
    taught.decide("accept", cards["max"], remedy="remove")
    taught.roll_back(1, "parcels")
    taught.recheck("parcels", gold=True)
    light = parcels(2)[parcels(2).weight <= 25]
    assert set(flagged(taught, batch)) == marked(light) != marked(parcels(2))


def test_a_second_look_closes_learned_findings_that_are_now_sound_but_no_written_one(taught):
    batch = scan(taught, 2, contract={"columns": {"weight": {"max": 25}}, "hold": "all"})
    taught.roll_back(dataset="parcels")
    result = taught.recheck("parcels", gold=True)
    heavy = set(parcels(2).index[parcels(2).weight > 25] + 1)
    assert (result.cleared, result.released) == (len(marked(parcels(2))), len(marked(parcels(2)) - heavy))
    assert ([card.rule for card in taught.cards()], result.still_held) == (["max"], len(heavy))
    taught.undo_decisions([result.decision])
    assert set(flagged(taught, batch.batch)) == marked(parcels(2))


def test_the_commands(taught):
    folder = taught.folder.parent
    (version,) = map(json.loads, winnow(folder, "models", "--dataset", "parcels", "--json").stdout.splitlines())
    assert (version["dataset"], version["live"]) == ("parcels", True)
    assert "parcels are judged by the built-in checks" in winnow(folder, "rollback", "--dataset", "parcels").stdout
    assert "winnow recheck parcels --gold" in winnow(folder, "retrain").stdout
    assert "newly flagged" in winnow(folder, "recheck", "parcels", "--gold").stdout


def test_a_sensitive_value_that_strayed_and_was_corrected_is_not_shown_as_an_example(workspace):
    def day(number):
        frame = parcels(number).assign(email=[f"p{number}.{row}@example.com" for row in range(200)])
        frame.loc[:2, "depot"] = frame.email[:3]
        return frame

    workspace.scan(day(1), "parcels", {"columns": {"email": {"sensitive": True}}}, at="2025-01-01")
    wrong = sorted(marked(day(1)) | {1, 2, 3})[:12]
    workspace.correct_cells("parcels", [Edit(f"Depot {row}", "depot", (1, row)) for row in wrong])
    workspace.retrain()
    workspace.scan(parcels(2).assign(email="someone@example.com"), "parcels", at="2025-01-02")
    assert any(card.rule == "taught_error" for card in workspace.cards())
    viewer = Workspace(workspace.folder, User("someone", "viewer"))
    assert "@example.com" not in repr([viewer.cards(), list(viewer.anomalies()), viewer.cell_models()])
