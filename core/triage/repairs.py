"""A batch's repair, spelt out cell by cell, so that it is held, accepted and undone like any other fix."""

from dataclasses import replace

from ..engine.execution import repartition
from ..engine.sql import ROW, ident, literal
from ..model.batch import Batch
from ..model.findings import Finding, anomaly_table


def expand_repair(finding: Finding, batch: Batch) -> Finding:
    repair = finding.repair
    if repair is None:
        return finding
    new = [f"({value})::VARCHAR AS _winnow_new_{n}" for n, value in enumerate(repair.assign.values())]
    cells = [
        f"""SELECT {ROW} AS row, {literal(name)} AS "column", {ident(name)}::VARCHAR AS value, 'set' AS action,
            _winnow_new_{n} AS fix FROM touched WHERE _winnow_new_{n} IS DISTINCT FROM {ident(name)}::VARCHAR"""
        for n, name in enumerate(repair.assign)
    ] or [f"SELECT {ROW} AS row, 'drop' AS action FROM touched"]
    rows = batch.arrived
    if repair.among:
        (rows,) = repartition(batch.con, [f"FROM {rows}"], by=[ident(name) for name in repair.among])
    touched = f"SELECT {', '.join(['*', f'({repair.where}) AS _winnow_touched', *new])} FROM {rows}"
    query = f"WITH touched AS (FROM ({touched}) WHERE _winnow_touched) FROM ({' UNION ALL '.join(cells)})"
    found = batch.gather(query, order="ALL")
    if not len(found):
        return finding
    fields = {name: found[name] for name in found.column_names}
    anomalies = anomaly_table(**fields, confidence=finding.evidence.get("confidence"))
    return replace(finding, anomalies=anomalies, count=len(found["row"].unique()))
