"""Answers other than the plain three, rows that flow on, and counts that are true."""

import random
from datetime import UTC, datetime, timedelta

import pandas as pd
import pytest

from core import Edit, User, WinnowError, Workspace
from core.errors import NotAllowedError, StaleCardError
from core.queries.queue import CardFilter
from tests.support.browser_data import sales
from tests.support.datasets import Dataset

COLOURS = "columns: {colour: {allowed: [red, blue, green]}}"
PAINTS = "id,colour\n1,RED\n2,blue\n3,mauve\n"


def test_a_flowing_card_fixes_gold_and_removes_nothing_unasked(workspace):
    data = Dataset(workspace, f"hold: none\n{COLOURS}")
    data.scan(PAINTS)
    card = data.card("allowed")
    assert (card.anomalous_record_count, card.held, card.fixes, card.discards) == (2, 0, 1, 0)
    assert [one.quarantined for one in workspace.anomalies()] == [False, False]
    assert data.layer("gold", "colour") == ["RED", "blue", "mauve"]
    assert data.decide("accept", "allowed").summary == "Accepted: 1 row fixed."
    assert data.layer("gold", "colour") == ["red", "blue", "mauve"]
    assert [one.status for one in workspace.anomalies()] == ["accepted", "accepted"]
    workspace.undo(card.id)
    assert data.decide("reject", "allowed").summary == "Rejected. No row moved."
    workspace.undo(card.id)
    assert data.decide("accept", "allowed", remedy="remove").summary == "Accepted: 2 rows discarded."
    assert data.ids() == [[2], [], [1, 3]]
    assert workspace.undo(card.id)[0].summary == "Undone: 2 rows let through."


def test_the_checks_after_a_decision_hold_only_what_the_contract_holds(workspace):
    data = Dataset(workspace, "hold: none\ncolumns: {code: {allowed: [AB, CD], unique: true}}")
    data.scan("id,code\n1,AB\n2,ab\n")
    data.decide("accept", "allowed")
    assert (data.ids(), data.card("unique").held) == ([[1, 2], [], []], 0)
    data.decide("keep", "unique")
    assert data.open_rules() == []


def test_holding_less_releases_rows_and_keeps_them_flagged(workspace):
    data = Dataset(workspace, COLOURS)
    data.scan(PAINTS)
    preview = data.recheck(f"hold: none\n{COLOURS}", preview=True)
    assert (preview.released, preview.released_rows, data.ids()[1]) == (2, [(1, 1), (1, 3)], [1, 3])
    data.recheck(f"hold: none\n{COLOURS}")
    card = data.card("allowed")
    assert (data.ids()[0], card.anomalous_record_count, card.held, card.fixes) == ([1, 2, 3], 2, 0, 1)


def test_counts_are_of_the_rows_that_move_and_name_the_card_that_holds_the_rest(workspace):
    data = Dataset(workspace, "columns: {a: {min: 0}, b: {max: 9}}")
    data.scan("id,a,b\n1,-1,1\n2,-1,99\n3,-1,99\n")
    other, made = data.card("max").id, data.decide("reject", "min")
    assert made.summary == f"Rejected: 1 row let through. 2 rows stay held, on card {other}."
    assert workspace.undo(made.card)[0].summary.startswith("Undone. 3 rows are held again")
    assert sum(one.released for one in workspace.decide("keep", [made.card, other])) == 3


def test_fix_leaves_the_rows_with_no_fix_open_and_empty_keeps_them(workspace):
    data = Dataset(workspace, COLOURS)
    data.scan(PAINTS)
    data.decide("accept", "allowed", remedy="fix")
    assert (data.ids(), data.card("allowed").anomalous_record_count) == ([[1, 2], [3], []], 1)
    with pytest.raises(WinnowError, match="has a fix"):
        data.decide("accept", "allowed", remedy="fix")
    data.decide("accept", "allowed", remedy="empty")
    assert data.layer("gold", "colour") == ["red", "blue", None]


