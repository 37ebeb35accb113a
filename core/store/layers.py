"""Bronze, silver, gold, quarantine and discarded: queries over bronze and stored outcomes, never over rules."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple, get_args

from ..contract import Contract, name_key
from ..engine.execution import collect, repartition, union
from ..engine.sql import BATCH, ROW, Connection, fresh_name, ident, scalar
from ..errors import WinnowError
from ..formatting import listed
from ..model.rows import value_of
from ..sources import MALFORMED, NUMBERS, Column, common_type
from ..sources.sqltypes import kind_of
from .batches import StoredBatch, load_batches
from .contracts import current_contract
from .database import Store, among, folder_name
from .state import reason_sql, state_sql
from .stored_rows import StoredRows, pull
from .superseded import Outdated

Layer = Literal["bronze", "silver", "gold", "quarantine", "discarded"]
LAYERS: tuple[Layer, ...] = get_args(Layer)
REASON = "_winnow_reason"
_NOTHING = f"(SELECT 0::BIGINT AS {BATCH}, 0::BIGINT AS {ROW} WHERE false)"


class Cell(NamedTuple):
    name: str
    sql: str
    sql_type: str | None  # None for a column with no values


@dataclass(frozen=True)
class LayerCounts:
    gold: int
    quarantine: int
    discarded: int


@dataclass(frozen=True)
class LayerRows:
    """A layer as a relation: BATCH, ROW and `columns`; REASON in quarantine; MALFORMED where it has such rows."""

    relation: str
    columns: tuple[str, ...]
    has_malformed: bool = False


class Layers:
    """A dataset at one revision. It holds no lock, so a long export keeps nobody waiting."""

    def __init__(
        self, store: Store, con: Connection, dataset: str, revision: int | None = None, reasons: bool = False
    ) -> None:
        self.con = con
        with store.session() as db:
            self.contract: Contract = current_contract(db, dataset)
            self.batches = load_batches(db, dataset, revision)
            self._stored = StoredRows(store, con, dataset, self.batches, revision)
            self._reasons = _pull_reasons(db, con, dataset, revision) if reasons else None
        live = [batch for batch in self.batches if batch.standing == "live" and not batch.pruned]
        self._decided = self._exceptions()
        cache = store.folder / "keys" / f"{folder_name(dataset)}-outdated.json"
        self._outdated = Outdated(self._stored, live, self._decided, cache)

    def counts(self) -> dict[int, LayerCounts]:
        """By batch."""
        return self._split(self._outdated.counts)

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
        return self._typed(layer, chosen) if layer in ("silver", "gold") else self._raw(layer, chosen)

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
            held, gone = (0, batch.rows) if batch.discarded else exceptions.get(batch.id, (0, 0))
            gone += outdated.get(batch.id, 0)
            held = batch.rows - gone if batch.standing == "blocked" else held
            return LayerCounts(batch.rows - held - gone, held, gone)

        return {batch.id: split(batch) for batch in self.batches}

    def _with_fates(self, query: str, group: Sequence[StoredBatch]) -> tuple[str, str]:
        """A query's rows, and the exceptions together with the outdated rows, placed so that the two can be joined."""
        if not self._outdated.rows:
            return f"({query})", self._decided
        theirs = f"FROM {self._outdated.rows} WHERE {among(BATCH, [one.id for one in group])}"
        rows, outdated = repartition(self.con, [query, theirs], by=[BATCH, ROW])
        return rows, f"(FROM {self._decided} UNION ALL SELECT *, 'discarded', NULL FROM {outdated})"

    def _typed(self, layer: str, chosen: Sequence[StoredBatch]) -> LayerRows:
        left_out = "true" if layer == "gold" else "layer = 'discarded' OR held_by_tier = 1"
        parts = []
        for group, rows in self._stored.groups([one for one in chosen if one.standing == "live" and one.rows]):
            blank = set(group[0].reading.blank) - self._stored.edited.keys()
            cells = [Cell(one.name, value_of(one), None if one.name in blank else one.sql_type) for one in rows.columns]
            values = ", ".join([BATCH, ROW, *(cell.sql for cell in cells)])
            typed, fates = self._with_fates(f"SELECT {values} FROM {rows.relation}", group)
            parts.append((f"(FROM {typed} ANTI JOIN (FROM {fates} WHERE {left_out}) USING ({BATCH}, {ROW}))", cells))
        return self._united(parts or [(_NOTHING, [Cell(one.name, "NULL", one.sql_type) for one in _columns(chosen)])])

    def _raw(self, layer: str, chosen: Sequence[StoredBatch]) -> LayerRows:
        outdated = self._outdated.counts if layer == "discarded" else {}
        counts = self._split(outdated)
        filled = [one for one in chosen if (one.rows if layer == "bronze" else getattr(counts[one.id], layer))]
        malformed = any(MALFORMED in one.reading.extras for one in filled)
        if layer != "bronze":
            whole = [one.id for one in filled if one.standing != "live" or one.id in outdated]
            filled = self._stored.at_hand(filled, f"(FROM {self._decided} WHERE layer = '{layer}')", whole)
        parts = []
        for group, raw in self._stored.raw_groups(filled):
            reading = group[0].reading
            padded = f"(SELECT *, NULL AS {MALFORMED} FROM {raw})" if malformed > (MALFORMED in reading.extras) else raw
            cells = [Cell(one.name, ident(one.source), one.source_type) for one in reading.columns]
            parts.append((self._placed(padded, layer, group), cells))
        empty = [(_NOTHING, [Cell(one.name, "NULL", one.source_type) for one in _columns(chosen)])]
        found = self._united(parts or empty, malformed)
        if layer != "quarantine" or not self._reasons:
            return found
        of_rows, of_batches = self._reasons
        relation = f"""(SELECT held.*, coalesce(nullif(concat_ws('; ', whole.reason, own.reason), ''),
                'Its batch is blocked') AS {REASON}
            FROM {found.relation} held LEFT JOIN {of_rows} own USING ({BATCH}, {ROW})
            LEFT JOIN {of_batches} whole USING ({BATCH}))"""
        return LayerRows(relation, found.columns, malformed)

    def _placed(self, raw: str, layer: str, group: Sequence[StoredBatch]) -> str:
        if layer == "bronze":
            return raw
        gone = among(BATCH, [one.id for one in group if one.discarded])
        blocked = among(BATCH, [one.id for one in group if one.standing == "blocked"])
        has_outdated = layer == "discarded" and any(one.id in self._outdated.counts for one in group)
        raw, fates = self._with_fates(f"FROM {raw}", group) if has_outdated else (raw, self._decided)
        return f"""(SELECT raw.* FROM {raw} raw LEFT JOIN {fates} fate USING ({BATCH}, {ROW})
            WHERE CASE WHEN {gone} THEN 'discarded' WHEN fate.layer IS NOT NULL THEN fate.layer
                WHEN {blocked} THEN 'quarantine' END = '{layer}')"""

    def _united(self, parts: Sequence[tuple[str, Sequence[Cell]]], malformed: bool = False) -> LayerRows:
        """Relations with their columns, as one. Types widen without loss."""
        names: dict[str, str] = {}
        types: dict[str, list[str]] = {}
        for cell in (cell for _, cells in parts for cell in cells):
            names[name_key(cell.name)] = cell.name
            types.setdefault(name_key(cell.name), []).extend([cell.sql_type] if cell.sql_type else [])
        names |= {key: name for name in self.contract.named_columns if (key := name_key(name)) in names}
        common = {key: self._common_type(key, found, parts) for key, found in types.items()}

        def selected(relation: str, cells: Mapping[str, str]) -> str:
            cast = [f"{cells.get(key, 'NULL')}::{common[key]} AS {ident(name)}" for key, name in names.items()]
            return f"SELECT {', '.join([BATCH, ROW, *cast, *[MALFORMED] * malformed])} FROM {relation}"

        selects = [
            selected(relation, {name_key(cell.name): cell.sql for cell in cells if cell.sql_type})
            for relation, cells in parts
        ]
        return LayerRows(union(self.con, selects), tuple(names.values()), malformed)

    def _common_type(self, key: str, types: Sequence[str], parts: Sequence[tuple[str, Sequence[Cell]]]) -> str:
        """No type holds every integer and every float, but DOUBLE usually holds those that are there."""
        common = common_type(types) if types else "VARCHAR"
        if common != "VARCHAR" or not types or any(kind_of(one) not in NUMBERS for one in types):
            return common
        inexact = (
            f"SELECT 1 FROM {relation} WHERE {cell.sql} IS DISTINCT FROM "
            f"try_cast({cell.sql}::DOUBLE AS {cell.sql_type}) LIMIT 1"
            for relation, cells in parts
            for cell in cells
            if cell.sql_type and name_key(cell.name) == key
        )
        return "VARCHAR" if any(scalar(self.con, f"FROM {collect(self.con, one)}") for one in inexact) else "DOUBLE"


