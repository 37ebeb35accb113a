"""Choosing the reader for a source."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ..contract import ReadSettings
from ..engine.sql import Connection
from ..errors import SourceError
from .files import check_unpacked_size, format_of
from .folders import combine, find_files, partition_of
from .parquet import read_parquet
from .source import Opener, Source
from .structs import with_named_fields


def open_source(
    con: Connection, source: Any, read: ReadSettings, expected: Sequence[str] = (), set_aside: bool = False
) -> Source:
    """A file, folder, glob, DataFrame or Arrow table as one relation. `expected` names help to find the header.

    With `set_aside`, totals, rows of units and footers are among its rows, each with its reason in SET_ASIDE.
    """
    opened = with_named_fields(con, _open(con, source, read, expected), expected)
    return opened if set_aside else opened.data_only()


def _open(con: Connection, source: Any, read: ReadSettings, expected: Sequence[str]) -> Source:
    if isinstance(source, Opener):
        return source.open(con)
    if not isinstance(source, str | os.PathLike):
        from .frames import read_frame

        return read_frame(con, source)
    if not os.fspath(source):
        raise SourceError("The source's path is empty. Give a file, a folder or a pattern.")
    path = Path(source)
    try:
        path = path if path.exists() else Path(os.path.expanduser(path))  # noqa: PTH111 (Path's raises on ~$name)
        if path.is_file():
            return _read_file(con, path, read, expected)
        if path.exists() and not path.is_dir():
            raise SourceError(f"{path} is a pipe or a device. Save its content to a file first.")
        root, files, notes = find_files(path)
        parts = [(_read_file(con, file, read, expected), partition_of(file.relative_to(root))) for file in files]
        return combine(con, path.name or str(path), parts, notes)
    except OSError as error:
        raise SourceError(f"{error.filename or path} cannot be read: {error.strerror or error}.") from None


def _read_file(con: Connection, path: Path, read: ReadSettings, expected: Sequence[str]) -> Source:
    found = format_of(path, read.encoding)
    if found == "parquet":
        return read_parquet(con, path)
    if found == "workbook":
        from .workbook import read_workbook

        return read_workbook(con, path, read, expected)
    check_unpacked_size(path)
    if found == "json":
        from .json_table import read_json

        return read_json(con, path, read, expected)
    from .delimited import read_delimited

    return read_delimited(con, path, read, expected)
