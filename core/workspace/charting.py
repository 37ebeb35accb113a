"""A dataset over time."""

from .base import WorkspaceBase


class Charting(WorkspaceBase):
    pass
