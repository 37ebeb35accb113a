"""The one door for pages, the CLI and Python users. Permissions are checked here."""

from .browsing import Browsing
from .connecting import Connecting
from .editing import Editing
from .exporting import Exporting
from .learning import Learning
from .metrics import Metrics
from .reviewing import Reviewing
from .scanning import Scanning
from .upkeep import Upkeep


class Workspace(Scanning, Reviewing, Exporting, Browsing, Editing, Learning, Metrics, Connecting, Upkeep):
    """A folder that holds datasets, their cards and the decisions on them."""
