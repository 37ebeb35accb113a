"""A dataset's own model, from reviewers' labels."""

import json
import random
from dataclasses import replace

import pytest

from core.detectors.cells import reading
from core.detectors.cells.learned_fixes import learn_fixes
from core.detectors.cells.questions import rows_to_teach
from core.detectors.cells.teaching import Label, evaluate, examples_from, teach
from core.model.batch import NoHistory
from core.profiling import sample
from tests.bench.cells import labels_for, score
from tests.cells.tables import anomalies_of, batch_of, fixes_of, orders

FIRST_ROWS = set(range(1, 21))


def with_grams(rows=400, seed=0):
    """Every fifth weight is in grams, which nothing in the table shows to be wrong."""
    clean = {name: cells for name, cells in orders(rows, seed).items() if name in ("order_id", "weight", "status")}
    weights = [f"{float(cell) * 1000:.0f}" if row % 5 == 0 else cell for row, cell in enumerate(clean["weight"])]
    return clean | {"weight": weights}, clean


def examples(dirty, labels, contract=""):
    return examples_from(batch_of(dirty, contract), NoHistory(), labels)


def taught(dirty, labels, contract=""):
    return NoHistory(taught=json.loads(json.dumps(teach(examples(dirty, labels, contract)))))


def test_twenty_rows_teach_an_error_and_its_fix_for_later_batches():
    dirty, clean = with_grams()
    history = taught(dirty, labels_for(dirty, clean, FIRST_ROWS))
    later, right = with_grams(300, 1)
    assert fixes_of(later) == {}
    found = fixes_of(later, history=history)
    assert set(found) <= {(row, "weight") for row in range(0, 300, 5)}
    assert len(found) >= 45
    assert all(float(fix) == float(right["weight"][row]) for (row, _), (_, fix) in found.items())


def test_a_few_examples_flag_rows_and_do_not_hold_them():
    dirty, clean = with_grams()
    few, many = (taught(dirty, labels_for(dirty, clean, set(range(1, rows)))) for rows in (21, 101))
    assert max(one["probability"] for one in anomalies_of(dirty, history=few)) < 0.9
    assert max(one["probability"] for one in anomalies_of(dirty, history=many)) >= 0.9


def test_one_reported_miss_does_not_condemn_its_column():
    table = orders(300)
    found = fixes_of(table, history=taught(table, [Label(5, "customer", True, True, "Someone Else")]))
    assert {table["customer"][row] for row, _ in found} <= {table["customer"][4]}


def test_rejects_silence_a_kind_of_finding_in_their_column_only():
    table = orders(400)
    for row in range(0, 80, 10):
        table["status"][row], table["city"][row + 1] = table["status"][row].upper(), table["city"][row + 1].upper()
    assert {column for _, column in fixes_of(table)} == {"status", "city"}
    history = taught(table, [Label(row + 1, "status", False) for row in range(0, 40, 10)])
    assert {column for _, column in fixes_of(table, history=history)} == {"city"}


def test_it_is_judged_on_labels_that_it_did_not_train_on():
    dirty, clean = with_grams()
    labels = labels_for(dirty, clean, set(range(1, 37)))
    result = evaluate(examples(dirty, labels))
    assert (result.wrong, result.found_before, result.false_now, result.found_now > 0) == (8, 0, 0, True)
    assert result.fixes == ["In weight, divide it by 1,000"]
    rng = random.Random(0)
    noise = [replace(label, wrong=rng.random() < 0.2, known=False) for label in labels if label.column == "order_id"]
    result = evaluate(examples(dirty, noise))
    assert result.found_now <= result.wrong / 2


def test_only_fresh_labels_are_counted():
    dirty, clean = with_grams()
    labels = [replace(label, fresh=label.row > 20) for label in labels_for(dirty, clean, set(range(1, 31)))]
    result = evaluate(examples(dirty, labels))
    assert (result.wrong, result.right, result.found_now) == (2, 28, 2)


def test_rows_beyond_the_sample_teach_and_are_judged(monkeypatch):
    monkeypatch.setattr(reading, "WHOLE_ROWS", 500)
    monkeypatch.setattr(sample, "BATCH_ROWS", 500)
    assert score(*with_grams(2000), taught_rows=FIRST_ROWS).detection >= 0.95


def test_a_sensitive_columns_values_stay_out_of_the_model():
    table = {"name": [f"Person {n}" if n % 4 else f"Persn {n}" for n in range(100)]}
    labels = [Label(n + 1, "name", n % 4 == 0, True, f"Person {n}") for n in range(20)]
    assert "Pers" in json.dumps(taught(table, labels).taught)
    assert "Pers" not in json.dumps(taught(table, labels, "columns: {name: {sensitive: true}}").taught)


def test_no_labels_teach_nothing():
    assert teach(examples(orders(30), [Label(1, "gone", True), Label(999, "city", True)])) is None
    assert evaluate([]).wrong == 0


def test_the_rows_to_teach_show_each_kind_of_cell_and_leave_out_the_labelled():
    table = orders(1000)
    table["city"][500:530] = [None] * 30
    rows = rows_to_teach(batch_of(table), NoHistory(), labelled=range(1, 100))
    assert len(set(rows)) == 20
    assert min(rows) >= 100
    assert any(500 < row <= 530 for row in rows)
    assert sorted(rows_to_teach(batch_of(orders(3)), NoHistory())) == [1, 2, 3]


@pytest.mark.parametrize(
    ("corrections", "value", "fix", "sentence"),
    [
        ([("ADAIR ***", "ADAIR")], "BATES*", "BATES", "strip * from the end"),
        ([("c130", "130"), ("c77", "77")], "c9", "9", "take “c” off the start"),
        ([("2134", "02134"), ("501", "00501")], "7030", "07030", "pad it with zeros to 5 digits"),
        ([("a_b", "a b"), ("c_d", "c d")], "e_f_g", "e f g", "replace “_” with “ ”"),
        ([("rome", "ROME"), ("oslo", "OSLO")], "bern", "BERN", "write it in capitals"),
        ([("Bostn", "Boston")], "Bostn", "Boston", "change “Bostn” to “Boston”"),
    ],
)
def test_fixes_are_learned_from_corrections(corrections, value, fix, sentence):
    (learned,) = learn_fixes({"x": corrections}, {})
    assert (learned.apply(value), learned.sentence) == (fix, sentence)


@pytest.mark.parametrize(
    ("corrections", "right"),
    [([("Denver", "Boston")], set()), ([("ale", "Male"), ("ale", "Male")], {"ale"}), ([("C#", "C")], {"F#"})],
)
def test_a_coincidence_is_no_fix(corrections, right):
    assert learn_fixes({"x": corrections}, {"x": right}) == []


def test_corrections_teach_that_a_value_is_out_of_sequence_and_a_shuffled_file_is_not_condemned():
    clean = {"reading": [str(1000 + 7 * (row // 2)) for row in range(400)], "status": orders(400)["status"]}
    rng, wrong = random.Random(0), set(range(2, 400, 5))
    dirty = clean | {
        "reading": [
            clean["reading"][(row + rng.randrange(60, 340)) % 400] if row in wrong else cell
            for row, cell in enumerate(clean["reading"])
        ]
    }
    history = taught(dirty, labels_for(dirty, clean, set(range(1, 400, 13))))
    found = {row for row, _ in fixes_of(dirty, history=history)}
    assert not fixes_of(dirty)
    assert len(found & wrong) >= 0.7 * len(wrong) and len(found - wrong) <= 4
    shuffled = clean | {"reading": rng.sample(clean["reading"], 400)}
    assert len(fixes_of(shuffled, history=history)) <= 4
