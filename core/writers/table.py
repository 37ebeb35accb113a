"""A query's rows to a Parquet, CSV or Excel file: whole, or not at all."""

import os
import tempfile
from pathlib import Path

import duckdb

from ..engine.sql import Connection, ident, literal, scalar
from ..errors import WinnowError
from ..sources.sqltypes import as_text, kind_of

_FORMULA = r"^(?:[\s\p{Z}]*[=+\-@＝＋－＠]|[\t\r])"
_NUMBER = r"\s*[+-]?[$€£]?(?:\d[\d.,]*|[.,]\d+)(?:[eE][+-]?\d+)?(?: ?[%€])?\s*"

Types = list[tuple[str, str]]  # each column's name and DuckDB type


def write_table(con: Connection, query: str, path: Path | str, raw: bool = False) -> int:
    """Writes the rows in the format that the suffix names, and returns their count. `raw` leaves CSV text unguarded."""
    path = Path(path)
    write = _WRITERS.get(path.suffix.lower())
    if write is None:
        raise WinnowError(f"Cannot tell the format of {path.name}. End its name in .parquet, .csv or .xlsx.")
    if not path.parent.is_dir():
        raise WinnowError(f"Cannot write {path}: there is no folder {path.parent}. Create it first.")
    types = [(name, sql_type) for name, sql_type, *_ in con.execute(f"DESCRIBE {query}").fetchall()]
    target = path.resolve()
    try:
        with tempfile.TemporaryDirectory(prefix=".winnow-", dir=target.parent) as folder:
            draft = Path(folder, "draft")
            count = write(con, query, types, draft, raw)
            with draft.open("r+b") as file:
                os.fsync(file.fileno())
            if target.is_file():
                draft.chmod(target.stat().st_mode)  # a private export stays private
            draft.replace(target)
    except (OSError, duckdb.IOException) as error:
        if isinstance(error, duckdb.IOException) and ".winnow-" not in str(error):
            raise  # the query failed, not the file
        cause = getattr(error, "strerror", None) or str(error).splitlines()[0].rpartition(": ")[2]
        raise WinnowError(f"Cannot write {path}: {cause}. Make room or choose another place.") from None
    return count


def _write_parquet(con: Connection, query: str, types: Types, draft: Path, raw: bool) -> int:
    # Parquet has no 128-bit integer, and DuckDB would write one as a double.
    cells = [_wide_integer(con, query, name) if sql_type == "HUGEINT" else ident(name) for name, sql_type in types]
    return scalar(con, f"COPY (SELECT {', '.join(cells)} FROM ({query})) TO {literal(draft)} (FORMAT parquet)")


def _wide_integer(con: Connection, query: str, name: str) -> str:
    cell = ident(name)
    fits = scalar(con, f"SELECT count({cell}) = count(try_cast({cell} AS DECIMAL(38, 0))) FROM ({query})")
    return f"{cell}::{'DECIMAL(38, 0)' if fits else 'VARCHAR'} AS {cell}"


def _guarded(text: str) -> str:
    """With a leading apostrophe where a spreadsheet would run the text as a formula."""
    runs = f"regexp_matches({text}, {literal(_FORMULA)}) AND NOT regexp_full_match({text}, {literal(_NUMBER)})"
    return f"CASE WHEN {runs} THEN '''' || {text} ELSE {text} END"


def _write_csv(con: Connection, query: str, types: Types, draft: Path, raw: bool) -> int:
    cells, titles = [], []
    for name, sql_type in types:
        cell = as_text(ident(name), sql_type)
        cell = cell if raw or kind_of(sql_type) != "text" else _guarded(cell)
        cells.append(f"coalesce({cell}, '')" if len(types) == 1 else cell)  # a blank line would be no row
        titles.append(literal(name) if raw else _guarded(literal(name)))
    names = scalar(con, f"SELECT [{', '.join(titles)}]")
    row = ", ".join(f"{cell} AS {ident(name)}" for cell, name in zip(cells, names, strict=True))
    return scalar(con, f"COPY (SELECT {row} FROM ({query})) TO {literal(draft)} (FORMAT csv, HEADER)")


def _write_xlsx(con: Connection, query: str, types: Types, draft: Path, raw: bool) -> int:
    from .xlsx import write_xlsx

    return write_xlsx(con, query, types, draft)


_WRITERS = {".parquet": _write_parquet, ".csv": _write_csv, ".xlsx": _write_xlsx}
