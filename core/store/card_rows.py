"""What one card's page reads. Each query is narrowed to the card, so that it is quick however much is stored."""

import json
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import UTC
from typing import Any

from ..engine.sql import Connection, scalar
from ..model.cards import Card, RowId
from .batches import BatchSchema, Remote, StoredBatch
from .database import among, records
from .state import HELD_ANOMALIES, reason_sql, state_sql

TableRow = dict[str, Any]
# A `unique` anomaly's detail names the row that it repeats, as in "row 5 of batch 2".
_ORIGINAL = r"""(coalesce(try_cast(regexp_extract(a.detail, '^row \d+ of batch (\d+)', 1) AS BIGINT), a.batch),
    try_cast(regexp_extract(a.detail, '^row (\d+)', 1) AS BIGINT))"""


@dataclass
class CardRows:
    """An open card has the findings and rows that still wait; a decided one, all that it had."""

    db: Connection
    card: Card

    def __post_init__(self) -> None:
        is_open = self.card.status == "open"
        query = f"FROM findings WHERE card = {self.card.id} AND status <> 'undone' ORDER BY id"
        stored = [one | {"evidence": json.loads(one["evidence"])} for one in records(self.db, query)]
        self.first: TableRow = stored[0]  # it gave the card its words
        self.findings: list[TableRow] = [one for one in stored if one["status"] == "open" or not is_open]
        ids = [one["id"] for one in self.findings if one["has_rows"]]
        self.has_rows, own = bool(ids), among("finding", ids)
        # Plain tables, since planning a query on `state_sql` costs more than running it.
        self._outcomes = f"(FROM outcomes WHERE {own} AND decision IN (SELECT id FROM standing_decisions))"
        partly_decided = is_open and ids and scalar(self.db, f"SELECT 1 FROM outcomes WHERE {own} LIMIT 1")
        undecided = f"ANTI JOIN {self._outcomes} USING (finding, row)" if partly_decided else ""
        self._anomalies = f"(FROM (FROM anomalies WHERE {own}) {undecided})"

    def page(self, limit: int, offset: int) -> list[RowId]:
        """The likeliest errors first, then the newest batch's."""
        order = "probability DESC NULLS FIRST, batch DESC, row"
        # A row seldom has more than a few anomalies, so the first ones hold the first rows, with no grouping of all.
        first = f"SELECT batch, row, probability FROM {self._anomalies} ORDER BY {order} LIMIT {(limit + offset) * 8}"
        rows = f"SELECT batch, row, max(coalesce(probability, 1)) AS probability FROM ({first}) GROUP BY ALL"
        query = f"SELECT batch, row FROM ({rows}) ORDER BY {order} LIMIT {limit} OFFSET {offset}"
        return self.db.execute(query).fetchall()

    def anomalies(self, rows: Sequence[RowId]) -> list[TableRow]:
        found = records(
            self.db,
            f"""SELECT a.*, {reason_sql()} AS reason, f.holds <> 'nothing' AS held,
                CASE WHEN f.rule = 'unique' THEN {_ORIGINAL} END AS original
            FROM {self._anomalies} a JOIN findings f ON f.id = a.finding WHERE {_near(rows)} ORDER BY f.id""",
        )
        return [one for one in found if (one["batch"], one["row"]) in rows]

    def values_set(self, rows: Sequence[RowId]) -> dict[tuple[int, int, str], str | None]:
        query = f"""SELECT batch, row, "column", value FROM {self._outcomes} a WHERE effect = 'set' AND {_near(rows)}"""
        return {(batch, row, name): new for batch, row, name, new in self.db.execute(query).fetchall()}

    def values(self, latest: int | None, most: int) -> list[TableRow]:
        """The commonest flagged values with their fixes. `distinct` and `replaced` count those left out too."""
        return records(
            self.db,
            f"""SELECT *, count(*) OVER () AS "distinct", count_if(fixed) OVER () AS replaced FROM (
                SELECT "column", value, action IS NOT DISTINCT FROM 'set' AS fixed, fix, count(*) AS rows,
                    count_if(batch = {latest or 0}) AS latest
                FROM {self._anomalies} WHERE "column" NOTNULL GROUP BY ALL
            ) ORDER BY fixed DESC, rows DESC, latest DESC, value LIMIT {most}""",
        )

    def repeats(self) -> int:
        """The rows whose proposed fix is to drop them."""
        return scalar(self.db, f"SELECT count(DISTINCT (batch, row)) FROM {self._anomalies} WHERE action = 'drop'")

    def held_back(self, rows: Sequence[RowId] | None = None) -> tuple[int, int, list[int]]:
        """Of the rows that it holds, or of these: how many could not reach gold if it let them go, how many of those
        because they repeat a key that is still there, and the other cards that hold the rest."""
        holding = [one for one in self.findings if one["holds"] != "nothing" and one["batch"]]
        batches, own = {one["batch"] for one in holding}, [one["id"] for one in holding]
        keyed = [one["id"] for one in holding if one["rule"] == "unique" and one["written"]]
        others = f"{among('batch', batches)} AND card <> {self.card.id} AND holds <> 'nothing'"
        if not keyed and not scalar(
            self.db, f"SELECT 1 FROM findings WHERE {others} AND (status = 'open' OR holds = 'batch') LIMIT 1"
        ):
            return 0, 0, []
        blocked = {one["batch"] for one in holding if one["holds"] == "batch" and rows is None}
        chosen = "true" if rows is None else " OR ".join(["false", *(f"(batch, row) = {one}" for one in rows)])
        state = state_sql(self.card.dataset, batches=None if keyed else batches)
        stuck, repeating, cards = self.db.execute(f"""{state},
            ours AS (SELECT batch, row FROM open_anomalies WHERE {among("finding", own)} AND ({chosen})),
            blockers AS (
                SELECT batch, card FROM live_findings WHERE {others} AND holds = 'batch' AND id IN (
                    SELECT id FROM open_findings UNION SELECT finding FROM live_outcomes WHERE effect = 'hold'
                )
            ),
            gone AS (SELECT batch, row FROM live_outcomes WHERE effect IN ('drop', 'withdraw')),
            reasons AS (
                SELECT a.batch, a.row, f.card FROM {HELD_ANOMALIES} a JOIN (FROM live_findings WHERE {others}) f
                    ON f.id = a.finding
                WHERE {among("a.batch", blocked)} OR (a.batch, a.row) IN (SELECT (batch, row) FROM ours)
                UNION ALL SELECT batch, row, card FROM ours JOIN blockers USING (batch)
                UNION ALL SELECT batch, unnest(range(-rows, 0)), card FROM blockers JOIN batches ON id = batch
                WHERE {among("batch", blocked)}
                UNION ALL SELECT batch, row, NULL FROM open_anomalies a WHERE {among("finding", keyed)} AND ({chosen})
                    AND NOT EXISTS (FROM gone WHERE (gone.batch, coalesce(gone.row, ({_ORIGINAL})[2])) = {_ORIGINAL})
            )
            SELECT count(DISTINCT (batch, row)), count(DISTINCT (batch, row)) FILTER (card IS NULL),
                list(DISTINCT card ORDER BY card) FILTER (card NOTNULL) FROM reasons""").fetchall()[0]
        return stuck, repeating, cards or []


