"""A folder, here or on an object store, and its files in families whose names differ only by a date or time."""

import glob
import re
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path, PurePosixPath

from ..errors import SourceError
from ..pipeline.dated_names import STAMP
from ..sources.files import SUFFIXES, suffix_of
from ..sources.folders import natural_order
from .object_stores import ObjectStore
from .places import Place

DATE = "{date}"
_UNFINISHED = (".tmp", ".part", ".partial", ".crdownload", ".filepart")
# The folders of a table format, where a data file may have been removed from its table, and Winnow's own workspace.
_MANAGED = re.compile(r"(?P<root>(.*/)?)(?P<sign>_delta_log/|\.hoodie/|metadata/[^/]*metadata\.json|locks/store\.lock)")
_PART = re.compile(r"(part[-_.]|data_)\d[^.]*|\d+(_\d+)+|[\da-f-]{32,}[^.]*", re.IGNORECASE)  # as engines name them


@dataclass(frozen=True)
class File:
    path: str  # from the folder, with slashes
    version: str  # changes when it is written again
    modified: float | None = None  # of a local file, which may still be growing


class Folder:
    def __init__(self, place: Place) -> None:
        self._place = place
        self._store = None if place.path else ObjectStore(place.address, place.label)
        self.is_file = bool(place.path and place.path.is_file())
        self.name = PurePosixPath(place.address.replace("\\", "/")).name
        self.label = self._store.label if self._store else place.label or place.address
        self.delta_tables: list[str] = []
        self._root = ""

    def files(self) -> list[File]:
        """In natural order, without hidden or unfinished ones."""
        found = self._remote() if self._store else self._local()
        managed = {one["root"]: one["sign"] for file in found if (one := _MANAGED.match(file.path))}
        self.delta_tables = sorted(root.rstrip("/") for root, sign in managed.items() if sign == "_delta_log/")
        shown = (one for one in found if not one.path.startswith(tuple(managed)) and is_shown(one.path))
        return sorted(shown, key=lambda file: natural_order(Path(file.path)))

    @contextmanager
    def gathered(self, files: Sequence[File]) -> Iterator[Path]:
        """One file, or a folder that holds just these. A path such as day=2025-03-01/ is kept, as it is a column."""
        alone = len(files) == 1 and "=" not in files[0].path
        with tempfile.TemporaryDirectory(prefix="winnow-") as temporary:
            folder = Path(temporary, "files")
            for file in files:
                if self._store:
                    self._store.fetch(self._root, file.path, folder)
                elif not alone:
                    (link := folder / file.path).parent.mkdir(parents=True, exist_ok=True)
                    link.symlink_to(Path(self._root, file.path))
            yield (folder if self._store else Path(self._root)) / files[0].path if alone else folder

    def _remote(self) -> list[File]:
        assert self._store
        self._root, found = self._store.listing()
        self.is_file = self._root != self._store.path
        marks = ("size", "ETag", "etag", "generation", "LastModified", "last_modified", "mtime")
        return [File(path, " ".join(str(facts[one]) for one in marks if one in facts)) for path, facts in found.items()]

    def _local(self) -> list[File]:
        given = Path(self._place.address)
        if not given.exists():
            raise SourceError(f"There is no such file or folder as {self.label}. Check the path.")
        self._root = str(root := given.parent if self.is_file else given)
        found = []
        for path in [given] if self.is_file else given.rglob("*"):
            try:
                if path.is_file():
                    facts = path.stat()
                    version = f"{facts.st_size} {facts.st_mtime_ns}"
                    found.append(File(path.relative_to(root).as_posix(), version, facts.st_mtime))
            except FileNotFoundError:
                continue  # it was moved away just now
        return found


def is_shown(path: str) -> bool:
    """Neither hidden nor unfinished. A folder such as _day=2025-03-01 is a column, and hides nothing."""
    *folders, name = path.split("/")
    hidden = any(part.startswith((".", "_", "~$")) for part in (name, *(one for one in folders if "=" not in one)))
    return not hidden and not name.endswith(_UNFINISHED)


def family_of(path: str) -> str | None:
    """The pattern that a file shares with those like it. None if it is not named as a table is."""
    if suffix_of(Path(path)) not in SUFFIXES:
        return None
    *folders, name = STAMP.sub(DATE, glob.escape(path)).split("/")
    folders = [re.sub(rf"=(?!{re.escape(DATE)}$).*", "=*", one) for one in folders]
    if _PART.fullmatch(path.rpartition("/")[2].partition(".")[0]):
        name = "*" + "".join(Path(name).suffixes[-2 if name.endswith(".gz") else -1 :])
    return "/".join([*folders, name])


def is_in_family(path: str, pattern: str) -> bool:
    """`*` stays within one folder's or file's name."""
    wanted = pattern.split("/")
    return any(
        len(parts := spelling.split("/")) == len(wanted) and all(map(fnmatchcase, parts, wanted))
        for spelling in (STAMP.sub(DATE, path), path)
    )


def family_name(pattern: str, folder: str) -> str:
    """orders_{date}.csv and orders/{date}/*.parquet are both `orders`."""
    *folders, name = re.sub(r"\[(.)\]", r"\1", pattern).split("/")
    parts = [*(one for one in folders if "=" not in one), Path(re.sub(r"(?i)\.gz$", "", name)).stem]
    bare = (re.sub(r"([ _.-])[ _.-]+", r"\1", one.replace(DATE, "").replace("*", "")).strip(" _.-") for one in parts)
    return "_".join(dict.fromkeys(filter(None, bare))) or folder
