"""The target that a contract names, unless it is one that must not be written."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ...contract import Contract
from ...errors import WinnowError
from ...sources.databases.base import Database
from ...sources.databases.files import DuckdbFile, SqliteFile
from ...sources.databases.postgres import Postgres
from ...store.database import Store
from ..folders import is_in_family
from ..places import Place
from .files import DuckdbTarget, ParquetTarget, SqliteTarget
from .servers import MysqlTarget, PostgresTarget
from .targets import OWN_PREFIX, TableTarget

_TARGETS: dict[type, type[TableTarget]] = {Postgres: PostgresTarget, SqliteFile: SqliteTarget, DuckdbFile: DuckdbTarget}
_NEW_FILES: dict[str, type[SqliteFile] | type[DuckdbFile]] = {
    ".sqlite": SqliteFile,
    ".sqlite3": SqliteFile,
    ".db": SqliteFile,
    ".duckdb": DuckdbFile,
    ".ddb": DuckdbFile,
}


@contextmanager
def opened_target(store: Store, dataset: str, contract: Contract, owner: str) -> Iterator[TableTarget | ParquetTarget]:
    assert contract.publish
    place = Place.of(contract, contract.publish)
    path, label, table = place.path, place.label or place.address, contract.publish.table
    if path and path.resolve().is_relative_to(store.folder):
        raise WinnowError(f"{label} is inside the workspace, which holds only Winnow's own files. Publish elsewhere.")
    if path and path.suffix.lower() in (".parquet", ".pq"):
        _refuse_source_file(contract, path, label)
        yield ParquetTarget(label, path, owner)
        return
    database = _database(place, label)
    schema, _, name = (
        table.rpartition(".") if table and not isinstance(database, SqliteFile) else ("", "", table or dataset)
    )
    if name.startswith(OWN_PREFIX):
        raise WinnowError(f"Names that start with {OWN_PREFIX} are Winnow's own. Publish under another.")
    _refuse_source_table(contract, database, table or dataset)
    kind = _TARGETS.get(type(database), MysqlTarget)
    with kind(database.label, schema or None, name, owner).opened(database) as target:
        yield target


def _database(place: Place, label: str) -> Database:
    database, path = place.database(), place.path
    if database and (type(database) in _TARGETS or getattr(database, "kind", "") in ("mysql", "mariadb")):
        return database
    if path and path.suffix.lower() in _NEW_FILES:
        if path.exists() and path.stat().st_size:
            raise WinnowError(f"{label} exists, and is no SQLite or DuckDB database. Publish to another file.")
        return _NEW_FILES[path.suffix.lower()](path, label)
    raise WinnowError(
        f"Gold cannot be published to {database.label if database else label}. Name a PostgreSQL, MariaDB or MySQL "
        "database, or a local file that ends in .sqlite, .duckdb or .parquet."
    )


def _own_source(what: str) -> WinnowError:
    return WinnowError(f"{what} is this dataset's own source, which is never written to. Publish somewhere else.")


def _refuse_source_table(contract: Contract, database: Database, table: str) -> None:
    """Its mark guards a table that exists. This also guards the name of one that has vanished."""
    source = contract.source
    if source and source.table and (theirs := Place.of(contract, source).database()):
        pairs = ((theirs, source.table), (database, table))
        if len({str(one.origin(name.removeprefix("main."))).casefold() for one, name in pairs}) == 1:
            raise _own_source(f"The table {table} in {database.label}")


def _refuse_source_file(contract: Contract, path: Path, label: str) -> None:
    source = contract.source
    folder = source and Place.of(contract, source).path
    if source and folder and path.resolve().is_relative_to(folder.resolve()):
        inside = path.resolve().relative_to(folder.resolve()).as_posix()
        if not source.files or is_in_family(inside, source.files):
            raise _own_source(label)
