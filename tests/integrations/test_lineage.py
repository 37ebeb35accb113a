import json
from datetime import UTC, datetime

import pytest
from openlineage.client import event_v2 as events
from openlineage.client.facet_v2 import data_quality_assertions_dataset as assertions
from openlineage.client.facet_v2 import data_quality_metrics_input_dataset as metrics
from openlineage.client.facet_v2 import output_statistics_output_dataset as statistics
from openlineage.client.serde import Serde

from core.integrations.lineage import PRODUCER, queue_run, send_runs
from tests.support.examples import blocks, everything_stored, run_shell
from tests.support.servers import accept, web_server


def plain(event):
    """Without what the client adds that says nothing, and the versions, which move with its releases."""
    if isinstance(event, list):
        return list(map(plain, event))
    if not isinstance(event, dict):
        return event
    return {key: one.split("/")[-1] if "schemaURL" in key else plain(one) for key, one in event.items() if one != {}}


def test_the_pages_example_sends_what_the_official_client_would(tmp_path, write, workspace):
    path = write("orders.csv", "id,amount\n1,5\n2,-77\n3,\n")
    write("orders.yaml", "columns: {id: {unique: true}, amount: {min: 0}}")
    with web_server() as server:
        script = blocks("openlineage.md", "sh", {"https://lineage.example.com": server.url})[0]
        run_shell(script, tmp_path, {"LINEAGE_SECRET": "the-api-key"})
    start, end = server.accepted
    assert (start.path, start.headers["Authorization"]) == ("/api/v1/lineage", "Bearer the-api-key")
    assert start.body["eventType"] == "START"
    assert b"the-api-key" not in everything_stored(workspace)
    outcomes = [("min", False, "amount", "error"), ("min_rows", True), ("unique", True, "id")]
    columns = {"id": metrics.ColumnMetrics(0, 3), "amount": metrics.ColumnMetrics(1, 2)}
    quality = {
        "dataQualityMetrics": metrics.DataQualityMetricsInputDatasetFacet(columns, 3, producer=PRODUCER),
        "dataQualityAssertions": assertions.DataQualityAssertionsDatasetFacet(
            [assertions.Assertion(*outcome) for outcome in outcomes], producer=PRODUCER
        ),
    }
    written = {"outputStatistics": statistics.OutputStatisticsOutputDatasetFacet(2, producer=PRODUCER)}
    expected = events.RunEvent(
        eventType=events.RunState.COMPLETE,
        eventTime=end.body["eventTime"],
        producer=PRODUCER,
        run=events.Run(start.body["run"]["runId"]),
        job=events.Job("shop", "scan.orders"),
        inputs=[events.InputDataset("file", str(path), inputFacets=quality)],
        outputs=[events.OutputDataset("shop", "orders.gold", outputFacets=written)],
    )
    assert plain(end.body) == plain(json.loads(Serde.to_json(expected)))


def test_events_wait_out_an_outage(workspace, write, monkeypatch, caplog):
    with web_server(lambda request: (503, b"")) as server:
        monkeypatch.setenv("OPENLINEAGE_URL", server.url)
        assert workspace.scan(write("orders.csv", "id\n1\n"))[0].gold == 1
        assert "HTTP 503" in caplog.text
        server.answer = accept
        workspace.monitor()
        workspace.monitor()
    assert [request.body["eventType"] for request in server.accepted] == ["START", "COMPLETE"]


@pytest.fixture
def server(monkeypatch):
    with web_server() as running:
        monkeypatch.setenv("OPENLINEAGE_URL", running.url)
        yield running


def test_nothing_is_kept_or_sent_while_it_is_disabled(server, workspace, write, monkeypatch):
    server.answer = lambda request: (503, b"")
    workspace.scan(write("before.csv", "id\n1\n"))
    server.answer = accept
    monkeypatch.setenv("OPENLINEAGE_DISABLED", " True")
    workspace.scan(write("meanwhile.csv", "id\n1\n"))
    assert not server.accepted
    monkeypatch.setenv("OPENLINEAGE_DISABLED", "false")
    workspace.monitor()
    assert {request.body["job"]["name"] for request in server.accepted} == {"scan.before"}


@pytest.mark.parametrize("scheme", ["s3", "s3a", "s3n"])
def test_a_bucket_has_one_name(server, workspace, write, scheme):
    (result,) = workspace.scan(write("orders.csv", "id\n1\n"))
    with workspace._store.transaction() as db:
        queue_run(db, result, (f"{scheme}://lake", "/orders.csv"), datetime.now(UTC))
    send_runs(workspace._store)
    assert server.accepted[-1].body["inputs"][0]["namespace"] == "s3://lake"


def test_conditional_rules_and_metrics_are_listed(server, workspace, write):
    contract = {
        "columns": {
            "n": {"role": "measure", "when": [{"where": f"kind = '{kind}'", "min": 0} for kind in "ab"]},
            "kind": {"required": True, "where": "n > 0"},
            "gone": {"required": True},
        },
        "rules": [{"sql": "n < 9", "where": "kind = 'a'"}, {"sql": "gone > 0"}, {"unique": ["kind"], "where": "n > 0"}],
        "metrics": [{"name": name, "sql": "sum(n)", "max": most} for name, most in (("small", 1), ("large", 99))],
    }
    workspace.scan(write("orders.csv", "kind,n\na,-1\nb,5\n"), contract=contract)
    listed = server.accepted[-1].body["inputs"][0]["inputFacets"]["dataQualityAssertions"]["assertions"]
    assert {(one["assertion"], one.get("column")): one.get("severity") for one in listed} == {
        ("min where kind = 'a'", "n"): "error",
        ("missing_column", "gone"): "error",
        ("metric small", None): "warn",
        ("metric large", None): None,
        ("min where kind = 'b'", "n"): None,
        ("required where n > 0", "kind"): None,
        ("n < 9 where kind = 'a'", None): None,
        ("unique where n > 0", "kind"): None,
        ("min_rows", None): None,
    }
    assert all(one["success"] != ("severity" in one) for one in listed)
