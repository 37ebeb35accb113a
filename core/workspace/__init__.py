"""The one door for pages, the CLI and Python users. Permissions are checked here."""

from .browsing import Browsing
from .charting import Charting
from .connecting import Connecting
from .learning import Learning
from .metrics import Metrics
from .reviewing import Reviewing
from .searching import Searching
from .upkeep import Upkeep
from .uploading import Uploading


class Workspace(Uploading, Reviewing, Searching, Browsing, Charting, Learning, Metrics, Connecting, Upkeep):
    """A folder that holds datasets, their cards and the decisions on them."""
