"""A folder or a glob of files, as one table."""

import glob
import re
from collections.abc import Sequence
from pathlib import Path
from urllib.parse import unquote

from ..contract import name_key
from ..engine.sql import ROW, Connection, fresh_name, ident, literal, literals
from ..errors import SourceError
from ..formatting import counted, listed
from .columns import Trait, Traits
from .files import SUFFIXES, suffix_of
from .lakehouse import refuse_table_files
from .limits import check_width
from .source import ABSENT, MALFORMED, SET_ASIDE, Source, numbered
from .sqltypes import common_type

_NULL_PARTITION = "__HIVE_DEFAULT_PARTITION__"
_EXTRAS = f"{MALFORMED} VARCHAR, {SET_ASIDE} VARCHAR, {ABSENT} VARCHAR[]"


def find_files(given: Path) -> tuple[Path, list[Path], list[str]]:
    """The folder that the files are under, the files in natural order, and a note on any that were left out."""
    if given.is_dir():
        root, found = given, list(given.rglob("*"))
    else:
        # What exists is literal, so a folder's name may hold brackets.
        root = next(parent for parent in given.parents if parent.exists())
        found = [root / one for one in glob.glob(str(given.relative_to(root)), root_dir=root, recursive=True)]  # noqa: PTH207
    shown = [one for one in found if one.is_file() and not _is_hidden(one.relative_to(root))]
    files = [one for one in shown if suffix_of(one) in SUFFIXES or not given.is_dir()]
    if not files and given.is_dir():
        raise SourceError(f"The folder {given} has no CSV, JSON, Parquet or Excel file. Give a file or a pattern.")
    if not files:
        raise SourceError(f"There is no such file as {given}. Check the path.")
    refuse_table_files(files)
    others = sorted(one.name for one in set(shown) - set(files))
    notes = [f"Left out {listed(others)}: not named as a table is."] if others else []
    return root, sorted(files, key=natural_order), notes


def _is_hidden(path: Path) -> bool:
    """Such as .DS_Store, _SUCCESS, and the lock file of an open workbook."""
    return any(part.startswith((".", "_", "~$")) and "=" not in part for part in path.parts)


def natural_order(path: Path) -> list[str]:
    return [part.zfill(20) if part.isdigit() else part for part in re.split(r"(\d+)", str(path))]


def partition_of(path: Path) -> dict[str, str]:
    """The columns that folders such as day=2025-04-03 stand for."""
    pairs = (part.split("=", 1) for part in path.parts[:-1] if re.match(r"[^\W_]\w*=", part))
    return {name: "" if value == _NULL_PARTITION else unquote(value) for name, value in pairs}


def combine(con: Connection, name: str, parts: Sequence[tuple[Source, dict[str, str]]], notes: list[str]) -> Source:
    """The parts' rows in turn, matched by column name. Each part comes with its partition's columns."""
    names: dict[str, str] = {}
    types: dict[str, set[str]] = {}
    cells = []
    for source, partition in parts:
        own = {
            name_key(column): (column, f"nullif({literal(text)}, '')", "VARCHAR") for column, text in partition.items()
        }
        own = {name_key(column): (column, ident(column), sql_type) for column, sql_type in source.columns.items()} | {
            key: cell for key, cell in own.items() if key not in map(name_key, source.columns)
        }
        for key, (column, _, sql_type) in own.items():
            names.setdefault(key, column)
            types.setdefault(key, set()).add(sql_type)
        cells.append({key: cell for key, (_, cell, _) in own.items()})
    check_width(name, len(names))
    _refuse_unlike([source for source, _ in parts], name)
    columns = {names[key]: common_type(found) for key, found in types.items()}

    table = fresh_name("files")
    declared = [f"c{place} {sql_type}" for place, sql_type in enumerate(columns.values())]
    con.execute(f"CREATE TEMP TABLE {table} ({', '.join(declared)}, {_EXTRAS})")
    extras = {extra for source, _ in parts for extra in source.extras}
    for (source, _), own_cells in zip(parts, cells, strict=True):
        lacking = [column for key, column in names.items() if key not in own_cells]
        extras |= {ABSENT} if lacking else set()
        row = [own_cells.get(key, "NULL") for key in names]
        row += [extra if extra in source.extras else "NULL" for extra in (MALFORMED, SET_ASIDE)]
        row.append(_absent(source, names, lacking))
        con.execute(f"INSERT INTO {table} SELECT {', '.join(row)} FROM {source.relation} ORDER BY {ROW}")
    present = tuple(extra for extra in (MALFORMED, ABSENT, SET_ASIDE) if extra in extras)
    view = numbered(con, table, [*(f"c{place} AS {ident(column)}" for place, column in enumerate(columns)), *present])
    told = [f"Read {counted(len(parts), 'file')}: {listed([source.name for source, _ in parts])}.", *notes]
    sources = [source for source, _ in parts]
    notes, traits = [*told, *_notes(sources)], _traits(sources, names)
    return Source(name, view, columns, tuple(notes), extras=present, traits=traits, doubts=sources[0].doubts)


def _refuse_unlike(sources: Sequence[Source], name: str) -> None:
    """Files of one table may gain or lack a few columns, but orders and customers must not be stacked."""
    widest = max(sources, key=lambda source: len(source.columns))
    known = set(map(name_key, widest.columns))
    for source in sources:
        if len(known.intersection(map(name_key, source.columns))) * 2 <= len(source.columns):
            raise SourceError(
                f"{name} holds different tables: {source.name} and {widest.name} share few of their columns. "
                "Give a pattern for one table's files, or run `winnow add` on the folder to make a dataset of each."
            )


def _traits(sources: Sequence[Source], names: dict[str, str]) -> Traits:
    """One file can say that a column is text. To be read as numbers or durations, it must be so in all."""
    said: dict[str, list[set[Trait]]] = {}
    for source in sources:
        for column in source.columns:
            said.setdefault(names[name_key(column)], []).append(set(source.traits.get(column, ())))
    return {
        column: tuple(sorted(set.intersection(*found) | (set.union(*found) - {"number", "duration", "since_1904"})))
        for column, found in said.items()
    }


def _absent(source: Source, names: dict[str, str], lacking: list[str]) -> str:
    """What the part's rows lack, in the whole table's spelling."""
    lists = f"[{literals(lacking)}]::VARCHAR[]"
    if ABSENT in source.extras:
        spelling = ", ".join(f"{literal(column)}: {literal(names[name_key(column)])}" for column in source.columns)
        lists = f"list_concat({lists}, list_transform({ABSENT}, lambda {ABSENT}_one: MAP {{{spelling}}}[{ABSENT}_one]))"
    return f"nullif({lists}, [])"


def _notes(sources: Sequence[Source]) -> list[str]:
    sharing: dict[str, list[str]] = {}
    for source in sources:
        for note in source.notes:
            sharing.setdefault(note, []).append(source.name)
    return [note if len(files) == len(sources) else f"{listed(files)}: {note}" for note, files in sharing.items()]
