"""An OpenLineage run for each batch, with the data quality facets. It holds counts and names, and no row value."""

import json
import os
import uuid
from datetime import UTC, datetime
from typing import Any

from ..contract import Contract, name_key
from ..engine.sql import Connection, scalar
from ..errors import OutageError, log
from ..model.results import ScanResult
from ..store.contracts import current_contract
from ..store.database import Store, insert
from .web import Service

Json = dict[str, Any]
Origin = tuple[str, str]  # a source's namespace and name
PRODUCER = "urn:winnow-dq"
_SPEC = "https://openlineage.io/spec"
_NOT_RULES = {"blocking", "sensitive", "why"}


def queue_run(db: Connection, result: ScanResult, origin: Origin | None, started: datetime) -> None:
    """Call it in the batch's transaction."""
    namespace = os.environ.get("OPENLINEAGE_NAMESPACE") or "winnow"
    profile = json.loads(scalar(db, f"SELECT profile FROM profiles WHERE batch = {result.batch}") or "{}")
    columns = {
        name: {"nullCount": column["missing"], "distinctCount": column["distinct"]}
        for name, column in profile.get("columns", {}).items()
    }
    quality = {
        "dataQualityMetrics": _facet("1-0-3", "DataQualityMetricsInput", rowCount=result.rows, columnMetrics=columns),
        "dataQualityAssertions": _facet("1-2-0", "DataQualityAssertions", assertions=_assertions(db, result)),
    }
    written = {"outputStatistics": _facet("1-0-2", "OutputStatisticsOutput", rowCount=result.gold)}
    source = dict(zip(("namespace", "name"), origin or (namespace, f"{result.dataset}.bronze"), strict=True))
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
    insert(db, "lineage_events", [{"batch": result.batch, "events": json.dumps([start, end])}])


def send_runs(store: Store) -> None:
    key = os.environ.get("OPENLINEAGE_API_KEY")
    service = Service("The OpenLineage server", "OPENLINEAGE_URL", key and f"Bearer {key}")
    with store.dataset_lock("\nlineage"):
        with store.session() as db:
            waiting = db.execute("SELECT batch, events FROM lineage_events ORDER BY attempts, batch").fetchall()
        for batch, events in waiting:
            try:
                for event in json.loads(events):
                    service.post(os.environ.get("OPENLINEAGE_ENDPOINT") or "api/v1/lineage", event)
            except OutageError as error:
                with store.transaction() as db:
                    db.execute(f"UPDATE lineage_events SET attempts = attempts + 1 WHERE batch = {batch}")
                log.warning(f"{error} The next scan or monitor sends its events.")
                return
            with store.transaction() as db:
                db.execute(f"DELETE FROM lineage_events WHERE batch = {batch}")


def _facet(version: str, kind: str, **content: Any) -> Json:
    name = f"{kind}DatasetFacet"
    return {"_producer": PRODUCER, "_schemaURL": f"{_SPEC}/facets/{version}/{name}.json#/$defs/{name}"} | content


def _assertions(db: Connection, result: ScanResult) -> list[Json]:
    """A failure for everything that fired, and a success for each other written rule that could run."""
    query = f"SELECT DISTINCT rule, columns, variant FROM findings WHERE batch = {result.batch} ORDER BY ALL"
    failed = dict.fromkeys(
        (variant, None) if rule == "sql" else (rule, ", ".join(columns) or None)
        for rule, columns, variant in db.execute(query).fetchall()
    )
    fired = {(rule, name_key(column or "")) for rule, column in failed}
    passed = [
        (rule, column)
        for rule, column in _written(current_contract(db, result.dataset))
        if not {(rule, name_key(column or "")), ("missing_column", name_key(column or ""))} & fired
    ]
    return [
        {"assertion": rule, "success": success} | ({"column": column} if column else {})
        for rules, success in ((failed, False), (passed, True))
        for rule, column in rules
    ]


def _written(contract: Contract) -> list[tuple[str, str | None]]:
    rules: list[tuple[str, str | None]] = [("min_rows", None)]
    for name, stated in contract.columns.items():
        rules += [(rule, name) for rule in stated.model_dump(exclude_defaults=True, exclude=_NOT_RULES)]
    rules += [(one.name or one.sql, None) if one.sql else ("unique", ", ".join(one.unique)) for one in contract.rules]
    rules += [("unique", ", ".join(contract.key))] if contract.key else []
    rules += [("freshness", contract.freshness.column)] if contract.freshness else []
    return list(dict.fromkeys(rules))
