"""Batches from DataFrames, and a history of them kept in memory."""

import json
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta

from core.contract import parse_contract
from core.detectors.outliers.detector import UnusualRows
from core.detectors.outliers.named import named_findings
from core.detectors.runner import Runner
from core.engine.sql import BATCH, HELD, ROW, connect
from core.model.batch import Batch, Lesson, NoHistory, PastBatch, sample_table
from core.model.segments import Segment
from core.profiling.sample import stacked
from core.sources import Column
from core.triage import Feedback

START = datetime(2025, 1, 6, tzinfo=UTC)
KINDS = {"i": "integer", "f": "float", "b": "boolean", "M": "timestamp"}


def batch_of(frame, contract="", con=None):
    con = con or connect()
    con.register("given", frame.assign(**{ROW: range(1, len(frame) + 1)}))
    con.execute("CREATE OR REPLACE TABLE typed AS FROM given")
    con.execute(f"CREATE OR REPLACE VIEW texts AS SELECT {ROW}, COLUMNS(* EXCLUDE ({ROW}))::VARCHAR FROM typed")
    types = {name: kind for name, kind, *_ in con.execute("DESCRIBE typed").fetchall()}
    columns = [
        Column(name, name, types[name], KINDS.get(frame[name].dtype.kind, "text"), types[name]) for name in frame
    ]
    return Batch(con, parse_contract(contract), START, len(frame), tuple(columns), "typed", "texts", "typed")


def find_outliers(batch, history):
    runner = Runner(batch, history)
    learned = Feedback(runner.context.profile, history.lessons).apply(runner.run([UnusualRows()]))
    return named_findings(batch, history) + learned


def anomalies(findings):
    """Every anomaly, with its finding's rule and its reason filled in."""
    return [
        one | {"rule": finding.rule, "cause": finding.cause, "reason": finding.reason.format(**one)}
        for finding in findings
        for one in finding.anomalies.to_pylist()
    ]


def first_scan(frame, contract=""):
    return anomalies(find_outliers(batch_of(frame, contract), NoHistory()))


@dataclass
class Feed:
    """A dataset that is scanned a batch at a time, with nobody deciding its cards."""

    contract: str = ""
    batches: list = field(default_factory=list)
    lessons: list = field(default_factory=list)
    fitted: dict = field(default_factory=dict)
    frames: list = field(default_factory=list)
    findings: list = field(default_factory=list)
    con: object = field(default_factory=connect)

    def rows(self, limit):
        recent, total = [], 0
        for frame in reversed(self.frames):
            if total < limit:
                recent.insert(0, frame)
                total += len(frame)
        return stacked(recent)

    def add(self, frame, held=()):
        """Puts a batch in the history without scanning it."""
        count, batch = len(self.batches), batch_of(frame, con=self.con)
        marks = (f"{count + 1}::BIGINT AS {BATCH}", f"list_contains({list(held)}::BIGINT[], {ROW}) AS {HELD}")
        self.frames.append(sample_table(self.con, batch.arrived, batch.columns, 1, marks))
        self.batches.append(PastBatch(count + 1, START + timedelta(count), len(frame), False, False, None))

    def scan(self, frame):
        before = self.fitted.get("outliers")
        self.findings = find_outliers(batch_of(frame, self.contract, self.con), self)
        if self.fitted.get("outliers") is not before:
            self.fitted = json.loads(json.dumps(self.fitted, allow_nan=False))
        found = anomalies(self.findings)
        self.add(frame, {one["row"] for one in found})
        return found

    def reject(self, found):
        self.lessons += [
            Lesson("reject", one["column"], one["value"], Segment.from_json(one["scope"])) for one in found
        ]
