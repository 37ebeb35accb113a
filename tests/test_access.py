import time

import numpy as np
import pandas as pd
import pytest

from core import User, WinnowError, Workspace
from core.contract.access import Roles, is_local
from core.errors import NotAllowedError
from core.queries.masking import HIDDEN
from tests.support.browser_data import CONTRACT, OWNER, SECRET, orders, scan_orders

ROLES = Roles.of({"admins": ["Boss@example.com", "group:data"], "viewers": "*@example.com"})
VERIFIED = {"email_verified": True}
OUTSIDERS = [User("viewer@example.com", "viewer"), User("owner-of-another@example.com", "owner")]


@pytest.mark.parametrize(
    ("claims", "role"),
    [
        ({"email": "boss@EXAMPLE.com", "xms_edov": True}, "admin"),
        ({"email": "boss@example.com"}, None),
        ({"email": "boss@example.com", "xms_edov": "0"}, None),
        ({"email": "boss@example.com", "xms_edov": False, "email_verified": True}, None),
        ({"email": "x@example.org", "groups": ["data"]} | VERIFIED, "admin"),
        ({"email": OWNER, "email_verified": "true"}, "owner"),
        ({"email": "x@example.com", "email_verified": True}, "viewer"),
        ({"email": "boss@example.com", "email_verified": False}, None),
        ({"email": "x@example.com.example.org"} | VERIFIED, None),
        ({"email": "group:data"} | VERIFIED, None),
        ({"name": "boss@example.com"}, None),
    ],
)
def test_roles_follow_a_verified_email_or_a_group(claims, role):
    user = ROLES.user(claims, [OWNER])
    assert (user and user.role) == role


def test_a_silent_provider_is_trusted_only_when_the_settings_say_so():
    roles = Roles.of({"viewers": "*@example.com", "trust_provider": True})
    assert roles.user({"email": "x@example.com"}, []).role == "viewer"
    assert roles.user({"email": "x@example.com", "email_verified": False}, []) is None


def test_a_workspace_refuses_once_its_sign_in_has_ended_or_expired(workspace):
    card, claims = scan_orders(workspace)["amount"], {"email": OWNER, "exp": time.time() + 600} | VERIFIED
    tab, other_tab, phone = (Workspace(workspace.folder, ROLES.user(claims | {"iat": n}, [OWNER])) for n in (1, 1, 2))
    expired = Workspace(workspace.folder, ROLES.user(claims | {"exp": time.time() - 1}, [OWNER]))
    tab.user.sign_in.end()
    for refused in (other_tab, expired):
        with pytest.raises(NotAllowedError, match="no longer signed in"):
            refused.decide("keep", card)
        with pytest.raises(NotAllowedError, match="no longer signed in"):
            refused.rows("orders")
    assert phone.decide("keep", card)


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


def test_a_repeated_header_and_nested_fields_are_masked(workspace, write, tmp_path):
    contract = {"columns": {"email": {"sensitive": True}, "phone": {"sensitive": True}}}
    workspace.scan(write("a.csv", "id,email,phone,Email\n1,a@example.com,555-0100,b@example.com\n"), "orders", contract)
    nested = '{"id": 2, "email": "c@example.com", "phone": {"home": "555-0199"}}\n'
    workspace.scan(write("b.jsonl", nested), "orders")
    shown = everything(Workspace(workspace.folder, OUTSIDERS[0]), tmp_path)
    assert [one for one in ("b@example", "555-01") if one in shown] == []


def patients(rows=300):
    rng, words = np.random.default_rng(3), lambda: "".join(rng.choice(list("bdfgklmnaeiou"), 8)).capitalize()
    return pd.DataFrame(
        {
            "id": range(rows),
            "name": [words() for _ in range(rows)],
            "town": rng.choice(["Leeds", "York", "Bath"], rows),
            "illness": rng.choice(["Yakflu", "Emupox"], rows),
            "nights": rng.integers(1, 9, rows),
            "email": [f"{words()}@example.com" for _ in range(rows)],
            "remark": [f"Seen by {words()}" for _ in range(rows)],
        }
    ).astype(object)


def test_a_sensitive_value_is_masked_in_whatever_column_it_lands(workspace, write, tmp_path):
    table, secret = patients(), ["name", "illness", "email"]
    secrets = ["Yakflu", "Emupox", *table["name"], *table["email"]]
    for row, pair in enumerate([["name", "town"], ["illness", "nights"], ["email", "remark"], ["illness", "id"]]):
        table.loc[row, pair] = table.loc[row, pair[::-1]].tolist()
    table.loc[10] = [None, *table.loc[10][:-1]]
    table.loc[11] = [*table.loc[11][1:], None]
    table.loc[12, "remark"] = f"Write to {table.loc[12, 'email']}"
    contract = {"columns": {name: {"sensitive": True} for name in secret} | {"nights": {"type": "integer"}}}
    workspace.scan(write("orders.csv", table.to_csv(index=False)), contract=contract)

    viewers = Workspace(workspace.folder, OUTSIDERS[0])
    shown = everything(viewers, tmp_path) + workspace.suggest(dataset="orders")
    assert [one for one in secrets if one in shown] == []
    assert viewers.search_rows("orders", "bronze", "Emupox")[1] == 0
    assert viewers.rows("orders", "bronze")["id"][13:].tolist() == table["id"][13:].astype(str).tolist()


def test_columns_that_merely_look_like_a_sensitive_one_stay_readable(workspace):
    rng = np.random.default_rng(4)
    towns = [f"Town {letter}" for letter in "ABCDEFGHIJKLMNOPQRSTUVWXYZ"]
    table = patients().assign(age=rng.integers(1, 90, 300), home=rng.choice(towns, 300), town=rng.choice(towns, 300))
    secret = ["name", "illness", "email", "age", "home"]
    workspace.scan(table.astype(str), "orders", {"columns": {name: {"sensitive": True} for name in secret}})
    shown = Workspace(workspace.folder, OUTSIDERS[0]).rows("orders", "bronze")
    assert HIDDEN not in shown.drop(columns=secret).to_csv()


def test_a_metric_of_a_sensitive_column_is_not_charted_for_a_viewer(workspace):
    workspace.scan(pd.DataFrame({"pay": [7, 8], "n": [1, 2]}), "t", {"columns": {"pay": {"sensitive": True}}})
    keys = [workspace.add_metric("t", name, "sum", column) for name, column in (("bill", "pay"), ("count", "n"))]
    viewers = Workspace(workspace.folder, OUTSIDERS[0])
    assert [bool(one.series("t", key)) for one in (workspace, viewers) for key in keys] == [True, True, False, True]
