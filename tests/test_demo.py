"""The demo's cards come from the real detectors, so this is also a test of the whole pipeline on three feeds."""

from datetime import date

import pytest

from core import WinnowError, Workspace
from core.demo import bank, build_demo, loading, shop, simulated
from tests.support.datasets import Dataset

LAST_DAY = date(2026, 6, 30)


def causes_by_day(workspace, dataset):
    causes = {}
    for card in workspace.cards(dataset, "all"):
        for time in card.batch_times if card.severity != "low" else ():
            causes.setdefault(time.date(), set()).add(card.cause)
    return causes


def test_the_demo_finds_what_was_planted_and_what_really_happened(tmp_path, monkeypatch):
    workspace, seen = Workspace(tmp_path / "demo"), []
    raised, decide = {}, simulated.decide_old_alerts

    def note_before_deciding(workspace, dataset, *arguments):
        raised[dataset] = causes_by_day(workspace, dataset)
        decide(workspace, dataset, *arguments)

    monkeypatch.setattr(simulated, "decide_old_alerts", note_before_deciding)
    build_demo(workspace, lambda done, total, label: seen.append(done), LAST_DAY)
    assert (seen == sorted(seen), loading(workspace.folder)) == (True, None)
    assert all(one.ok for one in workspace.verify())

    for dataset, feed in (("transactions (generated)", bank.transactions), ("stock (generated)", shop.stock)):
        planted = feed(LAST_DAY).incidents  # a harmless closure has no cause, and alerts until a model learns of it
        alerts = {day: causes for day, causes in raised[dataset].items() if planted.get(day) != ""}
        assert alerts == {day: {cause} for day, cause in planted.items() if cause}
    assert "missing_values" in causes_by_day(workspace, "flights")[date(2013, 2, 8)]  # the blizzard
    orphans = {one.value for one in workspace.anomalies("flights") if one.rule == "references"}
    assert orphans == {"BQN", "PSE", "SJU", "STT"}

    assert {one.who for one in workspace.decisions()} == {"simulated reviewer"}
    assert workspace.retrain().outcome == "promoted"


def test_the_demo_leaves_a_users_own_workspace_alone(workspace):
    Dataset(workspace).scan("id\n1\n")
    with pytest.raises(WinnowError, match="datasets of your own"):
        build_demo(workspace)
