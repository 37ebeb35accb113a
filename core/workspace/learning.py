"""Models that learn from decisions."""

from .base import WorkspaceBase


class Learning(WorkspaceBase):
    pass
