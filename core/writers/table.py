"""A query's rows to a Parquet, CSV or Excel file: whole, or not at all."""

import os
import tempfile
from pathlib import Path
from typing import Self

import duckdb

from ..engine.sql import Connection, ident, literal, scalar
from ..errors import WinnowError
from ..sources.sqltypes import as_text, kind_of

_FORMULA = r"^[\s\p{Z}]*[=+\-@＝＋－＠]"
_SIGNS_ONLY = r"[\s\p{Z}=+\-@＝＋－＠]*"
# Two figures with only a space between them are no formula, as in a telephone number.
_SPACED_FIGURES = r"\s*[+-][\d ()./-]*[\d)] +[\d(][\d ()./-]*"
_NUMBER = r"\s*[+-]?[$€£]?(?:\d[\d.,]*|[.,]\d+)(?:[eE][+-]?\d+)?(?: ?[%€])?\s*"

Types = list[tuple[str, str]]  # each column's name and DuckDB type


class RowCount(int):
    """The number of rows written. `guarded` counts the cells of a CSV file that were given an apostrophe."""

    guarded: int

    def __new__(cls, rows: int, guarded: int = 0) -> Self:
        count = super().__new__(cls, rows)
        count.guarded = guarded
        return count


def write_table(con: Connection, query: str, path: Path | str, raw: bool = False) -> RowCount:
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
            put_in_place(draft, target)
    except (OSError, duckdb.IOException) as error:
        if isinstance(error, duckdb.IOException) and ".winnow-" not in str(error):
            raise  # the query failed, not the file
        cause = getattr(error, "strerror", None) or str(error).splitlines()[0].rpartition(": ")[2].partition('"')[0]
        raise WinnowError(f"Cannot write {path}: {cause}. Make room or choose another place.") from None
    return count


def put_in_place(draft: Path, target: Path) -> None:
    with draft.open("r+b") as file:
        os.fsync(file.fileno())
    if target.is_file():
        draft.chmod(target.stat().st_mode)  # a private file stays private
    draft.replace(target)


def _write_parquet(con: Connection, query: str, types: Types, draft: Path, raw: bool) -> RowCount:
    cells = ", ".join(f"{_for_parquet(con, query, ident(name), sql_type)} AS {ident(name)}" for name, sql_type in types)
    return RowCount(scalar(con, f"COPY (SELECT {cells} FROM ({query})) TO {literal(draft)} (FORMAT parquet)"))


def _for_parquet(con: Connection, query: str, cell: str, sql_type: str) -> str:
    """A column that Parquet would change goes as text."""
    if sql_type == "HUGEINT":  # it would be written as a double
        kept, fits = f"{cell}::DECIMAL(38, 0)", f"try_cast({cell} AS DECIMAL(38, 0)) IS NOT NULL"
    elif sql_type == "INTERVAL":  # months, days and milliseconds, each in 32 bits with no sign
        kept = cell
        fits = f"NOT contains({cell}::VARCHAR, '-') AND microsecond({cell}) % 1000 = 0 AND hour({cell}) < 1193"
    else:
        return cell
    misfits = scalar(con, f"SELECT count_if({cell} IS NOT NULL AND NOT ({fits})) FROM ({query})")
    return f"{cell}::VARCHAR" if misfits else kept


def _is_formula(text: str) -> str:
    harmless = literal(f"{_NUMBER}|{_SIGNS_ONLY}|{_SPACED_FIGURES}")
    return f"(regexp_matches({text}, {literal(_FORMULA)}) AND NOT regexp_full_match({text}, {harmless}))"


def _guarded(text: str) -> str:
    """With a leading apostrophe where a spreadsheet would run the text as a formula."""
    return f"CASE WHEN {_is_formula(text)} THEN '''' || {text} ELSE {text} END"


def _write_csv(con: Connection, query: str, types: Types, draft: Path, raw: bool) -> RowCount:
    cells, titles, counts = [], [], []
    for name, sql_type in types:
        cell = as_text(ident(name), sql_type)
        if not raw and kind_of(sql_type) == "text":
            counts.append(f"count_if({_is_formula(cell)})")
            cell = _guarded(cell)
        cells.append(f"coalesce({cell}, '')" if len(types) == 1 else cell)  # a blank line would be no row
        titles.append(literal(name) if raw else _guarded(literal(name)))
    names = scalar(con, f"SELECT [{', '.join(titles)}]")
    guarded = sum(new != old for new, (old, _) in zip(names, types, strict=True))
    if counts:
        guarded += sum(filter(None, scalar(con, f"SELECT [{', '.join(counts)}] FROM ({query})")))
    row = ", ".join(f"{cell} AS {ident(name)}" for cell, name in zip(cells, names, strict=True))
    copy = f"COPY (SELECT {row} FROM ({query})) TO {literal(draft)} (FORMAT csv, HEADER)"
    return RowCount(scalar(con, copy), guarded)


def _write_xlsx(con: Connection, query: str, types: Types, draft: Path, raw: bool) -> RowCount:
    from .xlsx import write_xlsx

    return RowCount(write_xlsx(con, query, types, draft))


_WRITERS = {".parquet": _write_parquet, ".csv": _write_csv, ".xlsx": _write_xlsx}
