"""What the dashboard shows."""

from .base import WorkspaceBase


class Browsing(WorkspaceBase):
    def owners(self) -> dict[str, list[str]]:
        """Each owner that a contract names, with their datasets."""
        found: dict[str, list[str]] = {}
        with self._store.session():
            for name in self.datasets():
                for owner in self.contract(name).owner:
                    found.setdefault(owner.lower(), []).append(name)
        return found
