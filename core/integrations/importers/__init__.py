"""Other tools' rules as contracts. A rule is carried over exactly, or the result says that it was not."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import chain, count
from pathlib import Path

from ...engine.sql import Connection, connect
from ...errors import ContractError, WinnowError
from . import dbt, expectations, odcs
from .dbt_project import PROJECT_FILE
from .draft import ContractDraft, Imported
from .given import read_document
from .tables import Table, chosen

__all__ = ["Imported", "ImportedAll", "import_contract", "import_contracts"]


@dataclass(frozen=True)
class ImportedAll:
    contracts: dict[Path, Imported]
    left_out: list[str]  # besides what each contract lists


def import_contract(path: Path | str, table: str | None = None) -> Imported:
    """`path` is a file, or a dbt project's folder. `table` picks one of its models or tables."""
    kind, tables, left_out = _read(Path(path), table)
    with connect() as con:
        imported = _imported(con, chosen(tables, table), kind, path)
    return replace(imported, left_out=imported.left_out + left_out)


def import_contracts(path: Path | str, folder: Path | str, table: str | None = None) -> ImportedAll:
    """Writes a contract for each table. If that would change a file that is there, it writes none."""
    kind, tables, left_out = _read(Path(path), table)
    if table or not tables:
        tables = [chosen(tables, table)]
    left_out += [f"{one.name}: {one.passed_over}." for one in tables if one.passed_over]
    contracts: dict[Path, Imported] = {}
    with connect() as con:
        for one in (one for one in tables if not one.passed_over):
            name = _free_name(one.name, {file.stem.casefold() for file in contracts})
            contracts[Path(folder, f"{name}.yaml")] = _imported(con, one, kind, path)
    try:
        for file, imported in contracts.items():
            if file.exists() and file.read_bytes() != imported.text.encode():
                raise WinnowError(f"{file} is there already, and differs. Move it, or choose another folder.")
        Path(folder).mkdir(parents=True, exist_ok=True)
        for file, imported in contracts.items():
            file.write_bytes(imported.text.encode())
    except OSError as error:
        raise WinnowError(f"Cannot write in {folder}: {error.strerror}. Choose another folder.") from None
    return ImportedAll(contracts, left_out)


def _read(path: Path, table: str | None) -> tuple[str, list[Table], list[str]]:
    if path.is_dir() or path.name == PROJECT_FILE:
        root = path if path.is_dir() else path.parent
        if not (root / PROJECT_FILE).is_file():
            raise ContractError(f"{root} has no {PROJECT_FILE}. Give a dbt project's folder, or one file.")
        with _laid_out(path, "a dbt project"):
            return "a dbt project", *dbt.project_tables(root)
    document = read_document(path)
    tool = next((one for one in (expectations, odcs, dbt) if isinstance(document, dict) and one.wrote(document)), None)
    if tool is None:
        raise ContractError(
            f"{path} is not a Great Expectations suite, a dbt schema.yml or an ODCS 3 contract. Give one of those."
        )
    with _laid_out(path, tool.KIND):
        return tool.KIND, tool.tables(document, path, table), []


def _imported(con: Connection, table: Table, kind: str, path: Path | str) -> Imported:
    draft = ContractDraft(con)
    with _laid_out(f"{table.name} in {path}" if table.name else path, kind):
        table.translate(draft)
    return draft.finished(kind)


@contextmanager
def _laid_out(what: Path | str, kind: str) -> Iterator[None]:
    try:
        yield
    except (KeyError, TypeError, AttributeError, ValueError, RecursionError):
        raise ContractError(f"{what} is not laid out as {kind} is. Check it with its own tool.") from None


def _free_name(dataset: str, taken: set[str]) -> str:
    """A table's name may hold slashes, and some file systems ignore letter case."""
    stem = re.sub(r"[^\w.-]+", "_", dataset).strip(".")[:100] or "contract"
    return next(name for name in chain([stem], (f"{stem}-{n}" for n in count(2))) if name.casefold() not in taken)
