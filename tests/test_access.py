import pandas as pd
import pytest

from core import User, WinnowError, Workspace
from core.contract.access import Roles, is_local
from core.errors import NotAllowedError
from core.queries.masking import HIDDEN
from tests.support.browser_data import CONTRACT, OWNER, SECRET, orders, scan_orders

ROLES = Roles.of({"admins": ["Boss@example.com", "group:data"], "viewers": "*@example.com"})
OUTSIDERS = [User("viewer@example.com", "viewer"), User("owner-of-another@example.com", "owner")]


@pytest.mark.parametrize(
    ("claims", "role"),
    [
        ({"email": "boss@EXAMPLE.com"}, "admin"),
        ({"email": "x@example.org", "groups": ["data"]}, "admin"),
        ({"email": OWNER}, "owner"),
        ({"email": "x@example.com", "email_verified": True}, "viewer"),
        ({"email": "boss@example.com", "email_verified": False}, None),
        ({"email": "x@example.com.example.org"}, None),
        ({"email": "group:data"}, None),
        ({"name": "boss@example.com"}, None),
    ],
)
def test_roles_follow_a_verified_email_or_a_group(claims, role):
    user = ROLES.user(claims, [OWNER])
    assert (user and user.role) == role


def test_a_misspelt_role_is_an_error():
    with pytest.raises(WinnowError, match="'admin'"):
        Roles.of({"admin": []})


@pytest.mark.parametrize(
    ("address", "headers", "trusted"),
    [
        ("127.0.0.1", {"Host": "localhost:8501", "Origin": "http://localhost:8501"}, True),
        ("::1", {"Host": "[::1]:8501"}, True),
        (None, {"Host": "localhost"}, False),
        ("0.0.0.0", {"Host": "localhost"}, False),
        ("127.0.0.1", {"Host": "example.com:8501"}, False),
        ("127.0.0.1", {"Host": "localhost", "Origin": "https://example.com"}, False),
        ("127.0.0.1", {"Host": "localhost", "X-Forwarded-For": "192.0.2.1"}, False),
    ],
)
def test_only_a_direct_request_on_loopback_needs_no_sign_in(address, headers, trusted):
    assert is_local(address, headers) is trusted


@pytest.mark.parametrize("user", OUTSIDERS)
def test_only_owners_decide_and_only_admins_change_data(workspace, write, user):
    card, theirs = scan_orders(workspace)["amount"], Workspace(workspace.folder, user)
    owners = Workspace(workspace.folder, User(OWNER, "owner"))
    for refused in (
        lambda: theirs.decide("keep", card),
        lambda: theirs.undo(card),
        lambda: owners.scan(orders(), "more"),
        lambda: owners.preview(write("a.csv", "a\n1\n")),
        lambda: owners.edit_contract("orders", ""),
    ):
        with pytest.raises(NotAllowedError):
            refused()
    assert owners.decide("keep", card)[0].who == OWNER


def everything(workspace, folder):
    """All that the library shows of orders, as one text."""
    cards, batches = workspace.cards(status="all"), workspace.batches("orders")
    metrics = workspace.metrics("orders")
    shown = [cards, batches, metrics, workspace.queue(limit=99), list(workspace.anomalies()), workspace.decisions()]
    shown += [workspace.log(), workspace.marks("orders"), workspace.contract_versions("orders")]
    shown += [workspace.contract("orders"), workspace.quality(), *(workspace.card_detail(one.id) for one in cards)]
    shown += [workspace.profile("orders", one.batch) for one in batches]
    for layer in ("bronze", "silver", "gold", "quarantine", "discarded"):
        workspace.export("orders", layer, folder / "out.csv")
        shown += [(folder / "out.csv").read_text(), workspace.rows("orders", layer).to_csv()]
        shown.append(workspace.search_rows("orders", layer)[0].to_csv())
    workspace.export_log(folder / "out.csv")
    return repr(shown) + (folder / "out.csv").read_text()


def test_no_sensitive_value_reaches_anyone_but_an_owner(workspace, write, tmp_path):
    table = orders().assign(salary=77_123, grade="ultra")
    table.loc[30, ["salary", "grade"]] = [98_765, "ulltra"]
    rules = {"salary": {"max": 88_888, "sensitive": True}, "grade": {"allowed": ["ultra"], "sensitive": True}}
    contract = CONTRACT | {"columns": CONTRACT["columns"] | rules, "rules": [{"sql": "amount * 4000 > salary"}]}
    text = table.to_csv(index=False) + "101,USD,extra,20,ragged@example.com,77123,ultra\n"
    workspace.scan(write("orders-2025-03-04.csv", text), contract=contract)
    renamed = orders().assign(salary=77_123, grade="ultra", id=range(200, 300)).rename(columns={"email": "mail"})
    workspace.scan(renamed, "orders", at="2025-03-05")
    workspace.decide("keep", next(one.id for one in workspace.cards() if one.rule == "min"), note=f"Ask {SECRET}")

    secrets = [SECRET, "buyer@", "ragged@", "77123", "98765", "88888", "ultra", "ulltra"]
    for_the_owner = everything(Workspace(workspace.folder, User(OWNER, "owner")), tmp_path)
    assert [one for one in secrets if one not in for_the_owner] == []
    for user in OUTSIDERS:
        shown = everything(Workspace(workspace.folder, user), tmp_path)
        assert [one for one in [*secrets, "77,123", "98,765", "88,888"] if one in shown] == []
        assert "Replace usd with USD" in shown


def test_a_viewer_cannot_find_or_chart_a_masked_value(workspace):
    scan_orders(workspace)
    viewers = Workspace(workspace.folder, OUTSIDERS[0])
    assert workspace.search_rows("orders", "quarantine", SECRET)[1] == 1
    assert viewers.search_rows("orders", "quarantine", SECRET)[1] == 0
    assert viewers.search_rows("orders", "gold", "buyer")[1] == 0
    assert set(viewers.rows("orders")["email"]) == {HIDDEN}
    for columns in (("email", None), ("amount", "EMAIL")):
        with pytest.raises(NotAllowedError):
            viewers.spread("orders", 1, *columns)


def test_a_column_is_masked_from_the_moment_that_it_is_marked(workspace):
    workspace.scan(pd.DataFrame({"Full Name": ["someone"] * 3}), "people")
    workspace.edit_contract("people", "columns: {full_name: {sensitive: true}}")
    viewers = Workspace(workspace.folder, OUTSIDERS[0])
    assert "someone" not in repr([viewers.profile("people"), viewers.rows("people", "bronze")])
