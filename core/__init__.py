"""Winnow's library. It never imports Streamlit."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .contract.access import User
    from .errors import WinnowError
    from .model.cards import Edit
    from .workspace import Workspace

_HOMES = {"Edit": "model.cards", "User": "contract.access", "WinnowError": "errors", "Workspace": "workspace"}
__all__ = ["Edit", "User", "WinnowError", "Workspace"]


def __getattr__(name: str) -> Any:
    """Imports on first use, so that `winnow --help` loads neither DuckDB nor pydantic."""
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f".{_HOMES[name]}", __name__), name)
