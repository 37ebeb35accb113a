"""A dataset's YAML contract."""

from .base import clean_text, name_key, parse_duration
from .columns import ColumnRole, ColumnRules, Reference, TableRule
from .loading import ContractLike, as_contract, parse_contract
from .metrics import MetricRule
from .model import Contract, Hold, Load
from .reading import ReadSettings

__all__ = [
    "ColumnRole",
    "ColumnRules",
    "Contract",
    "ContractLike",
    "Hold",
    "Load",
    "MetricRule",
    "ReadSettings",
    "Reference",
    "TableRule",
    "as_contract",
    "clean_text",
    "name_key",
    "parse_contract",
    "parse_duration",
]
