"""Exports."""

from .table import RowCount, write_table

__all__ = ["RowCount", "write_table"]
