"""Contracts, Atlas and Ranger, put together. A catalogue that fails leaves a note, never an error."""

from collections.abc import Callable, Mapping
from typing import TypeVar

from ...contract import Contract
from ...errors import OutageError
from .atlas import DEPTH, lineage
from .model import Downstream, Impact, distances
from .ranger import access_to

Answer = TypeVar("Answer")


def impact_of(dataset: str, contracts: Mapping[str, Contract], with_access: bool) -> Impact:
    contract, notes = contracts[dataset], list[str]()
    children = {name: [child for child, its in contracts.items() if name in its.parents] for name in contracts}
    downstream = [
        Downstream(name, "dataset", steps, "contract") for name, steps in distances(dataset, children).items()
    ]
    entity, resource = contract.atlas, contract.ranger
    answer = _asked("Lineage beyond the contracts", lambda: lineage(entity), notes) if entity else ([], False)
    further, is_cut = answer or ([], False)
    if is_cut:
        notes.append(f"Lineage was followed for {DEPTH} steps, and may go further. Look in Atlas for the rest.")
    access = None
    if not with_access:
        notes.append("Only the dataset's owners and admins are shown who has access.")
    elif resource:
        access = _asked("Who has access", lambda: access_to(resource), notes)
    else:
        notes.append("Who has access is unknown: the contract names no Ranger resource.")
    downstream = sorted(downstream + further, key=lambda one: (one.steps, one.name))
    return Impact(dataset, downstream, answer is not None and not is_cut, access, notes)


def _asked(question: str, ask: Callable[[], Answer], notes: list[str]) -> Answer | None:
    try:
        return ask()
    except OutageError as error:
        notes.append(f"{question} is unknown: {error}")
    except (KeyError, TypeError, AttributeError):
        notes.append(f"{question} is unknown: the catalogue's reply is not of the expected form.")
    return None
