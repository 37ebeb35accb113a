"""What must not be held or fixed, and what the probabilities promise."""

import random
import subprocess
import sys

import numpy as np
import pytest

from core.detectors.cells.model import starting_model
from core.model.batch import Lesson
from core.triage.holding import SURE
from tests.cells.planting import plant, typo
from tests.cells.tables import FIRST, LAST, Earlier, anomalies_of, batch_of, findings_in, fixes_of, orders
from tools.cell_model.examples import examples_of


def test_a_count_of_zero_is_no_key():
    recovered = [0] * 600 + [0] * 3 + list(range(100, 160))
    countries = ["US"] * 600 + [f"Land {chr(65 + n % 26)}{chr(65 + n // 26)}" for n in range(63)]
    assert fixes_of({"country": countries, "recovered": list(map(str, recovered))}) == {}


def test_a_count_that_is_mostly_zero_may_be_more():
    table = {
        "country": ["US"] * 900 + [f"Land {n}" for n in range(100)],
        "recovered": ["0"] * 900 + [str(n + 1) for n in range(100)],
    }
    table["recovered"][0] = "58545"
    assert fixes_of(table) == {}


def test_a_name_may_belong_in_two_columns():
    states, countries = ["Georgia", "Texas", "Ohio"] * 100, ["France", "Spain", "Georgia", "Peru"]
    assert fixes_of({"state": states + [None] * 4, "country": ["US"] * 300 + countries}) == {}


def test_a_stated_measure_is_no_key():
    table = {name: orders()[name] for name in ("zip", "state")}
    table["state"][7] = None
    assert list(fixes_of(table)) == [(7, "state")]
    assert fixes_of(table, "columns: {zip: {role: measure}}") == {}


def test_a_changed_value_in_a_snapshot_is_an_update():
    before = {name: orders(60)[name] for name in ("order_id", "phone")} | {
        "firm": [f"Zorblat {n} Inc." for n in range(60)]
    }
    today = before | {"firm": ["Zorblat 0 Inc", *before["firm"][1:]]}
    assert list(fixes_of(today, history=Earlier([before] * 9))) == [(0, "firm")]
    assert fixes_of(today, "load: snapshot", Earlier([before] * 9)) == {}


