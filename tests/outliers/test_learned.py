import json

import numpy as np
import pandas as pd
import pytest

from core.detectors.outliers import report
from core.model.batch import NoHistory

from .feed import Feed, anomalies, batch_of, find_outliers, first_scan

CITIES = [f"city {n}" for n in range(12)]
MILES = {(origin, city): 150 + 210 * n + 11 * len(origin) for n, city in enumerate(CITIES) for origin in ("A", "BBB")}


def trips(seed, rows=200):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame({"origin": rng.choice(["A", "BBB"], rows), "dest": rng.choice(CITIES, rows)})
    frame["miles"] = [MILES[route] for route in zip(frame.origin, frame.dest, strict=True)]
    frame["minutes"] = ((20 + frame.miles / 8) * rng.lognormal(0, 0.05, rows)).round().astype(int)
    return frame


def sales(seed, rows=200):
    rng = np.random.default_rng(seed)
    item = rng.integers(60, size=rows)
    price = (1.25 + 0.35 * item).round(2)
    return pd.DataFrame({"sku": [f"S{n}" for n in item], "name": [f"product {n}" for n in item], "price": price})


def accounts(seed, rows=4000):
    rng, youth = np.random.default_rng(seed), np.arange(rows) % 2 == 1
    amounts = rng.lognormal(np.where(youth, 3, 9), 0.4).round(2)
    return pd.DataFrame({"account_type": np.where(youth, "youth", "corporate"), "amount": amounts})


def after(make, days=28, contract=""):
    feed = Feed(contract)
    for day in range(days):
        feed.add(make(day))
    return feed


def changed(frame, row, **cells):
    frame = frame.copy()
    for column, value in cells.items():
        frame.loc[row - 1, column] = value
    return frame


def cells(found):
    return [(one["row"], one["column"], one["rule"], one["fix"]) for one in found]


def test_a_new_kind_of_row_is_flagged_but_neither_held_nor_fixed():
    def policies(seed):
        rng = np.random.default_rng(seed)
        return pd.DataFrame({"line": rng.choice(["car", "van"], 200), "limit": rng.choice([15_000, 20_000], 200)})

    today = changed(changed(policies(28), 5, limit=200_000), 9, line="house", limit=200_000)
    old, new = after(policies).scan(today)
    assert (old["row"], old["fix"], old["probability"] > 0.9) == (5, "20000", True)
    assert (new["row"], new["fix"], new["probability"]) == (9, None, 0.5)


SHAPES = {
    "lognormal": lambda rng, n: rng.lognormal(4, 1, n).round(2),
    "narrow": lambda rng, n: rng.lognormal(4, 0.5, n),
    "normal about zero": lambda rng, n: rng.normal(0, 5, n),
    "uniform": lambda rng, n: rng.integers(1, 101, n),
    "exponential": lambda rng, n: rng.exponential(30, n),
    "counts": lambda rng, n: rng.poisson(3, n),
    "mostly zero": lambda rng, n: rng.lognormal(2, 1, n).round(2) * (rng.random(n) < 0.4),
    "refunds": lambda rng, n: rng.lognormal(3, 1, n).round(2) * rng.choice([1, -1], n, p=[0.97, 0.03]),
    "two humps": lambda rng, n: rng.lognormal(rng.choice([1, 7], n, p=[0.9, 0.1]), 0.3),
}


@pytest.mark.parametrize("rows", [40, 300, 20_000])
def test_clean_columns_of_any_shape_are_left_alone(rows):
    rng = np.random.default_rng(rows)
    assert len(first_scan(pd.DataFrame({name: draw(rng, rows) for name, draw in SHAPES.items()}))) <= 1 + rows // 10_000


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("wild", [1, 8])
def test_wild_values_do_not_hide_one_another(shape, wild):
    values = SHAPES[shape](np.random.default_rng(1), 1000).astype(float)
    values[:wild] = 999_999_999_999
    assert [one["row"] for one in first_scan(pd.DataFrame({"x": values}))] == list(range(1, wild + 1))


