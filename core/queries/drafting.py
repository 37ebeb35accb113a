"""What a contract that comes from a browser may reach."""

from pathlib import Path

from ..contract import Contract, parse_contract
from ..contract.columns import OtherTable
from ..errors import ContractError


def confined_contract(text: str, workspace: Path, previous: Contract | None) -> Contract:
    """A contract that reads no file outside the workspace, no database and no variable, unless it already did."""
    allowed = _sources(previous) if previous else {}
    has_paths = previous and (allowed or previous.source or previous.publish)
    contract = parse_contract(text, previous.folder if previous and has_paths else workspace)
    ensure_same_places(contract, previous)
    for reference in (one for place, one in _sources(contract).items() if place not in allowed):
        if not _is_file_inside(contract.folder, str(reference.source), workspace):
            raise ContractError(
                f"The contract references {reference.source}, which is not a file in the workspace. Add that table "
                "as a dataset and write `references: {dataset: NAME, column: COLUMN}`, or use the command line."
            )
    return contract


def ensure_same_places(contract: Contract, previous: Contract | None) -> None:
    """Where rows are read from, and where gold is written to."""
    if contract.source and contract.source.place != (previous and previous.source and previous.source.place):
        raise ContractError("A source cannot be set or moved here. Use the Sources page, or `winnow add`.")
    if contract.publish not in (None, previous and previous.publish):
        raise ContractError("Where gold is published cannot be set here. Use `winnow recheck DATASET --contract FILE`.")


def _sources(contract: Contract) -> dict[str, OtherTable]:
    """By all that says what is read from each."""
    return {one.model_dump_json(exclude={"also"}): one for one in contract.outside_sources}


def _is_file_inside(folder: Path, source: str, workspace: Path) -> bool:
    if "://" in source or any(sign in source for sign in "$~*?[{\0"):  # a reader may expand these
        return False
    try:
        path = (folder / source).resolve()
        return path.is_relative_to(workspace) and path.is_file()
    except (OSError, RuntimeError):
        return False
