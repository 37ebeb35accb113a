"""A star schema of data quality, for BI tools. It holds names, counts and times, and no row value."""

from .writing import write_report

__all__ = ["write_report"]
