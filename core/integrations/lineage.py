"""An OpenLineage run for each batch, with the data quality facets. It holds counts and names, and no row value."""

import os
import re
import uuid
from datetime import UTC, datetime
from typing import Any

from ..engine.sql import Connection
from ..errors import OutageError, log
from ..model.results import ScanResult
from ..store.contracts import current_contract
from ..store.database import Store
from ..store.lineage_events import Json, column_profiles, fired_rules, note_attempt, queue_events, waiting_events
from .assertions import assertions
from .web import Service

Origin = tuple[str, str]  # a source's namespace and name
PRODUCER = "urn:winnow-dq"
_SPEC = "https://openlineage.io/spec"


def queue_run(db: Connection, result: ScanResult, origin: Origin | None, started: datetime) -> None:
    """Call it in the batch's transaction."""
    if _is_disabled():
        return
    namespace = os.environ.get("OPENLINEAGE_NAMESPACE") or "winnow"
    columns = {
        name: {"nullCount": column["missing"], "distinctCount": column["distinct"]}
        for name, column in column_profiles(db, result.batch).items()
    }
    contract = current_contract(db, result.dataset)
    outcomes = assertions(contract, fired_rules(db, result.batch), late=result.outcome == "extended")
    quality = {
        "dataQualityMetrics": _facet("1-0-3", "DataQualityMetricsInput", rowCount=result.rows, columnMetrics=columns),
        "dataQualityAssertions": _facet("1-2-0", "DataQualityAssertions", assertions=outcomes),
    }
    written = {"outputStatistics": _facet("1-0-2", "OutputStatisticsOutput", rowCount=result.gold)}
    place, name = origin or (namespace, f"{result.dataset}.bronze")
    source = {"namespace": re.sub("^s3[an]://", "s3://", place), "name": name}  # one bucket, whichever driver reads it
    gold = {"namespace": namespace, "name": f"{result.dataset}.gold"}
    run = {
        "producer": PRODUCER,
        "schemaURL": f"{_SPEC}/2-0-2/OpenLineage.json#/$defs/RunEvent",
        "run": {"runId": str(uuid.uuid4())},
        "job": {"namespace": namespace, "name": f"scan.{result.dataset}"},
    }
    start = run | {"eventType": "START", "eventTime": started.isoformat(), "inputs": [source], "outputs": [gold]}
    end = run | {
        "eventType": "COMPLETE",
        "eventTime": datetime.now(UTC).isoformat(),
        "inputs": [source | {"inputFacets": quality}],
        "outputs": [gold | {"outputFacets": written}],
    }
    queue_events(db, result.batch, [start, end])


def send_runs(store: Store) -> None:
    if _is_disabled():
        return
    key = os.environ.get("OPENLINEAGE_API_KEY")
    service = Service("The OpenLineage server", "OPENLINEAGE_URL", key and f"Bearer {key}")
    with store.dataset_lock("\nlineage"):
        with store.session() as db:
            waiting = waiting_events(db)
        for batch, events in waiting.items():
            try:
                for event in events:
                    service.post(os.environ.get("OPENLINEAGE_ENDPOINT") or "api/v1/lineage", event)
            except OutageError as error:
                with store.transaction() as db:
                    note_attempt(db, batch, sent=False)
                log.warning(f"{error} The next scan or monitor sends its events.")
                return
            with store.transaction() as db:
                note_attempt(db, batch, sent=True)


def _is_disabled() -> bool:
    return os.environ.get("OPENLINEAGE_DISABLED", "").strip().lower() == "true"  # as the official client reads it


def _facet(version: str, kind: str, **content: Any) -> Json:
    name = f"{kind}DatasetFacet"
    return {"_producer": PRODUCER, "_schemaURL": f"{_SPEC}/facets/{version}/{name}.json#/$defs/{name}"} | content
