"""Cells that are wrong by the rest of their row, or by the rows like it."""

import random

import pytest

from tests.cells.tables import anomalies_of, fixes_of, orders


def spoilt(row=7, **cells):
    table = orders()
    right = {name: column[row] for name, column in table.items()}
    for name, value in cells.items():
        table[name][row] = value(right) if callable(value) else value
    return table, right


def test_a_contradiction_gets_the_value_that_its_key_implies():
    table, right = spoilt(city=lambda row: "Boston" if row["city"] != "Boston" else "Denver")
    (found,) = anomalies_of(table)
    assert (found["row"], found["column"], found["rule"], found["fix"]) == (8, "city", "contradiction", right["city"])
    key, value = found["segment"].split("=")
    rows = table[key].count(value)
    assert found["detail"] == f"{rows - 1} of {rows} rows with this {key} say {right['city']}"
    assert 0.8 <= found["confidence"] < 1


@pytest.mark.parametrize("value", [None, "?"])
def test_a_blank_is_filled_from_its_key(value):
    table, right = spoilt(phone=value)
    assert fixes_of(table) == {(7, "phone"): ("unexpected_blank", right["phone"])}


def test_a_slipped_decimal_point_is_moved_back():
    table, right = spoilt(price=lambda row: f"{float(row['price']) * 100:.2f}")
    assert fixes_of(table) == {(7, "price"): ("slipped_decimal", right["price"])}


def test_a_wrong_key_is_blamed_and_not_all_that_follows_from_it():
    table, right = spoilt(customer_id=lambda row: "C00700" if row["customer_id"] != "C00700" else "C00737")
    assert fixes_of(table) == {(7, "customer_id"): ("contradiction", right["customer_id"])}


def test_two_cells_that_blame_each_other_get_no_fix():
    table, _ = spoilt(customer=lambda row: orders()["customer"][0])
    pair = {name: table[name] for name in ("customer_id", "customer")}
    assert fixes_of(pair) == {(7, "customer"): ("contradiction",)}


def test_values_that_ran_together_are_parted():
    table, right = spoilt(city=lambda row: f"{row['city']} {row['state']}", state=None)
    expected = {(7, name): ("misplaced_value", right[name]) for name in ("city", "state")}
    assert fixes_of({name: table[name] for name in ("city", "state")}) == expected


def test_values_in_each_others_column_are_swapped_back():
    table, right = spoilt(weight=lambda row: row["status"], status=lambda row: row["weight"])
    assert fixes_of(table) == {(7, name): ("misplaced_value", right[name]) for name in ("weight", "status")}


def test_a_repeated_row_is_dropped():
    table = {name: [*cells, cells[3]] for name, cells in orders().items()}
    assert [(one["row"], one["rule"], one["action"]) for one in anomalies_of(table)] == [(601, "repeated_key", "drop")]
    assert anomalies_of(table, "key: [order_id]") == []


def test_two_towns_of_one_name_are_no_contradiction():
    table = orders()
    for row, customer in enumerate(table["customer_id"]):
        if customer == "C00700":
            table["zip"][row], table["state"][row] = "99999", "OH"
    assert fixes_of(table) == {}


def test_blanks_that_mark_a_kind_of_row_stay():
    table = orders()
    table["phone"] = [
        None if status == "cancelled" else one for one, status in zip(table["phone"], table["status"], strict=True)
    ]
    assert fixes_of(table) == {}


def test_rows_that_share_a_measurement_do_not_vote():
    lengths = [n % 40 for n in range(400)]
    kinds = ["long" if length >= 20 else "short" for length in lengths]
    kinds[19] = "long"
    assert fixes_of({"length": [f"{length / 10}" for length in lengths], "kind": kinds}) == {}


def reports(sources):
    """Four careful sources, and five that copy each other's mistakes and leave many cells blank."""
    rng, rows, truth = random.Random(3), [], []
    for item in range(60):
        right = [str(rng.randrange(100, 999)) for _ in range(3)]
        copied = [value if rng.random() < 0.6 else str(int(value) + 7) for value in right]
        for place, source in enumerate(sources):
            told = right if place < 4 else [value if rng.random() < 0.75 else None for value in copied]
            rows.append((source, f"item-{item}", *told))
            truth.append(right)
    return dict(zip(["origin", "item", "a", "b", "c"], map(list, zip(*rows, strict=True)), strict=True)), truth


def test_careful_sources_outvote_a_careless_majority():
    table, truth = reports(["north", "south", "east", "west", "red", "green", "blue", "black", "white"])
    wrong = {
        (row, name): right
        for row, values in enumerate(truth)
        for name, right in zip("abc", values, strict=True)
        if table[name][row] != right
    }
    assert {cell: verdict[-1] for cell, verdict in fixes_of(table).items()} == wrong


def test_periods_are_not_sources():
    table, _ = reports([f"2025-Q{n}" for n in range(9)])
    assert fixes_of(table) == {}


def test_shops_with_their_own_prices_are_not_sources():
    shops = ["north", "south", "east", "west", "airport"]
    rows = [(shop, item, 1.2 if shop == "airport" else 1) for item in range(80) for shop in shops]
    table = {
        "shop": [shop for shop, _, _ in rows],
        "item": [f"item-{item}" for _, item, _ in rows],
        "price": [f"{(10 + item) * markup:.2f}" for _, item, markup in rows],
        "cost": [f"{(6 + item) * markup:.2f}" for _, item, markup in rows],
    }
    assert fixes_of(table) == {}


def test_a_fix_is_plain_whatever_the_columns_convention():
    table, right = spoilt(price=None)
    table["price"] = [price and price.replace(".", ",") for price in table["price"]]
    assert fixes_of(table) == {(7, "price"): ("unexpected_blank", right["price"])}