@pytest.mark.parametrize(("marker", "every"), [(".", 3), ("—", 3), ("-", 1)])
def test_a_convention_is_one_question_that_holds_nothing(marker, every):
    table = {"margin": [marker if n % every == 0 else f"{n % 17}.5" for n in range(300)]}
    (finding,) = findings_in(batch_of(table))
    assert (finding.rule, len(finding.anomalies)) == ("placeholder", 300 // every)
    assert max(finding.anomalies["probability"].to_pylist()) < SURE
    assert fixes_of(table, history=Earlier([table], held=True)) == {}
    accepted = Earlier([table], held=True, lessons=(Lesson("accept", "margin", marker),))
    assert len(fixes_of(table, history=accepted)) == 300 // every


def test_a_placeholder_holds_its_row_only_in_place_of_an_amount():
    table = {"zone": [f"{10 + n % 9}B{n % 7}0" for n in range(600)], "weight": orders(600)["weight"]}
    history = Earlier([{name: list(cells) for name, cells in table.items()}] * 9)
    table["zone"][7] = table["weight"][9] = "--"
    chances = {one["column"]: one["probability"] for one in anomalies_of(table, history=history)}
    assert chances["zone"] < SURE <= chances["weight"]


def test_a_real_place_is_not_respelt_even_in_a_dirty_column():
    cells = ["Ireland"] * 200 + ["France"] * 90 + ["Irelnd", "Ierland", "Irelannd", "Irland", "Iceland"]
    found = {one["value"]: one for one in anomalies_of({"land": cells})}
    assert found["Irelnd"]["fix"] == "Ireland"
    assert "Iceland" not in found or (found["Iceland"]["action"] is None and found["Iceland"]["probability"] < SURE)


def test_a_common_placeholder_is_not_filled_in_from_a_key():
    table = {name: orders()[name] for name in ("customer_id", "state")}
    table["state"] = ["-" if row % 3 == 0 else state for row, state in enumerate(table["state"])]
    assert set(fixes_of(table).values()) == {("placeholder", None)}


def test_street_names_are_no_units():
    streets = ["S ASHLAND AVE", "S HALSTED ST", "S STATE ST", "N CLARK ST"]
    assert fixes_of({"address": [f"{100 + 7 * n} {streets[n % 4]}" for n in range(60)]}) == {}


def test_both_ends_of_a_move_are_on_one_card():
    table = orders()
    table["weight"][7], table["status"][7] = table["status"][7], table["weight"][7]
    (finding,) = findings_in(batch_of(table))
    assert set(finding.columns) == {"weight", "status"}


@pytest.mark.parametrize("share", [0.005, 0.1, 0.35])
def test_typos_are_found_however_many_there_are(share):
    rng, clean = random.Random(1), orders(1000)["city"]
    dirty = [typo(rng, cell) if rng.random() < share else cell for cell in clean]
    wrong = {row for row, cell in enumerate(dirty) if cell != clean[row]}
    found = {row for row, _ in fixes_of({"city": dirty})}
    assert found <= wrong
    assert len(found) >= 0.9 * len(wrong)


def test_every_anomaly_has_a_probability_and_only_a_fix_has_a_confidence():
    found = anomalies_of(plant(orders(500), 0.04, 1))
    assert all(0.4 <= one["probability"] < 1 for one in found)
    assert all(one["fix"] is not None for one in found if one["confidence"])
    assert len({one["probability"] for one in found}) > 10


def test_the_model_was_trained_on_todays_features():
    names = {name for seed in range(8) for features, *_ in examples_of(seed) for name in features}
    model = starting_model()
    assert len(names) > 80 and names <= set(model.features)
    assert (np.diff(model.confidence(np.array([0.91, 0.96, 0.99]))) >= 0).all()


def test_scoring_does_not_import_scikit_learn():
    code = "import sys; from tests.cells.tables import *; assert fixes_of({'x': ['open'] * 99 + ['OPEN']}); "
    subprocess.run([sys.executable, "-c", code + "assert 'sklearn' not in sys.modules"], check=True)


def test_a_value_that_the_dataset_has_long_had_is_no_damaged_copy():
    def bookings(odd):
        channels = ["agency"] * 30 + ["own"] * 30
        return {"channel": channels, "market": ["offline agent"] * odd + ["online agent"] * (30 - odd) + ["shop"] * 30}

    assert fixes_of(bookings(1)) == {(0, "market"): ("misspelling", "online agent")}
    # With a new column, the dependencies are learned from this batch again.
    assert fixes_of(bookings(1) | {"note": ["x"] * 60}, history=Earlier([bookings(3)] * 12)) == {}


def test_exceptions_that_every_batch_has_are_not_overruled():
    def visits(seed, share):
        rng = random.Random(seed)
        regions = [rng.randrange(20) for _ in range(400)]
        lands = [rng.randrange(10) if rng.random() < share else region % 10 for region in regions]
        return {"region": [f"R{n}" for n in regions], "land": [f"L{n}" for n in lands]}

    today = visits(9, 0.02)
    assert fixes_of(today, history=Earlier([visits(seed, 0) for seed in range(6)]))
    assert fixes_of(today, history=Earlier([visits(seed, 0.03) for seed in range(6)])) == {}


def test_among_ever_new_names_a_likeness_is_no_slip():
    rng = random.Random(0)
    rare = ["".join(rng.choice("bdfgklmnprst") + rng.choice("aeiou") for _ in range(3)).title() for _ in range(600)]
    names = ["Sadie", "Bella", "Charlie", "Phoebe"] * 60 + rare + ["Zadie", "Nella", "Charli", "Pheobe"]
    assert fixes_of({"name": names, "age": [str(rng.randrange(90)) for _ in names]}) == {}


def test_a_place_that_the_dictionary_lacks_is_not_respelt_as_its_neighbour():
    rng = random.Random(0)
    towns = ["".join(rng.choice("bdgjkmns") + rng.choice("aeiou") for _ in range(3)).title() + "-si" for _ in range(40)]
    cities = towns * 5 + ["Gumi-si", "Sangju-si"] * 60 + ["Guri-si", "Yangju-si"]
    found = fixes_of({"city": cities, "age": [str(rng.randrange(90)) for _ in cities]})
    assert [fix for _, *fix in found.values() if any(fix)] == []


def test_a_code_that_still_has_a_zero_in_front_has_lost_something_else():
    codes = [f"{n * 7:05}" for n in range(1, 200)]
    found = fixes_of({"code": ["412", "004", *codes]})
    assert (found[0, "code"], found.get((1, "code"), ())[1:]) == (("stray_format", "00412"), ())


def test_a_sentence_keeps_the_mark_that_ends_it():
    titles = [f"The {first} of the {last}" for first in FIRST for last in LAST]
    found = fixes_of({"title": ["Who Took the Kettle?", "The Grace of the Gupta***", *titles]})
    assert found == {(1, "title"): ("stray_symbols", "The Grace of the Gupta")}
