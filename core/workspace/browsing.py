"""What the dashboard shows."""

from .base import WorkspaceBase


class Browsing(WorkspaceBase):
    pass