def _near(rows: Sequence[RowId]) -> str:
    return f"{among('a.batch', {batch for batch, _ in rows})} AND {among('a.row', {row for _, row in rows})}"


def batches_with_rows(db: Connection, ids: Collection[int]) -> list[StoredBatch]:
    """Those that are not pruned, without their standing. It is quicker than loading all of a dataset's."""
    if not ids:
        return []
    found = db.execute(f"""SELECT id, time, rows, file, numbered, role, storage, engine,
            arg_max(reading, coalesce(decision, 0))
        FROM batches JOIN readings ON id = batch
        WHERE {among("id", ids)} AND {among("batch", ids)} AND kept IS NULL
            AND (decision IS NULL OR decision IN (SELECT id FROM standing_decisions))
        GROUP BY ALL""").fetchall()
    return [
        StoredBatch(
            id, time.replace(tzinfo=UTC), rows, file, numbered, role, BatchSchema.from_json(text),
            remote=storage and Remote(storage, engine),
        )
        for id, time, rows, file, numbered, role, storage, engine, text in found
    ]  # fmt: skip


def batch_before(db: Connection, batch: int) -> int | None:
    """The latest earlier batch of its dataset that has rows and raised no alert."""
    return scalar(
        db,
        f"""SELECT arg_max(one.id, (one.time, one.id)) FROM batches one JOIN batches own
            ON own.id = {batch} AND one.dataset = own.dataset AND one.time < own.time
        WHERE one.rows > 0 AND one.role IN ('first', 'replacement') AND one.id NOT IN (
            SELECT batch FROM findings WHERE batch NOTNULL AND tier = 3 AND severity <> 'low'
                AND status IN ('open', 'accepted')
        )""",
    )
