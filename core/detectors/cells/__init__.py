"""Tier 1's learned checks: wrong cells, and their fixes, with no contract."""

from .detector import WrongCells

__all__ = ["WrongCells"]
