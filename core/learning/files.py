"""A model's file: compressed JSON. Those that 0.2.0 stored are skops archives, which are read here as plain data."""

import gzip
import io
import json
from typing import TYPE_CHECKING, Any

from ..errors import WinnowError
from .fitting import as_classifier

if TYPE_CHECKING:
    from zipfile import ZipFile


class UnloadableModelError(WinnowError):
    """A version's file is damaged."""

    def __init__(self, name: str) -> None:
        super().__init__(f"{name} no longer loads, as its file is damaged. Run `winnow retrain` to replace it.")


def packed(model: dict[str, Any]) -> bytes:
    return gzip.compress(json.dumps(model).encode(), mtime=0)


def unpacked(file: bytes, name: str) -> dict[str, Any]:
    try:
        if not file.startswith(b"PK"):
            return json.loads(gzip.decompress(file))
        from zipfile import ZipFile

        with ZipFile(io.BytesIO(file)) as archive:
            return _plain(json.loads(archive.read("schema.json")), archive)
    except Exception as error:  # each of the formats has errors of its own
        raise UnloadableModelError(name) from error


def _plain(node: dict[str, Any], archive: "ZipFile") -> Any:
    """A node of a skops archive. No class that it names is imported."""
    match node["__loader__"]:
        case "JsonNode":
            return json.loads(node["content"])
        case "DictNode":
            return {key: _plain(one, archive) for key, one in node["content"].items()}
        case "ListNode" | "TupleNode":
            return [_plain(one, archive) for one in node["content"]]
        case "NdArrayNode":
            import numpy as np

            return np.load(io.BytesIO(archive.read(node["file"])), allow_pickle=False)
        case "ObjectNode" if node["__class__"] == "Pipeline":
            (_, vectorizer), (_, regression) = _plain(node["content"], archive)["steps"]
            return as_classifier(vectorizer["feature_names_"], regression)
        case "ObjectNode":
            return _plain(node["content"], archive)
    return None
