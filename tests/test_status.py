"""What a scan and `status` report, and which alerts are news."""

import json
from datetime import UTC, date, datetime, timedelta

import pandas as pd
import pytest
from click.testing import CliRunner

from core.cli import winnow
from core.detectors import registry
from core.store.database import Store
from tests.support.datasets import Dataset

AMOUNTS = "columns: {amount: {min: 0}}"


def run(workspace, *arguments):
    return CliRunner().invoke(winnow, [*arguments, "--workspace", str(workspace.folder)], standalone_mode=False)


def test_status_says_in_words_why_a_dataset_is_unfit(workspace):
    data = Dataset(workspace, "expect_every: 1d\nmin_rows: 2\n" + AMOUNTS)
    data.scan("id,amount\n1,-1\n")
    said = run(workspace, "status")
    assert said.return_value == 1
    assert said.output.splitlines()[-3:] == [
        f"d: The latest batch is blocked: its rows wait in quarantine. See card {data.card('min_rows').id}.",
        f"d: The latest batch has 1 open alert. See card {data.card('min').id}.",
        "d: A batch is overdue: none has come for 2 March.",
    ]


def test_the_status_of_all_datasets_is_that_of_each(workspace):
    for name, amount in (("a", 1), ("b", -1)):
        workspace.scan(pd.DataFrame({"amount": [amount]}), name, {"columns": {"amount": {"min": 0}}})
    now = datetime.now(UTC)
    assert workspace.status(now=now) == [*workspace.status("a", now), *workspace.status("b", now)]
    assert [one.ok for one in workspace.status()] == [True, False]


def test_a_confirmed_partial_load_is_unfit_until_its_rows_come(workspace):
    days = pd.DataFrame({"day": pd.date_range("2025-03-01", periods=10).repeat(100), "id": range(1000)})
    now = datetime(2025, 3, 10, 12, tzinfo=UTC)
    workspace.scan(days.drop(range(820, 900)), "d", batch_by="day")
    (card,) = [one.id for one in workspace.cards() if one.cause == "partial_load"]
    workspace.decide("accept", card)
    assert [(one.text[:28], one.cards) for one in workspace.status("d", now)[0].reasons] == [
        ("A partial load was confirmed", [card])
    ]
    workspace.scan(days, "d", batch_by="day")
    assert workspace.status("d", now)[0].ok


def test_a_learned_check_that_fails_is_reported_with_its_batch(workspace, write, monkeypatch):
    def fail(*_):
        raise IndexError("out of range")

    monkeypatch.delenv("WINNOW_STRICT")
    monkeypatch.setattr(type(registry.of_tier(1)[0]), "score", fail)
    said = run(workspace, "scan", str(write("d.csv", "id,amount\n1,5\n")))
    (batch,) = workspace.batches("d")
    assert (batch.gold, len(batch.failures), batch.failures[0] in said.output) == (1, 1, True)
    assert batch.failures[0] in run(workspace, "batches", "d").output


def test_a_profile_shows_roles_and_the_shape(workspace):
    Dataset(workspace, "load: snapshot").scan("id,amount,day\n1,2.5,2025-03-01\n")
    profile = json.loads(run(workspace, "profile", "d", "--json").output)
    roles = [column["role"] for column in profile["columns"].values()]
    assert (profile["shape"], roles) == ("snapshot", ["identifier", "measure", "time"])
    assert "read as a snapshot" in run(workspace, "profile", "d").output


@pytest.mark.parametrize(
    ("stored", "first", "count", "told"),
    [(True, date(2025, 3, 2), 3, 1), (False, date(2025, 3, 2), 3, 0), (False, date.today() - timedelta(2), 3, 1)],
    ids=["a weekend caught up on", "an old backfill", "recent days"],
)
def test_the_alerts_of_a_few_days_are_news(workspace, stored, first, count, told):
    data = Dataset(workspace, AMOUNTS)
    if stored:
        data.scan("day,amount\n2025-03-01,1\n")
    data.scan_all("day,amount\n" + "".join(f"{first + timedelta(n)},{n - 1}\n" for n in range(count)), batch_by="day")
    with Store(workspace.folder).session() as db:
        assert len(db.execute("FROM alerts").fetchall()) == told
