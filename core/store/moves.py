"""Where a decision's rows really went. Another card may still hold a row that this one let go."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager

from ..engine.sql import BATCH, ROW, Connection, connect, registered
from ..model.cards import RowId
from .batches import StoredBatch
from .compaction import is_compactable
from .contracts import current_contract
from .database import Store, among
from .layers import Layers
from .state import HELD_ANOMALIES, state_sql
from .superseded import upsert_key

_HELD, _DROPPED = 1, 2


def record_moves(
    store: Store,
    db: Connection,
    dataset: str,
    decision: int,
    undoes: Collection[int],
    before: Sequence[StoredBatch],
    after: Sequence[StoredBatch],
) -> None:
    """Compares each row's layer before and after the decision, and writes the counts on it."""
    involved = [decision, *undoes]
    theirs = f"FROM outcomes WHERE {among('decision', involved)}"
    raised = f"SELECT id FROM findings WHERE {among('raised_by', involved)}"
    touched = dict(
        db.execute(f"""SELECT batch, bool_or(holds = 'batch') FROM findings
            WHERE batch NOTNULL AND id IN (SELECT finding {theirs} UNION {raised}) GROUP BY batch""").fetchall()
    )
    if not touched:
        return
    own = f"""SELECT batch, row, bool_or(edited) AS edited FROM (
            SELECT batch, row, effect = 'set' AND decision = {decision} AS edited {theirs} AND row NOTNULL
            UNION ALL SELECT batch, row, false FROM anomalies WHERE finding IN ({raised})
        ) GROUP BY batch, row"""
    then, now = (state_sql(dataset, batches=touched, before=edge) for edge in (decision, None))
    old, new = ({one.id: one for one in batches} for batches in (before, after))
    overtaken = _overtaken(after, touched)
    with _gold_rows(store, db, dataset, overtaken) as gold:
        groups = db.execute(f"""SELECT batch, was.mark, stands.mark, edited, {"in_gold" if gold else "false"}, count(*)
            FROM ({_marks(then)}) was FULL JOIN ({_marks(now)}) stands USING (batch, row)
            FULL JOIN ({own}) USING (batch, row) {gold} GROUP BY ALL""").fetchall()
    unmarked = {batch: new[batch].data_rows - sum(one[-1] for one in groups if one[0] == batch) for batch in touched}
    groups += [(batch, None, None, None, None, rows) for batch, rows in unmarked.items()]
    counts: Counter[str] = Counter()
    for batch, old_mark, new_mark, edited, in_gold, rows in groups:
        source, target = _layer(old[batch], old_mark), _layer(new[batch], new_mark)
        if target == "gold" and batch in overtaken and not in_gold:  # a newer version has taken its place
            source, target = "discarded" if source == "gold" else source, "discarded"
        counts["fixed"] += rows * bool(edited and target != "discarded")
        counts["discarded"] += rows * (target == "discarded" != source)
        counts["released"] += rows * (target == "gold" != source and not edited)
        counts["held"] += rows * (target == "quarantine" and (edited is not None or touched[batch]))
    holders = _holders(db, now, own, [batch for batch, whole in touched.items() if whole]) if counts["held"] else []
    assignments = "".join(f"{name} = {count}, " for name, count in counts.items())
    db.execute(f"UPDATE decisions SET {assignments} held_by = {holders}::BIGINT[] WHERE id = {decision}")


def _overtaken(batches: Sequence[StoredBatch], touched: Collection[int]) -> list[int]:
    """Those of an upsert's that a later batch may have updated. A decision never waits for a cluster to say."""
    live = [one for one in batches if one.standing == "live" and not one.pruned]
    return [one.id for one in live[:-1] if one.id in touched] if upsert_key(live) and is_compactable(live) else []


@contextmanager
def _gold_rows(store: Store, db: Connection, dataset: str, batches: Collection[int]) -> Iterator[str]:
    """A join that marks the rows of these batches that are `in_gold`."""
    if not batches:
        yield ""
        return
    with connect(current_contract(db, dataset).timezone) as con:
        gold = Layers(store, con, dataset).rows("gold").relation
        query = f"SELECT {BATCH} AS batch, {ROW} AS row, true AS in_gold FROM {gold} WHERE {among(BATCH, batches)}"
        with registered(db, con.sql(query).to_arrow_table()) as given:
            yield f"FULL JOIN {given} USING (batch, row)"


def released_rows(db: Connection, dataset: str, decision: int, batches: Collection[int], most: int) -> list[RowId]:
    """The first rows of these batches that were held before a decision, and are not after it."""
    then, now = (_marks(state_sql(dataset, batches=batches, before=edge)) for edge in (decision, None))
    query = f"SELECT batch, row FROM ({then}) ANTI JOIN ({now}) USING (batch, row) ORDER BY ALL LIMIT {most}"
    return db.execute(query).fetchall()


def _marks(state: str) -> str:
    return f"""{state} SELECT batch, row, max(mark) AS mark FROM (
        SELECT batch, row, {_HELD} AS mark FROM {HELD_ANOMALIES}
        UNION ALL SELECT batch, row, {_DROPPED} FROM live_outcomes WHERE effect = 'drop'
    ) GROUP BY batch, row"""


def _layer(batch: StoredBatch, mark: int | None) -> str:
    if batch.discarded or mark == _DROPPED:
        return "discarded"
    return "quarantine" if batch.standing == "blocked" or mark == _HELD else "gold"


def _holders(db: Connection, state: str, own: str, whole: Collection[int]) -> list[int]:
    """The cards that hold the decision's rows, or block their batches."""
    found = db.execute(f"""{state} SELECT DISTINCT card FROM live_findings WHERE id IN (
        SELECT finding FROM {HELD_ANOMALIES} WHERE {among("batch", whole)}
        UNION ALL SELECT finding FROM {HELD_ANOMALIES} SEMI JOIN ({own}) USING (batch, row)
        UNION ALL SELECT id FROM open_findings WHERE holds = 'batch'
        UNION ALL SELECT finding FROM live_outcomes WHERE effect = 'hold'
    ) ORDER BY card""")
    return [card for (card,) in found.fetchall()]
