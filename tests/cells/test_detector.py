"""Whole tables: clean, spoilt, large, odd, and with a history."""

import json
import random

import pytest

from core.detectors.cells import reading
from core.model.findings import CAUSES
from core.profiling import sample
from tests.bench.cells import score
from tests.cells.planting import plant
from tests.cells.tables import Earlier, anomalies_of, batch_of, findings_in, fixes_of, orders


@pytest.mark.parametrize(("rows", "seed"), [(1, 0), (30, 1), (200, 2), (3000, 3)])
def test_a_clean_table_is_quiet(rows, seed):
    assert fixes_of(orders(rows, seed)) == {}


@pytest.mark.parametrize("seed", range(3))
def test_planted_mistakes_are_found_and_fixed(seed):
    clean = orders(1000, seed)
    found = score(plant(clean, 0.03, seed), clean)
    assert found.caught >= 0.99 * found.flagged
    assert found.detection >= 0.95
    assert found.repair >= 0.85


def test_findings_are_few_and_name_each_cell_once():
    dirty = plant(orders(1000), 0.04, 1)
    dirty |= {f"{name} again": cells for name, cells in plant(orders(1000, 1), 0.04, 2).items()}
    findings = findings_in(batch_of(dirty))
    cells = [(one["row"], one["column"]) for finding in findings for one in finding.anomalies.to_pylist()]
    assert len(cells) == len(set(cells)) > 500
    assert len(findings) == len({(one.rule, one.columns, one.variant) for one in findings}) <= 40
    for finding in findings:
        assert finding.cause in CAUSES
        assert set(finding.anomalies["column"].to_pylist()) == set(finding.columns)
        assert len(set(finding.anomalies["action"].to_pylist())) == 1  # accepting a fix never discards a row
    assert [one.anomalies for one in findings_in(batch_of(dirty))] == [one.anomalies for one in findings]


def test_a_large_batch_is_judged_beyond_its_sample(monkeypatch):
    clean = orders(6000)
    dirty = plant(clean, 0.01, 1)
    whole = score(dirty, clean)
    monkeypatch.setattr(reading, "WHOLE_ROWS", 2000)
    monkeypatch.setattr(sample, "BATCH_ROWS", 2000)
    sampled = score(dirty, clean)
    assert sampled.caught >= 0.99 * sampled.flagged
    assert sampled.caught >= 0.9 * whole.caught


ODD = ["", " ", "0", "-1", "1e999", "-", ".", "²", "٣", "'", "\\", "{x}", "a@b", "1,2,3", "$", "5 kg", "É", "ß", "nan"]
ODD += ["9" * 400, "x" * 100_000, "31/02/2025", "0000-00-00", "1.5.", "A|B", "Ã", "12:61", "99999", "\n", "1 hr"]


@pytest.mark.parametrize("seed", range(8))
def test_no_cell_makes_it_fail(seed, monkeypatch):
    rng, table = random.Random(seed), orders(300, seed)
    for cells in table.values():
        for row in rng.sample(range(300), rng.choice([0, 3, 30, 300])):
            cells[row] = rng.choice(ODD)
    if seed % 2:
        monkeypatch.setattr(reading, "WHOLE_ROWS", 100)
        monkeypatch.setattr(sample, "BATCH_ROWS", rng.choice([1, 150]))
    for one in anomalies_of(table | {"nothing": [None] * 300}):
        assert one["value"] == (table[one["column"]][one["row"] - 1].strip() or None)
        assert one["action"] != "set" or one["fix"] != one["value"]


def test_no_rows():
    assert fixes_of({"a": [], "b": []}) == {}


def with_status(table, value, rows=3):
    return table | {"status": [value] * rows + table["status"][rows:]}


def test_a_small_batch_is_checked_against_history():
    small = with_status(orders(3, 9), "shiped", 1)
    assert all(one["action"] is None for one in anomalies_of(small))
    assert fixes_of(small, history=Earlier([orders(200)])) == {(0, "status"): ("misspelling", "shipped")}


def test_a_value_long_let_through_is_normal_but_not_one_that_waits_on_a_card():
    past, today = (
        [with_status(orders(200, seed), "Shipped") for seed in range(2)],
        with_status(orders(200, 5), "Shipped"),
    )
    assert fixes_of(today, history=Earlier(past)) == {}
    assert len(fixes_of(today, history=Earlier(past, held=lambda frame: frame["status"] == "Shipped"))) == 3


def test_a_blank_in_a_column_that_never_had_one():
    today = with_status(orders(100, 9), None, 1)
    assert fixes_of(today) == {}
    history = Earlier([orders(150, seed) for seed in range(4)])
    assert fixes_of(today, history=history) == {(0, "status"): ("unexpected_blank",)}


def test_a_dependency_that_history_does_not_bear_out_is_dropped():
    today = orders(400, 9)
    today["status"] = [("shipped", "pending")[int(customer[1:]) % 2] for customer in today["customer_id"]]
    today["status"][0] = "cancelled"
    assert list(fixes_of(today)) == [(0, "status")]
    assert fixes_of(today, history=Earlier([orders(600)])) == {}


def test_what_it_remembers_survives_json():
    history, today = Earlier([orders(300, seed) for seed in range(4)]), plant(orders(100, 9), 0.03, 1)
    found = fixes_of(today, history=history)
    history.fitted, history.rows = json.loads(json.dumps(history.fitted)), None
    assert fixes_of(today, history=history) == found != {}
