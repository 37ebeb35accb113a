"""Files, DataFrames and databases to one typed relation."""

from .columns import NUMBERS, TIMES, Column, Kind

__all__ = ["NUMBERS", "TIMES", "Column", "Kind"]