def test_a_required_cell_cannot_be_emptied(workspace):
    data = Dataset(workspace, "columns: {n: {min: 0, required: true}}")
    data.scan("id,n\n1,-1\n")
    with pytest.raises(WinnowError, match="would break a rule"):
        data.decide("accept", "min", remedy="empty")


def test_allowed_values_last_until_undone(workspace):
    data = Dataset(workspace, f"# Ours.\n{COLOURS}")
    data.scan("id,colour\n1,mauve\n2,red\n")
    made = data.decide("reject", "allowed", remedy="allow")
    assert made.summary == "Values allowed: 1 row let through."
    assert data.scan("id,colour\n3,mauve\n").gold == 1
    assert workspace.contract("d").text.startswith("# Ours.")
    workspace.undo(made.card)
    assert workspace.contract("d").columns["colour"].allowed == ("red", "blue", "green")


def test_a_formula_is_worked_out_for_each_row(workspace):
    data = Dataset(workspace, "columns: {amount: {type: decimal, max: 100}}")
    data.scan("id,amount\n1,8651\n2,12.5\n3,1999\n")
    card = data.card("max").id
    trial = workspace.try_answer("accept", card, edits=[Edit(formula="amount / 100")])
    assert [(one.old, one.new) for one in trial.changes] == [("1999", "19.99"), ("8651", "86.51")]
    assert workspace.decisions() == []
    for formula, refusal in (
        ("amount / 10", "above the maximum"),
        ("amount / 0", "gives no number"),
        ("(SELECT 1)", "The formula .* cannot run"),
        ("price / 100", "no column price"),
        ("amount + 'x'", "cannot be worked out"),
    ):
        with pytest.raises(WinnowError, match=refusal):
            workspace.decide("accept", card, edits=[Edit(formula=formula)])
    workspace.decide("accept", card, edits=[Edit(formula="Amount / 100")])
    assert data.layer("gold", "amount") == ["86.51", "12.50", "19.99"]


def test_each_flagged_value_can_get_its_own_replacement(workspace):
    data = Dataset(workspace, COLOURS)
    data.scan("id,colour\n1,RED\n2,mauve\n3,mauve\n4,teal\n")
    data.decide("accept", "allowed", edits=[Edit("blue", "colour", was="mauve")], remedy="fix")
    assert (data.layer("gold", "colour"), data.ids()[1]) == (["red", "blue", "blue"], [4])
    changes = workspace.log().entries[0].changes
    assert [(one.old, one.new, one.rows, one.typed) for one in changes] == [
        ("mauve", "blue", 2, True),
        ("RED", "red", 1, False),
    ]


def test_any_decision_is_undone_by_its_id(workspace):
    data = Dataset(workspace, "columns: {n: {min: 0}}")
    data.scan("id,n\n1,-1\n2,-2\n3,-3\n")
    first = data.decide("keep", "min", rows=[(1, 1)])
    data.decide("accept", "min")
    (undone,) = workspace.undo_decisions(first.id)
    assert data.ids() == [[], [1], [2, 3]]
    with pytest.raises(StaleCardError, match="already undone"):
        workspace.undo_decisions(first.id)
    with pytest.raises(WinnowError, match="cannot be undone"):
        workspace.undo_decisions(undone.id)


