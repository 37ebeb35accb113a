from datetime import UTC, datetime, timedelta

import pandas as pd
import pytest

from core import Edit, User, Workspace
from core.errors import StaleCardError
from core.queries.queue import CardFilter
from tests.support.browser_data import OWNER, build_sales, orders, scan_orders


@pytest.fixture(scope="module")
def sales(tmp_path_factory):
    return build_sales(tmp_path_factory.mktemp("sales"))


def test_the_queue_filters_pages_and_puts_skipped_cards_last(workspace):
    cards = list(scan_orders(workspace).values())
    workspace.scan(orders(), "unowned", {"columns": {"amount": {"max": 5}}})
    mine = CardFilter(owner=OWNER.upper())
    assert [one.id for one in workspace.queue(mine, 9).cards] == cards
    assert [one.id for one in workspace.queue(mine, 9, last=cards[1::-1]).cards] == cards[::-1]
    assert [one.id for one in workspace.queue(mine, 1, offset=1).cards] == [cards[1]]
    assert [one.dataset for one in workspace.queue(CardFilter(severity="high"), 9).cards] == ["unowned"]
    assert workspace.queue(CardFilter(owner="nobody")).total == workspace.queue(CardFilter(tier=3)).total == 0


def test_a_card_shows_the_rows_that_wait_and_later_the_fix_that_was_made(workspace):
    card = scan_orders(workspace)["currency"]
    workspace.decide("keep", card, rows=[(1, 4)])
    detail = workspace.card_detail(card, records=1, offset=1)
    (record,) = detail.records
    assert (record.id, record.cells["id"], record.flaws[0].fix) == ((1, 8), "8", "USD")
    assert detail.prospects.released == 2
    workspace.decide("accept", card, edits=[Edit("EUR")])
    assert [one.flaws[0].fix for one in workspace.card_detail(card).records] == [None, "EUR", "EUR"]


def test_an_undo_does_not_take_back_someone_elses_later_decision(workspace):
    card = scan_orders(workspace)["amount"]
    (mine,) = workspace.decide("keep", card)
    other = Workspace(workspace.folder, User("colleague"))
    other.undo(card)
    other.decide("accept", card)
    with pytest.raises(StaleCardError, match="already undone"):
        workspace.undo_decisions(mine.id)
    assert workspace.card(card).status == "accepted"


def test_the_score_follows_its_formula_and_forgives_false_alarms(workspace):
    table = pd.DataFrame({"id": [*range(18), 0, 1], "low": [-1] + [1] * 19, "high": [None] * 3 + [5] * 16 + [0]})
    rules = {"columns": {"id": {"unique": True}, "low": {"min": 0, "allowed": [1]}}, "rules": [{"sql": "id <> 5"}]}
    workspace.scan(table, "t", rules | {"expect_every": "1d"}, at="2025-03-04")
    that_day = datetime(2025, 3, 4, 12, tzinfo=UTC)
    (quality,) = workspace.quality(now=that_day)
    expected = {"completeness": 0.95, "validity": 0.95, "uniqueness": 0.9, "consistency": 0.95, "freshness": 1}
    assert quality.scores == pytest.approx(expected | {"volume": None})
    assert quality.score == pytest.approx(0.95)

    cards = {card.rule: card.id for card in workspace.cards()}
    workspace.decide("reject", cards["sql"])
    workspace.decide("accept", cards["unique"])
    scores = workspace.quality(now=that_day)[0].scores
    assert (scores["consistency"], scores["uniqueness"]) == (1, 0.9)
    assert workspace.quality(now=datetime(2025, 3, 9, tzinfo=UTC))[0].scores["freshness"] == 0.2