def _columns(batches: Sequence[StoredBatch]) -> tuple[Column, ...]:
    """The columns that an empty layer keeps."""
    latest = [one for one in batches if one.standing == "live"] or batches
    return latest[-1].reading.columns if latest else ()


def _pull_reasons(db: Connection, con: Connection, dataset: str, revision: int | None) -> tuple[str, str]:
    """Why each held row is held, and why each blocked batch is blocked."""
    state = state_sql(dataset, "holds <> 'nothing'", revision=revision)
    of_rows = f"""{state} SELECT a.batch AS {BATCH}, a.row AS {ROW},
            string_agg(DISTINCT {reason_sql()}, '; ' ORDER BY {reason_sql()}) AS reason
        FROM open_anomalies a JOIN live_findings f ON f.id = a.finding GROUP BY a.batch, a.row"""
    of_batches = f"""{state} SELECT batch AS {BATCH},
            'Its batch is blocked: ' || string_agg(DISTINCT title, '; ' ORDER BY title) AS reason
        FROM live_findings f JOIN cards ON cards.id = f.card WHERE holds = 'batch'
            AND f.id IN (SELECT id FROM open_findings UNION SELECT finding FROM live_outcomes WHERE effect = 'hold')
        GROUP BY batch"""
    return pull(db, con, of_rows), pull(db, con, of_batches)
