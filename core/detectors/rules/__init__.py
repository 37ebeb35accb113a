"""Tier 1: a small class for each kind of written rule, which yields SQL and a sentence."""

from .base import Rule
from .compiling import Rulebook, compile_rules, stated_keys, unique_rules, validate_rules
from .evaluating import Failures, evaluate
from .sets import Parents
from .table import batch_findings, column_findings
from .unique import Unique, candidate_table, repeated, repeats_sql, sharing, shuffled_clashes
from .values import Required, Unreadable

__all__ = [
    "Failures",
    "Parents",
    "Required",
    "Rule",
    "Rulebook",
    "Unique",
    "Unreadable",
    "batch_findings",
    "candidate_table",
    "column_findings",
    "compile_rules",
    "evaluate",
    "repeated",
    "repeats_sql",
    "sharing",
    "shuffled_clashes",
    "stated_keys",
    "unique_rules",
    "validate_rules",
]
