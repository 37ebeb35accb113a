"""Gives a dataset another name. Its history, and what other datasets' contracts say of it, follow."""

from collections.abc import Iterator
from typing import Any

from ..contract.editing import Set, edited_text
from ..contract.loading import read_yaml
from ..contract.splicing import KeyPath
from ..errors import WinnowError
from ..pipeline.batching import checked_name
from ..store.contracts import current_contract, current_contracts, dataset_zones
from ..store.database import Store, forget_caches
from ..store.datasets import rename_rows, rewrite_contracts


def rename(store: Store, old: str, new: str) -> list[str]:
    """Returns the other datasets whose contracts named it."""
    new = checked_name(new)
    with store.session() as db:
        current_contract(db, old)
    if new == old:
        return []

    def rewritten(dataset: str, text: str) -> str:
        paths = [path for path in _mentions(read_yaml(text), old) if len(path) > 1 or dataset == new]
        return edited_text(text, *(Set(path, new) for path in paths))

    with store.dataset_lock(min(old, new)), store.dataset_lock(max(old, new)), store.transaction() as db:
        current_contract(db, old)
        if new in dataset_zones(db):
            raise WinnowError(f"There is already a dataset named '{new}'. Choose another name, or delete that one.")
        rename_rows(db, old, new)
        changed = rewrite_contracts(db, rewritten)
    forget_caches(store, old)
    return [name for name in changed if name != new]


def _mentions(node: Any, name: str, path: KeyPath = ()) -> Iterator[KeyPath]:
    """Where a contract's document has `dataset: NAME`."""
    steps = node.items() if isinstance(node, dict) else enumerate(node) if isinstance(node, list) else ()
    for step, value in steps:
        if step == "dataset" and value == name:
            yield (*path, step)
        elif path or step in ("columns", "metrics"):  # elsewhere the word is another system's, as in `ranger`
            yield from _mentions(value, name, (*path, step))


def named_by(store: Store, dataset: str) -> list[str]:
    """The other datasets whose current contracts name this one."""
    with store.session() as db:
        texts = {name: contract.text for name, contract in current_contracts(db).items() if name != dataset}
    return [name for name, text in texts.items() if any(path[1:] for path in _mentions(read_yaml(text), dataset))]
