"""After a decision: changed rows meet the rules again, and returning rows' keys meet all the live ones."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from typing import Literal

from ..contract import name_key
from ..detectors.rules import Failures, Rule, Unique, compile_rules, evaluate, repeats_sql, stated_keys, unique_rules
from ..engine.execution import FEW_ROWS
from ..engine.sql import BATCH, ROW, fresh_name, literal, literals, registered
from ..model.findings import Draft
from ..model.rows import Rows
from ..pipeline.foreign_keys import ParentKeys
from ..store.batches import StoredBatch, remembered_columns
from ..store.database import among
from ..store.key_index import KeyIndex
from ..store.keys import CandidateKeys, comparison_batches, enforced_keys, find_duplicate_keys
from ..store.outcomes import edited_columns, rekeyed_sql, touched_columns
from ..store.stored_rows import StoredRows, pull
from .transaction import DecisionTransaction

# Which open anomalies are closed when their row passes: none, just those that a decision's check raised, all those
# of the rules that ran, or also those of rules that the contract no longer has.
Clearing = Literal["none", "follow_ups", "checked", "obsolete"]
NO_ROWS = "SELECT 0::BIGINT AS batch, 0::BIGINT AS row WHERE false"
_NO_KEYS = f"SELECT *, '' AS key, '' AS value, NULL AS content FROM ({NO_ROWS})"


class Scope:
    """Some rows of a dataset as they now stand: those of a store query (batch, row), and whole batches."""

    def __init__(self, transaction: DecisionTransaction, rows: str = NO_ROWS, whole: Collection[int] = ()) -> None:
        self.transaction, self.whole = transaction, set(whole)
        con = transaction.con
        self._listed = pull(transaction.db, con, f"SELECT DISTINCT batch AS {BATCH}, row AS {ROW} FROM ({rows})")
        counts = dict(con.execute(f"SELECT {BATCH}, count(*) FROM {self._listed} GROUP BY 1").fetchall())
        self._count, ids = sum(counts.values()), self.whole | counts.keys()
        self.everything = transaction.batches() if ids else []
        self.batches = [one for one in self.everything if one.id in ids and not (one.discarded or one.pruned)]

    def groups(
        self, batches: Sequence[StoredBatch], without: str, here: bool = False
    ) -> list[tuple[list[StoredBatch], Rows]]:
        """With `here`, each is a table on this machine however many rows it has."""
        stored = StoredRows(self.transaction.store, self.transaction.con, self.transaction.dataset, batches)
        groups = []
        for alike, rows in stored.groups(stored.at_hand(batches, self._listed, self.whole)):
            chosen = replace(rows, relation=f"(FROM {rows.relation} WHERE {self.has()})").without(
                stored.marked(without)
            )
            few = self._count + sum(one.rows for one in alike if one.id in self.whole) <= FEW_ROWS
            groups.append((alike, chosen.loaded() if few or here else chosen))
        return groups

    def has(self, batch: str = BATCH, row: str = ROW) -> str:
        return f"({among(batch, self.whole)} OR ({batch}, {row}) IN (SELECT ({BATCH}, {ROW}) FROM {self._listed}))"

    def standing_anomalies(self) -> str:
        """A table of the Tier 1 anomalies on these batches that are open, or that a reviewer let pass."""
        transaction = self.transaction
        state = transaction.state("tier = 1", [one.id for one in self.batches])
        return pull(
            transaction.db,
            transaction.con,
            f"""{state} SELECT a.finding, a.batch, a.row, a.value, a.open, f.rule, f.columns, f.variant, f.reason,
                f.written,
                f.severity = 'critical' AS blocks, f.raised_by IS NOT NULL AS follow_up
            FROM (
                SELECT finding, batch, row, value, true AS open FROM open_anomalies
                UNION ALL SELECT finding, batch, row, value, false FROM live_anomalies
                SEMI JOIN (FROM live_outcomes WHERE effect = 'release' AND verdict <> 'accept') USING (finding, row)
            ) a JOIN live_findings f ON f.id = a.finding""",
        )


def check_rules(scope: Scope, clearing: Clearing, only: Callable[[Rule], bool] | None = None) -> None:
    """Holds the rows that fail on new cards, and closes the anomalies that no longer apply."""
    if not scope.batches:
        return
    transaction, standing = scope.transaction, scope.standing_anomalies()
    known = [column.name for column in remembered_columns(scope.everything)]
    drafts: list[Draft] = []
    parents: dict[int, ParentKeys] = {}
    for batches, rows in scope.groups(scope.batches, without="dropped"):
        contract, version = transaction.contract_of(batches[0]), batches[0].reading.contract_version
        parents.setdefault(version, ParentKeys(transaction.store, transaction.con, contract, transaction.dataset))
        rulebook = compile_rules(contract, rows, parents[version], known)
        rules = [rule for rule in rulebook.row_rules if only is None or only(rule)]
        failures = evaluate(rows, rules)
        checked = " OR ".join(["false", *(_is_of(rule, clearing) for rule in rules)])
        if clearing == "obsolete":
            unique = enforced_keys(rulebook.unique_rules, batches[0].reading.load, batches[0].reading.key)
            keys = " OR ".join(["false", *(_is_of(rule, "checked") for rule in unique)])
            checked = f"(written OR rule = 'type') AND NOT ({keys})"
        _clear(scope, standing, batches, checked, failures, clearing)
        drafts += _drafts(scope, standing, failures, clearing)
    transaction.file(drafts)


def check_keys(scope: Scope, clearing: Clearing = "none") -> None:
    """Keeps this true: among live rows that wait on no `unique` card, no key occurs twice."""
    transaction = scope.transaction
    live = [one for one in scope.batches if one.standing == "live" or clearing == "obsolete"]
    if not any(stated_keys(transaction.contract_of(batch)) for batch in live):
        return
    index = KeyIndex(transaction.store, transaction.dataset)
    groups = scope.groups(live, without="dropped" if clearing != "none" else "dropped OR repeats_key")
    standing = scope.standing_anomalies()
    contests: dict[tuple[frozenset[str], str, str], list[tuple[list[StoredBatch], Rows, Unique]]] = {}
    for batches, rows in groups:
        reading = batches[0].reading
        for rule in enforced_keys(unique_rules(transaction.contract_of(batches[0]), rows), reading.load, reading.key):
            contests.setdefault((frozenset(rule.names), rule.variant, reading.load), []).append((batches, rows, rule))
    drafts: list[Draft] = []
    for entrants in contests.values():
        failed = _duplicates(scope, index, entrants)
        batches = [batch for alike, _, _ in entrants for batch in alike]
        _clear(scope, standing, batches, _is_of(failed.rule, "checked"), [failed], clearing)
        drafts += _drafts(scope, standing, [failed], clearing)
    transaction.file(drafts)


def _duplicates(scope: Scope, index: KeyIndex, entrants: Sequence[tuple[list[StoredBatch], Rows, Unique]]) -> Failures:
    con, rule = scope.transaction.con, entrants[0][2]
    ids = {batch.id for alike, _, _ in entrants for batch in alike}
    batches = [one for one in scope.everything if one.id in ids]  # whole, where the entrants are excerpts
    load = batches[0].reading.load
    earliest = min(one.time for one in batches)
    others = {one.id: one for one in [*comparison_batches(scope.everything, load, earliest), *batches]}
    candidates = CandidateKeys(rule, [rows for _, rows, _ in entrants])
    outside = [one for one in others.values() if one.id not in scope.whole]
    found = find_duplicate_keys(index, candidates, outside, without="dropped OR repeats_key")
    outsiders = found.holders and f"FROM ({found.holders}) WHERE NOT {scope.has('batch', 'row')}"
    return Failures.of(con, rule, repeats_sql(found.candidates or _NO_KEYS, outsiders, per_batch=load == "upsert"))


def _is_of(rule: Rule, clearing: Clearing) -> str:
    """True for a standing anomaly of this rule. Under a changed contract, only as the rule is now worded."""
    wording = f"AND reason = {literal(rule.finding(0).reason)}" if clearing == "obsolete" else ""
    return f"""(rule = {literal(rule.name)} AND columns = [{literals(rule.names)}]::VARCHAR[]
        AND variant = {literal(rule.variant)} {wording} {"" if rule.blocking else "AND NOT blocks"})"""


def _clear(
    scope: Scope,
    standing: str,
    batches: Sequence[StoredBatch],
    checked: str,
    failures: Sequence[Failures],
    clearing: Clearing,
) -> None:
    if clearing == "none":
        return
    still = "".join(
        f" AND NOT ({_is_of(one.rule, clearing)} AND (batch, row) IN (SELECT (batch, row) FROM ({one.query})))"
        for one in failures
    )
    transaction = scope.transaction
    cleared = transaction.con.sql(f"""SELECT DISTINCT finding, batch, row, 'clear' AS effect FROM {standing}
        WHERE open AND {among("batch", [one.id for one in batches])} AND {scope.has("batch", "row")} AND ({checked})
            {"AND follow_up" if clearing == "follow_ups" else ""} {still}""").to_arrow_table()
    if len(cleared):
        with registered(transaction.db, cleared) as given:
            transaction.append(f"FROM {given}")


def _drafts(scope: Scope, standing: str, failures: Sequence[Failures], clearing: Clearing) -> list[Draft]:
    """Cards for the failures that are on no open card, and that no reviewer has let pass with this very value."""
    con, batches = scope.transaction.con, {one.id: one for one in scope.batches}
    drafts = []
    for failed in failures:
        rule, table = failed.rule, fresh_name("new")
        final = rule.name == "type" or (rule.name == "unique" and scope.transaction.hold != "none")
        excusable = "false" if final else "known.value IS NOT DISTINCT FROM found.value"
        let_pass = f"NOT open AND {_is_of(replace(rule, blocking=True), clearing)}"
        con.execute(f"""CREATE TEMP TABLE {table} AS FROM ({failed.query}) found
            ANTI JOIN (FROM {standing} WHERE {_is_of(rule, clearing)} OR ({let_pass}))
                known ON known.batch = found.batch AND known.row = found.row AND (known.open OR {excusable})""")
        for (batch,) in con.execute(f"SELECT DISTINCT batch FROM {table} ORDER BY 1").fetchall():
            # A batch that is already in gold is not blocked after the fact.
            blocking = rule.blocking and scope.transaction.was_blocked(batch)
            finding = Failures(con, replace(rule, blocking=blocking), 0, f"FROM {table}").finding(batch)
            drafts += scope.transaction.drafts([finding], batches[batch])
    return drafts


def settle(
    transaction: DecisionTransaction, decisions: Collection[int], changed: str, rekeyed: str, clearing: Clearing
) -> None:
    """`changed` and `rekeyed` are store queries for rows: those with new values, and those with unchecked keys.

    A row that is merely let through needs neither check: it held its key all the while that it waited.
    """
    before = {one.id: one for one in transaction.before}
    reread = [one.id for one in transaction.batches() if one.reading.columns != before[one.id].reading.columns]
    unblocking = [batch for batch in reread if transaction.was_blocked(batch)]
    columns = _columns_concerned(transaction, decisions)
    concerned = None if unblocking else lambda rule: not columns.isdisjoint(map(name_key, rule.names_read))
    check_rules(Scope(transaction, changed, unblocking), clearing, only=concerned)
    if len(reread) > len(unblocking):
        check_rules(
            Scope(transaction, whole=set(reread) - set(unblocking)), clearing, only=lambda rule: rule.name == "type"
        )
    check_returning(transaction, rekeyed, reread, "checked" if clearing == "checked" else "none")


def _columns_concerned(transaction: DecisionTransaction, decisions: Collection[int]) -> set[str]:
    """Those that the decisions edited, and those of the findings that they ended or raised."""
    concerned = set(
        map(name_key, edited_columns(transaction.db, decisions) | touched_columns(transaction.db, decisions))
    )
    # A column may have been renamed since its anomaly was raised.
    readings = {id(one.reading): one.reading for one in transaction.batches()}
    columns = (one for reading in readings.values() for one in reading.columns)
    return concerned | {name_key(one.name) for one in columns if name_key(one.source) in concerned}


def rekeyed_by(transaction: DecisionTransaction, decisions: Collection[int]) -> str:
    """A store query for the rows whose key these decisions changed, or took off a `unique` card."""
    return rekeyed_sql(decisions, list(filter(transaction.is_key, edited_columns(transaction.db, decisions))))


def check_returning(
    transaction: DecisionTransaction, rows: str, whole: Collection[int] = (), clearing: Clearing = "none"
) -> None:
    """Checks the keys of these rows, and of every batch that has come to life."""
    before = {one.id: one for one in transaction.before}
    returned = [
        one.id
        for one in transaction.batches()
        if one.standing == "live"
        and (before[one.id].standing != "live" or before[one.id].reading.load != one.reading.load)
    ]
    check_keys(Scope(transaction, rows, [*returned, *whole]), clearing)
