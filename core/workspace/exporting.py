"""Getting rows out."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from ..engine.execution import stream
from ..engine.spark.session import Cluster, cluster_for, preferred, remembered
from ..engine.spark.storage import is_uri, write_folder
from ..engine.sql import BATCH, ROW, Connection, connect, free_name, ident
from ..errors import WinnowError
from ..sources import MALFORMED
from .base import WorkspaceBase

if TYPE_CHECKING:
    import pandas as pd

    from ..writers import RowCount


class Exporting(WorkspaceBase):
    def export(
        self,
        dataset: str,
        layer: str,
        to: Path | str,
        batch: int | None = None,
        with_ids: bool = False,
        raw: bool = False,
        engine: str | None = None,
        revision: int | None = None,
    ) -> RowCount:
        """Writes a layer as .parquet, .csv or .xlsx, and returns its number of rows.

        To a URI, Spark writes it as a folder of Parquet. `engine` is for a cluster other than the dataset's last.
        With `revision`, the layer is as it stood then.
        """
        from ..writers import RowCount, write_table

        cluster = cluster_for(engine)
        if Path(str(to).removeprefix("file:")).resolve().is_relative_to(self.folder / "bronze"):
            raise WinnowError(f"{to} is inside the workspace's bronze, which never changes. Choose another path.")
        if is_uri(to):
            if to.lower().rstrip("/").endswith((".csv", ".xlsx")):
                raise WinnowError("To a URI, Spark writes a folder of Parquet. Name a folder, or give a file's path.")
            cluster = cluster or self._cluster_of(dataset)
        with preferred(cluster), self._layer(dataset, layer, batch, with_ids, not is_uri(to), revision) as (con, query):
            if cluster and is_uri(to):
                return RowCount(write_folder(con, cluster, query, to))
            return write_table(con, query, Path(to), raw)

    def rows(self, dataset: str, layer: str = "gold", batch: int | None = None, with_ids: bool = False) -> pd.DataFrame:
        """A layer as a DataFrame, backed by Arrow so that decimals and long integers stay exact."""
        import pandas as pd

        with self._layer(dataset, layer, batch, with_ids) as (con, query):
            return con.sql(query).to_arrow_table().to_pandas(types_mapper=pd.ArrowDtype)

    @contextmanager
    def _layer(
        self,
        dataset: str,
        layer: str,
        batch: int | None,
        with_ids: bool,
        here: bool = True,
        revision: int | None = None,
    ) -> Iterator[tuple[Connection, str]]:
        """A query for the layer as this user may see it. Every way of getting rows out goes through here.

        With `here` its rows are on this machine, in order. Without, they are wherever they are stored.
        """
        from ..queries.searching import masked_rows
        from ..store.layers import REASON, Layers

        with self._store.explained(), connect(self.contract(dataset).timezone) as con:
            reasons = layer in ("quarantine", "discarded")
            layers = Layers(self._store, con, dataset, revision, reasons=reasons)
            rows = layers.rows(layer, batch)
            if mask := self._mask(dataset):
                rows = masked_rows(self._store, con, dataset, mask, rows, reasons=reasons)
            before = {BATCH: "winnow_batch", ROW: "winnow_row"} if with_ids else {}
            after = {MALFORMED: "malformed_row"} if rows.has_malformed else {}
            after |= {REASON: "anomaly_reason"} if reasons else {}
            taken = {name.lower() for name in rows.columns}
            names = before | {name: name for name in rows.columns} | after
            cells = ", ".join(
                f"{ident(column)} AS {ident(name if column == name else free_name(name, taken))}"
                for column, name in names.items()
            )
            order = f"list_position({[one.id for one in layers.batches]}::BIGINT[], {BATCH}), {ROW}"
            relation = f"{stream(con, f'FROM {rows.relation}')} ORDER BY {order}" if here else rows.relation
            yield con, f"SELECT {cells or 'NULL AS no_columns'} FROM {relation}"

    def _cluster_of(self, dataset: str) -> Cluster:
        from ..store.measures import last_engine

        with self._store.session() as db:
            if engine := last_engine(db, dataset):
                return remembered(engine)
        self.contract(dataset)  # refuses a name that is unknown
        raise WinnowError("Only Spark writes to a URI. Add --engine spark, or give a file's path.")
