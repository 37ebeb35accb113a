import pytest

from core import Edit, WinnowError
from core.errors import StaleCardError
from tests.support.datasets import Dataset

AMOUNTS = "columns: {id: {type: integer, unique: true}, amount: {type: decimal, min: 0}}"
COLOURS = "columns: {colour: {allowed: [red, blue, green]}}"


@pytest.mark.parametrize(
    ("verdict", "after"), [("accept", [[1], [], [2]]), ("reject", [[1, 2], [], []]), ("keep", [[1, 2], [], []])]
)
def test_a_verdict_moves_the_rows_and_undo_returns_them(workspace, verdict, after):
    data = Dataset(workspace, AMOUNTS)
    data.scan("id,amount\n1,5\n2,-7\n")
    decision = data.decide(verdict, "min", note="asked finance", cause="Vendor resend")
    assert data.ids() == after
    assert (decision.who, decision.note) == (workspace.user.name, "asked finance")
    assert workspace.card(decision.card).cause == "vendor_resend"
    workspace.undo(decision.card)
    assert data.ids() == [[1], [2], []]
    assert data.card("min").cause == "invalid_value"
    assert [(one.verdict, one.undone) for one in workspace.decisions()] == [("undo", False), (verdict, True)]


def test_accept_applies_fixes_discards_the_rest_and_says_so_first(workspace):
    data = Dataset(workspace, COLOURS)
    data.scan("id,colour\n1,RED\n2,blue\n3,mauve\n4,bleu\n")
    card = data.card("allowed")
    assert (card.anomalous_record_count, card.fixes, card.discards) == (3, 2, 1)
    assert data.decide("accept", "allowed").summary == "Accepted: 2 rows fixed, 1 row discarded."
    assert data.layer("gold", "id", "colour") == [("1", "red"), ("2", "blue"), ("4", "blue")]
    assert data.layer("bronze", "colour") == ["RED", "blue", "mauve", "bleu"]


def test_a_row_on_two_cards_waits_for_both(workspace):
    data = Dataset(workspace, "columns: {a: {min: 0}, b: {max: 9}}")
    data.scan("id,a,b\n1,1,1\n2,-1,99\n")
    assert data.layer("quarantine", "anomaly_reason") == [
        "a is -1, which is below the minimum of 0; b is 99, which is above the maximum of 9"
    ]
    data.decide("reject", "min")
    assert data.ids() == [[1], [2], []]
    data.decide("keep", "max")
    assert data.ids() == [[1, 2], [], []]


def test_discarding_a_row_closes_its_other_card_until_undone(workspace):
    data = Dataset(workspace, "columns: {a: {min: 0}, b: {max: 9}}")
    data.scan("id,a,b\n1,1,1\n2,-1,99\n")
    card = data.decide("accept", "min").card
    assert data.open_rules() == []
    workspace.undo(card)
    assert data.open_rules() == ["max", "min"]


def test_a_fix_that_satisfies_another_rule_closes_that_card(workspace):
    data = Dataset(workspace, "columns: {colour: {allowed: [red, blue]}}\nrules: [{sql: colour = lower(colour)}]")
    data.scan("id,colour\n1,RED\n")
    data.decide("accept", "allowed")
    assert (data.layer("gold", "colour"), data.open_rules()) == (["red"], [])


def test_a_fixed_row_that_still_fails_gets_a_card_that_undo_takes_back(workspace):
    data = Dataset(workspace, "columns: {code: {allowed: [AB, CD], unique: true}}")
    data.scan("id,code\n1,AB\n2,ab\n")
    decision = data.decide("accept", "allowed")
    assert (decision.new_cards, data.ids()) == ([data.card("unique").id], [[1], [2], []])
    data.decide("accept", "unique")
    workspace.undo(decision.card)
    assert (data.ids(), [card.rule for card in workspace.cards(status="all")]) == ([[1], [2], []], ["allowed"])


def test_a_later_batch_meets_the_fixed_key(workspace):
    data = Dataset(workspace, "columns: {code: {allowed: [AB, CD, EF, GH], unique: true}}")
    data.scan("id,code\n1,ab\n")
    data.scan("id,code\n2,CD\n")
    data.decide("accept", "allowed")
    data.scan("id,code\n3,AB\n4,EF\n5,GH\n")
    assert data.ids() == [[1, 2, 4, 5], [3], []]


def test_a_returning_row_gets_the_unique_card(workspace):
    data = Dataset(workspace, "columns: {k: {unique: true}, amount: {min: 0}}")
    data.scan("id,k,amount\n1,A,-5\n2,B,5\n")
    card = data.decide("accept", "min").card
    data.scan("id,k,amount\n3,A,5\n")
    workspace.undo(card)
    data.decide("reject", "min")
    assert (data.ids(), data.open_rules()) == ([[2, 3], [1], []], ["unique"])


