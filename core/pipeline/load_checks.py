"""Checks of a batch against the stored ones: repeated keys, a load that came twice, a snapshot that is cut short."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from ..contract import Contract, name_key
from ..detectors.rules import Failures, Unique, repeats_sql
from ..engine.execution import count_rows, fetch, repartition
from ..engine.sql import BATCH, ROW, number_table
from ..formatting import counted
from ..model.findings import Finding, anomaly_table
from ..model.rows import Rows, text_of
from ..profiling.table import TableProfile
from ..sources import Column
from ..store.answers import SHORT_SNAPSHOT, Answers
from ..store.batches import StoredBatch
from ..store.bronze import bronze_relation
from ..store.key_index import KeyIndex
from ..store.keys import CandidateKeys, comparison_batches, enforced_keys, find_duplicate_keys
from ..store.superseded import older_versions
from .batching import Arrival
from .load_question import MOST, Overlap, as_question

SHORT = 0.5  # of the last snapshot's rows. Real tables seldom halve overnight; exports that break off often do
FEWEST_LOST = 5  # rows; a table of a handful can halve by ordinary changes
BATCHES_COMPARED = 3  # with a batch that has no key


@dataclass
class LoadChecks:
    """`run` it, then read `repeats` and `findings`."""

    arrival: Arrival
    rows: Rows
    versions: Rows  # the same, with the tombstones
    contract: Contract
    index: KeyIndex
    answers: Answers
    forced: bool = False  # the user has said that the batch may be far smaller
    repeats: list[Finding] = field(default_factory=list)  # of single rows
    findings: list[Finding] = field(default_factory=list)  # of the whole load
    _candidates: list[CandidateKeys] = field(default_factory=list)
    _question: Finding | None = None

    def run(self, rules: Sequence[Unique], stored: Sequence[StoredBatch], profile: TableProfile) -> None:
        checked = enforced_keys(rules, self.contract.load, self.contract.key)
        # An older version of a row shares its other unique values with the newer by right.
        rows = self._newest() if checked and self.contract.load == "upsert" else self.rows
        self._candidates = [CandidateKeys(rule, [rows]) for rule in checked]
        standing = self._standing(stored)
        if not rules and self.contract.load is None and not self.answers.repeats_are_new:
            self._question = self._asked_without_key(standing, profile)
        self.findings = list(filter(None, [self._short_snapshot(standing)]))
        self.check_keys(stored)

    def check_keys(self, stored: Sequence[StoredBatch]) -> None:
        """Call it again if decisions have moved rows since."""
        others = comparison_batches(self._standing(stored), self.contract.load or "append", self.arrival.time)
        self.repeats = list(filter(None, [self._question, *(self._repeats(one, others) for one in self._candidates)]))

    def remember(self, batch: StoredBatch) -> None:
        """Only an appended batch meets later keys as a rule. Any other is indexed if it ever does."""
        for candidates in self._candidates if batch.reading.load == "append" else ():
            if candidates.hashes is not None:
                self.index.remember(batch, candidates.rule, candidates.hashes)

    def count_outdated(self, held: np.ndarray) -> int:
        """The rows that a later row of this very batch replaces. A held row replaces none."""
        if self.contract.load != "upsert":
            return 0
        con = self.rows.con
        listed = f"(SELECT 0::BIGINT AS {BATCH}, number AS {ROW} FROM {number_table(con, held, 'BIGINT')})"
        older = older_versions([self.versions.without(listed)], self.contract.key, [0])
        return count_rows(con, older) if older else 0

    def no_day(self, clock: Column) -> Finding:
        (column,) = self.rows.named([clock.name])
        cells = fetch(self.rows.con, f"SELECT {ROW}, {text_of(column)} FROM {self.rows.relation}")
        return Finding(
            tier=1,
            type="record",
            rule="no_day",
            columns=(clock.name,),
            cause="invalid_value",
            title=f"Some rows have no usable day in {column.name}",
            reason=f"{column.name} is {{value}}, so the row belongs to no day's batch",
            anomalies=anomaly_table(cells[0], column=column.name, value=cells[1]),
            count=len(cells),
        )

    def resent(self, metrics: Sequence[str]) -> Finding:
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
            metrics=tuple(metrics),
        )

    def _standing(self, stored: Sequence[StoredBatch]) -> list[StoredBatch]:
        replaced = self.arrival.time if self.arrival.role == "replacement" else None
        return [one for one in stored if one.time != replaced or one.role == "undated"]

    def _newest(self) -> Rows:
        if not (older := older_versions([self.versions], self.contract.key, [0])):
            return self.rows
        rows, older = repartition(self.rows.con, [f"FROM {self.rows.relation}", f"FROM {older}"], by=[ROW])
        return replace(self.rows, relation=rows, unread=False).without(older)

    def _repeats(self, candidates: CandidateKeys, others: Sequence[StoredBatch]) -> Finding | None:
        rule, found = candidates.rule, find_duplicate_keys(self.index, candidates, others, without="dropped")
        if not found.candidates:
            return None
        failed = Failures.of(self.rows.con, rule, repeats_sql(found.candidates, found.holders))
        if not failed.count:
            return None
        key = set(map(name_key, self.contract.key or self._candidates[0].rule.names))
        may_ask = self.contract.load is None and key == set(map(name_key, rule.names))
        return (
            as_question(failed.finding()) if may_ask and found.shared > MOST * self.arrival.rows else failed.finding()
        )

    def _asked_without_key(self, stored: Sequence[StoredBatch], profile: TableProfile) -> Finding | None:
        arrival = self.arrival
        live = [one for one in stored if one.standing == "live" and one.data_rows and not one.pruned]
        before = [one for one in live if one.age[0] <= arrival.time] or live[:1]
        if not before or arrival.known_new or arrival.extends or arrival.resent:
            return None
        last = before[-1].reading
        like = last, before[-1].excerpted
        alike = [one for one in before[-BATCHES_COMPARED:] if (one.reading, one.excerpted) == like]
        raw = bronze_relation(self.rows.con, self.index.store.folder, alike)
        earlier = Rows(self.rows.con, raw, last.columns, last.extras, size=max(one.data_rows for one in alike))
        return Overlap(self.rows, earlier, profile, arrival.dated).question()

    def _short_snapshot(self, stored: Sequence[StoredBatch]) -> Finding | None:
        rows = self.arrival.rows
        if self.contract.load != "snapshot" or self.arrival.role not in ("first", "replacement") or self.forced:
            return None
        current = [one for one in stored if one.standing == "live" and one.age[0] <= self.arrival.time]
        usual = sum(one.data_rows for one in current if one.time == current[-1].time)
        precedents = [one.data_rows for one in stored if one.id in self.answers.short_snapshots]
        if not self.contract.min_rows <= rows < SHORT * min([usual, *precedents]) or usual - rows < FEWEST_LOST:
            return None
        return Finding(
            tier=1,
            type="batch",
            rule=SHORT_SNAPSHOT,
            columns=(),
            cause="partial_load",
            title="The snapshot is far smaller than the last one, so it has not replaced it",
            reason=f"It has {counted(rows, 'row')}, and the last one had {usual:,}",
            severity="critical",
            fix="Ask for the whole table again. If it really has shrunk, reject this card",
            count=usual - rows,
            evidence={"metric": "rows"},
        )
