"""Downstream datasets from Apache Atlas."""

from collections import defaultdict
from collections.abc import Mapping
from urllib.parse import quote

from ...contract.model import AtlasEntity
from ...errors import OutageError
from ..web import NotFoundError, Service
from .model import Downstream, distances

DEPTH = 10


def lineage(entity: AtlasEntity) -> tuple[list[Downstream], bool]:
    """Also says whether Atlas may have stopped before the end."""
    atlas = Service.with_login("Atlas")
    try:
        path = f"api/atlas/v2/entity/uniqueAttribute/type/{quote(entity.type, safe='')}"
        guid = atlas.get(path, {"attr:qualifiedName": entity.name})["entity"]["guid"]
    except NotFoundError:
        raise OutageError(f"Atlas has no {entity.type} named {entity.name}.") from None
    graph = atlas.get(f"api/atlas/v2/lineage/{quote(guid, safe='')}", {"direction": "OUTPUT", "depth": str(DEPTH)})
    entities = graph.get("guidEntityMap") or {}
    following = defaultdict(list)
    for edge in graph.get("relations") or ():
        if entities[edge["toEntityId"]].get("status") != "DELETED":
            following[edge["fromEntityId"]].append(edge["toEntityId"])

    def name(node: str) -> str:
        return (entities[node].get("attributes") or {}).get("qualifiedName") or entities[node].get("displayText", node)

    # Edges run dataset, process, dataset, so every second node is a dataset.
    found = [
        Downstream(name(node), entities[node]["typeName"], edges // 2, "atlas")
        for node, edges in distances(guid, following).items()
        if edges % 2 == 0
    ]
    return found, len(found) >= DEPTH and _has_end_at_limit(guid, following)


def _has_end_at_limit(start: str, following: Mapping[str, list[str]]) -> bool:
    """Atlas walks depth first and visits nothing twice, so a short way to a dataset does not show that it went on."""
    reached = {start}
    for _ in range(2 * DEPTH):
        reached = {successor for node in reached for successor in following.get(node, ())}
    return any(not following.get(node) for node in reached)
