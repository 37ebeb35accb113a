"""Files that come from the dashboard."""

from .editing import Editing
from .scanning import Scanning


class Uploading(Scanning, Editing):
    pass
