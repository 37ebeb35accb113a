import numpy as np
import pandas as pd
import pytest

METERS = 12
DAYS = 16


def meters(seed=0, days=DAYS):
    """Each meter has its own rate, a running total and a level."""
    rng = np.random.default_rng(seed)
    rate = rng.lognormal(6, 1, METERS)
    used = (rate * rng.uniform(0.7, 1.3, (days, METERS))).round()
    return pd.DataFrame(
        {
            "day": pd.date_range("2025-03-01", periods=days).repeat(METERS),
            "site": np.tile([f"Site {chr(65 + n)}" for n in range(METERS)], days),
            "total": (rate * 50 + used.cumsum(axis=0)).astype(int).ravel(),
            "pressure": (rate * rng.normal(1, 0.03, (days, METERS))).round(1).ravel(),
        }
    )


def place(day, site):
    return day * METERS + site


def found(workspace, table, **options):
    workspace.scan(table, dataset="meters", batch_by="day", **options)
    return sorted((one.row - 1, one.column, one.rule, one.quarantined) for one in workspace.anomalies())


def test_each_value_is_judged_against_its_own_things_past(workspace):
    table = meters()
    table.loc[place(9, 1), "total"] *= 10
    table.loc[place(10, 2), "total"] //= 2
    table.loc[place(11, 3), "pressure"] *= 2
    for day in range(12, DAYS):
        table.loc[place(day, 4), ["total", "pressure"]] = table.loc[place(11, 4), ["total", "pressure"]]
    flagged = found(workspace, table)
    assert flagged[:3] == [
        (place(9, 1), "total", "broken_total", True),
        (place(10, 2), "total", "broken_total", False),
        (place(11, 3), "pressure", "sudden_change", False),
    ]
    assert {(row % METERS, rule) for row, _, rule, _ in flagged[3:]} == {(4, "stuck_row")}


def test_a_total_that_falls_and_stays_down_was_too_high_before(workspace):
    table = meters()
    table.loc[place(12, 5) :: METERS, "total"] -= table.total[place(12, 5)] // 3
    assert [(row, rule) for row, _, rule, _ in found(workspace, table)] == [
        (place(11, 5), "revised_total"),
        (place(12, 5), "broken_total"),
    ]


def test_a_new_level_is_flagged_once_and_growth_and_a_common_move_never(workspace):
    table = meters(1)
    table["pressure"] *= 1.04 ** (table.index // METERS)
    table.loc[place(9, 3) :: METERS, "pressure"] *= 3
    table.loc[place(13, 0) :, "pressure"] *= 1.6
    rows = [(row, rule) for row, _, rule, _ in found(workspace, table.round({"pressure": 1}))]
    assert rows == [(place(9, 3), "sudden_change")]


@pytest.mark.parametrize("order", ["as they came", "shuffled"])
def test_things_are_told_by_several_columns_in_any_order(workspace, order):
    table = meters(2, 10)
    table = table.assign(site=table.index % METERS // 3 + 101, kind=np.tile(["gas", "water", "power"], len(table) // 3))
    table.loc[place(9, 7), "total"] *= 10
    if order == "shuffled":
        table = table.sample(frac=1, random_state=0).sort_values("day", kind="stable")
    ((row, column, _, _),) = found(workspace, table.reset_index(drop=True))
    assert (table.index[row], column) == (place(9, 7), "total")


def test_a_skewed_measure_with_no_level_of_its_own_is_judged_by_all_the_things(workspace):
    rng, things = np.random.default_rng(3), 60
    days = pd.date_range("2025-03-01", periods=DAYS)
    table = pd.MultiIndex.from_product([days, [f"Route {n}" for n in range(things)]], names=["day", "route"])
    table = table.to_frame(index=False).assign(wait=(rng.lognormal(2, 1, DAYS * things) - 8).round(1))
    table.loc[14 * things, "wait"] = 5000
    assert [row for row, _, rule, _ in found(workspace, table) if rule == "sudden_change"] == [14 * things]


def test_a_constant_beside_missing_measures_is_no_stuck_row(workspace):
    table = meters(days=24).drop(columns="total").assign(depth=lambda rows: rows.index % METERS * 13.5 + 20)
    table.loc[place(18, 4) :: METERS, "pressure"] = np.nan
    assert "stuck_row" not in [rule for _, _, rule, _ in found(workspace, table)]


def test_values_that_have_gone_to_other_things_are_an_alert_even_after_another_incident(workspace):
    table = meters(days=24)
    table.loc[place(17, 0) : place(17, METERS - 1), "pressure"] *= 100
    last = table.index >= place(23, 0)
    table.loc[last, "pressure"] = np.roll(table.pressure[last], 1)
    workspace.scan(table, dataset="meters", batch_by="day")
    alerts = [card for card in workspace.cards() if card.severity == "high" and card.batch_times[0].day == 24]
    assert [(card.cause, card.columns, card.held) for card in alerts] == [("broken_relation", ["pressure"], 0)]
