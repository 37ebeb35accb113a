"""Batch fixes, from the scan to gold."""

import shutil

import pandas as pd
import pytest

from core import Workspace
from tests.monitors.payments import REPAIRABLE, changed, on, payments, some

DAYS = 15
TODAY = payments(DAYS)
HISTORY = pd.concat(payments(offset) for offset in range(DAYS))


@pytest.fixture(scope="module")
def scanned(tmp_path_factory):
    folder = tmp_path_factory.mktemp("history") / "workspace"
    Workspace(folder).scan(HISTORY, "payments", batch_by="paid_at")
    return folder


@pytest.fixture
def workspace(scanned, tmp_path):
    return Workspace(shutil.copytree(scanned, tmp_path / "workspace"))


def gold_after_accepting(workspace, damaged, cause):
    (batch,) = workspace.scan(damaged, "payments", at=on(DAYS))
    cards = [workspace.card(card) for card in batch.cards]
    (alert,) = [card for card in cards if card.severity != "low"]
    assert alert.cause == cause
    workspace.decide("accept", alert.id)
    if strays := [card.id for card in cards if card is not alert]:
        workspace.decide("keep", strays)
    return workspace.rows("payments", "gold", batch=batch.batch)


def records(frame):
    frame = frame.assign(paid_at=[str(moment)[:19] for moment in frame.paid_at]).astype(object)
    return sorted(map(str, frame.where(frame.notna(), None).to_numpy().tolist()))


@pytest.mark.parametrize(
    "name", ["opening rows again", "cents in one channel", "whole numbers by ten", "texts swapped", "new name"]
)
def test_accepting_gives_back_the_undamaged_rows(workspace, name):
    cause, damage = REPAIRABLE[name]
    assert records(gold_after_accepting(workspace, damage(TODAY), cause)) == records(TODAY)


def test_accepting_blanks_a_placeholder(workspace):
    rows = some(TODAY, 0.3)
    gold = gold_after_accepting(workspace, changed(TODAY, "amount", 0, rows), "default_values")
    assert records(gold) == records(changed(TODAY, "amount", None, rows))


def test_accepting_withdraws_a_stale_batch(workspace):
    before, old = records(workspace.rows("payments", "gold")), payments(DAYS - 1)
    assert gold_after_accepting(workspace, old.assign(paid_at=old.paid_at + pd.Timedelta(days=1)), "stale_data").empty
    assert records(workspace.rows("payments", "gold")) == before


def test_a_backfill_equals_daily_scans(workspace, scanned, tmp_path):
    days = {offset: payments(offset)[: 100 if offset > DAYS else None] for offset in range(DAYS, DAYS + 3)}
    workspace.scan(pd.concat(days.values()), "payments", batch_by="paid_at")
    folder = shutil.copytree(scanned, tmp_path / "daily")
    for rows in days.values():
        Workspace(folder).scan(rows, "payments", batch_by="paid_at")

    def told(one):
        return [(c.cause, c.batch_times, c.evidence) for c in one.cards() if c.tier == 3 and c.severity == "high"]

    assert told(workspace) == told(Workspace(folder))
    assert [(cause, len(times)) for cause, times, _ in told(workspace)] == [("partial_load", 2)]


@pytest.mark.parametrize(("placeholder", "fixes"), [(0.0, 0), (-999.0, len(TODAY))])
def test_a_column_that_is_all_placeholders_holds_no_rows_and_its_zeros_may_be_true(workspace, placeholder, fixes):
    (batch,) = workspace.scan(TODAY.assign(amount=placeholder), "payments", at=on(DAYS))
    (card,) = [card for card in workspace.cards() if (card.severity, card.cause) == ("high", "default_values")]
    assert batch.gold == len(TODAY)
    assert workspace.decide("accept", card.id)[0].fixed == fixes
