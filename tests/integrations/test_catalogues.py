import base64
import threading
from itertools import pairwise

import pytest

from core import User, Workspace
from core.contract.model import RangerResource
from core.integrations import web
from core.integrations.catalogues.ranger import access_to
from tests.support.examples import blocks, everything_stored, run_shell
from tests.support.servers import web_server

PASSWORD = "pässword-7"
LOGIN = "Basic " + base64.b64encode(f"winnow:{PASSWORD}".encode()).decode()
ENTITIES = {
    "orders": ("hive_table", "ACTIVE"), "load": ("hive_process", "ACTIVE"), "daily": ("hive_table", "ACTIVE"),
    "publish": ("spark_job", "ACTIVE"), "board": ("bi_report", "ACTIVE"), "old": ("hive_table", "DELETED"),
}  # fmt: skip
EDGES = ["orders load", "load daily", "load old", "daily publish", "publish board", "publish orders"]


def item(*rights, **named):
    return {"accesses": [{"type": right, "isAllowed": True} for right in rights or ["select"]]} | named


def policy(name="p", columns=("*",), **parts):
    return {"name": name, "isEnabled": True, "policyType": 0, "resources": {"column": {"values": columns}}} | parts


def atlas(request):
    if request.path == "/api/atlas/v2/entity/uniqueAttribute/type/hive_table":
        if request.query == {"attr:qualifiedName": "sales.orders@prod"}:
            return 200, {"entity": {"guid": "orders", "typeName": "hive_table", "attributes": {}}}
        return 404, {"errorCode": "ATLAS-404-00-009", "errorMessage": "Instance does not exist"}
    assert (request.path, request.query["direction"]) == ("/api/atlas/v2/lineage/orders", "OUTPUT")
    return 200, {
        "baseEntityGuid": "orders",
        "guidEntityMap": {
            guid: {"typeName": kind, "status": status, "displayText": guid} for guid, (kind, status) in ENTITIES.items()
        },
        "relations": [dict(zip(("fromEntityId", "toEntityId"), edge.split(), strict=True)) for edge in EDGES],
    }


def catalogues(request):
    if request.headers["Authorization"] != LOGIN:
        return 401, b""
    if request.path != "/service/public/v2/api/policies/hive/for-resource":
        return atlas(request)
    if request.query != {"serviceName": "prod_hive", "resource:database": "sales", "resource:table": "orders"}:
        return 400, {"statusCode": 1, "msgDesc": "Invalid resource specified"}
    return 200, [policy("readers", policyItems=[item(groups=["analysts"])], allowExceptions=[item(users=["bob"])])]


@pytest.fixture
def server(monkeypatch):
    with web_server(catalogues) as running:
        for name in ("ATLAS", "RANGER"):
            for part, value in {"URL": running.url, "USER": "winnow", "PASSWORD": PASSWORD}.items():
                monkeypatch.setenv(f"WINNOW_{name}_{part}", value)
        yield running


@pytest.fixture
def orders(write):
    return write("orders.csv", "id,amount\n1,5\n2,-1\n"), write("orders.yaml", blocks("catalogues.md", "yaml")[0])


@pytest.fixture
def card(workspace, orders):
    return workspace.scan(orders[0], contract=orders[1])[0].cards[0]


def test_the_pages_example(server, orders, tmp_path, workspace):
    swaps = {"https://atlas.example.com": server.url, "https://ranger.example.com": server.url}
    secrets = {"ATLAS_SECRET": PASSWORD, "RANGER_SECRET": PASSWORD}
    shown = run_shell(blocks("catalogues.md", "sh", swaps)[0], tmp_path, secrets).stdout
    assert "board" in shown
    assert "select; except user bob" in shown
    assert PASSWORD.encode() not in everything_stored(workspace) + shown.encode()


def test_downstream_comes_from_contracts_and_lineage(server, workspace, card, write):
    for child, parent in (("lines", "orders"), ("returns", "lines")):
        contract = {"columns": {"id": {"references": {"dataset": parent, "column": "id"}}}}
        workspace.scan(write(f"{child}.csv", "id\n1\n"), contract=contract)
    assert not server.accepted
    impact = workspace.impact(card)
    assert [(one.name, one.steps, one.known_from) for one in impact.downstream] == [
        ("daily", 1, "atlas"), ("lines", 1, "contract"), ("board", 2, "atlas"), ("returns", 2, "contract"),
    ]  # fmt: skip
    assert impact.downstream_complete
    assert not impact.notes
    assert Workspace(workspace.folder, User("vi", "viewer")).impact(card).access is None


