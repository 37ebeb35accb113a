"""Retraining a workspace, and what the live model then does to cards."""

import json
import subprocess
import sys
import threading
import time
from datetime import timedelta
from pathlib import Path

import pytest

from core import User, WinnowError, Workspace
from core.contract import parse_contract
from core.errors import NotAllowedError
from core.model.findings import anomaly_table
from core.store.database import Store
from tests.learning.cards import START, alert, dip, file_cards, story, tell
from tests.support.programs import ROOT, winnow


def sql(workspace, query):
    with Store(workspace.folder).transaction() as db:
        return db.execute(query).fetchall()


def test_too_few_labels_say_how_many_more_and_store_nothing(tmp_path):
    done = winnow(tmp_path, "retrain")
    assert (done.returncode, done.stdout) == (
        0,
        "Retraining needs 8 more decided cards: there are 0, and it starts at 8.\n",
    )
    assert not (tmp_path / "workspace").exists()


def test_labels_follow_decisions_and_undo(decided):
    labels = decided.labels()
    assert (labels.total, labels.new, labels.verdicts) == (24, 24, {"accept": 16, "reject": 8})
    assert labels.causes["resend"] == 2
    decided.undo(2)
    assert decided.labels().verdicts == {"accept": 16, "reject": 7}


def test_a_card_with_one_real_row_was_worth_raising(workspace, write):
    workspace.scan(write("d.csv", "amount\n-1\n-2\n"), contract={"columns": {"amount": {"min": 0}}})
    workspace.decide("keep", 1, rows=[(1, 1)])
    assert workspace.labels().total == 0
    workspace.decide("reject", 1)
    assert workspace.labels().verdicts == {"keep": 1}


def test_the_live_model_lowers_renames_and_ranks(trained):
    rows = anomaly_table([1], column="amount", value="1", action="drop")
    findings = dip(anomalies=rows), dip(1.0), alert("stale_data"), alert("volume_spike"), dip(written=True)
    small, large, stale, unseen, written = file_cards(trained, *findings)
    assert (small.severity, small.evidence["model"]["raised_severity"]) == ("low", "high")
    assert not any(one.quarantined for one in trained.anomalies(card=small.id))
    assert {card.severity for card in (large, stale, unseen, written)} == {"high"}
    assert (stale.cause, stale.evidence["model"]["version"]) == ("resend", 1)
    assert sql(trained, f"SELECT cause FROM findings WHERE card = {stale.id}") == [("stale_data",)]
    assert "model" not in unseen.evidence
    assert written.evidence["model"]["probability"] is None
    (middling,) = file_cards(trained, dip(0.5))
    assert [card.id for card in trained.cards()][-2:] == [middling.id, small.id]
    assert trained.watch().overall.lowered == 1


def test_a_renamed_card_goes_on_growing(trained):
    first, second = (file_cards(trained, alert("stale_data"), joining=True)[0] for _ in range(2))
    assert (first.id, second.cause, len(second.batch_times)) == (second.id, "resend", 2)


def test_an_open_alert_is_continued_rather_than_lowered(trained):
    large, small = (file_cards(trained, dip(size), joining=True)[0] for size in (1.0, 0.2))
    assert (small.id, small.severity) == (large.id, "high")


def test_rejects_in_one_segment_never_lower_an_alert_in_another(trained):
    def closed(channel):
        return alert("missing_segment", 0.2, "channel", evidence={"segment": {"column": "channel", "value": channel}})

    tell(trained, [(closed("branch"), "reject", None)] * 6)
    assert trained.retrain().outcome == "promoted"
    branch, atm = file_cards(trained, closed("branch"), closed("atm"))
    assert (branch.severity, atm.severity, atm.evidence["model"]["probability"]) == ("low", "high", 0.9)


def test_each_lowered_alert_is_counted_though_it_joins_a_card_that_was_low(trained):
    findings = dip(severity="low"), dip(), dip()
    cards = [file_cards(trained, one, joining=True, later=day)[0] for day, one in enumerate(findings)]
    assert (len({card.id for card in cards}), trained.watch().overall.lowered) == (1, 2)


