"""The rest of the data platform."""

from .base import WorkspaceBase


class Connecting(WorkspaceBase):
    pass