@pytest.mark.parametrize(("steps", "shortcut", "complete"), [(9, 0, True), (10, 0, False), (10, 9, False)])
def test_lineage_that_reaches_the_depth_limit_is_not_complete(server, workspace, card, steps, shortcut, complete):
    chain = ["orders", *(f"{kind}{step}" for step in range(1, steps + 1) for kind in ("job", "table"))]
    edges = [*pairwise(chain), *([("job1", f"table{shortcut}")] if shortcut else [])]
    graph = {
        "guidEntityMap": {guid: {"typeName": "hive_table", "displayText": guid} for guid in chain},
        "relations": [{"fromEntityId": start, "toEntityId": end} for start, end in edges],
    }
    server.answer = lambda request: (200, graph) if "lineage" in request.path else catalogues(request)
    impact = workspace.impact(card)
    assert (len(impact.downstream), impact.downstream_complete) == (steps, complete)
    assert ["may go further" in note for note in impact.notes] == ([] if complete else [True])


def test_a_failure_is_unknown_and_never_nobody(server, workspace, card, monkeypatch):
    replies = {
        "refused the login": (401, b""),
        "login has expired": (419, b""),
        "HTTP 400": (400, {"statusCode": 1, "msgDesc": "no such service"}),
        "HTTP 503": (503, b""),
        "Atlas has no hive_table named": (404, {"errorCode": "ATLAS-404-00-009"}),
        "did not answer with JSON": (200, b"<html>Sign in</html>"),
        "not of the expected form": (200, {"other": "server"}),
        "does not mean that there is none": (200, []),
    }

    def assert_unknown(words):
        impact = workspace.impact(card)
        assert (impact.access, impact.downstream_complete) == (None, False)
        assert words in " ".join(impact.notes)

    for words, reply in replies.items():
        server.answer = lambda request, reply=reply: reply
        assert_unknown(words)
    released = threading.Event()
    server.answer = lambda request: released.wait() and (503, b"")
    monkeypatch.setattr(web, "TIMEOUT", 0.1)
    assert_unknown("did not answer within")
    released.set()


ANA, STAFF, PUBLIC = {"users": ["ana"]}, {"groups": ["staff"]}, {"groups": ["public"]}
GRANT = policy(policyItems=[item(**ANA)])
ANA_ALLOWED, ANA_DENIED = ("user ana", "allowed", "select"), ("user ana", "denied", "select")


@pytest.mark.parametrize(
    ("policies", "expected"),
    [
        ([policy(policyItems=[item(**ANA)], isEnabled=False)], []),
        ([policy(policyItems=[item(**ANA)], allowExceptions=[item(**ANA)])], []),
        ([policy(policyItems=[item(**ANA)], allowExceptions=[item(users=["bob"])])], [ANA_ALLOWED]),
        ([policy(policyItems=[item("select", "drop", **ANA)], allowExceptions=[item("drop", **ANA)])], [ANA_ALLOWED]),
        ([GRANT, policy(denyPolicyItems=[item(**ANA)])], [ANA_DENIED]),
        ([GRANT, policy(denyPolicyItems=[item(**PUBLIC)])], [("everyone", "denied", "select")]),
        ([GRANT, policy(denyPolicyItems=[item(**STAFF)])], [ANA_ALLOWED, ("group staff", "denied", "select")]),
        (
            [GRANT, policy(denyPolicyItems=[item(**PUBLIC)], denyExceptions=[item(**ANA)])],
            [ANA_ALLOWED, ("everyone", "denied", "select; except user ana")],
        ),
        (
            [GRANT, policy(columns=["iban"], denyPolicyItems=[item(**ANA)], validitySchedules=[{"endTime": "2030"}])],
            [ANA_ALLOWED, ("user ana", "denied", "select; on iban; at set times")],
        ),
        (
            [GRANT | {"policyPriority": 1}, policy(denyPolicyItems=[item(**ANA)])],
            [("user ana", "allowed", "select; overrides other policies"), ANA_DENIED],
        ),
        ([GRANT | {"isDenyAllElse": True}], [ANA_ALLOWED, ("everyone else", "denied", "all")]),
        (
            [
                policy(columns=["iban"], dataMaskPolicyItems=[item(**ANA, dataMaskInfo={"dataMaskType": "MASK_HASH"})]),
                policy(rowFilterPolicyItems=[item(roles=["eu"], rowFilterInfo={"filterExpr": "region = 'EU'"})]),
            ],
            [("user ana", "masked", "MASK_HASH; on iban"), ("role eu", "filtered", "only some rows")],
        ),
    ],
)
def test_policies_are_read_with_their_denials_exceptions_and_masks(server, policies, expected):
    server.answer = lambda request: (200, policies)
    found = access_to(RangerResource(service="prod_hive", resource={"table": "orders"}))
    assert [(one.who, one.effect, one.detail) for one in found] == expected


def test_a_ranger_resource_is_not_taken_for_a_dataset_of_the_same_name(workspace, write):
    ranger = {"ranger": {"service": "bq", "resource": {"dataset": "sales"}}}
    workspace.scan(write("sales.csv", "id\n1\n"))
    workspace.scan(write("orders.csv", "id\n1\n"), contract=ranger)
    assert workspace.rename("sales", "takings") == []
    assert workspace.contract("orders").ranger.resource == {"dataset": "sales"}
