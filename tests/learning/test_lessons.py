"""What a decision teaches at once, through real scans and with no training."""

import numpy as np
import pandas as pd

from core import Edit
from tests.support.datasets import Dataset


def day(number, rows=200, **last_row):
    rng = np.random.default_rng(number)
    frame = pd.DataFrame({"till": rng.choice(["north", "south"], rows), "amount": rng.normal(50, 5, rows).round(2)})
    for name, value in last_row.items():
        frame.loc[rows - 1, name] = value
    return frame.to_csv(index=False)


def test_a_rejected_value_is_normal_the_next_day_until_the_reject_is_undone(workspace):
    dataset = Dataset(workspace)
    for number in range(3):
        dataset.scan(day(number))
    assert dataset.scan(day(3, till="north", amount=4000)).quarantined == 1
    (card,) = workspace.cards()
    workspace.decide("reject", card.id)
    assert dataset.scan(day(4, till="north", amount=4000)).cards == []
    workspace.undo(card.id)
    assert dataset.scan(day(5, till="north", amount=4000)).quarantined == 1


def test_a_rejected_volume_is_normal_the_next_day(workspace):
    dataset = Dataset(workspace)
    for number in range(14):
        dataset.scan(day(number))
    (card,) = dataset.scan(day(14, rows=700)).cards
    workspace.decide("reject", card)
    assert dataset.scan(day(15, rows=700)).cards == []


def test_an_accepted_fix_is_proposed_when_the_fault_returns_until_it_is_undone(workspace):
    def fix_for(result):
        return next(one.fix for one in workspace.anomalies() if one.batch == result.batch)

    dataset = Dataset(workspace, {"columns": {"channel": {"allowed": ["web", "atm"]}}})
    assert fix_for(dataset.scan("id,channel\n1,cashpoint\n")) is None
    decision = dataset.decide("accept", "allowed", edits=[Edit("atm")])
    assert fix_for(dataset.scan("id,channel\n2,cashpoint\n")) == {"action": "set", "value": "atm"}
    workspace.undo(decision.card)
    assert fix_for(dataset.scan("id,channel\n3,cashpoint\n")) is None