def test_a_silent_feed_loses_its_score_day_by_day(workspace):
    for day in range(1, 8):
        workspace.scan(pd.DataFrame({"n": [day]}), "t", {"expect_every": "1d"}, at=f"2025-03-0{day}")
    days = [datetime(2025, 3, 7, 12, tzinfo=UTC) + timedelta(silent) for silent in (0, 2, 4, 60)]
    scores = [workspace.quality(now=day)[0].score for day in days]
    assert scores == pytest.approx([1, 6 / 7, 4 / 7, 0])


def test_late_rows_count_towards_their_day(workspace):
    workspace.scan(pd.DataFrame({"n": [1, 2, 3]}), "t", at="2025-03-04")
    workspace.scan(pd.DataFrame({"n": [4, 5]}), "t", at="2025-03-04", append=True)
    assert [point.value for point in workspace.series("t", "rows").points] == [5]
    assert len(workspace.spread("t", 1, "n")) == 5


def test_a_muted_timetable_has_no_batch_due(workspace):
    for name, monitors in (("watched", []), ("muted", [{"monitor": "missing_batch", "mute": True}])):
        workspace.scan(pd.DataFrame({"n": [1]}), name, {"expect_every": "1d", "monitors": monitors}, at="2025-03-04")
    assert {one.dataset: one.next_due is None for one in workspace.status()} == {"muted": True, "watched": False}


def test_times_are_charted_as_times(workspace):
    table = pd.DataFrame({"at": ["2025-03-04 09:30", "2025-03-04 18:00"], "due": ["2025-03-06", "2025-03-03"]})
    workspace.scan(table, "t", {"columns": {"at": {"type": "timestamp"}, "due": {"type": "date"}}}, at="2025-03-04")
    assert [sorted(workspace.spread("t", 1, name)["value"]) for name in table] == [[9.5, 18], [-1, 2]]


def test_a_short_batch_is_outside_its_band_marked_and_scored(sales):
    last = sales.series("sales", "rows").points[-1]
    assert last.value == 30 < last.low < 200 < last.high
    assert [mark.time for mark in sales.marks("sales") if "rows" in mark.metrics] == [last.time]
    assert sales.series("sales", "quality:volume").points[-1].value == pytest.approx(30 / last.expected)


def test_a_segments_metric_is_read_from_the_profiles(sales):
    north = sales.rows("sales", "bronze").groupby("day")["shop"].agg(lambda shops: (shops == "north").mean())
    metric = next(one for one in sales.metrics("sales") if one.segment == "shop=north" and one.is_share)
    assert [point.value for point in sales.series("sales", metric.key).points] == pytest.approx(
        north.tolist(), abs=1e-3
    )
    assert all(one.low < one.value < one.high for one in sales.series("sales", metric.key).points[-4:])


def test_a_batch_is_set_against_only_those_before_it(sales):
    third = sales.batches("sales")[:3]
    rows = sales.spread("sales", third[-1].batch, "price", "shop")
    assert rows["baseline"].value_counts().to_dict() == {True: third[0].rows + third[1].rows, False: third[2].rows}


def test_search_takes_its_text_literally_and_finds_reasons(workspace):
    scan_orders(workspace)
    found = {text: workspace.search_rows("orders", "quarantine", text)[1] for text in ("", "MINIMUM", "%", "'", "_")}
    assert found == {"": 6, "MINIMUM": 2, "%": 0, "'": 0, "_": 0}
    rows, total = workspace.search_rows("orders", "quarantine", limit=2, offset=2)
    assert (rows["winnow_row"].tolist(), total) == ([8, 11], 6)


def test_the_exported_log_is_filtered_and_runs_no_formula(workspace, tmp_path):
    cards = scan_orders(workspace)
    workspace.decide("keep", cards["amount"], note="=1+1")
    workspace.decide("accept", cards["currency"])
    assert workspace.export_log(tmp_path / "log.csv", verdict="keep") == 1
    (line,) = pd.read_csv(tmp_path / "log.csv").to_dict("records")
    assert (line["card"], line["released"], line["note"]) == (cards["amount"], 2, "'=1+1")