def test_rejecting_a_repeat_cannot_put_a_key_in_gold_twice(workspace):
    data = Dataset(workspace, AMOUNTS)
    data.scan("id,amount\n1,5\n1,6\n")
    assert data.decide("reject", "unique").summary == "Rejected. 1 row stays held, on card 2."
    assert data.ids() == [[1], [1], []]


def test_a_value_that_its_type_cannot_hold_cannot_be_let_through(workspace):
    data = Dataset(workspace, AMOUNTS)
    data.scan("id,amount\n1,5\n2,twelve\n")
    with pytest.raises(WinnowError, match=r"'twelve'.*not a number.*Accept.*recheck"):
        data.decide("reject", "type")
    assert (data.ids(), workspace.decisions()) == ([[1], [2], []], [])
    data.decide("accept", "type", edits=[Edit("12.125")])
    assert data.layer("gold", "amount") == ["5.000", "12.125"]


def test_an_inferred_type_gives_way_to_a_reject(workspace):
    data = Dataset(workspace)
    data.scan("id,size\n" + "".join(f"{n},{10 + n % 7}\n" for n in range(300)) + "300,extra large\n")
    card = data.decide("reject", "type").card
    assert data.layer("gold", "size")[-2:] == ["15", "extra large"]
    workspace.undo(card)
    assert data.ids()[1] == [300]


def test_single_rows_are_decided_and_undone_apart(workspace):
    data = Dataset(workspace, AMOUNTS)
    data.scan("id,amount\n1,-1\n2,-2\n3,-3\n")
    card = data.card("min").id
    workspace.decide("keep", card, rows=[(1, 1)])
    workspace.decide("accept", card, rows=[(1, 2)], edits=[Edit("2")])
    assert (data.layer("gold", "amount"), workspace.card(card).anomalous_record_count) == (["-1", "2"], 1)
    workspace.undo(card, rows=[(1, 1)])
    assert data.ids() == [[2], [1, 3], []]
    with pytest.raises(WinnowError, match="Row 1:2 is not waiting"):
        workspace.decide("keep", card, rows=[(1, 2)])


@pytest.mark.parametrize(("typed", "why"), [("lots", "lots, which is not a number"), ("-2", "-2, which is below")])
def test_a_typed_value_that_fails_a_rule_is_refused(workspace, typed, why):
    data = Dataset(workspace, AMOUNTS)
    data.scan("id,amount\n1,-1\n")
    with pytest.raises(WinnowError, match=f"row 1: amount is {why}"):
        data.decide("accept", "min", edits=[Edit(typed)])
    assert (data.ids(), data.open_rules(), workspace.decisions()) == ([[], [1], []], ["min"], [])


def test_a_value_for_a_rule_over_several_columns_needs_its_column(workspace):
    data = Dataset(workspace, "rules: [{name: ordered, sql: a <= b}]")
    data.scan("id,a,b\n1,9,2\n")
    with pytest.raises(WinnowError, match="Name the column"):
        data.decide("accept", "sql", edits=[Edit("1")])
    data.decide("accept", "sql", edits=[Edit("1", "A")])
    assert data.layer("gold", "a", "b") == [("1", "2")]


def test_a_typed_fix_is_proposed_when_the_value_returns(workspace):
    data = Dataset(workspace, COLOURS)
    data.scan("id,colour\n1,crimson\n")
    card = data.decide("accept", "allowed", edits=[Edit("red")]).card
    data.scan("id,colour\n2,crimson\n")
    assert data.card("allowed").fix == "Replace crimson with red"
    data.decide("reject", "allowed")
    workspace.undo(card)
    data.scan("id,colour\n3,crimson\n")
    assert [one.fix for one in workspace.anomalies()][-1] is None


def test_a_fix_does_not_need_a_reference_of_another_column(workspace, write):
    accounts = write("accounts.csv", "k\nA\n")
    data = Dataset(workspace, "columns: {colour: {allowed: [red]}, k: {references: {source: accounts.csv, column: k}}}")
    data.scan("id,k,colour\n1,A,RED\n")
    accounts.unlink()
    data.decide("accept", "allowed")
    assert data.layer("gold", "colour") == ["red"]


def test_only_the_card_as_it_was_seen_is_decided(workspace):
    data = Dataset(workspace, AMOUNTS)
    data.scan("id,amount\n1,-1\n")
    seen = data.card("min")
    data.scan("id,amount\n2,-2\n")
    with pytest.raises(StaleCardError, match="changed since you saw it"):
        workspace.decide("accept", seen.id, revisions={seen.id: seen.revision})
    workspace.decide("keep", seen.id)
    with pytest.raises(StaleCardError, match=f"already kept by {workspace.user.name}"):
        workspace.decide("accept", seen.id)


def test_several_cards_are_decided_all_or_none(workspace):
    data = Dataset(workspace, AMOUNTS)
    data.scan("id,amount\n1,-1\n2,twelve\n")
    with pytest.raises(WinnowError):
        workspace.decide("reject", [data.card("min").id, data.card("type").id])
    assert data.ids() == [[], [1, 2], []]
