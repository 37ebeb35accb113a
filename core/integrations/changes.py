"""What has changed in a layer since a revision, for jobs that follow it."""

from pathlib import Path

from ..contract import name_key
from ..engine.execution import repartition, stream
from ..engine.sql import BATCH, ROW, Connection, column_types, connect, free_name, ident
from ..errors import WinnowError
from ..sources import common_type
from ..store.contracts import current_contract
from ..store.database import Store, revision
from ..store.layers import LayerRows, Layers
from ..store.runs import latest_revision
from ..writers import write_table

_OWN = ("winnow_change", "winnow_batch", "winnow_row")


def last_change(store: Store, dataset: str) -> int:
    """The latest revision that can have moved any of the dataset's rows."""
    with store.session() as db:
        current_contract(db, dataset)
        return latest_revision(db, dataset)


def write_changes(store: Store, dataset: str, layer: str, since: int, to: Path, raw: bool) -> tuple[int, int]:
    """The number of rows written, and the revision to ask from next time."""
    if layer not in ("silver", "gold"):
        raise WinnowError(f"--since follows gold or silver, not {layer}. Choose one, or export the whole layer.")
    if to.resolve().is_relative_to(store.folder / "bronze"):
        raise WinnowError(f"{to} is inside the workspace's bronze, which never changes. Choose another path.")
    with store.session() as db:
        zone, newest, now = current_contract(db, dataset).timezone, revision(db), last_change(store, dataset)
    if not 0 <= since <= newest:
        raise WinnowError(
            f"This workspace has no revision {since}. Give one that an export printed, or 0 for all rows."
        )
    with store.explained(), connect(zone) as con:
        before, after = (Layers(store, con, dataset, one).rows(layer) for one in (min(since, now), now))
        return write_table(con, _difference(con, before, after), to, raw), now


def _difference(con: Connection, before: LayerRows, after: LayerRows) -> str:
    """Removed rows come first, with their last values, so that a job can apply the file in order by any key."""
    old, new = _typed_columns(con, before), _typed_columns(con, after)
    names = {key: name for key, (name, _) in (new | {key: one for key, one in old.items() if key not in new}).items()}
    types = {key: _shared_type([side[key][1] for side in (old, new) if key in side]) for key in names}

    def aligned(rows: LayerRows, columns: dict[str, tuple[str, str]]) -> str:
        cells = (
            f"try_cast({ident(columns[key][0]) if key in columns else 'NULL'} AS {types[key]}) AS c{place}"
            for place, key in enumerate(names)
        )
        return f"SELECT {', '.join([BATCH, ROW, *cells])} FROM {rows.relation}"

    places = range(len(names))
    differs = " OR ".join(["false", *(f"old.c{place} IS DISTINCT FROM new.c{place}" for place in places)])
    change = f"CASE WHEN new.{ROW} IS NULL THEN 'removed' WHEN old.{ROW} IS NULL THEN 'added' ELSE 'changed' END"
    cells = [change, BATCH, ROW, *(f"if(new.{ROW} IS NULL, old.c{place}, new.c{place})" for place in places)]
    titles = [*(free_name(name, names) for name in _OWN), *names.values()]
    then, now = repartition(con, [aligned(before, old), aligned(after, new)], by=[BATCH, ROW])
    changes = f"""SELECT {", ".join(f"{cell} AS {ident(title)}" for cell, title in zip(cells, titles, strict=True))}
        FROM {then} old FULL JOIN {now} new USING ({BATCH}, {ROW})
        WHERE old.{ROW} IS NULL OR new.{ROW} IS NULL OR {differs}"""
    return f"FROM {stream(con, changes)} ORDER BY 1 DESC, 2, 3"


def _shared_type(types: list[str]) -> str:
    """The type that holds old and new values, unless only text would: a job expects the layer's own type."""
    return types[-1] if (common := common_type(types)) == "VARCHAR" else common


def _typed_columns(con: Connection, rows: LayerRows) -> dict[str, tuple[str, str]]:
    types = column_types(con, f"FROM {rows.relation}")
    return {name_key(name): (name, types[name]) for name in rows.columns}
