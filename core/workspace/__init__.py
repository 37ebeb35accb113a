"""The one door for pages, the CLI and Python users. Permissions are checked here."""

from .exporting import Exporting
from .reviewing import Reviewing
from .scanning import Scanning


class Workspace(Scanning, Reviewing, Exporting):
    """A folder that holds datasets, their cards and the decisions on them."""
