"""A file's format, and its text."""

import codecs
import gzip
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Literal, TextIO

from ..engine.sql import literal
from ..errors import SourceError
from .doubts import DoubtError, encoding_doubt
from .limits import FREE_LINES, MAX_DOCUMENT, MAX_LINE, MAX_LINES_A_BYTE, MAX_UNPACKING

Format = Literal["delimited", "json", "parquet", "workbook"]
SUFFIXES: dict[str, Format] = {".csv": "delimited", ".tsv": "delimited", ".tab": "delimited", ".psv": "delimited"}
SUFFIXES |= {".json": "json", ".jsonl": "json", ".ndjson": "json", ".parquet": "parquet", ".pq": "parquet"}
SUFFIXES |= {".xlsx": "workbook", ".xlsm": "workbook", ".xlsb": "workbook", ".xls": "workbook", ".ods": "workbook"}
_NO_TABLES = {
    rb"%PDF-": "a PDF document",
    rb"(?i)(\xef\xbb\xbf)?\s*<(!doctype html|html|head|body|table|!--)[\s>]": "a web page",
    rb"(\xef\xbb\xbf)?\s*<\?xml": "an XML document",
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a": "an image",
    rb"PK\x03\x04|BZh\d1AY|\xfd7zXZ|\x28\xb5\x2f\xfd|7z\xbc\xaf|\x1f\x8b": "an archive that must be unpacked first",
    rb"SQLite format 3": "a SQLite database",
    rb"version https://git-lfs": "a Git LFS pointer to a file that was not fetched",
}


def suffix_of(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).suffix


def path_sql(path: Path | str) -> str:
    """A path that DuckDB takes as it is, and not as a pattern."""
    return literal(re.sub(r"[\[*?]", r"[\g<0>]", str(Path(path).absolute())))


def is_gzip(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(2) == b"\x1f\x8b"


@contextmanager
def _whole_gzip(path: Path) -> Iterator[None]:
    try:
        yield
    except (EOFError, gzip.BadGzipFile, zlib.error):
        raise SourceError(f"{path.name} is a truncated or damaged gzip file. Fetch or make it again.") from None


def check_unpacked_size(path: Path) -> None:
    """Refuses a gzip file that unpacks to far more than any table does, such as gigabytes of blank lines."""
    if not is_gzip(path):
        return
    packed, size, lines = path.stat().st_size, 0, 0
    with _whole_gzip(path), gzip.open(path) as file:
        while chunk := file.read(2**20):
            size, lines = size + len(chunk), lines + max(chunk.count(b"\n"), chunk.count(b"\r"))
            if size > max(MAX_DOCUMENT, packed * MAX_UNPACKING) or lines > max(FREE_LINES, packed * MAX_LINES_A_BYTE):
                raise SourceError(
                    f"{path.name} unpacks past the limit for its size: over {lines:,} lines and {size // 10**6:,} MB "
                    f"from {packed:,} bytes. Check it for blank lines, or unpack it first."
                )


def format_of(path: Path, encoding: str | None) -> Format:
    """By the file's first bytes where they tell, else by its suffix."""
    packed, named = is_gzip(path), SUFFIXES.get(suffix_of(path))
    with _whole_gzip(path), gzip.open(path) if packed else path.open("rb") as file:
        start = file.read(4096)
    if not start:
        raise empty(path.name)
    if not packed and start.startswith(b"PAR1" if named == "parquet" else b"PAR1\x15"):
        return "parquet"
    in_zip = start.startswith(b"PK\x03\x04") and (named == "workbook" or re.search(rb"Content_Types|xl/", start))
    if not packed and (in_zip or start.startswith(b"\xd0\xcf\x11\xe0")):
        return "workbook"
    what = next((what for signature, what in _NO_TABLES.items() if re.match(signature, start)), None)
    if what is None and not encoding and start.count(b"\0") * 200 > len(start) + 200:
        raise DoubtError(
            f"{path.name} is binary data, or UTF-16 text. For that, set read: {{encoding: utf-16}} in the contract.",
            encoding_doubt(),
        )
    if what:
        raise SourceError(f"{path.name} is not a table: it is {what}. Give a CSV, JSON, Parquet or Excel file.")
    if named == "parquet":
        raise SourceError(f"{path.name} is not a Parquet file: it does not start like one. Unpack or rename it.")
    looks_like_json = re.match(rb'(\xef\xbb\xbf)?\s*(\[\s*)?\{\s*"', start)
    return "json" if named == "json" or looks_like_json else "delimited"


def empty(name: str) -> SourceError:
    return SourceError(f"{name} is empty: it has no header and no rows. Check the step that writes it.")


def is_utf8(encoding: str | None) -> bool:
    return codecs.lookup(encoding or "utf-8").name in ("utf-8", "utf-8-sig")


def _open(path: Path, encoding: str | None, errors: str) -> TextIO:
    codec = "utf-8-sig" if is_utf8(encoding) else encoding
    if is_gzip(path):
        return gzip.open(path, "rt", encoding=codec, errors=errors, newline="")
    return path.open(encoding=codec, errors=errors, newline="")


@contextmanager
def open_text(path: Path, encoding: str | None) -> Iterator[TextIO]:
    """The file's text, with its line ends as they are."""
    with _whole_gzip(path):
        try:
            with _open(path, encoding, "strict") as file:
                yield file
        except UnicodeDecodeError:
            with _open(path, encoding, "replace") as file:
                line = next((place for place, text in enumerate(file, 1) if "\ufffd" in text), 1)
            raise _undecodable(path, encoding, line) from None
        except UnicodeError:  # UTF-16 with no byte-order mark
            raise _undecodable(path, encoding, 1) from None


def _undecodable(path: Path, encoding: str | None, line: int) -> SourceError:
    return DoubtError(
        f"{path.name} is not {encoding or 'UTF-8'} text: line {line:,} does not decode. "
        "Save it as UTF-8, or name its encoding in the contract, as in read: {encoding: cp1252}.",
        encoding_doubt(),
    )


def lines_of(file: TextIO, name: str) -> Iterator[str]:
    while line := file.readline(MAX_LINE + 1):
        if len(line) > MAX_LINE:
            raise SourceError(f"{name} has a line past the limit of {MAX_LINE:,} characters. Check its line ends.")
        yield line
