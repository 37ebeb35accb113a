"""Downstream datasets from Apache Atlas."""

from collections import defaultdict
from urllib.parse import quote

from ...contract.model import AtlasEntity
from ...errors import OutageError
from ..web import NotFoundError, Service
from .model import Downstream, distances

DEPTH = 10


def lineage(entity: AtlasEntity) -> list[Downstream]:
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
    return [
        Downstream(name(node), entities[node]["typeName"], edges // 2, "atlas")
        for node, edges in distances(guid, following).items()
        if edges % 2 == 0
    ]