def test_assigned_and_snoozed_cards_leave_the_other_queues(workspace):
    data = Dataset(workspace, "owner: [ann@example.com, bo@example.com]\ncolumns: {a: {min: 0}, b: {max: 9}}")
    data.scan("id,a,b\n1,-1,1\n2,1,99\n")
    low, high = data.card("min").id, data.card("max").id

    def queue(owner, status="open"):
        return {card.id for card in workspace.queue(CardFilter(owner=owner, status=status), 9).cards}

    workspace.assign(low, "Bo@example.com")
    assert (queue("ann@example.com"), queue("bo@example.com")) == ({high}, {low, high})
    workspace.snooze(high, "2d")
    assert (queue("ann@example.com"), queue(None, "snoozed"), data.ids()[1]) == (set(), {high}, [1, 2])
    assert workspace.overview(owner="bo@example.com").open_cards.total() == 1
    workspace.snooze(high, None)
    assert queue("ann@example.com") == {high}
    with pytest.raises(WinnowError, match="in the past"):
        workspace.snooze(high, datetime.now(UTC) - timedelta(hours=1))
    with pytest.raises(WinnowError, match="not an owner"):
        workspace.assign(high, "stranger@example.com")
    with pytest.raises(NotAllowedError):
        Workspace(workspace.folder, User("guest@example.com", "viewer")).snooze(high, "1d")


@pytest.mark.parametrize("seed", [1, 2])
def test_a_cards_page_foretells_the_rows_that_an_answer_moves(workspace, seed):
    rng = random.Random(seed)
    blocking = ", blocking: true" * (seed == 2)
    data = Dataset(workspace, f"load: append\ncolumns: {{k: {{unique: true}}, a: {{min: 0{blocking}}}, b: {{max: 9}}}}")
    for day in range(2):
        rows = (f"{day}{n},{rng.randrange(25)},{rng.choice([1, 1, -1])},{rng.choice([1, 1, 99])}\n" for n in range(9))
        data.scan("id,k,a,b\n" + "".join(rows))
    gold = len(data.ids()[0])
    for card in rng.sample(workspace.cards(), 3):
        foretold = workspace.card_detail(card.id).prospects
        (made,) = workspace.decide("keep", card.id)
        assert made.released == len(data.ids()[0]) - gold
        assert foretold.released == made.released or (foretold.at_most and foretold.released > made.released)
        gold += made.released


def test_a_repeated_key_is_shown_with_its_original_and_cannot_pass_until_that_is_gone(workspace):
    data = Dataset(workspace, "load: append\ncolumns: {id: {unique: true}, n: {min: 0}}")
    data.scan("id,n\n1,-5\n")
    data.scan("id,n\n1,6\n")
    detail = workspace.card_detail(data.card("unique").id)
    assert (detail.records[0].original.cells, detail.prospects.can_pass) == ({"id": "1", "n": "-5"}, False)
    data.decide("accept", "min")
    assert workspace.card_detail(detail.card.id).prospects.released == data.decide("keep", "unique").released == 1


def test_a_muted_check_stays_silent_on_its_column(workspace):
    def day(first):
        cities = ["Springfield", "Shelbyville", "Ogdenville"] * 100 + ["Springfeild" if first == 0 else "Shelbyvile"]
        return "id,city\n" + "".join(f"{first + n},{city}\n" for n, city in enumerate(cities))

    data = Dataset(workspace)
    (card,) = data.scan(day(0)).cards
    (made,) = workspace.decide("reject", card, remedy="mute")
    assert (made.action, data.scan(day(1000)).cards) == ("Check muted", [])
    workspace.undo(card)
    assert data.scan(day(2000)).cards


def test_a_shortfall_waits_for_its_rows_until_it_is_written_off(workspace):
    table = sales(12)
    workspace.scan(table, "d", batch_by="day")
    (card,) = (one.id for one in workspace.cards() if one.cause == "partial_load")

    def fit():
        return workspace.status("d", now=datetime(2025, 7, 12, 12, tzinfo=UTC))[0].ok

    workspace.decide("accept", card)
    assert (fit(), workspace.card_detail(card).awaits_rows) == (False, True)
    workspace.decide("accept", card, remedy="write_off")
    assert fit()
    workspace.undo(card)
    workspace.undo(card)
    rest = sales(13, seed=2).query("day == day.iloc[-31]").head(170)
    workspace.scan(pd.concat([table, rest]), "d", batch_by="day")
    assert (workspace.card(card).status, fit()) == ("closed", True)
