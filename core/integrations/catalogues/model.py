"""What `Workspace.impact` returns."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Literal

Effect = Literal["allowed", "denied", "masked", "filtered"]


@dataclass(frozen=True)
class Downstream:
    name: str
    kind: str  # "dataset" for one of Winnow's, else Atlas's type, such as hive_table
    steps: int  # 1 when it reads the dataset itself
    known_from: Literal["contract", "atlas"]


@dataclass(frozen=True)
class Access:
    who: str  # such as "user ana", "group analysts", "role audit" or "everyone"
    effect: Effect
    detail: str  # the rights or the mask, with any columns, exceptions and conditions
    policy: str


@dataclass(frozen=True)
class Impact:
    dataset: str
    downstream: list[Downstream]
    downstream_complete: bool  # False when the contract names an Atlas entity whose lineage was not all had
    access: list[Access] | None  # None is unknown. An empty list is nobody
    notes: list[str]  # why something is unknown


def distances(start: str, following: Mapping[str, Iterable[str]]) -> dict[str, int]:
    """The fewest edges from `start` to everything else that it leads to."""
    found, queue = {start: 0}, [start]
    for node in queue:
        for successor in following.get(node, ()):
            if successor not in found:
                found[successor] = found[node] + 1
                queue.append(successor)
    return {node: steps for node, steps in found.items() if steps}
