"""One batch through the three tiers. Nothing here writes to the store."""

from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa

from ..contract import Contract, name_key
from ..detectors.monitors import still_learning
from ..detectors.outliers.named import named_findings
from ..detectors.registry import of_tier
from ..detectors.rules import Parents, batch_findings, column_findings, compile_rules, evaluate
from ..detectors.runner import Runner
from ..engine.execution import FEW_ROWS, copy_if_here
from ..engine.sql import ROW, fresh_name, ident, registered
from ..model.batch import Batch
from ..model.findings import Draft, Finding
from ..model.rows import Rows, is_parsed, text_of, value_of
from ..sources import Column
from ..store.batches import StoredBatch, remembered_columns
from ..store.history import StoredHistory
from ..triage import Feedback, deduplicate, expand_repair, group, held_rows, with_hold
from .batching import Arrival
from .load_checks import LoadChecks
from .metrics import watched_values


def as_batch(rows: Rows, contract: Contract, arrival: Arrival, clock: str | None = None) -> Batch:
    con, arrived, text = rows.con, fresh_name("arrived"), fresh_name("text")
    parsed = any(map(is_parsed, rows.columns))
    typed = f"SELECT {', '.join([ROW, *map(value_of, rows.columns)])} FROM {rows.well_formed}"
    if parsed and arrival.rows > FEW_ROWS and (table := copy_if_here(con, typed)):  # parsed only once
        typed = f"FROM {table}"
    texts = ", ".join([ROW, *(f"{text_of(column)} AS {ident(column.name)}" for column in rows.columns)])
    con.execute(f"""CREATE TEMP VIEW {arrived} AS {typed};
        CREATE TEMP VIEW {text} AS SELECT {texts} FROM {rows.well_formed}""")
    late = arrival.role in ("late", "updates")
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
    checks: LoadChecks
    clock: Column | None

    def run(self, parents: Parents) -> None:
        clock = self.clock.name if self.clock else None
        batch = as_batch(self.rows, self.contract, self.arrival, clock)
        batch = replace(batch, metrics=watched_values(self.contract, self.rows), unwatched=self.arrival.unwatched)
        runner, hold = Runner(batch, self.history), self.contract.hold
        self.profile, self.measured, self.failures = runner.context.profile, runner.context.measured, runner.failures
        self.roles, self.shape = self.profile.roles, self.profile.shape
        self.revisions: list[Finding] = []  # findings on earlier batches
        feedback = Feedback(self.profile, self.history.lessons)

        # Tier 1, bronze to silver: the written rules, then what the data itself shows to be wrong.
        found = deduplicate([], feedback.apply(self._broken_rules(parents)))
        if self.arrival.role == "undated":
            self.findings = found
            return
        found = deduplicate(found, feedback.apply(runner.run(of_tier(1), batch, found)))

        # Tier 2, silver to gold.
        silver = passing(batch, held_rows(found + self.repeats, hold))
        found = deduplicate(found, feedback.apply(named_findings(silver, self.history)))
        learned = feedback.apply(runner.run(of_tier(2), silver, found))
        self.revisions = [one for one in learned if one.earlier_batch]
        found = deduplicate(found, [one for one in learned if not one.earlier_batch])

        # Tier 3, the batch against its history.
        gold = passing(batch, held_rows(found + self.repeats, hold))
        incidents = feedback.apply(runner.run(of_tier(3), gold, found))
        if self.arrival.resent:
            incidents = [self.checks.resent([metric.key for metric in self.measured.metrics])]
        self.findings = found + [expand_repair(incident, batch) for incident in incidents]

    def _broken_rules(self, parents: Parents) -> list[Finding]:
        known = [column.name for column in remembered_columns(self._earlier)]
        rulebook, arrival = compile_rules(self.contract, self.rows, parents, known), self.arrival
        found = [failed.finding() for failed in evaluate(self.rows, rulebook.row_rules)]
        self.checks.run(rulebook.unique_rules, self.history.stored, self.profile)
        if arrival.role == "undated":
            assert self.clock
            return [*found, self.checks.no_day(self.clock)]
        usual = self._usual_columns()
        found += column_findings(self.contract, self.rows.names, arrival.rows, rulebook.missing, known, usual)
        if arrival.role not in ("late", "updates"):
            found += batch_findings(self.contract, self.rows, arrival.rows, arrival.time) + self.checks.findings
        return found

    @property
    def repeats(self) -> list[Finding]:
        return self.checks.repeats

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
        return [one for one in self.history.stored if one.age[0] <= self.arrival.time]

    def _usual_columns(self) -> list[str]:
        """Those that the last good batch filled in most of its rows."""
        last = next((one for one in reversed(self.history.batches) if not one.blocked and not one.late), None)
        if last is None or last.profile is None or not self.arrival.rows:
            return []
        reading = next(one.reading for one in self.history.stored if one.id == last.id)
        profiled = {name_key(name): column for name, column in last.profile["columns"].items()}
        missing = {one.name: (profiled.get(name_key(one.source)) or {}).get("missing", 0) for one in reading.columns}
        return [name for name, count in missing.items() if count * 2 < last.rows]
