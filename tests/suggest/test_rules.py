"""What is suggested, and that the suggestions mean what they say."""

import random

import pandas as pd
import pytest

from core.contract import parse_contract
from core.suggest import contract_text, suggest_rules
from core.workspace import Workspace
from tests.cells.planting import plant
from tests.cells.tables import batch_of, orders


def rules_of(table, contract=""):
    return {(one.column, one.key): (one.value, one.would_flag) for one in suggest_rules(batch_of(table, contract))}


def test_a_clean_table_passes_its_own_rules():
    rules = rules_of(orders())
    assert not any(flagged for _, flagged in rules.values())
    assert rules[None, "key"][0] == ["order_id"]
    assert rules["status", "allowed"][0] == ["shipped", "pending", "cancelled"]
    assert rules["phone", "pattern"][0] == "[0-9]{3}-[0-9]{3}-[0-9]{4}"
    assert rules["day", "type"][0] == "date"
    assert [column for column, key in rules if key == "unique"] == ["order_id"]


def test_the_dirt_is_not_learned():
    table = orders(1000)
    table["status"][:3] = ["SHIPPED", "SHIPPED", "shiped"]
    table["weight"][3:5] = ["-40.0", "90000.0"]
    table["phone"][5], table["order_id"][7] = None, table["order_id"][6]
    rules = rules_of(table)
    assert rules["status", "allowed"] == (["shipped", "pending", "cancelled"], 3)
    assert rules["weight", "min"] == (0, 1)
    assert rules["weight", "max"] in ((50, 1), (100, 1))
    assert rules["phone", "required"] == rules["order_id", "unique"] == (True, 1)


def test_numbers_that_dirt_turned_into_text_are_numbers():
    weights = [f"{n % 40}.5 kg" if n % 5 == 0 else f"{n % 40}.5" for n in range(200)]
    assert rules_of({"weight": weights})["weight", "type"] == ("decimal", 40)


@pytest.mark.parametrize("seed", range(5))
def test_limits_leave_room_for_the_next_batch(seed):
    rng = random.Random(seed)
    first, later = ([round(rng.lognormvariate(4, 1), 2) for _ in range(1000)] for _ in range(2))
    limit, flagged = rules_of({"amount": list(map(str, first))})["amount", "max"]
    assert not flagged
    assert sum(amount > limit for amount in later) <= 1


def test_counters_and_dates_have_no_upper_limit():
    table = orders() | {"meter": [str(5000 + n * 3 + n % 7) for n in range(600)]}
    assert {column for column, key in rules_of(table) if key == "max"} == {"price", "weight"}


@pytest.mark.parametrize(
    ("codes", "rule"),
    [
        (["USD", "EUR"], ("standard", "iso4217")),
        (["US", "FR", "DE", "JP"], ("standard", "iso3166")),
        (["CA", "DE", "TX", "NY"], ("allowed", ["CA", "DE", "NY", "TX"])),
    ],
)
def test_standards_are_recognised(codes, rule):
    assert rules_of({"code": codes * 50})["code", rule[0]] == (rule[1], 0)


def test_little_data_gives_few_rules():
    assert rules_of({"a": [], "b": []}) == {}
    assert rules_of({"a": ["1", "2"], "nothing": [None, None]}) == {("a", "type"): ("integer", 0)}


def test_a_sensitive_column_shows_no_value():
    rules = rules_of(orders(), "columns: {status: {sensitive: true}, price: {sensitive: true}}")
    assert {key for column, key in rules if column in ("status", "price")} == {"type", "required"}


def test_the_contract_fails_just_the_rows_that_it_said(tmp_path):
    pd.DataFrame(plant(orders(1000), 0.004, 1)).to_csv(source := tmp_path / "orders.csv", index=False)
    suggestions = suggest_rules(batch_of(source))
    report = Workspace(tmp_path / "workspace").check(source, parse_contract(contract_text(None, suggestions)))
    failed = {(one.column, one.rule): one.anomalous_record_count for one in report.failures}
    assert failed == {(one.column, one.key): one.would_flag for one in suggestions if one.would_flag and one.column}
    assert len(failed) >= 5
