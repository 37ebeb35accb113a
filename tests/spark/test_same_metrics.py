"""Conditions, metrics and reconciliations come out the same on both engines."""

import pandas as pd
import pytest

from core.errors import ContractError

ORDERS = pd.DataFrame({"id": range(12), "region": ["west", "east", None] * 4, "total": [1, 2, 3, 9] * 3})
CONTRACT = {
    "rules": [{"unique": ["total"], "where": "region = 'west' OR id = 1"}, {"sql": "total < 9", "where": "id > 5"}],
    "metrics": [
        {"name": "mean", "sql": "avg(total) FILTER (id > 0)", "by": "region", "max": 4},
        {"name": "none", "sql": "count(*)", "where": "id > 99", "min": 1},
        {"name": "adds up", "sql": "sum(total)", "by": "id", "equals": {"dataset": "lines", "sql": "sum(price)"}},
    ],
}


def test_metrics_and_conditions_raise_the_same_cards(twins, small_pieces):
    lines = pd.concat([ORDERS[2:], ORDERS]).assign(price=lambda rows: rows.total / 2)
    twins.scan(lines[["id", "price"]], dataset="lines", at="2025-03-01")
    twins.scan(ORDERS, CONTRACT, at="2025-03-01")
    counts = sorted((card.rule, card.anomalous_record_count) for card in twins.cards() if card.dataset == "d")
    assert counts == [("metric", 0), ("metric", 4), ("reconciliation", 2), ("sql", 2), ("unique", 1)]
    key = twins.both(lambda one: one.add_metric("d", "revenue", "sum", "total", "region"))
    assert twins.both(lambda one: [point.value for point in one.series("d", key).points]) == [45]
    with pytest.raises(ContractError, match="median is not worked out on Spark"):
        twins.there.check(ORDERS, {"metrics": [{"name": "m", "sql": "median(total)"}]}, engine="spark")
