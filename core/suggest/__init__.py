"""A contract learned from the data."""

from .rules import suggest_rules
from .suggestion import Suggestion
from .writing import contract_text

__all__ = ["Suggestion", "contract_text", "suggest_rules"]