def test_a_new_normal_is_no_false_alarm_and_a_correction_is_no_card_of_winnows(decided):
    before = decided.watch().overall
    decided.decide("reject", file_cards(decided, dip())[0].id, remedy="new_normal")
    decided.report_batch("d", 1)
    after = decided.watch().overall
    assert (after.cards - before.cards, after.rejected, decided.labels().verdicts["keep"]) == (1, before.rejected, 1)


def test_a_model_that_0_2_0_stored_speaks_as_it_did(trained):
    file = Path(__file__).with_name("model-0.2.0.skops").read_bytes()
    sql(trained, f"UPDATE models SET file = from_hex('{file.hex()}')")
    cards = file_cards(trained, dip(), dip(1.0), alert("stale_data"), alert("stale_data", 2.5))
    said = [(card.severity, card.cause, card.evidence["model"]["probability"]) for card in cards]
    assert said == [
        ("low", "partial_load", 0.1871),
        ("high", "partial_load", 0.6475),
        ("high", "resend", 0.9584),
        ("high", "outage", 0.9938),
    ]
    assert cards[-1].evidence["model"]["cause_probability"] == 0.7247


def test_a_scan_with_a_live_model_imports_no_training_library(trained, write):
    script = """import sys; from core import Workspace
workspace = Workspace(sys.argv[1]); workspace.scan(sys.argv[2], "d", at="2025-06-01")
assert workspace.cards(), "the model had no card to speak on"
print([name for name in ("sklearn", "skops", "scipy") if name in sys.modules])"""
    command = [sys.executable, "-c", script, trained.folder, write("d.csv", "amount,extra\n2,1\n")]
    assert subprocess.run(command, cwd=ROOT, check=True, capture_output=True, text=True).stdout == "[]\n"


def test_a_contract_that_asks_for_high_gets_it(trained):
    trained.recheck("d", parse_contract("monitors: [{column: Amount, severity: high}]"))
    assert file_cards(trained, dip())[0].severity == "high"


def test_accepting_a_lowered_card_protects_the_next_at_once_and_undo_takes_that_back(trained):
    (lowered,) = file_cards(trained, dip())
    trained.decide("accept", lowered.id)
    assert file_cards(trained, dip())[0].severity == "high"
    trained.undo(lowered.id)
    assert file_cards(trained, dip())[0].severity == "low"


def test_a_rollback_restores_the_earlier_scores(trained):
    (waiting,) = file_cards(trained, drift := alert("missing_values", 0.5, "note"))
    tell(trained, [(drift, "reject", None)] * 6)
    assert trained.retrain().version.version == 2
    second = trained.card(waiting.id).evidence["model"]
    assert second["version"] == 2 and second["probability"] < 0.3 < waiting.evidence["model"]["probability"]
    assert trained.roll_back() == 1
    assert trained.card(waiting.id).evidence == waiting.evidence == file_cards(trained, drift)[0].evidence
    assert trained.roll_back() == 0
    assert "model" not in file_cards(trained, dip())[0].evidence
    trained.roll_back(2)
    assert trained.card(waiting.id).evidence["model"] == second


def test_a_candidate_that_is_no_better_is_kept_but_never_live(trained):
    assert trained.retrain().outcome == "unchanged"
    tell(trained, story(3))
    assert trained.labels().new == 3
    assert trained.retrain().outcome == "not_promoted"
    assert [(one.version, one.status, one.labels) for one in trained.models()] == [
        (2, "not better", 27),
        (1, "live", 24),
    ]
    for version, message in ((2, "never live"), (9, "no model 9")):
        with pytest.raises(WinnowError, match=message):
            trained.roll_back(version)


def test_a_retrain_has_the_detectors_fit_again(decided):
    sql(decided, "INSERT INTO fitted VALUES ('d', 'any', '{}')")
    decided.retrain()
    assert sql(decided, "FROM fitted") == []


