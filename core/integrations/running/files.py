"""Scanning a family's new and changed files."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from datetime import datetime
from functools import partial
from time import sleep, time

from ...contract import Contract
from ...errors import BatchConflictError, SourceError, WinnowError
from ...formatting import counted
from ...model.results import ScanResult
from ...pipeline.dated_names import stamp_in
from ...pipeline.request import ScanRequest
from ...store.database import Store
from ...store.positions import save_source_files, source_files
from ..announcing import scan_and_announce
from ..folders import DATE, File, Folder, is_in_family
from ..places import Place

SETTLE = 1.0  # seconds: a file that is younger is looked at again, and waits for the next run if it has grown


def scan_files(store: Store, dataset: str, contract: Contract, who: str, force: bool) -> Iterator[ScanResult]:
    """A file that cannot be read stops no other. It fails the run at the end, and is tried again by the next."""
    assert contract.source
    folder, pattern = Folder(Place.of(contract, contract.source)), contract.source.files
    with store.session() as db:
        known = source_files(db, dataset)
    files, growing = _settled(folder, pattern)
    # Dated files are often moved away once they are loaded.
    if not files and not (known and DATE in (pattern or "")):
        raise SourceError(f"{folder.label} has no file like {pattern}. Check the contract's `files`.")
    scan, failures = partial(scan_and_announce, store, who=who, publishing=False, backfill=not known), []
    for stamp, group in _groups(files, contract):
        whole = stamp is None and contract.load == "snapshot"
        gone = [path for path in known.keys() - {one.path for one in group} if whole and stamp_in(path) is None]
        if growing & set(group) or not (gone or any(known.get(one.path) != one.version for one in group)):
            continue
        label = group[0].path + (f" and {counted(len(group) - 1, 'more file')}" if group[1:] else "")
        try:
            with folder.gathered(group) as source:
                request = ScanRequest(
                    source, dataset, at=stamp or datetime.now(contract.zone), force=force, label=label
                )
                yield from _scanned(scan, request, again=any(one.path in known for one in group))
        except WinnowError as error:
            failures.append(str(error) if group[0].path.rpartition("/")[2] in str(error) else f"{label}: {error}")
            continue
        with store.transaction() as db:
            save_source_files(db, dataset, {one.path: one.version for one in group}, gone)
    if failures:
        others = f" {counted(len(failures) - 1, 'other file')} failed too." if failures[1:] else ""
        raise SourceError(failures[0] + others)


def _settled(folder: Folder, pattern: str | None) -> tuple[list[File], set[File]]:
    """The family's files, and those of them that are still being written."""
    files = folder.files()
    if pattern is None and not folder.is_file:
        raise SourceError(f"{folder.label} is no database or file. For a folder, say which `files` to read.")
    files = [one for one in files if pattern is None or is_in_family(one.path, pattern)]
    ages = [age for one in files if one.modified and 0 <= (age := time() - one.modified) < SETTLE]
    if not ages:
        return files, set()
    sleep(SETTLE - min(ages))
    return files, set(files) - set(folder.files())


def _groups(files: Sequence[File], contract: Contract) -> list[tuple[str | None, list[File]]]:
    """The files of each batch, oldest first. Undated files are one snapshot, or else a batch each."""
    by_time: dict[str | None, list[File]] = defaultdict(list)
    for file in files:
        by_time[stamp_in(file.path)].append(file)
    undated = by_time.pop(None, [])
    rest = [undated] if undated and contract.load == "snapshot" else [[one] for one in undated]
    return [*sorted(by_time.items()), *((None, group) for group in rest)]


def _scanned(scan: Callable[[ScanRequest], list[ScanResult]], request: ScanRequest, again: bool) -> list[ScanResult]:
    """A file that is written again corrects its batch. A new file for the same time has late rows."""
    try:
        return scan(request)
    except BatchConflictError:
        return scan(replace(request, mode="replace" if again else "append"))
