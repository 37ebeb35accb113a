"""Delta, Iceberg and Hudi tables keep the files of rows that were deleted, so they are no plain folders."""

from collections.abc import Iterable
from pathlib import Path

from ..errors import SourceError
from .files import SUFFIXES, suffix_of

TABLE_LOGS = {"_delta_log": "a Delta", ".hoodie": "a Hudi", "metadata/*.metadata.json*": "an Iceberg"}


def refuse_table_files(files: Iterable[Path]) -> None:
    parents = {file.resolve().parent for file in files if SUFFIXES.get(suffix_of(file), "parquet") == "parquet"}
    for folder in sorted({folder for parent in parents for folder in (parent, *parent.parents)}):
        for log, kind in TABLE_LOGS.items():
            if any(folder.glob(log)):
                advice = "Give that folder alone" if log == "_delta_log" else "Scan a DataFrame or Arrow table of it"
                raise SourceError(f"{folder} is {kind} table, whose files also hold rows that were removed. {advice}.")
