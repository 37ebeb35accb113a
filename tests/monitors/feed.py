"""Plays batches through the monitors, with the history in memory."""

import json
from dataclasses import replace
from datetime import datetime

from core.contract import as_contract
from core.detectors.monitors import HISTORY_DEPTH, Monitors, missing_batches
from core.detectors.protocol import Context
from core.engine.sql import ROW, connect, ident
from core.model.batch import Batch, Flag, NoHistory, PastBatch
from core.profiling.shape import Layout
from core.profiling.table import TableProfile
from core.sources import Column

KINDS = {"VARCHAR": "text", "DOUBLE": "float", "BOOLEAN": "boolean", "DATE": "date"}


def kind_of(sql_type):
    if "INT" in sql_type:
        return "integer"
    return KINDS.get(sql_type) or ("timestamp" if sql_type.startswith("TIMESTAMP") else "decimal")


class Feed:
    def __init__(self, clock=None, panel=(), **contract):
        self.contract, self.clock = as_contract(contract), clock
        self.con = connect(self.contract.timezone)
        self.history, self.layout = NoHistory([]), Layout(key=panel)

    def send(self, time, frame, late=False, blocked=False, passing="true", metrics=None):
        """The batch's findings, after those for any gap before it."""
        time = datetime.fromisoformat(str(time)).replace(tzinfo=self.contract.zone)
        self.con.register("frame", frame.assign(**{ROW: range(1, len(frame) + 1)}))
        self.con.execute("CREATE OR REPLACE TABLE arrived AS FROM frame")
        self.con.execute(f"CREATE OR REPLACE VIEW passing AS FROM arrived WHERE {passing}")
        types = [row[:2] for row in self.con.execute("DESCRIBE arrived").fetchall() if row[0] != ROW]
        columns = tuple(Column(name, name, sql, kind_of(sql), sql) for name, sql in types)
        batch = Batch(
            self.con,
            self.contract,
            time,
            len(frame),
            columns,
            "arrived",
            "",
            "passing",
            self.clock,
            late,
            metrics or {},
        )
        past = self.history.batches
        gaps = missing_batches(self.contract, past, time, arriving=True)
        context = Context(batch, self.history, TableProfile(batch, self.history, self.layout))
        findings, self.seen = Monitors().score(context, None), context.measured
        if len(past) < 2 and len(frame):  # a scan learns the roles from the earlier rows, which are not kept here
            self.layout = Layout(context.profile.roles, key=self.layout.key)
        flags = [Flag(f.rule, f.cause, f.columns, f.variant, f.severity, f.metrics, None) for f in findings]
        profile = json.loads(json.dumps(self.seen.profile, allow_nan=False))
        past.append(PastBatch(len(past) + 1, time, len(frame), late, blocked, profile, tuple(flags)))
        if len(past) > HISTORY_DEPTH:
            past[-HISTORY_DEPTH - 1] = replace(past[-HISTORY_DEPTH - 1], profile=None)
        return gaps + findings

    def decide(self, verdict):
        """Gives the verdict on every open finding."""
        for index, batch in enumerate(self.history.batches):
            flags = tuple(replace(flag, verdict=flag.verdict or verdict) for flag in batch.flags)
            self.history.batches[index] = replace(batch, flags=flags)

    def copy(self, **contract):
        """A feed with the same past, which goes its own way from here."""
        twin = Feed(self.clock, **contract)
        twin.history = NoHistory(list(self.history.batches), fitted=dict(self.history.fitted))
        twin.layout = self.layout
        return twin

    def metric(self, key):
        return next(metric for metric in self.seen.metrics if metric.key == key)

    def repaired(self, repair):
        """The latest batch, with a repair applied."""
        marked = f"(SELECT *, coalesce({repair.where}, false) AS hit FROM arrived)"
        types = dict(row[:2] for row in self.con.execute("DESCRIBE arrived").fetchall())
        cells = [
            f"CASE WHEN hit THEN ({repair.assign[name]})::{kind} ELSE {ident(name)} END AS {ident(name)}"
            if name in repair.assign
            else ident(name)
            for name, kind in types.items()
            if name != ROW
        ]
        kept = "true" if repair.assign else "NOT hit"
        return self.con.execute(f"SELECT {', '.join(cells)} FROM {marked} WHERE {kept} ORDER BY {ROW}").df()


def alerts(findings):
    return [finding for finding in findings if finding.severity != "low"]


def causes(findings):
    return [finding.cause for finding in alerts(findings)]
