"""Finding rows in a layer."""

from .exporting import Exporting


class Searching(Exporting):
    pass
