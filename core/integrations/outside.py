"""What every call to another system needs."""

import logging
from importlib import import_module
from typing import Any

from ..errors import WinnowError

log = logging.getLogger("winnow")


class OutageError(WinnowError):
    """Another system did not answer, or refused. The message holds no secret."""


def optional(module: str, extra: str) -> Any:
    """A module that an extra installs."""
    try:
        return import_module(module)
    except ModuleNotFoundError:
        raise WinnowError(f'This needs the {extra} extra. In Winnow\'s folder, run: pip install ".[{extra}]"') from None
