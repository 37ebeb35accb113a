"""One batch through the three tiers. Nothing here writes to the store."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa

from ..contract import Contract, name_key
from ..detectors.monitors import still_learning
from ..detectors.outliers.named import named_findings
from ..detectors.protocol import Measurements
from ..detectors.registry import of_tier
from ..detectors.rules import Failures, Parents, batch_findings, column_findings, compile_rules, evaluate, repeats_sql
from ..detectors.runner import Runner
from ..engine.execution import collect
from ..engine.sql import ROW, fresh_name, ident, registered
from ..formatting import listed
from ..model.batch import Batch
from ..model.findings import Draft, Finding, anomaly_table
from ..model.rows import FEW_ROWS, Rows, is_parsed, text_of, value_of
from ..sources import Column
from ..store.batches import StoredBatch, remembered_columns
from ..store.history import StoredHistory
from ..store.key_index import KeyIndex
from ..store.keys import Contenders, contest, rivals
from ..triage import Feedback, deduplicate, expand_repair, group, held_rows, is_muted, with_hold
from .batching import Arrival
from .metrics import watched_values


def as_batch(rows: Rows, contract: Contract, arrival: Arrival, clock: str | None = None) -> Batch:
    con, arrived, text = rows.con, fresh_name("arrived"), fresh_name("text")
    parsed = any(map(is_parsed, rows.columns))
    kept = "TABLE" if parsed and arrival.rows > FEW_ROWS and not rows.is_remote else "VIEW"  # parsed only once
    typed = ", ".join([ROW, *map(value_of, rows.columns)])
    texts = ", ".join([ROW, *(f"{text_of(column)} AS {ident(column.name)}" for column in rows.columns)])
    con.execute(f"""CREATE TEMP {kept} {arrived} AS SELECT {typed} FROM {rows.well_formed};
        CREATE TEMP VIEW {text} AS SELECT {texts} FROM {rows.well_formed}""")
    late = arrival.role == "late"
    return Batch(con, contract, arrival.time, arrival.rows, rows.columns, arrived, text, arrived, clock, late)


def passing(batch: Batch, held: np.ndarray) -> Batch:
    """The batch, with these rows left out of `passing`."""
    view = fresh_name("passing")
    if not len(held):
        return batch
    with registered(batch.con, pa.table({ROW: held})) as given:
        batch.con.execute(f"""CREATE TEMP TABLE {view}_held AS FROM {given};
            CREATE TEMP VIEW {view} AS FROM {batch.arrived} ANTI JOIN {view}_held USING ({ROW})""")
    return replace(batch, passing=view)


@dataclass
class Examination:
    """`run` it, then ask for its `drafts`."""

    arrival: Arrival
    rows: Rows
    contract: Contract
    history: StoredHistory
    keys: KeyIndex
    clock: Column | None

    def run(self, parents: Parents) -> None:
        known = [column.name for column in remembered_columns(self._earlier)]
        rulebook = compile_rules(self.contract, self.rows, parents, known)
        batch = as_batch(self.rows, self.contract, self.arrival, self.clock.name if self.clock else None)
        batch = replace(batch, metrics=watched_values(self.contract, self.rows))
        runner, hold = Runner(batch, self.history), self.contract.hold
        self.profile, self.measured, self.failures = runner.context.profile, runner.context.measured, runner.failures
        self.roles, self.shape = self.profile.roles, self.profile.shape
        self.revisions: list[Finding] = []  # findings on earlier batches
        feedback = Feedback(self.profile, self.history.lessons)

        # Tier 1, bronze to silver: the written rules, then what the data itself shows to be wrong.
        found = deduplicate([], feedback.apply([one.finding() for one in evaluate(self.rows, rulebook.row_rules)]))
        self.contenders = [Contenders(rule, [self.rows]) for rule in rulebook.unique_rules]
        self.check_keys(self.history.stored)
        if self.arrival.role == "undated":
            self.findings = [*found, self._no_day()]
            return
        found += column_findings(
            self.contract, self.rows.names, batch.rows, rulebook.missing, known, self._usual_columns()
        )
        if not batch.late:
            found += batch_findings(self.contract, self.rows, batch.rows, batch.time)
        found = deduplicate(found, feedback.apply(runner.run(of_tier(1), batch, found)))

        # Tier 2, silver to gold.
        silver = passing(batch, held_rows(found + self.repeats, hold))
        found = deduplicate(found, feedback.apply(named_findings(silver, self.history)))
        learned = runner.run(of_tier(2), silver, found)
        self.revisions = [
            one for one in learned if one.earlier_batch and not is_muted(self.contract, one.rule, one.columns)
        ]
        found = deduplicate(found, feedback.apply([one for one in learned if not one.earlier_batch]))

        # Tier 3, the batch against its history.
        gold = passing(batch, held_rows(found + self.repeats, hold))
        incidents = feedback.apply(runner.run(of_tier(3), gold, found))
        incidents = [self._resent()] if self.arrival.resent else incidents
        self.findings = found + [expand_repair(incident, batch) for incident in incidents]

    @property
    def watch(self) -> Measurements:
        return self.measured

    def check_keys(self, stored: Sequence[StoredBatch]) -> None:
        """Call it again if decisions have moved rows since."""
        replaced = self.arrival.time if self.arrival.role == "replacement" else None
        standing = [one for one in stored if one.time != replaced or one.role == "undated"]
        others = rivals(standing, self.contract.load or "append", self.arrival.time)
        self.repeats = list(filter(None, (self._repeats(contenders, others) for contenders in self.contenders)))

    def drafts(self) -> list[Draft]:
        times = {one.id: one.time for one in self.history.stored}
        earlier = [
            Draft(one, [replace(one, flows=True)], times[one.earlier_batch], one.earlier_batch)
            for one in self.revisions
            if one.earlier_batch
        ]
        return [with_hold(draft, self.contract.hold) for draft in self._grouped()] + earlier

    def _grouped(self) -> list[Draft]:
        findings = self.findings + self.repeats
        if self.arrival.role != "undated":
            return group(findings, self.arrival.rows, self.arrival.time, not still_learning(self.history.batches))
        same = [one for one in findings if self.clock and one.columns == (self.clock.name,) and one.rule != "unique"]
        others = [one for one in findings if not any(one is other for other in same)]
        no_day = Draft(same[-1], same, self.arrival.time)
        return [no_day, *group(others, sum(one.rows for one in self._earlier[-1:]), self.arrival.time)]

    @property
    def _earlier(self) -> list[StoredBatch]:
        return [one for one in self.history.stored if one.time <= self.arrival.time]

    def _usual_columns(self) -> list[str]:
        """Those that the last good batch filled in most of its rows."""
        last = next((one for one in reversed(self.history.batches) if not one.blocked and not one.late), None)
        if last is None or last.profile is None or not self.arrival.rows:
            return []
        reading = next(one.reading for one in self.history.stored if one.id == last.id)
        profiled = {name_key(name): column for name, column in last.profile["columns"].items()}
        missing = {one.name: (profiled.get(name_key(one.source)) or {}).get("missing", 0) for one in reading.columns}
        return [name for name, count in missing.items() if count * 2 < last.rows]

    def _repeats(self, contenders: Contenders, others: Sequence[StoredBatch]) -> Finding | None:
        rule, found = contenders.rule, contest(self.keys, contenders, others, without="dropped")
        if not found.contenders:
            return None
        failed = Failures.of(self.rows.con, rule, repeats_sql(found.contenders, found.holders))
        if not failed.count:
            return None
        finding = failed.finding()
        key = set(map(name_key, self.contract.key or self.contenders[0].rule.names))
        may_ask = self.contract.load is None and not rule.condition and key == set(map(name_key, rule.names))
        if may_ask and found.shared * 2 > self.arrival.rows:
            return replace(
                finding,
                title=f"Most {listed(rule.names)} values were seen before: a snapshot, an upsert or a duplicate load?",
                fix="Answer snapshot (each batch is the whole table) or upsert (newer rows replace older), "
                "or accept to discard the repeats",
                severity="critical" if rule.blocking else "high",
                evidence=finding.evidence | {"question": "load"},
            )
        return finding

    def _no_day(self) -> Finding:
        assert self.clock
        (column,) = self.rows.named([self.clock.name])
        undated = collect(self.rows.con, f"SELECT {ROW}, {text_of(column)} FROM {self.rows.relation}")
        cells = self.rows.con.sql(f"FROM {undated}").to_arrow_table()
        return Finding(
            tier=1,
            type="record",
            rule="no_day",
            columns=(self.clock.name,),
            cause="invalid_value",
            title=f"Some rows have no usable day in {column.name}",
            reason=f"{column.name} is {{value}}, so the row belongs to no day's batch",
            anomalies=anomaly_table(cells[0], column=column.name, value=cells[1]),
            count=len(cells),
        )

    def _resent(self) -> Finding:
        return Finding(
            tier=3,
            type="batch",
            rule="repeated_batch",
            columns=(),
            cause="stale_data",
            title="The batch is the previous one over again",
            reason="A new batch was due, but every row is the same as in the last one",
            severity="high",
            fix="Withdraw this batch, and ask for the new one",
            count=self.arrival.rows,
            withdraws=True,
            metrics=tuple(metric.key for metric in self.measured.metrics),
        )
