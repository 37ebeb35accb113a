"""What someone has typed and not yet saved. It is kept by the server, so that it outlasts a reload."""

import time
from collections.abc import Callable, Hashable
from typing import Any, TypeVar

from core import Workspace

Draft = TypeVar("Draft")
KEPT_SECONDS = 12 * 3600
_drafts: dict[Hashable, tuple[float, Any]] = {}


def draft(workspace: Workspace, name: Hashable, new: Callable[[], Draft]) -> Draft:
    """This user's draft of that name. `new` makes it if there is none."""
    now, key = time.monotonic(), _key(workspace, name)
    for old in [one for one, (used, _) in tuple(_drafts.items()) if now - used > KEPT_SECONDS]:
        _drafts.pop(old, None)
    found = _drafts[key][1] if key in _drafts else new()
    if found is not None:
        _drafts[key] = now, found
    return found


def discard(workspace: Workspace, name: Hashable) -> None:
    _drafts.pop(_key(workspace, name), None)


def _key(workspace: Workspace, name: Hashable) -> Hashable:
    return workspace.folder, workspace.user.name, name
