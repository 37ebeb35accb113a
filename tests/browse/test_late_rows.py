"""Late rows count towards their day's business metrics, or the chart says that they do not."""

import pandas as pd
import pytest

from tests.monitors.payments import on
from tests.monitors.test_business import CONTRACT, orders


def test_late_rows_are_added_to_a_sum_and_judged_with_their_day(workspace):
    def late(rows):
        workspace.scan(rows, contract=CONTRACT, batch_by="day", append=True)
        return [card.title for card in workspace.cards() if card.rule == "metric_change"]

    rows = orders(14)
    workspace.scan(pd.concat([*map(orders, range(14)), rows[:1150]]), contract=CONTRACT, batch_by="day")
    assert late(rows[1150:]) == []
    total, west, mean = (
        workspace.series("orders", f"metric:{key}").points[-1] for key in ("revenue", "revenue:west", "refunds")
    )
    sums = rows.total.sum(), rows.total[rows.region == "west"].sum()
    assert (total.value, west.value) == pytest.approx(sums) and total.low < total.value < total.high
    assert (total.left_out, mean.left_out) == (0, 50)
    extra = orders(15).query("region == 'west'").assign(day=on(14))
    assert late(extra) == ["revenue is higher than usual where region = west"]
