"""Bronze, silver, gold, quarantine and discarded: queries over bronze and stored outcomes, never over rules."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal, get_args

from ..contract import Contract
from ..engine.execution import repartition
from ..engine.sql import BATCH, ROW, Connection, fresh_name, ident
from ..errors import WinnowError
from ..formatting import listed
from ..model.rows import value_of
from ..sources import MALFORMED, SET_ASIDE, Column
from .batches import StoredBatch, load_batches
from .contracts import current_contract
from .database import Store, among
from .reasons import REASON, Reasons
from .stored_rows import StoredRows
from .versions import Versions
from .widening import Cell, Piece, widened

__all__ = ["LAYERS", "REASON", "Layer", "LayerCounts", "LayerRows", "Layers"]

Layer = Literal["bronze", "silver", "gold", "quarantine", "discarded"]
LAYERS: tuple[Layer, ...] = get_args(Layer)
_NOTHING = f"(SELECT 0::BIGINT AS {BATCH}, 0::BIGINT AS {ROW}, NULL::VARCHAR AS {SET_ASIDE} WHERE false)"


@dataclass(frozen=True)
class LayerCounts:
    gold: int
    quarantine: int
    discarded: int


@dataclass(frozen=True)
class LayerRows:
    """A layer as a relation: BATCH, ROW and `columns`; REASON if it was asked for; MALFORMED where it has such rows."""

    relation: str
    columns: tuple[str, ...]
    has_malformed: bool = False
    whole: frozenset[int] = frozenset()  # the batches of which it reads more than an excerpt


class Layers:
    """A dataset at one revision. It holds no lock, so a long export keeps nobody waiting.

    With `reasons`, quarantine and discarded say why each row is there.
    """

    def __init__(
        self, store: Store, con: Connection, dataset: str, revision: int | None = None, reasons: bool = False
    ) -> None:
        self.con = con
        with store.session() as db:
            self.contract: Contract = current_contract(db, dataset)
            self.batches = load_batches(db, dataset, revision)
            self._stored = StoredRows(store, con, dataset, self.batches, revision)
            self._reasons = Reasons.read(db, con, dataset, revision) if reasons else None
        live = [batch for batch in self.batches if batch.standing == "live" and not batch.pruned]
        self._decided = self._exceptions()
        self._versions = Versions(store, dataset, self._stored, live, self._decided)

    def counts(self) -> dict[int, LayerCounts]:
        """By batch."""
        return self._split(self._versions.outdated_counts)

    def held(self) -> dict[int, int]:
        """Each batch's rows in quarantine. Unlike `counts`, it never reads bronze."""
        return {batch: counts.quarantine for batch, counts in self._split({}).items()}

    def rows(self, layer: str, batch: int | None = None) -> LayerRows:
        if layer not in LAYERS:
            raise WinnowError(f"There is no layer named '{layer}'. The layers are {listed(LAYERS)}.")
        chosen = [one for one in self.batches if batch in (None, one.id)]
        if batch is not None and not chosen:
            raise WinnowError(f"This dataset has no batch {batch}. `winnow batches` lists them.")
        if batch is not None and chosen[0].pruned:
            raise WinnowError(f"The rows of batch {batch} were pruned. Only a backup from before then has them.")
        chosen = [one for one in chosen if not one.pruned]
        if layer in ("silver", "gold"):
            return self._typed("true" if layer == "gold" else "layer = 'discarded' OR held_by_tier = 1", chosen)
        return self._raw(layer, chosen)

    def standing_rows(self) -> LayerRows:
        """Typed like gold, together with the held rows of its batches."""
        return self._typed("layer = 'discarded'", [one for one in self.batches if not one.pruned])

    def _exceptions(self) -> str:
        """A table of the rows that a card or a decision has set apart from the rest of their batch."""
        table = fresh_name("fates")
        self.con.execute(f"""CREATE TEMP TABLE {table} AS
            SELECT {BATCH}, {ROW}, CASE WHEN dropped THEN 'discarded' ELSE 'quarantine' END AS layer, held_by_tier
            FROM {self._stored.marks} WHERE dropped OR held_by_tier IS NOT NULL""")
        return table

    def _split(self, outdated: Mapping[int, int]) -> dict[int, LayerCounts]:
        totals = "count_if(layer = 'quarantine'), count_if(layer = 'discarded')"
        tally = self.con.execute(f"SELECT {BATCH}, {totals} FROM {self._decided} GROUP BY 1").fetchall()
        exceptions = {batch: (held, gone) for batch, held, gone in tally}

        def split(batch: StoredBatch) -> LayerCounts:
            if batch.pruned:
                return LayerCounts(0, 0, 0)
            held, gone = (0, batch.data_rows) if batch.discarded else exceptions.get(batch.id, (0, 0))
            gone += outdated.get(batch.id, 0) + batch.set_aside
            held = batch.rows - gone if batch.standing == "blocked" else held
            return LayerCounts(batch.rows - held - gone, held, gone)

        return {batch.id: split(batch) for batch in self.batches}

    def _with_fates(self, query: str, group: Sequence[StoredBatch], outdated: str | None) -> tuple[str, str]:
        """A query's rows, and the exceptions together with the outdated rows, placed so that the two can be joined."""
        if not outdated:
            return f"({query})", self._decided
        theirs = f"FROM {outdated} WHERE {among(BATCH, [one.id for one in group])}"
        rows, gone = repartition(self.con, [query, theirs], by=[BATCH, ROW])
        return rows, f"(FROM {self._decided} UNION ALL SELECT *, 'discarded', NULL FROM {gone})"

    def _typed(self, left_out: str, chosen: Sequence[StoredBatch]) -> LayerRows:
        groups, outdated = self._versions.of([one for one in chosen if one.standing == "live" and one.data_rows])
        pieces = []
        for group, raw in groups:
            reading = group[0].reading
            rows, blank = self._stored.typed(reading, raw, exact=True), set(reading.blank) - self._stored.edited.keys()
            cells = [Cell(one.name, value_of(one), None if one.name in blank else one.sql_type) for one in rows.columns]
            values = ", ".join([BATCH, ROW, *(cell.sql for cell in cells)])
            typed, fates = self._with_fates(f"SELECT {values} FROM {rows.relation}", group, outdated)
            passed = f"(FROM {typed} ANTI JOIN (FROM {fates} WHERE {left_out}) USING ({BATCH}, {ROW}))"
            pieces.append(Piece(passed, cells, reading.timezone))
        empty = Piece(_NOTHING, [Cell(one.name, "NULL", one.sql_type) for one in _columns(chosen)])
        return LayerRows(*widened(self.con, pieces or [empty], self.contract.named_columns), whole=_whole(chosen))

    def _raw(self, layer: str, chosen: Sequence[StoredBatch]) -> LayerRows:
        replaced = self._versions.outdated_counts if layer == "discarded" else {}
        counts = self._split(replaced)
        filled = [one for one in chosen if (one.rows if layer == "bronze" else getattr(counts[one.id], layer))]
        if layer != "bronze":
            unlisted = replaced.keys() | {one.id for one in filled if one.set_aside and layer == "discarded"}
            whole = [one.id for one in filled if one.standing != "live" or one.id in unlisted]
            filled = self._stored.at_hand(filled, f"(FROM {self._decided} WHERE layer = '{layer}')", whole)
        pieces = []
        for group, raw in self._stored.raw_groups(filled):
            reading = group[0].reading
            lacking = "".join(
                f", NULL::VARCHAR AS {one}" for one in (MALFORMED, SET_ASIDE) if one not in reading.extras
            )
            outdated = self._versions.all_outdated if any(one.id in replaced for one in group) else None
            placed = self._placed(f"(SELECT *{lacking} FROM {raw})", layer, group, outdated)
            cells = [Cell(one.name, ident(one.source), one.source_type) for one in reading.columns]
            pieces.append(Piece(placed, cells, reading.timezone))
        malformed = any(MALFORMED in one.reading.extras for one in filled)
        reasons = self._reasons if layer != "bronze" else None
        empty = Piece(_NOTHING, [Cell(one.name, "NULL", one.source_type) for one in _columns(chosen)])
        extras = [MALFORMED] * malformed + [SET_ASIDE] * bool(reasons)
        found = LayerRows(
            *widened(self.con, pieces or [empty], self.contract.named_columns, extras), malformed, _whole(filled)
        )
        return replace(found, relation=reasons.added(found.relation, layer, filled)) if reasons else found

    def _placed(self, raw: str, layer: str, group: Sequence[StoredBatch], outdated: str | None) -> str:
        if layer == "bronze":
            return raw
        gone = among(BATCH, [one.id for one in group if one.discarded])
        blocked = among(BATCH, [one.id for one in group if one.standing == "blocked"])
        raw, fates = self._with_fates(f"FROM {raw}", group, outdated)
        return f"""(SELECT raw.* FROM {raw} raw LEFT JOIN {fates} fate USING ({BATCH}, {ROW})
            WHERE CASE WHEN {gone} OR {SET_ASIDE} IS NOT NULL THEN 'discarded'
                WHEN fate.layer IS NOT NULL THEN fate.layer WHEN {blocked} THEN 'quarantine' END = '{layer}')"""


def _whole(batches: Sequence[StoredBatch]) -> frozenset[int]:
    return frozenset(one.id for one in batches if one.excerpted)


def _columns(batches: Sequence[StoredBatch]) -> tuple[Column, ...]:
    """The columns that an empty layer keeps."""
    latest = [one for one in batches if one.standing == "live" and one.role != "deletions"] or batches
    return latest[-1].reading.columns if latest else ()
