"""Any source that a user can name: a file here or on an object store, a frame, or a database's table or query."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from ..contract import Contract
from ..engine.spark.storage import is_uri
from ..sources.databases import Selection, selection_of
from ..store.database import Store

if TYPE_CHECKING:
    from ..pipeline.request import ScanRequest

_HADOOP_ONLY = (
    "s3a:",
    "s3n:",
    "hdfs:",
    "viewfs:",
    "webhdfs:",
    "swebhdfs:",
    "wasb",
    "dbfs:",
    "ofs:",
    "o3fs:",
    "alluxio:",
)


@dataclass(frozen=True)
class Located:
    source: Any  # as it was given, or its local copy
    selection: Selection | None  # if it is a database
    uri: str | None = None  # where a local copy came from

    @property
    def origin(self) -> tuple[str, str] | None:
        """A copied source's name in OpenLineage."""
        parts = urlsplit(self.uri or "")
        return (f"{parts.scheme}://{parts.hostname or ''}", parts.path) if self.uri else None

    def applied(self, request: ScanRequest) -> ScanRequest:
        return replace(request, source=self.source, label=self.uri or request.label)


@contextmanager
def located(
    source: Any,
    table: str | None = None,
    query: str | None = None,
    watermark: str | None = None,
    overlap: str | int | None = None,
    on_cluster: bool = False,
) -> Iterator[Located]:
    """A cluster reads an object store itself, and only a cluster has the settings for Hadoop's own schemes."""
    if on_cluster or not is_uri(source) or source.startswith(_HADOOP_ONLY):
        yield Located(source, selection_of(source, table, query, watermark, overlap))
        return
    from .object_stores import ObjectStore, downloaded

    label = ObjectStore(source).label
    with downloaded(source) as copy:
        if selection := selection_of(copy, table, query, watermark, overlap):
            selection.database.label = label
        yield Located(copy, selection, label)


@contextmanager
def readable(store: Store, found: Located, contract: Contract | None = None) -> Iterator[Any]:
    """Something that `open_source` takes. With a watermark it has the rows that a scan would take, or is None."""
    if not (selection := found.selection):
        yield found.source
        return
    with ExitStack() as stack:
        if not selection.watermark:
            yield stack.enter_context(selection.spooled())
            return
        import pyarrow.parquet as pq

        from ..pipeline.request import ScanRequest
        from .incremental.scanning import dataset_of, read_table

        asked = ScanRequest(None, dataset_of(selection, None, contract), contract, force=True)
        request = stack.enter_context(read_table(store, selection, asked)).request
        if request and request.tombstones:  # they come last, and are no rows to check
            kept = request.tombstones[0] - 1
            yield pq.read_table(request.source).slice(0, kept) if kept else None
        else:
            yield request and request.source