def test_an_ordinary_amount_on_the_wrong_account_type():
    (finding,) = find_outliers(batch_of(changed(accounts(2), 2, amount=8100)), NoHistory())
    (one,) = anomalies([finding])
    assert (one["row"], one["cause"], one["segment"], one["fix"]) == (2, "broken_relation", "account_type=youth", None)
    assert one["reason"].startswith("8100 is 400 times the usual amount for account_type youth (9.")
    (peer,) = finding.evidence["peers"]
    assert [peer["low"], peer["usual"], peer["high"]] == pytest.approx([9.2, 20.1, 44], rel=0.06)
    assert finding.evidence["mentions"] == ["account_type"]


@pytest.mark.parametrize("name", ["customer_id", "CustomerID", "Invoice No", "zip"])
def test_identifiers_have_no_range(name):
    values = [*np.random.default_rng(1).integers(1000, 2000, 500), 99_999_999]
    assert len(first_scan(pd.DataFrame({"amount": values}))) == 1
    assert first_scan(pd.DataFrame({name: values})) == []


def test_columns_that_follow_the_clock_have_no_range():
    def day(n):
        return pd.DataFrame({"month": 1 + n // 28 * 11, "reading": 50 * n + np.random.default_rng(n).random(50)})

    feed = after(day)
    assert feed.scan(day(28)) == []
    assert feed.fitted["outliers"]["state"]["checks"] == []


def test_the_wrong_cell_is_blamed_and_fixed():
    clean = trips(99)
    far = {row: CITIES[(CITIES.index(clean.dest[row - 1]) + 6) % 12] for row in (2, 3)}
    day = changed(clean, 1, miles=clean.miles[0] * 10)
    day = changed(day, 2, dest=far[2])
    day = changed(day, 3, miles=MILES["A", "city 0" if clean.miles[2] > 1000 else "city 11"])
    day = changed(day, 4, minutes=41 if clean.minutes[3] > 130 else 321)
    assert sorted(cells(after(trips).scan(day))) == [
        (1, "miles", "slipped_decimal", str(clean.miles[0])),
        (2, "dest", "unusual_combination", clean.dest[1]),
        (3, "miles", "unusual_combination", str(clean.miles[2])),
        (4, "minutes", "unusual_combination", None),
    ]


@pytest.mark.parametrize(
    ("price", "rule", "fix"), [(47.5, "slipped_decimal", "4.75"), (0.475, "slipped_decimal", "4.75")]
)
def test_a_slipped_decimal_point_goes_back(price, rule, fix):
    day = changed(sales(99), 1, sku="S10", name="product 10", price=price)
    assert cells(after(sales).scan(day)) == [(1, "price", rule, fix)]


def test_a_third_column_settles_which_of_two_is_wrong():
    day = changed(sales(99), 1, sku="S1", name="product 50", price=1.6)
    day = changed(day, 2, sku="S1", name="product 50", price=18.75)
    assert sorted(cells(after(sales).scan(day))) == [
        (1, "name", "unusual_combination", "product 1"),
        (2, "sku", "unusual_combination", "S50"),
    ]


def test_with_nothing_to_settle_it_there_is_no_fix():
    feed = after(lambda day: sales(day)[["sku", "name"]])
    found = feed.scan(changed(sales(99)[["sku", "name"]], 1, sku="S1", name="product 50"))
    assert cells(found) == [(1, "name", "unusual_combination", None)]


def test_a_new_product_or_a_new_name_is_no_fault():
    day = changed(sales(99), 1, sku="S777", name="new", price=9.99)
    assert after(sales).scan(changed(day, 2, sku="S1", name="renamed", price=1.6)) == []


@pytest.mark.parametrize("total", [lambda a, b: (a * b).round(2), lambda a, b: (a + b).round(2)])
def test_a_total_that_does_not_follow_from_its_parts(total):
    rng = np.random.default_rng(3)
    a, b = rng.lognormal(3, 1, (2, 3000)).round(2)
    frame = pd.DataFrame({"a": a, "b": b, "total": total(a, b)})
    assert [one["row"] for one in first_scan(changed(frame, 7, total=frame.total[6] * 4.3))] == [7]


def test_a_rejected_level_is_normal_in_its_segment_at_once():
    feed = after(lambda day: accounts(day, 200))
    feed.reject(feed.scan(changed(accounts(50, 200), 2, amount=8100)))
    fitted = feed.fitted["outliers"]
    day = changed(changed(accounts(51, 200), 2, amount=8500), 4, amount=900_000)
    assert [one["row"] for one in feed.scan(changed(day, 1, amount=20))] == [1, 4]
    assert feed.fitted["outliers"] is fitted


def test_a_rejected_pair_is_normal_for_that_key_alone():
    feed = after(sales)
    wrong = changed(sales(50), 1, sku="S1", name="product 50", price=1.6)
    feed.reject(feed.scan(wrong))
    assert [one["row"] for one in feed.scan(changed(wrong, 2, sku="S2", name="product 50", price=1.95))] == [2]


def test_a_value_that_keeps_arriving_becomes_normal_but_a_recurring_slip_does_not():
    feed, flagged = after(sales), []
    for day in range(28, 37):
        frame = sales(day)
        frame.loc[frame.sku == "S5", "price"] = 14.99
        frame = changed(frame, 1, sku="S5", name="product 5", price=14.99)
        frame = changed(frame, 2, sku="S6", name="product 6", price=33.5 if day % 3 == 0 else 3.35)
        flagged.append({one["value"] for one in feed.scan(frame)})
    assert (flagged[0], flagged[-1]) == ({"14.99"}, {"33.5"})


def test_errors_that_nobody_reviews_do_not_blunt_the_checks():
    feed = after(trips)
    for day in range(28, 58):
        frame = trips(day)
        frame.loc[:2, "miles"] *= 10
        assert {one["row"] for one in feed.scan(frame)} == {1, 2, 3}


def test_a_level_that_moves_a_little_for_the_whole_batch_is_left_to_the_monitors():
    def day(n, level=20):
        return pd.DataFrame({"degrees": np.random.default_rng(n).normal(level, 1, 100).round(1)})

    assert after(day).scan(day(99, 27)) == []
    assert len(after(day).scan(day(99, 2000))) == 100


def test_very_many_suspects_share_one_sentence_and_can_be_rejected(monkeypatch):
    monkeypatch.setattr(report, "_EXPLAINED", 10)
    feed, day = after(lambda day: accounts(day, 200)), accounts(50, 200)
    day.loc[day.account_type == "youth", "amount"] *= 1000
    found = feed.scan(day)
    assert {(one["segment"], one["detail"]) for one in found} == {
        ("account_type=youth", "does not fit its row's account_type")
    }
    assert [float(one["value"]) for one in found] == pytest.approx(day.amount[1::2].tolist())
    feed.reject(found)
    assert feed.scan(day) == []


def test_a_named_method_takes_the_place_of_the_default():
    day = changed(accounts(2), 2, amount=8100)
    assert first_scan(day, "outliers: [{column: Amount, method: zscore, threshold: 50}]") == []


def test_the_same_history_gives_the_same_state():
    first, second = after(trips), after(trips)
    day = changed(trips(99), 1, miles=7)
    assert first.scan(day) == second.scan(day) != []
    assert json.dumps(first.fitted) == json.dumps(second.fitted)


ODD_DAYS = {
    "no rows": lambda day: day[:0],
    "one row": lambda day: day[:1],
    "all missing": lambda day: day.assign(miles=np.nan, dest=None),
    "a vanished column": lambda day: day.drop(columns="dest"),
    "a new column": lambda day: day.assign(seats=7, full=True),
    "a number turned text": lambda day: day.assign(miles=day.miles.astype(str) + " mi"),
    "a text turned number": lambda day: day.assign(dest=5),
}


@pytest.mark.parametrize("odd", ODD_DAYS)
def test_an_odd_batch_is_quiet_then_and_afterwards(odd):
    feed = after(trips, 6)
    assert [feed.scan(day) for day in (ODD_DAYS[odd](trips(50)), ODD_DAYS[odd](trips(51)), trips(52))] == [[], [], []]


def test_names_and_values_stay_text():
    def day(n):
        frame = accounts(n, 200).replace({"youth": 'it\'s {value}, x="1"'})
        return frame.set_axis(['kind"; --', "least {0}"], axis=1)

    feed, wrong = after(day), changed(day(50), 2, **{"least {0}": 8100})
    feed.reject(found := feed.scan(wrong))
    assert [one["segment"] for one in found] == ['kind"; --=it\'s {value}, x="1"']
    assert feed.scan(wrong) == []


def test_a_very_wide_table():
    frame = pd.DataFrame(np.random.default_rng(1).normal(100, 5, (200, 1100)).round(2)).add_prefix("c")
    assert (7, "c1050") in [(one["row"], one["column"]) for one in first_scan(changed(frame, 7, c1050=5000))]


@pytest.mark.parametrize("seed", range(12))
def test_any_table_gives_at_most_one_anomaly_to_a_cell(seed):
    rng = np.random.default_rng(seed)
    pools = [
        [0, 1],
        [0.0, -0.0, 1e-320, 1e308, -1e308, np.inf, np.nan],
        [True, False],
        ["a", "b", None],
        [5],
        [-3, -900],
    ]

    def day(n):
        rows = rng.choice([0, 1, 35, 250])
        frame = pd.DataFrame({f"c{place}": rng.choice(pool, rows) for place, pool in enumerate(pools)})
        return frame.assign(tail=rng.standard_cauchy(rows) ** 3, rare=np.where(rng.random(rows) < 0.1, n, np.nan))

    feed = Feed()
    for n in range(8):
        found = [(one["row"], one["column"]) for one in feed.scan(day(n))]
        assert len(found) == len(set(found))


def test_rows_that_agree_on_a_new_value_get_no_fix():
    day = changed(sales(99), 1, sku="S1", name="product 50", price=1.6)
    found = after(sales).scan(changed(day, 2, sku="S1", name="product 50", price=1.6))
    assert [(one["row"], one["fix"]) for one in found] == [(1, None), (2, None)]


def test_a_rejection_reaches_less_far_in_a_column_that_varies_little():
    def day(n):
        return pd.DataFrame({"pressure": np.random.default_rng(n).normal(1013, 3, 100).round(1)})

    feed = after(day)
    feed.reject(feed.scan(changed(day(50), 1, pressure=1060)))
    assert [one["row"] for one in feed.scan(changed(changed(day(51), 1, pressure=1065), 2, pressure=1300))] == [2]


def test_broad_segments_are_used_even_where_a_tenfold_amount_is_ordinary():
    rng, youth = np.random.default_rng(1), np.arange(4000) % 2 == 1
    frame = pd.DataFrame({"youth": youth, "amount": rng.lognormal(np.where(youth, 3, 9), 1).round(2)})
    assert [one["segment"] for one in first_scan(changed(frame, 2, amount=30_000))] == ["youth=true"]


def basket(seed, rows=1500):
    """Fuel is counted in thousandths, and all else in whole items."""
    rng = np.random.default_rng(seed)
    item, is_fuel = rng.integers(60, size=rows), np.arange(rows) % 120 == 0
    quantity = np.where(is_fuel, rng.integers(5000, 20_000, rows), rng.choice([1, 2, 3], rows, p=[0.8, 0.15, 0.05]))
    frame = pd.DataFrame({"aisle": np.where(is_fuel, "fuel", rng.choice(list("abc"), rows)), "quantity": quantity})
    return frame.assign(sku=[f"S{n}" for n in item], total=((1.25 + 0.35 * item) * quantity.clip(max=3)).round(2))


def test_a_small_segment_on_a_scale_of_its_own_is_left_alone():
    feed = Feed()
    assert [one for day in range(8) for one in feed.scan(basket(day)) if one["column"] == "quantity"] == []
    assert [(one["row"], one["column"]) for one in feed.scan(changed(basket(8), 2, quantity=9000))] == [(2, "quantity")]


def test_a_total_that_is_large_in_step_with_its_quantity_has_no_slipped_point():
    def items(seed):
        return sales(seed).drop(columns="name").assign(count=np.random.default_rng(seed).zipf(3.5, 200).clip(max=12))

    def fixes(count):
        today = changed(items(99), 1, sku="S20", price=82.5, count=count)
        return [one["fix"] for one in after(items).scan(today) if one["fix"]]

    assert (fixes(1), fixes(10)) == (["8.25"], [])


def test_where_many_keys_have_two_values_by_right_a_third_gets_no_fix():
    def stops(seed, divided):
        rng = np.random.default_rng(seed)
        area = rng.integers(30, size=300)
        district = area % 5 + ((area < divided) & (rng.random(300) < 0.1))
        return pd.DataFrame({"area": [f"A{n}" for n in area], "district": [f"D{n}" for n in district]})

    def fixes(divided):
        feed = after(lambda seed: stops(seed, divided))
        return [one["fix"] for one in feed.scan(changed(stops(99, 0), 1, area="A20", district="D3"))]

    assert (fixes(0), fixes(4)) == (["D0"], [None])
