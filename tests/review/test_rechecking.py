from tests.support.datasets import Dataset


def test_a_looser_rule_releases_just_the_rows_that_now_pass(workspace):
    data = Dataset(workspace, "columns: {amount: {min: 0}}")
    data.scan("id,amount\n1,5\n2,-3\n3,-70\n")
    old = data.card("min").id
    looser = "columns: {amount: {min: -10, max: 4}}"
    assert data.recheck(looser, preview=True).released == 1
    assert (data.ids(), workspace.contract("d").columns["amount"].min) == ([[1], [2, 3], []], "0")
    result = data.recheck(looser)
    assert (result.released, result.still_held, result.closed_cards) == (1, 1, [old])
    assert data.ids() == [[1, 2], [3], []]  # gold does not meet the new maximum
    assert data.card("min").title == "amount is below the minimum of -10"


def test_an_unchanged_contract_changes_nothing(workspace):
    data = Dataset(workspace, "columns: {amount: {min: 0}, id: {unique: true}}")
    data.scan("id,amount\n1,5\n2,-3\n1,6\n")
    result = workspace.recheck("d")
    assert (result.released, result.still_held, result.closed_cards, result.new_cards) == (0, 2, [], [])


def test_rules_that_are_gone_close_their_cards(workspace):
    data = Dataset(workspace, "min_rows: 9\ncolumns: {id: {unique: true}, gone: {}, n: {type: integer}}")
    data.scan("id,n\n1,5\n1,many\n")
    data.recheck("columns: {n: {type: text}}")
    assert (data.layer("gold", "n"), data.open_rules()) == (["5", "many"], [])


def test_a_new_type_never_blanks_a_value_in_gold(workspace):
    data = Dataset(workspace, "columns: {n: {type: text}, m: {min: 0}}")
    data.scan("id,n,m\n1,many,1\n2,5,-1\n")
    data.recheck("columns: {n: {type: integer}}")
    assert data.layer("gold", "n") == ["many", "5"]


def test_a_changed_file_releases_its_orphans(workspace, write):
    write("accounts.csv", "k\nA\n")
    data = Dataset(workspace, "columns: {account: {references: {source: accounts.csv, column: k}}}")
    data.scan("id,account\n1,A\n2,B\n3,C\n")
    write("accounts.csv", "k\nA\nB\n")
    workspace.recheck("d")
    assert data.ids() == [[1, 2], [3], []]


def test_orphans_are_released_when_their_parent_arrives(workspace, write):
    workspace.scan(write("accounts.csv", "k\nA\n"), at="2025-03-01")
    data = Dataset(workspace, "columns: {account: {references: {dataset: accounts, column: k}}}")
    data.scan("id,account\n1,A\n2,B\n")
    workspace.scan(write("accounts.csv", "k\nZ\n"), at="2025-03-02")
    assert (data.ids(), workspace.decisions()) == ([[1], [2], []], [])
    workspace.scan(write("accounts.csv", "k\nB\n"), at="2025-03-03")
    assert (data.ids(), data.card("references", "closed").status) == ([[1, 2], [], []], "closed")


def test_a_wider_threshold_releases_named_outliers(workspace):
    data = Dataset(workspace, "outliers: [{column: x, method: iqr}]")
    data.scan("id,x\n" + "".join(f"{n},{x}\n" for n, x in enumerate([10 + n % 10 for n in range(60)] + [30, 400])))
    assert data.ids()[1] == [60, 61]
    data.recheck("outliers: [{column: x, method: iqr, threshold: 6}, {column: added_later, method: mad}]")
    assert data.ids()[1] == [61]
