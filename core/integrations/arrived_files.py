"""Which of a folder's files have not been scanned yet."""

import time
from dataclasses import dataclass
from pathlib import Path

from ..errors import SourceError
from ..store.database import Store
from ..store.positions import flow_files, save_flow_file
from .folders import is_shown


@dataclass(frozen=True)
class ArrivedFile:
    path: str
    size: int
    modified: int  # nanoseconds


def new_files(store: Store, folder: Path, pattern: str, quiet_seconds: float) -> list[ArrivedFile]:
    """By name, which puts dated files in order. One that changed a moment ago may still be growing, and waits."""
    if not folder.is_dir():
        raise SourceError(f"There is no folder {folder}. Check its path.")
    with store.session() as db:
        scanned = {ArrivedFile(*row) for row in flow_files(db)}
    found = []
    for path in sorted(folder.resolve().glob(pattern)):
        if path.is_file() and is_shown(path.name):
            status = path.stat()
            if abs(time.time() - status.st_mtime) >= quiet_seconds:
                found.append(ArrivedFile(str(path), status.st_size, status.st_mtime_ns))
    return [file for file in found if file not in scanned]


def mark_scanned(store: Store, file: ArrivedFile) -> None:
    with store.transaction() as db:
        save_flow_file(db, file.path, file.size, file.modified)
