"""Tier 1's learned checks: wrong cells, and their fixes, with no contract."""

from .detector import find_wrong_cells

__all__ = ["find_wrong_cells"]
