"""Reads the two sides of a metric's `equals`, and compares them. Nothing here writes to the store."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from typing import Any, NamedTuple

from ..contract import Contract, MetricRule, ReadSettings, name_key, parse_contract
from ..contract.metrics import Aggregate
from ..detectors.rules.aggregates import figures, names_read
from ..detectors.rules.comparison import Side, blank_finding, difference_finding, differences
from ..engine.execution import materialize
from ..engine.sql import ROW, Connection, column_types, confine, connect, ident, literal
from ..errors import ContractError, OutageError, WinnowError
from ..formatting import listed
from ..model.findings import Finding
from ..model.rows import Rows, read_rows, unstored
from ..sources import open_source, read_columns
from ..sources.databases import selection_of
from ..store.batches import StoredBatch, load_batches, remembered_columns
from ..store.database import Store
from ..store.differences import known_gaps
from ..store.layers import Layers


class Outcome(NamedTuple):
    finding: Finding | None  # None when the two agree
    gaps: Any = None  # an Arrow table with the `key` and `gap` of each group that differs


class _Waiting(WinnowError):
    """The other side cannot be compared yet, through no fault in the contract."""


def compare(store: Store, dataset: str, contract: Contract, metric: MetricRule) -> Outcome:
    """Over all the rows that stand on each side. Call it outside any session: it may ask a server."""
    assert metric.equals
    columns = names_read(metric.name, metric)
    with connect(contract.timezone) as con:
        with store.session() as db:
            known = known_gaps(db, con, dataset, metric.name)
            batches = [load_batches(db, name) for name in (dataset, metric.equals.dataset) if name]
        try:
            if metric.equals.source:
                theirs = _of_source(con, store, contract, metric)
            else:
                theirs = _of_other_dataset(con, store, metric, batches[1])
            ours = _of_dataset(con, Layers(store, con, dataset), dataset, metric.name, metric)
            if not metric.by and (ours.pruned or theirs.pruned):
                raise _Waiting("Old rows have been pruned, so the totals cannot agree. Compare by a key or a day.")
            table = differences(con, metric, ours, theirs, known)
            finding = difference_finding(con, metric, columns, ours, theirs, table)
        except WinnowError as error:
            finding = blank_finding(metric, columns, f"{dataset} could not be compared with {metric.equals.label}", "")
            mild = isinstance(error, _Waiting | OutageError)
            finding = replace(finding, reason=str(error).rstrip("."), cause="other", severity="low" if mild else "high")
            table = f"(FROM (SELECT 'not compared' AS key, {literal(error)} AS gap) ANTI JOIN {known} USING (key, gap))"
        gaps = con.sql(f"SELECT key, gap FROM {table}").to_arrow_table()
    if not finding or not len(gaps):
        return Outcome(None)
    if "groups" in finding.evidence and len(batches) == 2 and (late := _one_batch_behind(*batches)) is not None:
        waiting = f". The latest batch of {(ours, theirs)[late].name} has yet to come"
        finding = replace(finding, severity="low", reason=finding.reason + waiting)
    return Outcome(finding, gaps)


def _one_batch_behind(*sides: Sequence[StoredBatch]) -> int | None:
    """The side that kept pace until the other's latest batch. Two tables never land at quite the same moment."""
    times = [sorted({one.time for one in batches if one.whole}) for batches in sides]
    for late, (behind, ahead) in enumerate((times, times[::-1])):
        if behind and len(ahead) > 1 and abs(behind[-1] - ahead[-2]) < (ahead[-1] - ahead[-2]) / 2:
            return late
    return None


def _of_other_dataset(con: Connection, store: Store, metric: MetricRule, batches: Sequence[StoredBatch]) -> Side:
    assert metric.equals
    name = str(metric.equals.dataset)
    if not batches:
        raise _Waiting(f"There is no batch of a dataset named '{name}' yet. Scan it, or correct its name.")
    confine(con, folders=[store.folder])
    layers, other = Layers(store, con, name), metric.other_side
    side = _of_dataset(con, layers, name, metric.name, other)
    sensitive = set(map(name_key, layers.contract.sensitive))
    measured = names_read(metric.name, other.model_copy(update={"by": ()}))
    hides_groups, hides_values = (not sensitive.isdisjoint(map(name_key, names)) for names in (other.by, measured))
    return replace(side, hides_groups=hides_groups, hides_values=hides_values)


def _of_dataset(con: Connection, layers: Layers, dataset: str, name: str, aggregate: Aggregate) -> Side:
    live = [one for one in layers.batches if one.standing == "live"]
    if not live:
        raise _Waiting(f"Every batch of {dataset} is blocked or discarded.")
    standing = layers.standing_rows()
    types = column_types(con, f"FROM {standing.relation}")
    raw, wanted = {one: types[one] for one in standing.columns}, set(map(name_key, names_read(name, aggregate)))
    columns = read_columns(con, standing.relation, raw, parse_contract(""), remembered_columns(live), only=wanted)
    groups = _groups(name, aggregate, read_rows(con, standing.relation, columns), dataset, list(raw))
    return Side(dataset, groups, pruned=any(one.pruned for one in live))


def _of_source(con: Connection, store: Store, contract: Contract, metric: MetricRule) -> Side:
    other = metric.equals
    assert other and other.source
    names = names_read(metric.name, metric.other_side)
    given: Any = other.source if "://" in other.source else contract.folder / other.source
    with ExitStack() as stack:
        if database := selection_of(given):
            given = stack.enter_context(replace(database, table=other.table).spooled(names))
        source = open_source(con, given, ReadSettings(sheet=None if database else other.table), names)
        wanted = set(map(name_key, names))
        columns = read_columns(
            con, source.relation, source.columns, parse_contract(""), (), wanted, traits=source.traits
        )
        cells = ", ".join([ROW, *source.extras, *(ident(column.source) for column in columns)])
        table = materialize(con, f"SELECT {cells} FROM {source.relation}")
    confine(con, folders=[store.folder])
    rows = read_rows(con, unstored(table), columns, source.extras)
    label = f"{other.table} at its source" if other.table else other.label
    return Side(label, _groups(metric.name, metric.other_side, rows, label, list(source.columns)))


def _groups(name: str, aggregate: Aggregate, rows: Rows, table: str, columns: Sequence[str]) -> str:
    if found := figures(name, aggregate, rows):
        return found.groups
    lacking = next(one for one in names_read(name, aggregate) if not rows.named([one]))
    raise ContractError(f"{table} has no column {lacking}. Its columns are {listed(columns, 20)}.")
