import json

from openlineage.client import event_v2 as events
from openlineage.client.facet_v2 import data_quality_assertions_dataset as assertions
from openlineage.client.facet_v2 import data_quality_metrics_input_dataset as metrics
from openlineage.client.facet_v2 import output_statistics_output_dataset as statistics
from openlineage.client.serde import Serde

from core.integrations.lineage import PRODUCER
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
    outcomes = [("min", False, "amount"), ("min_rows", True), ("unique", True, "id")]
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
