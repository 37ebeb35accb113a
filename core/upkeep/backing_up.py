"""A consistent copy of a workspace, made while it is in use."""

import shutil
import tempfile
from pathlib import Path

import duckdb

from ..engine.sql import cause_of
from ..errors import WinnowError
from ..store.database import Store
from ..store.formats import copy_store

_REBUILT = ("locks", "keys", "backups")


def back_up(store: Store, target: Path) -> None:
    store.ensure_exists()
    if target.is_relative_to(store.folder):
        raise WinnowError(f"{target} is inside the workspace. Choose a folder outside it.")
    if target.exists():
        raise WinnowError(f"{target} already exists. Choose a new folder: a backup overwrites nothing.")

    def left_out(folder: str, names: list[str]) -> list[str]:
        top = Path(folder) == store.folder
        return [name for name in names if name.endswith(".staged") or (top and (name in _REBUILT or "store." in name))]

    try:
        with store.files_lock(), tempfile.TemporaryDirectory(".unfinished", target.name, target.parent) as scratch:
            (copy := Path(scratch) / "workspace").mkdir()
            with store.session() as db:
                copy_store(db, copy / store.file.name)
            # The files go second: each one that the store's copy names was there before it, and never changes.
            shutil.copytree(store.folder, copy, ignore=left_out, dirs_exist_ok=True)
            copy.replace(target)
    except (OSError, duckdb.Error) as error:
        cause = cause_of(error) if isinstance(error, duckdb.Error) else error.strerror or "a file could not be copied"
        raise WinnowError(
            f"Cannot back up to {target}: {cause}. Check that folder's path, space and permissions."
        ) from None
