"""Stored rows, looked at again by the learned checks of cells and rows. It is one decision, which can be undone."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pyarrow as pa

from ..detectors.registry import of_tier
from ..detectors.runner import Runner
from ..engine.sql import Connection, connect, registered
from ..errors import WinnowError
from ..learning.cell_models import live_cell_model
from ..model.cards import Recheck
from ..model.findings import Finding
from ..pipeline.detect import passing
from ..pipeline.revisit import Visit, can_revisit, revisiting
from ..store.batches import load_batches
from ..store.card_queue import open_card_ids
from ..store.contracts import current_contract
from ..store.database import Store
from ..store.layers import Layers
from ..store.rescan import known_cells
from ..triage import Feedback, deduplicate, held_rows
from ..triage.anomalies import narrowed
from .recheck import follow_up
from .revalidate import NO_ROWS, check_returning
from .transaction import DecisionTransaction, attempt, deciding, roll_back

NOTE = "Stored rows were looked at again"
_CELLS = pa.schema([("row", pa.int64()), *((name, pa.string()) for name in ("column", "action", "fix"))])


@dataclass
class _Look:
    """What the checks now say of one batch."""

    found: list[Finding] = field(default_factory=list)
    unseen: np.ndarray | None = None  # the rows that Tier 2 did not get; None until the batch has been looked at


def rescan(store: Store, dataset: str, who: str, preview: bool, progress: Callable[[int, int], None] | None) -> Recheck:
    """Reviews go on while the rows are read, so what is new is settled only in the transaction."""
    with store.session() as db:
        current_contract(db, dataset)
    with store.dataset_lock(dataset):
        looks = _look_at_all(store, dataset, progress or (lambda done, total: None))
        with attempt(store, preview) as db:
            cards, held = open_card_ids(db, dataset), _held(store, db, dataset)
            result = Recheck(dataset, 0, held, [], [])
            with deciding(store, db, dataset, "rescan", who, note=NOTE) as now:
                flagged, cleared, refixed = _settle(now, looks)
                if not (flagged or cleared or refixed):
                    roll_back()
                check_returning(now, NO_ROWS)
            cards_now, held_now = open_card_ids(db, dataset), _held(store, db, dataset)
            result = Recheck(
                dataset,
                released=max(0, held - held_now),
                still_held=held_now,
                closed_cards=sorted(cards - cards_now),
                new_cards=sorted(cards_now - cards),
                flagged=flagged,
                cleared=cleared,
                refixed=refixed,
                decision=None if preview else now.id,
            )
    if result.decision:
        follow_up(store, dataset, who)
    return result


def _held(store: Store, db: Connection, dataset: str) -> int:
    with connect(current_contract(db, dataset).timezone) as con:
        return sum(Layers(store, con, dataset).held().values())


def _look_at_all(store: Store, dataset: str, progress: Callable[[int, int], None]) -> dict[int, _Look]:
    with store.session() as db:
        looks = {one.id: _Look() for one in load_batches(db, dataset) if one.standing == "live" and can_revisit(one)}
        taught = live_cell_model(db, dataset)
    # Models are trained on rows as they arrived. A few corrections would change how common every like value seems.
    with revisiting(store, dataset, looks.keys(), as_arrived=True) as visits:
        for done, visit in enumerate(visits, 1):
            with store.session() as db:
                known = known_cells(db, dataset, visit.id)
            found, looks[visit.id].unseen = _detect(visit, known, taught)
            for finding in found:  # a batch can show an earlier one to be wrong
                if look := looks.get(finding.earlier_batch or visit.id):
                    look.found.append(replace(finding, flows=True) if finding.earlier_batch else finding)
            progress(done, len(looks))
    return looks


def _detect(visit: Visit, known: pa.Table, taught: dict[str, Any] | None) -> tuple[list[Finding], np.ndarray]:
    """As in a scan, Tier 2 gets only the rows that Tier 1 lets through."""
    context = (runner := Runner(visit.batch, replace(visit.history, taught=taught))).context
    feedback = Feedback(context.profile, context.history.lessons)
    found = deduplicate([], feedback.apply(runner.run(of_tier(1))))
    with registered(context.batch.con, known) as given:
        by_rules = context.batch.con.sql(f"SELECT row FROM {given} WHERE held AND tier = 1 AND NOT learned")
        held = np.union1d(by_rules.fetchnumpy()["row"], held_rows(found, context.batch.contract.hold))
    rows = feedback.apply(runner.run(of_tier(2), passing(context.batch, held), found))
    if runner.failures:  # its silence would pass for an all-clear
        raise WinnowError(f"Nothing was changed. In batch {visit.id}: {runner.failures[0]}")
    found = deduplicate(found, [one for one in rows if not one.earlier_batch])
    return found + [one for one in rows if one.earlier_batch], held


def _settle(now: DecisionTransaction, looks: dict[int, _Look]) -> tuple[int, int, int]:
    """Files what is new and ends what no longer stands. Returns the cells flagged, cleared and given a new fix."""
    drafts, ended, raised, refixed = [], [], 0, 0
    for batch in (one for one in now.before if one.standing == "live" and one.id in looks):
        if (look := looks[batch.id]).unseen is None:
            continue
        with registered(now.con, known_cells(now.db, now.dataset, batch.id)) as known:
            over = _ended(now.con, known, look)
            with registered(now.con, over) as gone:
                new = list(_unasked(now.con, f"(FROM {known} ANTI JOIN {gone} USING (finding, row))", look.found))
        drafts += now.drafts(new, batch)
        ended.append(over.append_column("batch", pa.repeat(batch.id, len(over))))
        raised += sum(len(one.anomalies or ()) for one in new)
        refixed += sum(over["refixed"].to_pylist())
    if ended:
        with registered(now.db, pa.concat_tables(ended)) as given:
            now.clear(f"FROM {given}")
    now.file(drafts)
    return max(0, raised - refixed), sum(map(len, ended)) - refixed, refixed


def _ended(con: Connection, known: str, look: _Look) -> pa.Table:
    """The open learned anomalies that no check raises now, that a person has called right, or that have a new fix."""
    tables = [one.anomalies.select(_CELLS.names) for one in look.found if one.anomalies is not None]
    with (
        registered(con, pa.concat_tables([_CELLS.empty_table(), *tables])) as found,
        registered(con, pa.table({"row": look.unseen})) as unseen,
    ):
        same_cell = 'old.row = {0}.row AND old."column" IS NOT DISTINCT FROM {0}."column"'.format
        return con.sql(f"""SELECT finding, row, bool_or(refixed) AS refixed FROM (
                SELECT old.finding, old.row, answer.row NOTNULL AS answered,
                    new.row ISNULL AND NOT (old.tier = 2 AND old.row IN (FROM {unseen})) AS sound,
                    NOT answered AND new.action NOTNULL AND (old.tier = 1 OR old.action ISNULL)
                        AND (new.action, new.fix) IS DISTINCT FROM (old.action, old.fix) AS refixed
                FROM (FROM {known} WHERE learned) old LEFT JOIN {found} new ON {same_cell("new")}
                LEFT JOIN (SELECT DISTINCT row, "column" FROM {known} WHERE finding ISNULL) answer
                    ON {same_cell("answer")}
            ) GROUP BY finding, row HAVING bool_and(answered OR sound) OR bool_or(refixed)""").to_arrow_table()


def _unasked(con: Connection, known: str, found: Sequence[Finding]) -> Iterator[Finding]:
    """The findings, without the cells that are on a card or were answered."""
    for finding in found:
        if finding.anomalies is None:
            continue
        # Tier 2 doubts a row, and may blame another of its cells than last time. An alert's repair explains its rows.
        whole_rows = "true" if finding.tier == 2 else "tier = 3 OR effect = 'drop'"
        if finding.evidence.get("mentions"):  # it rests on other cells of its row, which may have been corrected
            whole_rows += " OR effect = 'set'"
        cells = finding.anomalies.select(["row", "column"]).append_column("at", [np.arange(len(finding.anomalies))])
        with registered(con, cells) as new:
            fresh = con.sql(f"""SELECT "at" FROM {new} ANTI JOIN {known} USING (row, "column")
                WHERE row NOT IN (SELECT row FROM {known} WHERE {whole_rows})""").fetchnumpy()["at"]
        if left := narrowed(finding, np.isin(np.arange(len(cells)), fresh)):
            yield left
