"""Errors that a user can act on. Each message names the thing, the cause and the next step."""

import logging
from importlib import import_module
from typing import Any

log = logging.getLogger("winnow")


class WinnowError(Exception):
    """Winnow could not do the job, and stored nothing for it."""


class ContractError(WinnowError):
    """A contract cannot be read, or its rules cannot run."""


class SourceError(WinnowError):
    """A source cannot be read as a table."""


class StoreError(WinnowError):
    """The workspace cannot be read or written."""


class ClusterError(WinnowError):
    """Spark cannot be reached, or one of its jobs failed."""


class BatchConflictError(WinnowError):
    """Other content is already stored for the batch's time."""


class StaleCardError(WinnowError):
    """The card is no longer as the reviewer saw it."""


class NotAllowedError(WinnowError):
    """The user's role does not permit the action."""


class OutageError(WinnowError):
    """Another system did not answer, or refused. The message holds no secret."""


def optional(module: str, extra: str) -> Any:
    """A module that an extra installs."""
    try:
        return import_module(module)
    except ModuleNotFoundError:
        raise WinnowError(f'This needs the {extra} extra. In Winnow\'s folder, run: pip install ".[{extra}]"') from None
