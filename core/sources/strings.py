"""Columns whose source says that they are text, which then reaches gold exactly."""

import json
from collections.abc import Mapping
from dataclasses import replace
from typing import get_args

from ..contract import Contract
from .columns import Column, Convention, Trait, Traits

_STRINGS = {"text", "text_or_time"}
STATED_TRAITS = b"winnow_traits"  # a key of a table's metadata: JSON with a Trait, or null, for some string columns


def string_traits(strings: Mapping[str, str], metadata: Mapping[bytes, bytes]) -> Traits:
    """`strings` gives each string column's name in the source. They are text, unless its metadata says otherwise."""
    try:
        stated = dict(json.loads(metadata.get(STATED_TRAITS, b"{}")))
    except (ValueError, TypeError):
        stated = {}
    traits = {name: stated.get(given, "text") for name, given in strings.items()}
    return {name: (trait,) for name, trait in traits.items() if trait in get_args(Trait)}


def text_column(
    column: Column, traits: tuple[Trait, ...], is_key: bool, contract: Contract, earlier: Column | None
) -> Column:
    """The column as text. Where a rule checks its spelling, gold gets the trimmed text that was checked."""
    how: Convention = {"traits": [*traits]} if traits else {}
    rules = contract.columns.get(column.name)
    is_checked = rules and (rules.allowed or rules.standard or rules.references or rules.pattern is not None)
    if _STRINGS & set(traits) and not is_checked:
        how["exact_text"] = True
        # Keys that were stored without their spaces must go on matching.
        if is_key and (earlier is None or earlier.convention.get("exact_key")):
            how["exact_key"] = True
    return replace(column, convention=column.convention | how)
