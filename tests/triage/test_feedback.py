"""What is held, and what a reviewer's answer changes, as a user of the library sees it."""

import numpy as np
import pandas as pd
import pytest

from core.detectors.outliers.detector import UnusualRows

PRICES = {f"SKU-{n:03}": round(5 + 2.15 * n, 2) for n in range(20)}


def sales(day, rows=300):
    sold = np.random.default_rng(day).choice(list(PRICES), rows)
    return pd.DataFrame({"sku": sold, "price": [PRICES[sku] for sku in sold]})


def payments(day=0):
    rng = np.random.default_rng(day)
    return pd.DataFrame({"amount": rng.lognormal(3, 0.3, 500).round(2), "channel": rng.choice(["web", "shop"], 500)})


def send(workspace, table, day, contract=None):
    (result,) = workspace.scan(table, dataset="d", at=f"2025-03-{day + 1:02}", contract=contract)
    return result


def test_a_reject_silences_every_check_on_that_value_in_that_segment_alone(workspace):
    def day(number, sku):
        table = sales(number)
        table.loc[0] = [sku, 71.5]
        return table

    workspace.decide("reject", *send(workspace, day(0, "SKU-001"), 0).cards)
    assert send(workspace, day(1, "SKU-002"), 1).cards
    assert [send(workspace, day(number, "SKU-001"), number).cards for number in (2, 3)] == [[], []]


def test_a_reject_never_silences_a_written_rule(workspace, write):
    contract, table = write("c.yaml", "columns: {amount: {max: 1000}}"), payments()
    table.loc[3, "amount"] = 5000
    workspace.decide("reject", *send(workspace, table, 0, contract).cards)
    table = payments(1)
    table.loc[3, "amount"] = 5000
    assert send(workspace, table, 1).quarantined == 1


@pytest.mark.parametrize(("hold", "held"), [("all", {4, 10, 21}), ("sure", {4, 10}), ("written", {4}), ("none", set())])
def test_hold_says_which_findings_keep_rows_out_of_gold(workspace, write, hold, held):
    table = payments()
    table.loc[[3, 9, 20], "amount"] = [-4, 900_000, 118.37]
    result = send(workspace, table, 0, write("c.yaml", f"hold: {hold}\ncolumns: {{amount: {{min: 0}}}}"))
    found = list(workspace.anomalies())
    assert {one.row for one in found} == {4, 10, 21}
    assert {one.row for one in found if one.quarantined} == held
    assert result.gold == len(workspace.rows("d", "gold")) == 500 - len(held)


def test_watching_blocks_no_batch_but_keeps_out_what_cannot_be_typed(workspace, write):
    contract = write("c.yaml", "hold: none\nmin_rows: 9\ncolumns: {n: {type: integer, max: 5, blocking: true}}")
    (result,) = workspace.scan(write("d.csv", "id,n\n1,1\n2,7\n3,many\n"), contract=contract)
    assert (result.blocked, result.gold, result.quarantined) == (False, 2, 1)


@pytest.mark.parametrize(
    ("setting", "columns"),
    [
        ("{column: Channel, mute: true}", ["amount"]),
        ("{column: amount, mute: true}", ["channel"]),
        ("{column: amount, rule: unusual_value, mute: true}", ["channel"]),
        ("{column: amount, rule: misspelling, mute: true}", ["amount", "channel"]),
    ],
)
def test_mute_silences_a_column_or_one_check_on_it(workspace, write, setting, columns):
    table = payments()
    table.loc[3, "amount"], table.loc[5, "channel"] = 900_000, "WEB"
    send(workspace, table, 0, write("c.yaml", f"monitors: [{setting}]"))
    assert sorted(one.column for one in workspace.anomalies()) == columns


def test_a_check_that_fails_stops_nothing_and_is_named(workspace, write, monkeypatch):
    monkeypatch.setattr(UnusualRows, "score", lambda *_: [][0])
    contract, table = write("c.yaml", "columns: {amount: {min: 0}}"), payments()
    table.loc[3, "amount"] = -4
    with pytest.raises(IndexError):
        send(workspace, table, 0, contract)
    monkeypatch.delenv("WINNOW_STRICT")
    result = send(workspace, table, 0, contract)
    assert (result.gold, result.quarantined) == (499, 1)
    assert "unusual rows could not run" in repr(result)
    assert "unusual rows could not run" in repr(workspace.batches("d"))
