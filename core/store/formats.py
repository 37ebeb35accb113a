"""The store's format: creating it, and bringing an older one up to date."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ..engine.sql import Connection, scalar
from ..errors import StoreError
from .engine import attached


def _scripts(folder: Path) -> str:
    return "\n".join(script.read_text(encoding="utf-8") for script in sorted(folder.glob("*.sql")))


# `migrations/N/` turns the format before N into N. `schema/` always describes the newest.
_STEPS = sorted(Path(__file__).with_name("migrations").glob("[0-9]*"), key=lambda folder: int(folder.name))
MIGRATIONS = [_scripts(folder) for folder in _STEPS]


def current_format() -> int:
    return len(MIGRATIONS) + 1


def create_tables(db: Connection) -> None:
    tables = _scripts(Path(__file__).with_name("schema"))
    db.execute(f"BEGIN;\n{tables}\nINSERT INTO meta VALUES ({current_format()}, 0); COMMIT")


@contextmanager
def new_file(file: Path) -> Iterator[Connection]:
    """A database that gets its name only once it is whole."""
    unfinished = file.with_suffix(".new")
    for leftover in (unfinished, file.with_suffix(".new.wal")):
        leftover.unlink(missing_ok=True)
    with attached(unfinished) as db:
        yield db
        db.execute("CHECKPOINT")
    unfinished.replace(file)


def ensure_current(db: Connection, file: Path) -> None:
    """An older store is copied to `backups/`, then migrated in one transaction."""
    found, current = scalar(db, "SELECT format FROM meta"), current_format()
    if found > current:
        raise StoreError(
            f"The workspace {file.parent} has store format {found}, from a newer release of Winnow; this one reads "
            f"format {current}. Upgrade Winnow to open it."
        )
    if found < current:
        backup = file.parent / "backups" / f"store-format-{found}.duckdb"
        backup.parent.mkdir(exist_ok=True)
        copy_store(db, backup)
        steps = ";\n".join(MIGRATIONS[found - 1 :])
        db.execute(f"BEGIN;\n{steps};\nUPDATE meta SET format = {current}; COMMIT")


def copy_store(db: Connection, target: Path) -> None:
    """Through DuckDB: opening the file a second time would drop this process's lock on it."""
    with new_file(target) as copy:
        source, destination = (scalar(one, "SELECT current_database()") for one in (db, copy))
        copy.execute(f"COPY FROM DATABASE {source} TO {destination}")
