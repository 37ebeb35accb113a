"""Exports."""

from .table import write_table

__all__ = ["write_table"]