def test_a_model_that_no_longer_loads_means_the_checks_alone_and_a_notice(trained, write):
    sql(trained, "UPDATE models SET file = file[:200]")
    (result,) = trained.scan(write("d.csv", "amount\n2\n"), at="2025-06-01")
    assert result.gold == 1 and "Model 1 no longer loads" in result.notes[-1]
    assert file_cards(trained, dip())[0].severity == "high"
    assert trained.retrain().outcome == "promoted"
    assert trained.model_trouble() is None


@pytest.mark.parametrize("role", ["viewer", "owner"])
def test_only_an_admin_changes_anything(trained, role):
    other = Workspace(trained.folder, User("someone@example.com", role))
    for act in (
        other.retrain,
        other.start_retraining,
        other.roll_back,
        lambda: other.approve("a"),
        lambda: other.decline("a"),
    ):
        with pytest.raises(NotAllowedError):
            act()
    assert other.models()[0].live


def test_a_running_retrain_shows_its_progress_and_blocks_only_another(decided):
    (card,) = file_cards(decided, dip())
    reached, go_on = threading.Event(), threading.Event()
    worker = threading.Thread(target=decided.retrain, args=(lambda *_: (reached.set(), go_on.wait(60)),))
    worker.start()
    try:
        assert reached.wait(60) and decided.retraining().status == "running"
        decided.decide("reject", card.id)
        refused = winnow(decided.folder.parent, "retrain")
        assert (refused.returncode, "already running" in refused.stderr) == (2, True)
    finally:
        go_on.set()
        worker.join()
    assert (decided.retraining().status, decided.labels().new) == ("done", 1)


def test_a_kill_while_saving_leaves_no_half_version(decided):
    script = """import os, sys, core.learning.retraining as retraining
retraining.forget_fitted = lambda db: os.kill(os.getpid(), 9)
from core import Workspace; Workspace(sys.argv[1]).retrain()"""
    assert subprocess.run([sys.executable, "-c", script, decided.folder], cwd=ROOT, check=False).returncode == -9
    assert (decided.models(), decided.retraining().status) == ([], "failed")
    decided.start_retraining()
    while decided.retraining().status == "running":
        time.sleep(0.05)
    assert [(one.version, one.live) for one in decided.models()] == [(1, True)]


def test_the_commands_list_and_roll_back(trained):
    folder = trained.folder.parent
    (version,) = map(json.loads, winnow(folder, "models", "--json").stdout.splitlines())
    assert (version["live"], version["labels"], "scikit-learn" in version["libraries"]) == (True, 24, True)
    assert "the built-in checks alone" in winnow(folder, "rollback").stdout
    assert "was live" in winnow(folder, "models").stdout
    assert winnow(folder, "rollback").returncode == 2


def test_the_watch_counts_by_week_dataset_and_rule(decided):
    decided.decide("keep", file_cards(decided, dip(), dip())[0].id)
    watch = decided.watch()
    assert (watch.overall.alerts, watch.overall.waiting, watch.overall.acceptance) == (26, 1, 17 / 25)
    assert [one.cards for one in watch.weeks] == [5, 7, 7, 7]
    assert (watch.rules[0].rule, watch.rules[0].rejected) == ("partial_load_monitor", 8)
    assert watch.datasets[0].resolution.total_seconds() > 0
    assert decided.watch("d", "stale_data_monitor").overall.cards == 2


def test_a_missing_batch_is_named_in_the_reviewers_word(decided, write):
    tell(decided, [(alert("missing_batch"), "accept", "outage")] * 2)
    decided.retrain()
    decided.scan(write("d.csv", "amount\n2\n"), contract={"expect_every": "1d"}, at="2025-01-03")
    decided.monitor(START + timedelta(days=5))
    assert {card.cause for card in decided.cards() if card.rule == "missing_batch"} == {"outage"}
