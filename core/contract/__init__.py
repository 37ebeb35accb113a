"""A dataset's YAML contract."""

from .base import clean_text, name_key, parse_duration
from .columns import ColumnRules, Reference, TableRule
from .loading import ContractLike, as_contract, parse_contract
from .model import Contract, Load
from .reading import ReadSettings

__all__ = [
    "ColumnRules",
    "Contract",
    "ContractLike",
    "Load",
    "ReadSettings",
    "Reference",
    "TableRule",
    "as_contract",
    "clean_text",
    "name_key",
    "parse_contract",
    "parse_duration",
]
